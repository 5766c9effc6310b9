//===- Liveness.cpp - When each buffer holds data that matters ------------===//
//
// One walk in program order. A read needs its buffer from the nearest complete
// overwrite that dominates it, and throughout any loop that lies around the
// read but not around that overwrite. A value that merges tiles is tracked like
// a buffer of its own, and lends its range to everything that flows into it.
//
//===----------------------------------------------------------------------===//

#include "Liveness.h"

#include "Effects.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Handles.h"
#include "pto/Analysis/LibraryScratch.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Analysis/ValueFlow.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/PipeOps.h"

using namespace mlir;
using namespace mlir::pto;

static bool isTile(Value value) {
  return isa<TileBufType, MultiTileBufType>(value.getType());
}

namespace {

/// The bytes that a tile value names.
struct Reference {
  unsigned root;
  std::optional<int64_t> offset = 0;
  bool isWindow = false;
};

/// A point before which no contents matter, for the rest of its block.
struct Reset {
  Block *block;
  unsigned blockDepth, loopDepth;
  /// `never` at an allocation, where contents begin with the first write.
  unsigned moment;
};

struct RootState {
  SmallVector<Reset, 1> resets;
  unsigned firstWrite = never;
  /// Whether it is in use at times that program order does not show.
  bool isHeld = false;
  /// The block of its first access, and whether that is a write of the whole
  /// handle whose block holds all later accesses.
  Block *firstBlock = nullptr;
  unsigned firstDepth = 0;
  bool opensWithWrite = false;
  /// Whether a merged value, a callee or another tile depends on its address.
  bool isShared = false;
};

class Analysis {
public:
  Analysis(Liveness &result, func::FuncOp function, const TiedParameters &tied)
      : result(result), function(function), tiedParameters(tied),
        chip(getChip(function)) {}

  void run();

private:
  Reference resolve(Value tile);
  Reference resolveView(Operation *view, Value source);
  unsigned addBuffer(Operation *op, Memory memory, int64_t bytes,
                     std::optional<int64_t> address);
  int getWholeBuffer(Value tile);

  unsigned addStep(Operation *op);
  bool isOpen(Block *block, unsigned depth) const {
    return depth < openBlocks.size() && openBlocks[depth] == block;
  }
  const Reset *findReset(unsigned root);
  void reset(unsigned root, unsigned moment, unsigned blockDepth);
  void read(unsigned root, unsigned moment);
  void write(unsigned root, Span span);
  void define(ValueRange values, unsigned moment);

  void enterLoop(Operation *op);
  void leaveLoop(Operation *op);
  void visit(Region &region);
  void visit(Operation *op);
  void visitData(const Instruction &op);
  void visitPop(const Instruction &pop);
  void tie(Operation *op, Value a, Value b);

  Liveness &result;
  func::FuncOp function;
  const TiedParameters &tiedParameters;
  const Chip &chip;
  Handles handles;
  DenseMap<Value, Reference> references;
  DenseSet<Value> resized;
  std::vector<RootState> states;
  SmallVector<Block *> openBlocks;
  SmallVector<unsigned> openLoops;
  /// The last reset of a root in the `then` block of a branch.
  DenseMap<std::pair<unsigned, Block *>, unsigned> resetsInThen;
  /// Roots and the loops that they must outlast.
  SmallVector<std::pair<unsigned, unsigned>> carried;
  /// Buffers that are live from the start of the function to its end.
  SmallVector<unsigned> permanent;
  DenseSet<std::pair<Value, unsigned>> poppedPipes;
};
} // namespace

//===----------------------------------------------------------------------===//
// From values to roots
//===----------------------------------------------------------------------===//

unsigned Analysis::addBuffer(Operation *op, Memory memory, int64_t bytes,
                             std::optional<int64_t> address) {
  result.buffers.push_back({op, memory, bytes, address});
  return result.buffers.size() - 1;
}

Reference Analysis::resolveView(Operation *view, Value source) {
  Reference reference = resolve(source);
  auto advance = [&](Value index, int64_t stride) {
    std::optional<int64_t> count = getConstant(index);
    reference.isWindow = true;
    if (reference.offset && count && llvm::isUInt<24>(*count))
      *reference.offset += *count * stride;
    else
      reference.offset.reset();
  };
  if (auto slot = dyn_cast<MultiTileGetOp>(view))
    advance(slot.getSlot(),
            cast<MultiTileBufType>(source.getType()).getSlotStride(chip));
  if (auto window = dyn_cast<SubViewOp>(view))
    for (auto [index, stride] :
         llvm::zip(window.getOffsets(),
                   handles.getStorageType(source)->getByteStrides()))
      advance(index, stride);
  return reference;
}

