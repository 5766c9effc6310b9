//===- Traffic.cpp - Checks that what goes into a pipe fits and comes out -===//

#include "Ends.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;

namespace {

/// How often some ops run: a sum of multiples of unknowns, each a product of
/// trip counts and conditions. Unknown 0 stands for 1.
using Count = std::map<size_t, int64_t>;

/// Counts so that both ends of a pipe get the same unknowns where they compute
/// their bounds alike, from arguments in the same positions.
class Counter {
public:
  explicit Counter(Handles &handles) : handles(handles) {}
  Count count(ArrayRef<Operation *> ops);

private:
  size_t identify(Value value, unsigned depth = 0);
  size_t identify(Operation *op, ValueRange inputs, unsigned depth);
  size_t identifyParameter(BlockArgument parameter, unsigned depth);
  Count getRuns(Block *block);

  Handles &handles;
  DenseMap<Value, size_t> identities;
};

/// How the slots that a consumer holds change over some ops.
struct Holding {
  int64_t net = 0, least = 0, most = 0;
  bool isKnown = true;

  void append(const Holding &next) {
    least = std::min(least, net + next.least);
    most = std::max(most, net + next.most);
    net += next.net;
    isKnown &= next.isKnown;
  }
};

class TrafficCheck {
public:
  TrafficCheck(ArrayRef<const FifoEnd *> ends, bool isStrict, Handles &handles)
      : ends(ends), isStrict(isStrict), handles(handles),
        chip(ends.front()->init.chip()),
        fifo(*FifoInfo::get(ends.front()->init->getResult(0), chip)),
        counter(handles) {}

  LogicalResult run();

private:
  InFlightDiagnostic complain(Operation *op) {
    valid &= !isStrict;
    return isStrict ? emitError(op->getLoc()) : emitWarning(op->getLoc());
  }
  void checkBuffers(const FifoEnd &end);
  void checkSlot(const Instruction &transfer);
  void checkOrder(ArrayRef<Operation *> pops, ArrayRef<Operation *> frees);
  void checkUseAfterFree(Operation *pop, const DenseSet<Operation *> &frees);
  /// Compares the first ops with the second, which must run as often, and
  /// returns whether they do.
  bool checkCounts(ArrayRef<Operation *> first, ArrayRef<Operation *> second,
                   StringRef firstName, StringRef secondName);

  ArrayRef<const FifoEnd *> ends;
  bool isStrict, valid = true;
  Handles &handles;
  const Chip &chip;
  FifoInfo fifo;
  Counter counter;
};

} // namespace

//===----------------------------------------------------------------------===//
// Counting
//===----------------------------------------------------------------------===//

static void add(Count &sum, const Count &more, int64_t factor) {
  for (auto [unknown, times] : more)
    if ((sum[unknown] = int64_t(sum[unknown] + uint64_t(times) * factor)) == 0)
      sum.erase(unknown);
}

static Count multiply(const Count &count, size_t unknown) {
  Count product;
  for (auto [other, times] : count)
    product[other + unknown] = times;
  return product;
}

size_t Counter::identify(Operation *op, ValueRange inputs, unsigned depth) {
  llvm::hash_code code =
      llvm::hash_combine(op->getName(), op->hashProperties());
  for (Value input : inputs)
    code = llvm::hash_combine(code, identify(input, depth + 1));
  return code;
}

static constexpr unsigned maxDepth = 64;

static unsigned getLoopDepth(Operation *op) {
  unsigned depth = 0;
  while ((op = op->getParentOfType<scf::ForOp>()))
    ++depth;
  return depth;
}

size_t Counter::identifyParameter(BlockArgument parameter, unsigned depth) {
  SmallVector<Value> arguments = handles.getSources(parameter);
  if (arguments.empty() && parameter.getOwner()->isEntryBlock())
    return llvm::hash_value(parameter.getArgNumber());
  return !arguments.empty() && llvm::all_equal(arguments) && depth < maxDepth
             ? identify(arguments.front(), depth + 1)
             : size_t(hash_value(parameter));
}

