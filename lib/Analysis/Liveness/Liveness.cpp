//===- Liveness.cpp - When each buffer holds data that matters ------------===//
//
// One walk in program order. A read needs its buffer from the nearest complete
// overwrite that dominates it, and throughout any loop that lies around the
// read but not around that overwrite. A value that merges tiles is tracked like
// a buffer of its own, and lends its range to everything that flows into it.
//
//===----------------------------------------------------------------------===//

#include "pto/Analysis/Liveness.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Overwrites.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/PipeOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/ValueFlow.h"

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

class LivenessWalk {
public:
  LivenessWalk(Liveness &result, func::FuncOp function, Handles &handles,
               const TiedParameters &tied)
      : result(result), function(function), tiedParameters(tied),
        chip(getChip(function)), handles(handles) {}

  void run();

private:
  Reference resolve(Value tile);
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
  /// One tile in one operand.
  struct Access {
    Value tile;
    unsigned index;
    Role role;
  };
  void visitData(const Instruction &op);
  void pairScales(const Instruction &op);
  void visitReads(const Instruction &op, ArrayRef<Access> accesses,
                  unsigned moment);
  void visitWrites(const Instruction &op, ArrayRef<Access> accesses,
                   unsigned moment);
  void visitPop(const Instruction &pop);
  void tie(Operation *op, Value a, Value b);

