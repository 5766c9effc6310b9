//===- AuthorNames.cpp - The names in a PyPTO program ---------------------===//
//
// Each value lays claim to a name. The strongest claim gets it, and the others
// add their roles. So a name depends only on the values that claim the same.
//
//===----------------------------------------------------------------------===//

#include "pto/Naming/AuthorNames.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Naming/Grammar.h"
#include "pto/Naming/Identifiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/StringSaver.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// From the strongest.
enum class Strength : uint8_t {
  /// An explicit `loc("name")`, which stays as it is.
  Given,
  Parameter,
  /// A value that the author assigned.
  Assigned,
  /// A value that a pass made for one of those.
  Derived,
  View,
  /// Named after another value, so it always adds its role.
  Borrowed,
};

struct Claim {
  Value value;
  /// Empty if the value has only a number.
  StringRef name = {};
  Strength strength = Strength::Borrowed;
  PyPTOName parts = {};
  /// Whether a name that can be inferred would be better than its own.
  bool isPlaceholder = false;
  /// The role, if it does not follow from the type.
  StringRef role = {};
  /// Whether the C++ will do without it.
  bool isDead = false;

  bool outranks(const Claim &other) const {
    return std::pair(isDead, strength) <
           std::pair(other.isDead, other.strength);
  }
};

class Namer {
public:
  explicit Namer(SymbolTableCollection &symbols) : symbols(symbols) {}

  void run(func::FuncOp function);

private:
  void addClaim(Value value);
  void claimForParameter(Claim &claim);
  void claimForJob(Claim &claim);
  void claimForWindow(Claim &claim);
  void claimForTile(Claim &claim);
  StringRef getTensorName(Value view);
  /// Whether any name of the function follows the grammar.
  bool collect(func::FuncOp function);
  void markDead();
  void settle();

  Claim *find(Value value) {
    auto found = indices.find(value);
    return found == indices.end() ? nullptr : &claims[found->second];
  }

  SymbolTableCollection &symbols;
  SmallVector<Claim, 0> claims;
  DenseMap<Value, unsigned> indices;
  /// The first tile that the author named on each line; null if several names
  /// are there.
  DenseMap<std::pair<StringAttr, unsigned>, const Claim *> tilesByLine;
  bool followsGrammar = false;
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver{allocator};
};
} // namespace

static bool hasNumber(StringRef name, StringRef prefix) {
  return name.consume_front(prefix) && !name.empty() &&
         llvm::isDigit(name.front()) && llvm::all_of(name, [](char c) {
           return llvm::isDigit(c) || c == '#';
         });
}

/// `mem_vec_3_buffer`.
static bool namesStorage(StringRef name) {
  return name.consume_front("mem_") && name.consume_back("_buffer") &&
         hasNumber(name.split('_').second, "");
}

static bool isTile(Value value) {
  return isa<TileBufType, MultiTileBufType>(value.getType());
}