size_t Counter::identify(Value value, unsigned depth) {
  if (size_t known = identities.lookup(value))
    return known;
  Operation *op = value.getDefiningOp();
  size_t identity = hash_value(value);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && loop.getInductionVar() == value && depth < maxDepth)
    identity = llvm::hash_combine(
        identify(loop, loop->getOperands().take_front(3), depth),
        getLoopDepth(loop));
  else if (!op && isa<func::FuncOp>(value.getParentBlock()->getParentOp()))
    identity = identifyParameter(cast<BlockArgument>(value), depth);
  else if (op && !op->getNumRegions() && depth < maxDepth)
    identity = identify(op, op->getOperands(), depth) +
               cast<OpResult>(value).getResultNumber();
  return identities[value] = identity;
}

Count Counter::getRuns(Block *block) {
  // Each `else` can double the terms.
  constexpr size_t maxTerms = 64;
  Operation *op = block->getParentOp();
  if (!block->isEntryBlock())
    return {{llvm::hash_value(block), 1}};
  if (isa<func::FuncOp>(op))
    return {{0, 1}};
  Count outer = getRuns(op->getBlock()), runs;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    if (!trips)
      return multiply(outer,
                      identify(loop, loop->getOperands().take_front(3), 0));
    add(runs, outer, int64_t(trips->getLimitedValue()));
  } else if (auto branch = dyn_cast<scf::IfOp>(op);
             branch && outer.size() < maxTerms) {
    std::optional<int64_t> known = getConstant(branch.getCondition());
    Count taken = !known   ? multiply(outer, identify(branch.getCondition()))
                  : *known ? outer
                           : Count();
    if (block == branch.thenBlock())
      return taken;
    add(runs = outer, taken, -1);
  } else {
    runs = op->getNumOperands() || op->getNumRegions() > 1
               ? multiply(outer, llvm::hash_value(block))
               : outer;
  }
  return runs;
}

Count Counter::count(ArrayRef<Operation *> ops) {
  Count sum;
  for (Operation *op : ops)
    add(sum, getRuns(op->getBlock()), 1);
  return sum;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

bool TrafficCheck::checkCounts(ArrayRef<Operation *> first,
                               ArrayRef<Operation *> second,
                               StringRef firstName, StringRef secondName) {
  Count excess = counter.count(first);
  add(excess, counter.count(second), -1);
  if (excess.empty())
    return true;
  bool isMore = excess.begin()->second > 0;
  if (llvm::any_of(excess,
                   [&](auto term) { return term.second > 0 != isMore; })) {
    if (isStrict)
      emitWarning(first.empty() ? second.front()->getLoc()
                                : first.front()->getLoc())
          << "cannot tell that this pipe has as many " << firstName << " as "
          << secondName << "; their counts are not verified";
    return false;
  }
  InFlightDiagnostic message = complain((isMore ? first : second).front());
  message << "expected this pipe to have as many " << firstName << " as "
          << secondName << ", found ";
  if (excess.size() == 1 && excess.begin()->first == 0)
    message << std::abs(excess.begin()->second) << " ";
  message << "more " << (isMore ? firstName : secondName)
          << "; a core may wait for ever";
  return false;
}

/// `changes` holds 1 for each pop, -1 for each free, and 0 for what is round
/// them.
static Holding follow(Region &region,
                      const DenseMap<Operation *, int> &changes) {
  Holding all = {.isKnown = region.empty() || region.hasOneBlock()};
  for (Operation &op : region.getOps()) {
    auto change = changes.find(&op);
    if (change == changes.end())
      continue;
    int step = change->second;
    Holding own = {step, std::min(step, 0), std::max(step, 0)};
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      own = follow(loop.getRegion(), changes);
      std::optional<APInt> trips = loop.getStaticTripCount();
      int64_t count = trips ? int64_t(trips->getLimitedValue(1 << 20)) : 1;
      int64_t before = (count - 1) * std::clamp<int64_t>(own.net, -1024, 1024);
      own = count == 0 ? Holding()
                       : Holding{before + own.net,
                                 own.least + std::min<int64_t>(before, 0),
                                 own.most + std::max<int64_t>(before, 0),
                                 own.isKnown && (trips || own.net == 0)};
    } else if (op.getNumRegions()) {
      own = follow(op.getRegion(0), changes);
      own.isKnown &= own.net == 0 || !isa<LoopLikeOpInterface>(op);
      for (Region &arm : op.getRegions().drop_front()) {
        Holding other = follow(arm, changes);
        own = {own.net, std::min(own.least, other.least),
               std::max(own.most, other.most),
               own.isKnown && other.isKnown && own.net == other.net};
      }
    }
    all.append(own);
  }
  return all;
}

