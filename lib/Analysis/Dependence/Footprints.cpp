//===- Footprints.cpp - The bytes that a handle may name ------------------===//

#include "pto/Analysis/Footprints.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/PipeOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

/// A search that gets longer or deeper than this stops, and the handle is then
/// taken to lie anywhere.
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
  all.turn = {};
  for (Interval value : more.values)
    if (llvm::none_of(all.values,
                      [&](Interval old) { return old.contains(value); }))
      all.values.push_back(value);
  if (all.values.size() <= maxPeriod)
    return;
  Interval hull = all.values[0];
  for (Interval value : all.values)
    hull = hull.hull(value);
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
      std::optional<FifoInfo> fifo = FifoInfo::get(
          Instruction(binding, chip).operand("pipe").value(), chip);
      if (!fifo || !fifo->global || bindings.contains(fifo->global))
        return ~ArgumentSet(0);
      for (Value base : findOrigins(fifo->global, /*deep=*/true)) {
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
  std::optional<FifoInfo> fifo = FifoInfo::get(pipe, chip);
  std::optional<int64_t> base =
      fifo ? getConstant(fifo->getBuffer(memory)) : std::nullopt;
  if (!base || fifo->localSlots < 1)
    return anywhere();
  int64_t count = fifo->localSlots, size = fifo->slotBytes;
  if (count > maxPeriod || !fifo->rotatesEvenly)
    return {{Interval{0, count - 1} * size + Interval::of(*base)}};
  Choices slots;
  for (int64_t slot = 0; slot < count; ++slot)
    slots.values.push_back(Interval::of(*base + slot * size));
  return slots;
}

const Footprint &Footprints::getFifo(Value pipe, Memory memory) {
  Choices slots = getSlots(pipe, memory);
  int64_t size = slots.values[0].high < Interval::unbounded
                     ? FifoInfo::get(pipe, chip)->slotBytes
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
  if (auto table = findRotation(address, forms, handles))
    return *table;
  return {{forms.get(address).range}};
}

Choices Footprints::findBoundStarts(const Instruction &binding, Memory memory) {
  if (binding.spec().binding == Binding::Address)
    return findAddresses(binding.operand("addr").value());
  if (binding.spec().binding == Binding::Scales) {
    Choices starts = get(binding.operand("src").value()).starts;
    for (Interval &start : starts.values)
      start = {start.low / mxScaleRatio, start.high / mxScaleRatio};
    return starts;
  }
  Choices slots = getSlots(binding.operand("pipe").value(), memory);
  if (slots.values.size() > 1)
    slots.selector = countPops(binding.getOperation());
  return slots;
}

Choices Footprints::findOwnStarts(Value tile, unsigned depth) {
  if (!tile || depth > maxDepth)
    return anywhere();
  if (tile.getDefiningOp<DeclareTileOp>())
    return bindings.contains(tile) ? Choices() : anywhere();
  if (std::optional<Allocation> allocation = handles.getAllocation(tile))
    return findAddresses(allocation->address);
  std::optional<Derivation> step = handles.getDerivation(tile);
  if (!step)
    return anywhere();
  Choices starts = findStarts(step->source, depth + 1);
  Interval offset = {0, 0};
  for (auto [index, stride, limit] : step->terms) {
    if (step->isSlot && starts.values.size() == 1 && limit <= maxPeriod) {
      while (int64_t(starts.values.size()) < limit)
        starts.values.push_back(starts.values.back() + Interval::of(stride));
      starts.selector = forms.get(index);
      if (Interval{0, limit - 1}.contains(starts.selector->range))
        starts.turn = index;
      return starts;
    }
    // Only the valid part of a window must lie within its parent.
    Interval range = step->isSlot ? Interval() : forms.get(index).range;
    if (!range.isPoint())
      range = range.max({0, 0}).min({limit - 1, limit - 1});
    offset = offset + range * stride;
  }
  for (Interval &start : starts.values)
    start = start + offset;
  return starts;
}

Choices Footprints::findStarts(Value tile, unsigned depth) {
  if (auto found = footprints.find(tile); found != footprints.end())
    return found->second->starts;
  if (auto table = findRotation(tile, forms, handles))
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
      Choices starts =
          findBoundStarts({binding, chip}, getMemory(tile.getType()));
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
    bool plain = handles.getAllocation(handle).has_value();
    std::optional<int64_t> start = handles.getFixedAddress(handle);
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