void Namer::addClaim(Value value) {
  StringRef name = getSpelling(value).substr(1);
  if (name.empty())
    return;
  indices[value] = claims.size();
  Claim &claim = claims.emplace_back(Claim{value});
  bool isParameter = isa<BlockArgument>(value) &&
                     value.getParentBlock()->isEntryBlock() &&
                     isa<func::FuncOp>(value.getParentBlock()->getParentOp());
  std::optional<PyPTOName> parts = PyPTOName::parse(name.split('#').first);
  bool isSynthetic = name.starts_with("__pypto_");
  followsGrammar |= parts || isSynthetic || namesStorage(name);
  if (std::string given = getGivenName(value); !given.empty()) {
    // Others may be named after it.
    claim.name = saver.save(makeIdentifier(given));
    claim.strength = Strength::Given;
    return;
  }
  claim.isPlaceholder = hasNumber(name, "") || namesStorage(name) ||
                        (isParameter && hasNumber(name, "arg"));
  if (claim.isPlaceholder)
    return;
  claim.parts = parts && !isSynthetic ? *parts : PyPTOName::parseBare(name);
  claim.name = claim.parts.author;
  if (claim.name.drop_front().contains("_inline"))
    claim.name = saver.save(dropInlineNumbers(claim.name));
  if (isSynthetic) {
    // `block_idx` and `block_num` are the device compiler's.
    claim.name.consume_front("__pypto_");
    claim.name.consume_front("spmd_");
    if (claim.name.consume_back("_idx"))
      claim.name = saver.save(claim.name + "_index");
    else if (claim.name.consume_back("_num"))
      claim.name = saver.save(claim.name + "_count");
  } else if (claim.name == "_" && claim.parts.role == "idx") {
    claim.name = "trip";
  }
  claim.isPlaceholder = parts && claim.name == "t" &&
                        (isTile(value) || isa<ViewType>(value.getType()));
  bool isDerived = !claim.parts.qualifier.empty() ||
                   !claim.parts.tail.empty() || claim.parts.role == "phi" ||
                   claim.isPlaceholder;
  claim.strength = isParameter                      ? Strength::Parameter
                   : isa<ViewType>(value.getType()) ? Strength::View
                   : isDerived                      ? Strength::Derived
                                                    : Strength::Assigned;
}

bool Namer::collect(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          addClaim(argument);
    for (Value result : op->getResults())
      addClaim(result);
  });
  return followsGrammar;
}

/// What the author calls the tensor behind a view; empty if nothing tells.
StringRef Namer::getTensorName(Value view) {
  constexpr unsigned maxSteps = 16;
  for (unsigned step = 0; step < maxSteps; ++step) {
    if (const Claim *claim = find(view);
        claim && !claim->name.empty() && !claim->isPlaceholder) {
      StringRef name = claim->name;
      if (isa<TensorViewType>(view.getType()) && claim->parts.role.empty())
        name.consume_back("_view");
      return name;
    }
    auto derived = view.getDefiningOp<ViewLikeOpInterface>();
    if (!derived)
      break;
    view = derived.getViewSource();
  }
  return {};
}

/// `rows` for the last dimension but one.
static std::string nameExtent(size_t dim, size_t rank) {
  return rank == 1         ? "size"
         : dim + 1 == rank ? "cols"
         : dim + 2 == rank ? "rows"
                           : "dim" + llvm::utostr(dim);
}

static std::string nameStride(size_t dim, size_t rank) {
  return rank == 1         ? "stride"
         : dim + 1 == rank ? "col_stride"
         : dim + 2 == rank ? "row_stride"
                           : "stride" + llvm::utostr(dim);
}

/// A pointer is called after its first view, and a scalar after the first
/// extent that it gives, or else the first stride.
void Namer::claimForParameter(Claim &claim) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : claim.value.getUses()) {
    uses.push_back(&use);
    if (isa<CastOpInterface>(use.getOwner()))
      llvm::append_range(uses,
                         llvm::make_pointer_range(use.getOwner()->getUses()));
  }
  std::tuple<bool, unsigned, unsigned> best = {true, ~0U, 0};
  for (OpOperand *use : uses) {
    auto view = dyn_cast<MakeTensorViewOp>(use->getOwner());
    if (!view || !find(view))
      continue;
    // The pointer comes first, then the extents, then the strides.
    unsigned index = use->getOperandNumber();
    size_t rank = view.getShape().size();
    std::tuple key = {index > rank, indices.at(view), index};
    StringRef tensor = key < best ? getTensorName(view) : "";
    if (tensor.empty())
      continue;
    best = key;
    claim.name =
        !index ? tensor
               : saver.save(tensor + "_" +
                            (index > rank ? nameStride(index - 1 - rank, rank)
                                          : nameExtent(index - 1, rank)));
    claim.strength = index ? Strength::Derived : Strength::Parameter;
  }
  if (claim.name.empty() && isPointer(claim.value.getType()))
    claimForJob(claim);
  claim.isPlaceholder = claim.name.empty();
}