void TrafficCheck::checkUseAfterFree(Operation *pop,
                                     const DenseSet<Operation *> &frees) {
  Operand entry = Instruction(pop, chip).operand("entry");
  Operation *free = pop;
  while (free && !frees.contains(free))
    free = free->getNextNode();
  if (!free || !entry.isTile())
    return;
  SmallVector<Operation *> later;
  for (Operation *user : entry.value().getUsers()) {
    Instruction use(user, chip);
    if (use && use.sync() == SyncKind::Pop && user != pop)
      return;
    Operation *outer = free->getBlock()->findAncestorOpInBlock(*user);
    if (outer && free->isBeforeInBlock(outer) && use && !use.pipes().empty() &&
        use.sync() != SyncKind::Free)
      later.push_back(user);
  }
  if (!later.empty())
    (complain(later.back()) << "expected this tile to be used before its slot "
                               "is freed; the producer may overwrite it")
            .attachNote(free->getLoc())
        << "it is freed here";
}

void TrafficCheck::checkOrder(ArrayRef<Operation *> pops,
                              ArrayRef<Operation *> frees) {
  DenseMap<Operation *, int> changes;
  for (auto [ops, change] : {std::pair(pops, 1), std::pair(frees, -1)})
    for (Operation *op : ops) {
      changes[op] = change;
      while ((op = op->getParentOp()) && changes.try_emplace(op).second) {
      }
    }
  Holding held =
      follow(pops.front()->getParentOfType<func::FuncOp>().getBody(), changes);
  if (!held.isKnown) {
    if (isStrict)
      emitWarning(pops.front()->getLoc(),
                  "cannot tell how many slots are held at once; the order of "
                  "pops and frees is not verified");
  } else if (held.least < 0) {
    complain(frees.front()) << "expected each free to follow a pop";
  } else if (held.most > fifo.slots) {
    complain(pops.front()) << "expected at most " << fifo.slots
                           << " slots to be held at once, found " << held.most
                           << "; a core may wait for ever";
  } else if (held.most == 1 && !fifo.global) {
    DenseSet<Operation *> all(frees.begin(), frees.end());
    for (Operation *pop :
         all.size() < pops.size() ? ArrayRef<Operation *>() : pops)
      checkUseAfterFree(pop, all);
  }
}

/// The first of `ops` in the text, or null.
static Operation *findFirst(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> wanted(ops.begin(), ops.end());
  Operation *first = nullptr;
  if (!ops.empty())
    ops.front()->getParentOfType<func::FuncOp>().walk([&](Operation *op) {
      first = op;
      return wanted.contains(op) ? WalkResult::interrupt()
                                 : WalkResult::advance();
    });
  return first;
}

void TrafficCheck::checkBuffers(const FifoEnd &end) {
  FifoInfo own = *FifoInfo::get(end.init->getResult(0), chip);
  for (Value address : own.buffers) {
    auto buffer = address ? address.getDefiningOp<ReserveBufferOp>() : nullptr;
    int64_t slots =
        own.global ? own.statedLocalSlots.value_or(own.slots) : own.slots;
    int64_t reserved =
        buffer ? Instruction(buffer, chip).attr("size").value() : 0;
    if (buffer && slots * own.slotBytes > reserved)
      complain(end.init.getOperation())
          << "expected the ring to fit in the " << reserved
          << " bytes of buffer " << buffer.getNameAttr() << ", found " << slots
          << " slots of " << own.slotBytes << " bytes";
  }
}

