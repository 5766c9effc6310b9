//===- Footprints.cpp - The bytes that a handle may name ------------------===//

#include "pto/Analysis/Footprints.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Analysis/ValueFlow.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/PipeOps.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

/// Searches that get longer or deeper than this give up, and find anything.
static constexpr unsigned maxSearch = 128, maxDepth = 8;

static Memory getMemory(Type type) {
  if (auto slots = dyn_cast<MultiTileBufType>(type))
    type = slots.getSlotType();
  if (auto tile = dyn_cast<TileBufType>(type))
    return tile->memory;
  PtrType pointer = asPointer(type);
  return pointer && pointer.getMemory() != Memory::Zero ? pointer.getMemory()
                                                        : Memory::GM;
}

static Choices anywhere() { return {{Interval()}}; }

static void unite(Choices &all, const Choices &more) {
  all.selector.reset();
  for (Interval value : more.values)
    if (llvm::none_of(all.values, [&](Interval old) {
          return old.low <= value.low && value.high <= old.high;
        }))
      all.values.push_back(value);
  if (all.values.size() <= maxPeriod)
    return;
  Interval hull = all.values[0];
  for (Interval value : all.values)
    hull = {std::min(hull.low, value.low), std::max(hull.high, value.high)};
  all.values = {hull};
}

void Footprints::noteCall(func::CallOp call, func::FuncOp callee) {
  callers[callee].push_back(call);
  callees[call] = callee;
}

void Footprints::noteBinding(Operation *op, Value handle) {
  if (auto pop = dyn_cast<TPopOp>(op))
    pops[{pop.getPipe(), unsigned(getMemory(handle.getType()))}].push_back(op);
  for (Value origin : findOrigins(handle, /*deep=*/false))
    if (origin)
      bindings[origin].push_back(op);
}

SmallVector<Value, 2> Footprints::findOrigins(Value value, bool deep) {
  SmallVector<Value, 2> origins;
  llvm::SmallSetVector<Value, 8> seen;
  seen.insert(value);
  for (unsigned next = 0; next < seen.size(); ++next) {
    if (next == maxSearch)
      return {Value()};
    Value current = seen[next];
    Operation *op = current.getDefiningOp();
    SmallVector<Value> sources;
    if (auto derived = dyn_cast_if_present<ViewLikeOpInterface>(op)) {
      if (deep || isa<TAssignOp>(op))
        sources = {derived.getViewSource()};
    } else if (auto cast = dyn_cast_if_present<CastPtrOp>(op)) {
      if (isPointer(cast.getSource().getType()))
        sources = {cast.getSource()};
    } else if (func::FuncOp callee = op ? callees.lookup(op) : nullptr) {
      for (Block &block : callee.getBody())
        if (auto exit = dyn_cast<func::ReturnOp>(block.back()))
          sources.push_back(
              exit.getOperand(llvm::cast<OpResult>(current).getResultNumber()));
    } else if (Block *block = current.getParentBlock();
               !op && block->isEntryBlock() &&
               isa<func::FuncOp>(block->getParentOp())) {
      if (auto found = callers.find(block->getParentOp());
          found != callers.end())
        for (func::CallOp call : found->second)
          sources.push_back(call.getOperand(
              llvm::cast<BlockArgument>(current).getArgNumber()));
      // The host may call a public function too, but only with pointers.
      if (!sources.empty() && deep &&
          llvm::cast<func::FuncOp>(block->getParentOp()).isPublic())
        origins.push_back(current);
    } else {
      sources = getIncomingValues(current);
    }
    if (sources.empty())
      origins.push_back(current);
    seen.insert_range(sources);
  }
  return origins;
}

ArgumentSet Footprints::findRoots(Value handle) {
  ArgumentSet roots = 0;
  for (Value origin : findOrigins(handle, /*deep=*/true)) {
    if (auto argument = dyn_cast_if_present<BlockArgument>(origin)) {
      roots |= ArgumentSet(1) << argument.getArgNumber() % 64;
      continue;
    }
    auto bound = origin ? bindings.find(origin) : bindings.end();
    if (bound == bindings.end())
      return ~ArgumentSet(0);
    for (Operation *binding : bound->second) {
      auto ring = Instruction(binding, chip)
                      .operand("pipe")
                      .value()
                      .getDefiningOp<InitializeL2G2LPipeOp>();
      if (!ring || bindings.contains(ring.getGmAddr()))
        return ~ArgumentSet(0);
      for (Value base : findOrigins(ring.getGmAddr(), /*deep=*/true)) {
        auto argument = dyn_cast_if_present<BlockArgument>(base);
        roots |= argument ? ArgumentSet(1) << argument.getArgNumber() % 64
                          : ~ArgumentSet(0);
      }
    }
  }
  return roots;
}