/// PyPTO adds pointers of its own, without views: the slots of a pipe, and what
/// its helpers take.
void Namer::claimForJob(Claim &claim) {
  llvm::SmallDenseSet<StringRef, 2> jobs;
  for (OpOperand &use : claim.value.getUses()) {
    auto record = dyn_cast<SpecOpInterface>(use.getOwner());
    auto call = dyn_cast<func::CallOp>(use.getOwner());
    auto callee = call ? symbols.lookupNearestSymbolFrom<func::FuncOp>(
                             call, call.getCalleeAttr())
                       : nullptr;
    StringRef job;
    if (record && record.getSpec().isFifoOp)
      job = "pipe_slots";
    else if (callee && !callee.isExternal())
      job = getSpelling(callee.getArgument(use.getOperandNumber())).substr(1);
    jobs.insert(hasNumber(job, "arg") || hasNumber(job, "") ? "" : job);
  }
  if (jobs.size() != 1)
    return;
  StringRef job = *jobs.begin();
  claim.name = PyPTOName::parse(job).value_or(PyPTOName::parseBare(job)).author;
  claim.strength = Strength::Derived;
}

void Namer::claimForWindow(Claim &claim) {
  if (StringRef tensor = getTensorName(claim.value); !tensor.empty()) {
    claim.name = tensor;
    claim.strength = Strength::Borrowed;
  }
}

static std::optional<std::pair<StringAttr, unsigned>> getLine(Value value) {
  FileLineColLoc from = getFrontendPosition(value.getLoc());
  if (!from || !from.getLine())
    return std::nullopt;
  return std::pair(from.getFilename(), from.getLine());
}

void Namer::claimForTile(Claim &claim) {
  llvm::SmallDenseSet<StringRef, 2> tensors;
  for (Operation *user : claim.value.getUsers())
    if (auto transfer = dyn_cast<SpecOpInterface>(user);
        transfer && transfer.getSpec().keepsLayout &&
        llvm::is_contained(user->getOperands().take_front(2), claim.value))
      for (Value view : user->getOperands())
        if (isa<ViewType>(view.getType()))
          tensors.insert(getTensorName(view));
  auto line = getLine(claim.value);
  const Claim *neighbour = line ? tilesByLine.lookup(*line) : nullptr;
  if (tensors.size() == 1 && !tensors.begin()->empty()) {
    claim.name = *tensors.begin();
  } else if (neighbour) {
    claim.name = neighbour->name;
    // What comes before the named tile of a line helps to compute it.
    claim.role = &claim < neighbour ? "part" : "";
  } else {
    return;
  }
  claim.strength = Strength::Borrowed;
  claim.isPlaceholder = false;
}

static Memory getMemory(Value tile) {
  auto multi = dyn_cast<MultiTileBufType>(tile.getType());
  return (multi ? multi.getSlotType() : cast<TileBufType>(tile.getType()))
      ->memory;
}

/// What tells `claim` from `owner`, which has the same name; empty if only a
/// number can. `owner` may be null.
static StringRef getRole(const Claim &claim, const Claim *owner) {
  Type type = claim.value.getType();
  const PyPTOName &parts = claim.parts;
  if (!claim.role.empty())
    return claim.role;
  if (isa<ViewType>(type))
    return isa<PartitionViewType>(type) ? "window" : "view";
  if (claim.strength == Strength::Parameter || parts.role == "idx")
    return "";
  if (!isTile(claim.value))
    return hasNumber(parts.tail, "s")                              ? "stride"
           : parts.tail == "l0_ko"                                 ? "k"
           : parts.tail == "idx"                                   ? "index"
           : owner && owner->value.getType().isIntOrIndexOrFloat() ? "next"
                                                                   : "value";
  Memory memory = getMemory(claim.value);
  bool isLikeOwner =
      owner && isTile(owner->value) && getMemory(owner->value) == memory;
  if (!isLikeOwner && memory != Memory::Vec && memory != Memory::Mat)
    return enums::MemoryMode[memory].spelling;
  if (parts.tail == "t")
    return "transposed";
  if (parts.qualifier.starts_with("rm_") ||
      parts.qualifier.starts_with("cast_"))
    return "input";
  if (parts.qualifier == "row_major")
    return "row";
  if (isLikeOwner)
    return claim.isPlaceholder ? "" : "next";
  return claim.name.ends_with("_tile") ? "local" : "tile";
}