/// A slot in global memory holds all that is pushed; one on the chip, what one
/// core pops.
void TrafficCheck::checkSlot(const Instruction &transfer) {
  Operand tile = transfer.operand("entry");
  bool isPush = transfer.sync() == SyncKind::Push;
  if (!tile.isTile() || (isPush && fifo.epilogue))
    return;
  bool isSplit = isPush && transfer.attr("split").value();
  auto measure = [&](int64_t rows, int64_t cols) {
    // On the chip, the rows of a slot keep their pitch.
    int64_t elements = !fifo.global && !isPush && tile->isRowMajor() &&
                               !tile->isBoxed() && rows && cols
                           ? (rows - 1) * tile->cols + cols
                           : rows * cols;
    int64_t bytes = elements * tile->elementBits() / 8;
    return !isSplit               ? bytes
           : tile.in(Memory::Vec) ? 2 * bytes
           : fifo.global          ? bytes
                                  : bytes / 2;
  };
  auto [rows, cols] = handles.getValidShape(tile.value());
  int64_t bytes = measure(rows.value_or(0), cols.value_or(0));
  int64_t most = measure(rows.value_or(tile->rows), cols.value_or(tile->cols));
  if (bytes <= fifo.slotBytes) {
    if (isStrict && most > fifo.slotBytes)
      emitWarning(transfer->getLoc())
          << "this tile may hold " << most << " valid bytes; that it "
          << "fits slot_size = " << fifo.slotBytes << " is not verified";
    return;
  }
  // With an epilogue, the tile is certain to fill its slot.
  valid &= !fifo.epilogue;
  (fifo.epilogue ? emitError(transfer->getLoc())
                 : complain(transfer.getOperation()))
      << "expected a slot to hold the " << bytes
      << " bytes of this tile, found slot_size = " << fifo.slotBytes;
}

LogicalResult TrafficCheck::run() {
  // By the core that runs them.
  std::array<SmallVector<Operation *>, 2> pushes, pops, frees;
  bool hasCore[2] = {}, needsFrees = chip.hasDirectFifos;
  for (const FifoEnd *end : ends) {
    checkBuffers(*end);
    std::optional<Core> core = getDeclaredCore(end->init.getOperation());
    unsigned side = unsigned(core.value_or(Core::Cube));
    // A consumer that serves several kernels cannot be counted against them.
    if (!core || std::exchange(hasCore[side], true))
      hasCore[!side] = false;
    SmallVector<Instruction> transfers = end->getTransfers();
    for (const Instruction &op : llvm::reverse(transfers)) {
      if (op.sync() == SyncKind::Push || op.sync() == SyncKind::Pop)
        checkSlot(op);
      needsFrees |= op.operand("entry").isView();
      if (op.sync() >= SyncKind::Push)
        (op.sync() == SyncKind::Push  ? pushes
         : op.sync() == SyncKind::Pop ? pops
                                      : frees)[side]
            .push_back(op.getOperation());
    }
  }
  bool isPaired = ends.size() == 2 && hasCore[0] && hasCore[1];
  if (isStrict && !isPaired)
    emitWarning(ends.front()->init->getLoc())
        << "this pipe does not join one cube and one vector function of this "
           "file, so its pushes are not verified against its pops";
  for (unsigned side : {0, 1}) {
    if (isPaired)
      checkCounts(pushes[!side], pops[side], "pushes", "pops");
    // Slots that are never reused need not be freed.
    Count popped = counter.count(pops[side]);
    bool reuses = popped.size() > popped.contains(0) || popped[0] > fifo.slots;
    if (needsFrees && ends.size() <= 2 &&
        (!(reuses || pops[side].empty()) ||
         checkCounts(pops[side], frees[side], "pops", "frees")) &&
        !pops[side].empty() && (isPaired || ends.size() == 1))
      checkOrder(pops[side], frees[side]);
  }

  // Where data goes both ways, one core must begin by sending.
  auto findOpeningPop = [&](unsigned side) -> Operation * {
    Operation *first = findFirst(llvm::to_vector(
        llvm::concat<Operation *const>(pops[side], pushes[side])));
    return llvm::is_contained(pops[side], first) &&
                   !first->getParentOfType<scf::IfOp>()
               ? first
               : nullptr;
  };
  if (isPaired && !pushes[0].empty() && !pushes[1].empty() && findOpeningPop(0))
    if (Operation *pop = findOpeningPop(1))
      complain(pop) << "expected one core to push before it pops, found that "
                       "both pop first; they wait for ever";
  return success(valid);
}

LogicalResult pto::checkTraffic(ArrayRef<const FifoEnd *> ends, bool isStrict,
                                Handles &handles) {
  return TrafficCheck(ends, isStrict, handles).run();
}