//===----------------------------------------------------------------------===//
// Slots of cross-core pipes
//===----------------------------------------------------------------------===//

Choices Footprints::getSlots(Value pipe, Memory memory) {
  if (!isa_and_present<InitializeL2G2LPipeOp, InitializeL2LPipeOp>(
          pipe.getDefiningOp()))
    return anywhere();
  Instruction ring(pipe.getDefiningOp(), chip);
  bool isTwoWay = ring.setting("dir_mask").value() == 3;
  Value address =
      ring.operand(isTwoWay && memory == Memory::Mat ? "peer_local_addr"
                                                     : "local_addr")
          .value();
  std::optional<int64_t> base = address ? getConstant(address) : std::nullopt;
  int64_t count = ring.setting("slot_num").value(),
          size = ring.setting("slot_size").value();
  if (Setting local = ring.setting("local_slot_num");
      local.hasValue() && chip.isA3())
    count = local.value();
  if (!base || count < 1)
    return anywhere();
  // On A5 the count depends on the direction's route, so no rotation is
  // certain.
  bool mayUseFewer = chip.isA5() && ring.setting("local_slot_num").hasValue() &&
                     ring.setting("local_slot_num").value() != count;
  if (count > maxPeriod || mayUseFewer)
    return {{Interval{0, count - 1} * size + Interval::of(*base)}};
  Choices slots;
  for (int64_t slot = 0; slot < count; ++slot)
    slots.values.push_back(Interval::of(*base + slot * size));
  return slots;
}

const Footprint &Footprints::getRing(Value pipe, Memory memory) {
  Choices slots = getSlots(pipe, memory);
  int64_t size =
      slots.values[0].high < Interval::unbounded
          ? Instruction(pipe.getDefiningOp(), chip).setting("slot_size").value()
          : 1;
  return keep({memory, ~ArgumentSet(0), std::move(slots), size});
}

/// Pops that follow each other in one block take consecutive slots, and go on
/// doing so round a loop that holds no others.
std::optional<Linear> Footprints::countPops(Operation *op) {
  if (auto found = popCounts.find(op); found != popCounts.end())
    return found->second;
  auto pop = cast<TPopOp>(op);
  if (!llvm::all_of(pop.getPipe().getUsers(), llvm::IsaPred<SpecOpInterface>))
    return std::nullopt;
  ArrayRef<Operation *> all =
      pops[{pop.getPipe(), unsigned(getMemory(pop.getEntry().getType()))}];
  for (size_t begin = 0, end = 0; begin < all.size(); begin = end) {
    Block *block = all[begin]->getBlock();
    while (end < all.size() && all[end]->getBlock() == block)
      ++end;
    Operation *parent = block->getParentOp();
    bool fillsLoop = isa<scf::ForOp>(parent) &&
                     (begin == 0 || !parent->isAncestor(all[begin - 1])) &&
                     (end == all.size() || !parent->isAncestor(all[end]));
    Linear first = forms.unknown(forms.getDepth(block) - fillsLoop);
    if (fillsLoop)
      first =
          forms.add(first, forms.getIteration(parent), int64_t(end - begin));
    for (size_t index = begin; index < end; ++index)
      popCounts[all[index]] =
          forms.add(first, forms.constant(int64_t(index - begin)));
  }
  return popCounts[op];
}

//===----------------------------------------------------------------------===//
// Addresses of tiles
//===----------------------------------------------------------------------===//

Choices Footprints::findAddresses(Value address) {
  if (!address)
    return anywhere();
  if (auto table = findRotation(address, forms, handles, chip,
                                [](Value) { return false; }))
    return *table;
  return {{forms.get(address).range}};
}

Choices Footprints::findBoundStarts(Operation *binding, Memory memory) {
  if (auto assignment = dyn_cast<TAssignOp>(binding))
    return findAddresses(assignment.getAddr());
  if (!isa<TPopOp>(binding)) {
    // An MX scale lies at a sixteenth of its operand's address.
    Choices starts = get(binding->getOperand(0)).starts;
    for (Interval &start : starts.values)
      start = {start.low >> 4, start.high >> 4};
    return starts;
  }
  Choices slots = getSlots(cast<TPopOp>(binding).getPipe(), memory);
  if (slots.values.size() > 1)
    slots.selector = countPops(binding);
  return slots;
}

