//===- SyncInfo.h - Flags, barriers and FIFOs as plain data -----*- C++ -*-===//

#ifndef PTO_DIALECT_SYNCINFO_H
#define PTO_DIALECT_SYNCINFO_H

#include "pto/Dialect/Instruction.h"

namespace mlir::pto {

/// What a set, a wait, a barrier or a buffer token names.
struct FlagInfo {
  explicit FlagInfo(const Instruction &op);

  /// Equal unless it is a flag.
  Pipe from, to;
  /// The event or buffer id, or else the value that gives it. A barrier has
  /// neither.
  std::optional<int64_t> id;
  Value dynamicId;
};

/// Whether `op` is a barrier on all pipes.
bool isFullBarrier(const Instruction &op);

/// A cross-core pipe: a ring of slots from one kind of core to the other.
struct FifoInfo {
  /// The bits of `directions`.
  static constexpr int64_t cubeToVector = 1, vectorToCube = 2, bothWays = 3;

  /// None unless an `initialize_*_pipe` op makes `fifo`.
  static std::optional<FifoInfo> get(Value fifo, const Chip &chip);

  /// The address of the slots that the consumer pops into `memory`; null if it
  /// pops views.
  Value getBuffer(Memory memory) const {
    return buffers[directions == bothWays && memory == Memory::Mat];
  }

  int64_t directions, slotBytes, slots;
  /// How many slots the consumer may use of its buffer, and whether it
  /// certainly takes just those in turn.
  int64_t localSlots;
  bool rotatesEvenly;
  /// As the text gives it.
  std::optional<int64_t> statedLocalSlots;
  int64_t firstFlag;
  bool isSplit;
  /// Null if the data goes straight from core to core.
  Value global;
  /// That of the one direction, or those of both.
  std::array<Value, 2> buffers;
  EpilogueAttr epilogue;
};

} // namespace mlir::pto

#endif // PTO_DIALECT_SYNCINFO_H
