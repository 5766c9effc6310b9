//===- DoubleBuffers.cpp - A second slot for tiles in loops ---------------===//

#include "DoubleBuffers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"
#include "pto/Transforms/Trips.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;

/// The loop whose trips should take turns with two slots for `buffer`, or null.
static const Liveness::Loop *findLoop(const Buffer &buffer,
                                      const Liveness &liveness) {
  // A wait on the scalar pipe holds back the next trip in any case.
  if (!buffer.isSelfContained || buffer.firstPipe == buffer.lastPipe ||
      buffer.lastPipe == Pipe::S)
    return nullptr;
  auto alloc = dyn_cast<AllocTileOp>(buffer.op);
  int index = liveness.steps[buffer.live.front().begin / 2].loop;
  if (!alloc || index < 0)
    return nullptr;
  const Liveness::Loop &loop = liveness.loops[index];
  auto op = dyn_cast<scf::ForOp>(liveness.steps[loop.span.begin / 2].op);
  if (!op || !mayRepeat(op) || buffer.live.back().end >= loop.span.end ||
      !llvm::all_of(alloc->getUsers(), [&](Operation *user) {
        return op->isProperAncestor(user);
      }))
    return nullptr;
  return &loop;
}

bool pto::chooseDoubleBuffers(MutableArrayRef<Buffer> buffers,
                              const Liveness &liveness, const Chip &chip,
                              Memory memory, int64_t capacity) {
  SmallVector<std::pair<Buffer *, const Liveness::Loop *>> candidates;
  for (Buffer &buffer : buffers)
    if (buffer.memory == memory)
      if (const Liveness::Loop *loop = findLoop(buffer, liveness))
        candidates.push_back({&buffer, loop});
  if (candidates.empty())
    return false;

  SmallVector<Span> nests;
  for (const Liveness::Loop &loop : liveness.loops)
    if (loop.depth == 1)
      nests.push_back(loop.span);
  auto getStride = [&](const Buffer &buffer) -> int64_t {
    return llvm::alignToPowerOf2(buffer.bytes, chip[memory].alignment);
  };
  // The first nest that ends at `moment` or later.
  auto findNest = [&](unsigned moment) {
    return llvm::partition_point(nests,
                                 [&](Span nest) { return nest.end < moment; }) -
           nests.begin();
  };
  // The bytes of each nest, first as differences from the nest before.
  SmallVector<int64_t> taken(nests.size() + 1);
  for (const Buffer &buffer : buffers) {
    if (buffer.memory != memory || buffer.live.empty())
      continue;
    unsigned end = buffer.live.back().end;
    size_t last = findNest(end);
    taken[findNest(buffer.live.front().begin)] += getStride(buffer);
    taken[last + (last < nests.size() && nests[last].begin <= end)] -=
        getStride(buffer);
  }
  std::partial_sum(taken.begin(), taken.end(), taken.begin());

  llvm::stable_sort(candidates, [](auto a, auto b) {
    return a.second->depth > b.second->depth;
  });
  bool chose = false;
  for (auto [buffer, loop] : candidates) {
    int64_t &bytes = taken[findNest(loop->span.begin)];
    if (bytes + getStride(*buffer) > capacity)
      continue;
    bytes += getStride(*buffer);
    buffer->bytes += getStride(*buffer);
    buffer->live = {loop->span};
    buffer->alternatesIn = liveness.steps[loop->span.begin / 2].op;
    chose = true;
  }
  return chose;
}

/// 0 and 1 in turn, at the start of the body of `loop`.
static Value makeSlot(scf::ForOp loop) {
  auto named = [&](StringRef suffix) {
    return deriveLocation(loop, loop.getInductionVar(), suffix);
  };
  return getPhase(loop, 2, /*isSigned=*/false,
                  {named("offset"), named("trip"), named("slot")});
}

void pto::writeDoubleBuffers(ArrayRef<Buffer> buffers) {
  // The slot of each loop, and the op that began its body. Tiles from outside
  // the loop go before that op, and are met before any from inside.
  DenseMap<Operation *, std::pair<Value, Operation *>> slots;
  for (const Buffer &buffer : buffers) {
    if (!buffer.alternatesIn)
      continue;
    auto &[slot, start] = slots[buffer.alternatesIn];
    if (!slot) {
      slot = makeSlot(cast<scf::ForOp>(buffer.alternatesIn));
      start = slot.getDefiningOp()->getNextNode();
    }
    auto alloc = cast<AllocTileOp>(buffer.op);
    auto type = cast<TileBufType>(alloc.getType());
    OpBuilder builder(alloc);
    Value both = AllocMultiTileOp::create(
        builder, alloc.getLoc(),
        MultiTileBufType::get(type.getContext(), type, 2), alloc.getAddr(),
        alloc.getValidRow(), alloc.getValidCol());
    if (!buffer.alternatesIn->isAncestor(alloc))
      builder.setInsertionPoint(start);
    alloc->replaceAllUsesWith(
        MultiTileGetOp::create(builder, alloc.getLoc(), type, both, slot));
    alloc.erase();
  }
}
