//===- Costs.cpp - The cycles of one call on one pipe ---------------------===//

#include "Program.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

namespace {
/// A size at run time, as lines of consecutive elements.
struct Lines {
  Lines(const Size &size, function_ref<int64_t(Size::Extent)> read)
      : length(read(size.extents.back())),
        bytes(llvm::divideCeil(length * size.elementBits, 8)),
        isDense(length == size.pitch) {
    for (Size::Extent extent : ArrayRef(size.extents).drop_back())
      count = std::min(count * read(extent), int64_t(1) << 30);
  }

  /// How many `unit`s it takes, where each line begins another.
  int64_t getUnits(int64_t unit) const {
    return isDense ? llvm::divideCeil(count * bytes, unit)
                   : count * llvm::divideCeil(bytes, unit);
  }

  int64_t count = 1, length, bytes;
  bool isDense;
};
} // namespace

static Cost getVectorCost(const Task &task, const Chip &chip,
                          ArrayRef<Lines> sizes) {
  int64_t repeats = 0, rows = 0, latency = 0;
  for (const Lines &lines : sizes)
    if (int64_t own = lines.getUnits(repeatBytes); own > repeats)
      std::tie(repeats, rows) = std::pair(own, lines.count);
  double busy = 0;
  // Each instruction waits for the one before it.
  auto add = [&](ArrayRef<VectorInstruction> kinds, int64_t count) {
    for (VectorInstruction kind : kinds) {
      const Timing::Vector &cost = chip.timing.vector[unsigned(kind)];
      busy += double(std::exchange(latency, cost.latency)) +
              cost.perRepeat * double(count);
    }
  };
  if (!repeats)
    return {0, 0};
  add(task.work.perRepeat, repeats);
  add(task.work.perRow, rows);
  // So does the next call, on a chip that needs no barrier for it.
  if (chip.ordersVectorPipe)
    busy += double(std::exchange(latency, 0));
  return {int64_t(std::ceil(busy)), latency};
}

Cost estimate::getCost(const Task &task, const Chip &chip, double sharedRate,
                       function_ref<int64_t(Size::Extent)> read) {
  const Timing &timing = chip.timing;
  SmallVector<Lines, 4> sizes;
  for (const Size &size : task.sizes)
    sizes.emplace_back(size, read);
  if (task.pipe == Pipe::V)
    return getVectorCost(task, chip, sizes);
  if (task.pipe == Pipe::S) {
    int64_t accesses = 1;
    for (const Lines &lines : sizes)
      if (task.work.onScalarPipe != Grain::One)
        accesses = std::max(accesses, task.work.onScalarPipe == Grain::Row
                                          ? lines.count
                                          : lines.count * lines.length);
    return {accesses * (task.from == Memory::GM || task.to == Memory::GM
                            ? timing.scalarGlobalAccess
                            : timing.scalarLocalAccess),
            0};
  }
  if (task.pipe == Pipe::M) {
    // One cycle for each product of 16 rows by 32 bytes by 16 columns.
    constexpr int64_t box = 16;
    const Lines &left = sizes[0];
    int64_t boxes = llvm::divideCeil(left.count, box) *
                    llvm::divideCeil(left.bytes, blockBytes) *
                    llvm::divideCeil(sizes[1].length, box);
    return {task.sizes[0].elementBits == 32 ? 2 * boxes : boxes,
            timing.productLatency};
  }
  int64_t blocks = sizes.empty() ? 0 : INT64_MAX;
  for (const Lines &lines : sizes)
    blocks = std::min(blocks, lines.getUnits(blockBytes));
  double rate = timing.getRate(task.from, task.to);
  if (task.isGlobal())
    rate = std::min(rate, sharedRate);
  return {int64_t(std::ceil(double(blocks * blockBytes) / rate)),
          task.isGlobal() && blocks ? timing.globalLatency : 0};
}