/// Users come after their operands, so one walk backwards finds whole chains.
void Namer::markDead() {
  auto isDeadResult = [&](Value result) {
    const Claim *claim = find(result);
    return claim && claim->isDead;
  };
  for (Claim &claim : llvm::reverse(claims))
    claim.isDead = claim.strength != Strength::Parameter &&
                   llvm::all_of(claim.value.getUsers(), [&](Operation *user) {
                     if (!user->getNumResults())
                       return isa<SetValidShapeOp>(user);
                     return !user->getNumRegions() &&
                            llvm::all_of(user->getResults(), isDeadResult) &&
                            wouldOpBeTriviallyDead(user);
                   });
}

void Namer::settle() {
  llvm::StringMap<const Claim *> owners;
  for (const Claim &claim : claims)
    if (!claim.name.empty() && claim.strength != Strength::Borrowed)
      if (const Claim *&owner = owners[claim.name];
          !owner || claim.outranks(*owner))
        owner = &claim;
  auto getLiveOwner = [&](StringRef name) {
    const Claim *owner = owners.lookup(name);
    return owner && !owner->isDead ? owner : nullptr;
  };
  // The results of one op share a location, which is built once.
  SmallVector<std::pair<Value, InferredName>> pending;
  auto flush = [&] {
    if (!pending.empty())
      setInferredNames(pending);
    pending.clear();
  };
  for (const Claim &claim : claims) {
    if (claim.name.empty() || claim.strength == Strength::Given)
      continue;
    StringRef role = owners.lookup(claim.name) == &claim
                         ? ""
                         : getRole(claim, getLiveOwner(claim.name));
    // The author's own `x_tile` comes before ours.
    SmallString<64> whole;
    if (!role.empty() &&
        getLiveOwner((claim.name + "_" + role).toStringRef(whole)))
      role = saver.save(role + "_1");
    if (role.empty() && claim.name == getSpelling(claim.value).substr(1))
      continue;
    Operation *op = claim.value.getDefiningOp();
    if (!op || (!pending.empty() && pending.back().first.getDefiningOp() != op))
      flush();
    pending.push_back({claim.value, {claim.name, role}});
  }
  flush();
}

void Namer::run(func::FuncOp function) {
  if (!collect(function))
    return;
  for (Claim &claim :
       MutableArrayRef(claims).take_front(function.getNumArguments()))
    if (claim.isPlaceholder && isa<BlockArgument>(claim.value))
      claimForParameter(claim);
  // A name without a role is one of PyPTO's, such as `tmp_tile`.
  for (const Claim &claim : claims)
    if (isTile(claim.value) && !claim.isPlaceholder &&
        (!claim.parts.role.empty() || claim.strength == Strength::Given))
      if (auto line = getLine(claim.value))
        if (auto [entry, isNew] = tilesByLine.try_emplace(*line, &claim);
            entry->second && entry->second->name != claim.name)
          entry->second = nullptr;
  for (Claim &claim : claims) {
    if (claim.isPlaceholder && isa<ViewType>(claim.value.getType()))
      claimForWindow(claim);
    else if (claim.isPlaceholder && isTile(claim.value))
      claimForTile(claim);
  }
  markDead();
  settle();
}

void pto::inferAuthorNames(ModuleOp module) {
  SymbolTableCollection symbols;
  module.walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    Namer(symbols).run(function);
    return WalkResult::skip();
  });
}