Choices Footprints::findOwnStarts(Value tile, unsigned depth) {
  Operation *op = tile ? tile.getDefiningOp() : nullptr;
  if (!op || depth > maxDepth)
    return anywhere();
  if (isa<DeclareTileOp>(op))
    return isRebound(tile) ? Choices() : anywhere();
  if (isa<AllocTileOp, AllocMultiTileOp>(op))
    return findAddresses(Instruction(op, chip).operand("addr").value());
  auto derived = dyn_cast<ViewLikeOpInterface>(op);
  if (!derived)
    return anywhere();

  Choices starts = findStarts(derived.getViewSource(), depth + 1);
  Interval offset = {0, 0};
  if (auto get = dyn_cast<MultiTileGetOp>(op)) {
    auto type = cast<MultiTileBufType>(get.getSource().getType());
    Interval stride = Interval::of(type.getSlotStride(chip));
    if (starts.values.size() == 1 && type.getCount() <= maxPeriod) {
      while (starts.values.size() < type.getCount())
        starts.values.push_back(starts.values.back() + stride);
      starts.selector = forms.get(get.getSlot());
      return starts;
    }
    offset = Interval{0, type.getCount() - 1} * stride;
  } else if (auto window = dyn_cast<SubViewOp>(op)) {
    auto parent = cast<TileBufType>(window.getSource().getType());
    auto strides = handles.getStorageType(window.getSource())->getByteStrides();
    for (unsigned axis : {0, 1}) {
      // Only its valid part must lie within the parent.
      int64_t last = (axis ? parent->cols : parent->rows) - 1;
      Interval range = forms.get(window.getOffsets()[axis]).range;
      if (!range.isPoint())
        range = {std::clamp<int64_t>(range.low, 0, last),
                 std::clamp<int64_t>(range.high, 0, last)};
      offset = offset + range * strides[axis];
    }
  }
  for (Interval &start : starts.values)
    start = start + offset;
  return starts;
}

Choices Footprints::findStarts(Value tile, unsigned depth) {
  if (auto found = footprints.find(tile); found != footprints.end())
    return found->second->starts;
  if (auto table = findRotation(tile, forms, handles, chip,
                                [&](Value v) { return isRebound(v); }))
    return *table;

  Choices all;
  for (Value origin : findOrigins(tile, /*deep=*/false)) {
    // A selector describes the moment at which the tile was made.
    bool isDirect =
        origin == tile ||
        (origin && isa_and_present<TAssignOp>(tile.getDefiningOp()) &&
         tile.getDefiningOp()->getOperand(0) == origin);
    Choices own = findOwnStarts(origin, depth);
    auto bound = origin ? bindings.find(origin) : bindings.end();
    if (bound == bindings.end()) {
      if (isDirect)
        return own;
      unite(all, own);
      continue;
    }
    for (Operation *binding : bound->second) {
      Choices starts = findBoundStarts(binding, getMemory(tile.getType()));
      if (isDirect && own.values.empty() && bound->second.size() == 1 &&
          binding->getBlock() == origin.getParentBlock())
        return starts;
      unite(all, starts);
    }
    unite(all, own);
  }
  return all.values.empty() ? anywhere() : all;
}

/// A window at a computed offset ends within its parent, wherever it starts.
void Footprints::clipToParent(Value tile, Footprint &footprint) {
  auto window = tile.getDefiningOp<SubViewOp>();
  ArrayRef<Interval> starts = footprint.starts.values;
  if (!window || starts[0].isPoint() || starts[0].high >= Interval::unbounded)
    return;
  const Footprint &parent = get(window.getSource());
  if (parent.starts.values.size() != starts.size())
    return;
  int64_t room = 1;
  for (auto [own, around] : llvm::zip(starts, parent.starts.values))
    room = std::max(room, around.high + parent.bytes - own.high);
  footprint.bytes = std::min(footprint.bytes, room);
}

const Footprint &Footprints::get(Value handle) {
  if (const Footprint *known = footprints.lookup(handle))
    return *known;
  Footprint footprint = {getMemory(handle.getType())};
  if (footprint.memory == Memory::GM) {
    footprint.roots = findRoots(handle);
  } else if (auto address = handle.getDefiningOp<TileBufAddrOp>()) {
    footprint = get(address.getSource());
  } else if (auto type = dyn_cast<TileBufType>(handle.getType())) {
    if (type->memory == Memory::Scaling)
      footprint.roots = !type->isMxScale()   ? Footprint::fixpipeBank
                        : type->isRowMajor() ? Footprint::leftBank
                                             : Footprint::rightBank;
    auto plain = handle.getDefiningOp<AllocTileOp>();
    std::optional<int64_t> start =
        plain && plain.getAddr() && !isRebound(handle)
            ? getConstant(plain.getAddr())
            : std::nullopt;
    footprint.starts =
        start ? Choices{{Interval::of(*start)}} : findStarts(handle, 0);
    footprint.bytes =
        plain ? type->bytes() : Window::of(handle, handles).getWidth();
    clipToParent(handle, footprint);
  } else {
    footprint.starts = anywhere();
  }
  return *(footprints[handle] = &keep(std::move(footprint)));
}