  Liveness &result;
  func::FuncOp function;
  const TiedParameters &tiedParameters;
  const Chip &chip;
  Handles &handles;
  DenseMap<Value, unsigned> rootIndices;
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

unsigned LivenessWalk::addBuffer(Operation *op, Memory memory, int64_t bytes,
                                 std::optional<int64_t> address) {
  result.buffers.push_back({op, memory, bytes, address});
  return result.buffers.size() - 1;
}

Reference LivenessWalk::resolve(Value tile) {
  Placement placement = handles.getPlacement(tile);
  auto [entry, isNew] = rootIndices.try_emplace(placement.root, states.size());
  if (isNew) {
    Root &root = result.roots.emplace_back(Root{placement.root});
    if (std::optional<Allocation> made = handles.getAllocation(root.value))
      root.buffer = addBuffer(root.value.getDefiningOp(), made->tile->memory,
                              made->bytes, getConstant(made->address));
    states.emplace_back();
  }
  return {entry->second, placement.offset, placement.isWindow};
}

/// The buffer that `tile` names from its first byte to its last, or -1.
int LivenessWalk::getWholeBuffer(Value tile) {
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
unsigned LivenessWalk::addStep(Operation *op) {
  result.steps.push_back({op, openLoops.empty() ? -1 : int(openLoops.back())});
  return 2 * (result.steps.size() - 1);
}

/// The nearest reset that dominates the current op, or null.
const Reset *LivenessWalk::findReset(unsigned root) {
  for (auto &resets = states[root].resets; !resets.empty(); resets.pop_back())
    if (isOpen(resets.back().block, resets.back().blockDepth))
      return &resets.back();
  return nullptr;
}

void LivenessWalk::reset(unsigned root, unsigned moment, unsigned blockDepth) {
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

void LivenessWalk::read(unsigned root, unsigned moment) {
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

void LivenessWalk::write(unsigned root, Span span) {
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
void LivenessWalk::define(ValueRange values, unsigned moment) {
  for (Value value : llvm::make_filter_range(values, isTile))
    if (unsigned root = resolve(value).root; result.roots[root].value == value)
      reset(root, result.roots[root].buffer < 0 ? moment : never,
            openBlocks.size() - 1);
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

void LivenessWalk::enterLoop(Operation *op) {
  unsigned begin = addStep(op);
  openLoops.push_back(result.loops.size());
  result.loops.push_back({{begin, begin}, unsigned(openLoops.size())});
}

void LivenessWalk::leaveLoop(Operation *op) {
  result.loops[openLoops.back()].span.end = addStep(op) + 1;
  openLoops.pop_back();
}

/// Blocks after the first may run in any order and any number of times, so they
/// count as one loop.
void LivenessWalk::visit(Region &region) {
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

void LivenessWalk::tie(Operation *op, Value a, Value b) {
  if (std::optional<Derivation> step = handles.getDerivation(a);
      a == b || (step && step == handles.getDerivation(b)))
    return;
  Reference x = resolve(a), y = resolve(b);
  states[x.root].isShared = states[y.root].isShared = true;
  result.mustAliases.push_back({op, {x.root, y.root}, {x.offset, y.offset}});
}

/// Keeps tiles off the slots of a pipe that was given a plain address.
void LivenessWalk::visitPop(const Instruction &pop) {
  Memory memory = pop.operand("entry").memory();
  Value pipe = pop.operand("pipe").value();
  std::optional<FifoInfo> fifo = FifoInfo::get(pipe, chip);
  if (!fifo || !poppedPipes.insert({pipe, unsigned(memory)}).second)
    return;
  if (std::optional<int64_t> address = getConstant(fifo->getBuffer(memory)))
    permanent.push_back(addBuffer(pipe.getDefiningOp(), memory,
                                  fifo->slotBytes * fifo->localSlots, address));
}

/// MX scales follow their matrix among the operands.
void LivenessWalk::pairScales(const Instruction &op) {
  Value previous;
  for (Value value : op->getOperands()) {
    auto type = dyn_cast<TileBufType>(value.getType());
    if (!type)
      continue;
    if (type->isMxScale() && previous &&
        llvm::is_contained({Memory::Left, Memory::Right},
                           cast<TileBufType>(previous.getType())->memory))
      if (int scale = getWholeBuffer(value), matrix = getWholeBuffer(previous);
          scale >= 0 && matrix >= 0)
        result.scales.push_back({scale, matrix});
    previous = value;
  }
}

/// An operand that the result may replace in place ends one moment early.
void LivenessWalk::visitReads(const Instruction &op, ArrayRef<Access> accesses,
                              unsigned moment) {
  // Where pops are loads, an op that reads a popped tile may not write over a
  // loaded one.
  bool mayReadPopped =
      !chip.hasDirectFifos && llvm::any_of(accesses, [&](const Access &access) {
        return result.roots[resolve(access.tile).root].buffer < 0;
      });
  Value target = mayReadPopped ? Value() : getElementwiseResult(op);
  int targetBuffer = target ? getWholeBuffer(target) : -1;
  for (auto [tile, index, role] : accesses) {
    if (!reads(role))
      continue;
    int buffer = targetBuffer < 0 ? -1 : getWholeBuffer(tile);
    bool mayCoincide = buffer >= 0 && role == Role::Read &&
                       !op.keepsApart(index) && haveSameElements(tile, target);
    if (mayCoincide && buffer != targetBuffer)
      result.inPlace.push_back({targetBuffer, buffer});
    read(resolve(tile).root,
         mayCoincide || int(index) == op.getTied()[0] ? moment : moment + 1);
  }
}

void LivenessWalk::visitWrites(const Instruction &op, ArrayRef<Access> accesses,
                               unsigned moment) {
  auto getTileOwner = [](Value tile) {
    return getOwner(cast<TileBufType>(tile.getType())->memory);
  };
  for (auto [tile, index, role] : accesses) {
    if (!writes(role))
      continue;
    unsigned root = resolve(tile).root;
    if (result.roots[root].buffer < 0)
      read(root, moment + 1);
    write(root, {role == Role::Scratch ? moment : moment + 1, moment + 1});
    if (role == Role::Write && getWholeBuffer(tile) >= 0 &&
        overwritesAll(op, tile, handles))
      reset(root, moment + 1, openBlocks.size() - 1);
    // The core that owns the tile runs at its own pace.
    states[root].isHeld |= getTileOwner(tile) != getTileOwner(accesses[0].tile);
  }
}

void LivenessWalk::visitData(const Instruction &op) {
  SmallVector<Access, 6> accesses;
  for (unsigned index = 0; index < op.numOperands(); ++index)
    if (Operand operand = op.operand(index); operand.isTile())
      if (Role role = op.role(index); role != Role::None)
        for (Value tile : operand.values())
          accesses.push_back({tile, index, role});
  if (accesses.empty())
    return;

  unsigned moment = addStep(op.getOperation());
  Pipes pipes = op.pipes();
  for (auto [tile, index, role] : accesses) {
    unsigned root = resolve(tile).root;
    RootState &state = states[root];
    if (!state.firstBlock) {
      state.firstBlock = openBlocks.back();
      state.firstDepth = openBlocks.size() - 1;
      state.opensWithWrite = role == Role::Write && getWholeBuffer(tile) >= 0;
    }
    state.opensWithWrite &= isOpen(state.firstBlock, state.firstDepth);
    if (int buffer = result.roots[root].buffer; buffer >= 0 && !pipes.empty()) {
      if (result.buffers[buffer].firstPipe == Pipe::All)
        result.buffers[buffer].firstPipe = pipes.front();
      result.buffers[buffer].lastPipe = pipes.back();
    }
  }
  result.usesSimt |= op.spec().usesSimt(op);
  result.usesLibraryScratch |= op.spec().usesLibraryScratch(op);
  pairScales(op);
  if (op.sync() == SyncKind::Pop)
    visitPop(op);
  if (auto [updated, written] = op.getTied(); updated >= 0)
    tie(op.getOperation(), op.operand(updated).value(),
        op.operand(written).value());
  visitReads(op, accesses, moment);
  visitWrites(op, accesses, moment);
}

void LivenessWalk::visit(Operation *op) {
  bool takesTiles = llvm::any_of(op->getOperands(), isTile);
  Instruction instruction(op, chip, &handles);
  if (int64_t bytes = instruction ? instruction.spec().fixedScratchBytes : 0) {
    unsigned moment = addStep(op);
    result.buffers[addBuffer(op, Memory::Vec, bytes, 0)].live = {
        {moment, moment + 1}};
  }
  result.setsFlags |= instruction && instruction.sync() == SyncKind::SetFlag;
  if (isa<ReserveBufferOp>(op)) {
    AttrValue base = instruction.attr("base");
    permanent.push_back(
        addBuffer(op, instruction.attr("location").as<Memory>(),
                  instruction.attr("size").value(),
                  base.get() ? std::optional(base.value()) : std::nullopt));
  } else if (instruction && takesTiles && !isa<CopyHandleOp>(op)) {
    visitData(instruction);
    if (instruction.spec().holdsAddresses)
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

void LivenessWalk::run() {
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
      buffer.isSelfContained = state.opensWithWrite && !state.isShared &&
                               !handles.canResize(root.value) &&
                               !handles.canMove(root.value);
      continue;
    }
    auto call = root.value.getDefiningOp<func::CallOp>();
    for (Value source : call ? SmallVector<Value>(call.getOperands())
                             : getIncomingValues(root.value))
      if (isTile(source)) {
        Placement from = handles.getPlacement(source);
        root.sources.push_back({rootIndices.at(from.root), from.offset});
      }
  }
  result.propagateLiveRanges();
  for (unsigned buffer : permanent)
    result.buffers[buffer].live = {result.getWhole()};
  for (auto [scale, matrix] : result.scales) {
    result.buffers[scale].isSelfContained =
        result.buffers[matrix].isSelfContained = false;
    result.buffers[matrix].live.append(result.buffers[scale].live);
    joinSpans(result.buffers[matrix].live);
  }
}

Liveness::Liveness(func::FuncOp function, Handles &handles,
                   const TiedParameters &tiedParameters) {
  LivenessWalk(*this, function, handles, tiedParameters).run();
}