Reference Analysis::resolve(Value tile) {
  if (auto known = references.find(tile); known != references.end())
    return known->second;
  Operation *op = tile.getDefiningOp();
  if (auto view = dyn_cast_if_present<ViewLikeOpInterface>(op)) {
    Reference reference = resolveView(op, view.getViewSource());
    return references[tile] = reference;
  }
  Root root{tile};
  auto allocate = [&](TileBufType type, int64_t extra, Value address) {
    root.buffer = addBuffer(op, type->memory, extra + type->bytes(),
                            address ? getConstant(address) : std::nullopt);
  };
  if (auto alloc = dyn_cast_if_present<AllocTileOp>(op)) {
    allocate(cast<TileBufType>(tile.getType()), 0, alloc.getAddr());
  } else if (auto alloc = dyn_cast_if_present<AllocMultiTileOp>(op)) {
    auto type = cast<MultiTileBufType>(tile.getType());
    allocate(type.getSlotType(),
             (type.getCount() - 1) * type.getSlotStride(chip), alloc.getAddr());
  }
  result.roots.push_back(root);
  states.emplace_back();
  return references[tile] = {unsigned(states.size() - 1)};
}

/// The buffer that `tile` names from its first byte to its last, or -1.
int Analysis::getWholeBuffer(Value tile) {
  Reference reference = resolve(tile);
  int buffer = result.roots[reference.root].buffer;
  bool isWhole = buffer >= 0 && !reference.isWindow &&
                 cast<TileBufType>(tile.getType())->bytes() ==
                     result.buffers[buffer].bytes;
  return isWhole ? buffer : -1;
}

//===----------------------------------------------------------------------===//
// From accesses to spans
//===----------------------------------------------------------------------===//

/// Returns the moment at which the new step reads.
unsigned Analysis::addStep(Operation *op) {
  result.steps.push_back({op, openLoops.empty() ? -1 : int(openLoops.back())});
  return 2 * (result.steps.size() - 1);
}

/// The nearest reset that dominates the current op, or null.
const Reset *Analysis::findReset(unsigned root) {
  for (auto &resets = states[root].resets; !resets.empty(); resets.pop_back())
    if (isOpen(resets.back().block, resets.back().blockDepth))
      return &resets.back();
  return nullptr;
}

void Analysis::reset(unsigned root, unsigned moment, unsigned blockDepth) {
  findReset(root);
  Block *block = openBlocks[blockDepth];
  // An overwrite on both sides of a branch holds after it too.
  if (auto branch = dyn_cast<scf::IfOp>(block->getParentOp());
      branch && moment != never) {
    if (block == branch.thenBlock()) {
      resetsInThen[{root, block}] = moment;
    } else if (unsigned other =
                   resetsInThen.lookup({root, branch.thenBlock()})) {
      resetsInThen.erase({root, branch.thenBlock()});
      reset(root, other, blockDepth - 1);
    }
  }
  states[root].resets.push_back(
      {block, blockDepth, unsigned(openLoops.size()), moment});
}

void Analysis::read(unsigned root, unsigned moment) {
  const Reset *last = findReset(root);
  unsigned begin =
      last && last->moment != never ? last->moment : states[root].firstWrite;
  begin = std::min(begin, moment & ~1U);
  if (unsigned depth = last ? last->loopDepth : 0; depth < openLoops.size())
    carried.push_back({root, openLoops[depth]});
  auto &live = result.roots[root].live;
  if (!live.empty() && live.back().begin == begin)
    live.back().end = std::max(live.back().end, moment);
  else
    live.push_back({begin, moment});
}

void Analysis::write(unsigned root, Span span) {
  result.roots[root].live.push_back(span);
  if (states[root].firstWrite != never)
    return;
  // A later trip may write only part, or nothing, and leave the rest to count.
  const Reset *last = findReset(root);
  unsigned depth = last ? last->loopDepth : 0;
  states[root].firstWrite = depth < openLoops.size()
                                ? result.loops[openLoops[depth]].span.begin
                                : span.begin;
}

/// Starts the ranges of values that are not views of others.
void Analysis::define(ValueRange values, unsigned moment) {
  for (Value value : llvm::make_filter_range(values, isTile))
    if (unsigned root = resolve(value).root; result.roots[root].value == value)
      reset(root, result.roots[root].buffer < 0 ? moment : never,
            openBlocks.size() - 1);
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

void Analysis::enterLoop(Operation *op) {
  unsigned begin = addStep(op);
  openLoops.push_back(result.loops.size());
  result.loops.push_back({{begin, begin}, unsigned(openLoops.size())});
}

void Analysis::leaveLoop(Operation *op) {
  result.loops[openLoops.back()].span.end = addStep(op) + 1;
  openLoops.pop_back();
}

/// Blocks after the first may run in any order and any number of times, so they
/// count as one loop.
void Analysis::visit(Region &region) {
  for (Block &block : region) {
    if (&block == region.front().getNextNode())
      enterLoop(&region.front().back());
    openBlocks.push_back(&block);
    define(block.getArguments(), 2 * result.steps.size());
    for (Operation &op : block)
      visit(&op);
    if (!block.isEntryBlock())
      openBlocks.pop_back();
  }
  if (region.empty())
    return;
  if (!region.hasOneBlock())
    leaveLoop(&region.back().back());
  openBlocks.pop_back();
}

void Analysis::tie(Operation *op, Value a, Value b) {
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  if (a == b || (first && second && isPure(first) && !first->getNumRegions() &&
                 first->getName() == second->getName() &&
                 first->getOperands() == second->getOperands()))
    return;
  Reference x = resolve(a), y = resolve(b);
  states[x.root].isShared = states[y.root].isShared = true;
  result.ties.push_back({op, {x.root, y.root}, {x.offset, y.offset}});
}

/// Keeps tiles off the slots of a pipe that was given a plain address.
void Analysis::visitPop(const Instruction &pop) {
  Memory memory = pop.operand("entry").memory();
  Value pipe = pop.operand("pipe").value();
  if (!pipe.getDefiningOp() ||
      !poppedPipes.insert({pipe, unsigned(memory)}).second)
    return;
  Instruction ring(pipe.getDefiningOp(), chip);
  if (!ring)
    return;
  Value base = ring.operand("peer_local_addr").value();
  if (!base || memory == Memory::Vec)
    base = ring.operand("local_addr").value();
  int64_t slots = ring.setting("local_slot_num").value();
  if (std::optional<int64_t> address = base ? getConstant(base) : std::nullopt)
    permanent.push_back(
        addBuffer(ring.getOperation(), memory,
                  ring.setting("slot_size").value() *
                      (slots ? slots : ring.setting("slot_num").value()),
                  address));
}

void Analysis::visitData(const Instruction &op) {
  struct Access {
    Value tile;
    unsigned slot;
    Role role;
  };
  SmallVector<Access, 6> accesses;
  bool hasView = false, readsUnknown = false;
  Value previous;
  for (unsigned slot = 0; slot < op.numSlots(); ++slot) {
    for (Value value : op.operand(slot).values()) {
      hasView |= isa<ViewType>(value.getType());
      auto type = dyn_cast<TileBufType>(value.getType());
      if (!type)
        continue;
      if (type->isMxScale() && previous &&
          llvm::is_contained({Memory::Left, Memory::Right},
                             cast<TileBufType>(previous.getType())->memory))
        if (int scale = getWholeBuffer(value),
            matrix = getWholeBuffer(previous);
            scale >= 0 && matrix >= 0)
          result.scales.push_back({scale, matrix});
      previous = value;
      if (Role role = op.role(slot); reads(role) || writes(role)) {
        accesses.push_back({value, slot, role});
        readsUnknown |= result.roots[resolve(value).root].buffer < 0;
      }
    }
  }
  if (accesses.empty())
    return;
  unsigned moment = addStep(op.getOperation());
  Pipes pipes = op.pipes();
  result.usesSimt |= chip.isA5() && hasView &&
                     op.spec().sync == SyncKind::None && !pipes.empty() &&
                     pipes.front() == Pipe::V;
  result.usesLibraryScratch |= mayUseLibraryScratch(op);
  if (op.sync() == SyncKind::Pop)
    visitPop(op);
  if (op.spec().tied >= 0)
    tie(op.getOperation(), op.operand(op.spec().tied).value(),
        op.operand("dst").value());

  // On A3, an op that reads a popped tile may not write over a loaded one.
  Value target =
      chip.isA3() && readsUnknown ? Value() : getElementwiseResult(op);
  int targetBuffer = target ? getWholeBuffer(target) : -1;
  for (auto [tile, slot, role] : accesses) {
    if (!reads(role))
      continue;
    int buffer = targetBuffer < 0 ? -1 : getWholeBuffer(tile);
    bool mayCoincide = buffer >= 0 && role == Role::Read &&
                       !(op.spec().apart >> slot & 1) &&
                       haveSameElements(tile, target);
    if (mayCoincide && buffer != targetBuffer)
      result.inPlace.push_back({targetBuffer, buffer});
    read(resolve(tile).root,
         mayCoincide || int(slot) == op.spec().tied ? moment : moment + 1);
  }
  auto getTileOwner = [](Value tile) {
    return getOwner(cast<TileBufType>(tile.getType())->memory);
  };
  for (auto [tile, slot, role] : accesses) {
    unsigned root = resolve(tile).root;
    int buffer = result.roots[root].buffer;
    RootState &state = states[root];
    if (!state.firstBlock) {
      state.firstBlock = openBlocks.back();
      state.firstDepth = openBlocks.size() - 1;
      state.opensWithWrite = role == Role::Write && getWholeBuffer(tile) >= 0;
    }
    state.opensWithWrite &= isOpen(state.firstBlock, state.firstDepth);
    if (buffer >= 0 && !pipes.empty()) {
      if (result.buffers[buffer].firstPipe == Pipe::All)
        result.buffers[buffer].firstPipe = pipes.front();
      result.buffers[buffer].lastPipe = pipes.back();
    }
    if (!writes(role))
      continue;
    if (buffer < 0)
      read(root, moment + 1);
    write(root, {role == Role::Scratch ? moment : moment + 1, moment + 1});
    if (role == Role::Write && getWholeBuffer(tile) >= 0 &&
        overwritesAll(op, tile, resized))
      reset(root, moment + 1, openBlocks.size() - 1);
    // The core that owns the tile runs at its own pace.
    states[root].isHeld |= getTileOwner(tile) != getTileOwner(accesses[0].tile);
  }
}

void Analysis::visit(Operation *op) {
  bool takesTiles = llvm::any_of(op->getOperands(), isTile);
  Instruction instruction(op, chip);
  result.setsFlags |= instruction && instruction.sync() == SyncKind::SetFlag;
  if (isa<ReserveBufferOp>(op)) {
    Setting base = instruction.setting("base");
    permanent.push_back(
        addBuffer(op, instruction.setting("location").as<Memory>(),
                  instruction.setting("size").value(),
                  base.attr() ? std::optional(base.value()) : std::nullopt));
  } else if (instruction && takesTiles) {
    visitData(instruction);
    // A pointer, a session or a register keeps the address for later ops.
    if (isa<SetQuantVectorOp>(op) ||
        llvm::any_of(op->getResults(), [](Value value) {
          return !isTile(value) && !value.getType().isIntOrIndexOrFloat();
        }))
      for (Value tile : llvm::make_filter_range(op->getOperands(), isTile))
        states[resolve(tile).root].isHeld = true;
  } else if (auto call = dyn_cast<func::CallOp>(op); call || takesTiles) {
    // Whatever receives a tile may read and write it.
    unsigned moment = addStep(op);
    for (Value tile : llvm::make_filter_range(op->getOperands(), isTile)) {
      unsigned root = resolve(tile).root;
      read(root, moment + 1);
      write(root, {moment, moment + 1});
      states[root].isShared = true;
      result.roots[root].isReturned |= isa<func::ReturnOp>(op);
    }
    if (call) {
      result.calls.push_back(moment / 2);
      for (auto [a, b] : tiedParameters.lookup(call.getCalleeAttr().getAttr()))
        tie(op, op->getOperand(a), op->getOperand(b));
    }
  }

  bool isLoop = op->getNumRegions() && isa<LoopLikeOpInterface>(op);
  if (isLoop)
    enterLoop(op);
  for (Region &region : op->getRegions())
    visit(region);
  if (isLoop)
    leaveLoop(&op->getRegions().back().back().back());
  define(op->getResults(), 2 * result.steps.size());
}

void Analysis::run() {
  // A valid shape that changes through one handle may be seen through another.
  SmallVector<Value> pending;
  function.walk([&](SetValidShapeOp op) { pending.push_back(op.getSource()); });
  while (!pending.empty())
    if (Value tile = pending.pop_back_val(); resized.insert(tile).second)
      pending.append(getIncomingValues(tile));

  addStep(function);
  visit(function.getBody());
  addStep(&function.getBody().back().back());

  for (auto [root, loop] : carried)
    result.roots[root].live.push_back(result.loops[loop].span);
  for (auto [root, state] : llvm::zip(result.roots, states)) {
    if (state.isHeld)
      root.live = {result.getWhole()};
    joinSpans(root.live);
    if (root.buffer >= 0) {
      Buffer &buffer = result.buffers[root.buffer];
      buffer.isWritten = state.firstWrite != never;
      buffer.isSelfContained = state.opensWithWrite && !state.isShared;
      continue;
    }
    auto call = root.value.getDefiningOp<func::CallOp>();
    for (Value source : call ? SmallVector<Value>(call.getOperands())
                             : getIncomingValues(root.value))
      if (isTile(source))
        root.sources.push_back(
            {references.at(source).root, references.at(source).offset});
  }
  result.lendRanges();
  for (unsigned buffer : permanent)
    result.buffers[buffer].live = {result.getWhole()};
  for (auto [scale, matrix] : result.scales) {
    result.buffers[scale].isSelfContained =
        result.buffers[matrix].isSelfContained = false;
    result.buffers[matrix].live.append(result.buffers[scale].live);
    joinSpans(result.buffers[matrix].live);
  }
}

Liveness::Liveness(func::FuncOp function,
                   const TiedParameters &tiedParameters) {
  Analysis(*this, function, tiedParameters).run();
}
