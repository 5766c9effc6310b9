//===- Packing.h - Addresses for blocks of one memory -----------*- C++ -*-===//

#ifndef PTO_MEMORY_PACKING_H
#define PTO_MEMORY_PACKING_H

#include "pto/Analysis/Liveness.h"

namespace mlir::pto {

/// Buffers that move together.
struct Item {
  int64_t bytes = 0;
  int64_t address = 0;
  bool isFixed = false;
  SmallVector<Span, 1> live;
  Pipe firstPipe = Pipe::All, lastPipe = Pipe::All;
  /// Items that it may overlap only by starting that many bytes above them.
  SmallVector<std::pair<unsigned, int64_t>, 2> inPlace;
};

struct Pressure {
  int64_t bytes = 0;
  unsigned moment = 0;
};

/// The most bytes that are live at once. Fixed items count once where they
/// overlap each other.
Pressure getPeakPressure(ArrayRef<Item> items);

/// The end of the highest item.
int64_t getExtent(ArrayRef<Item> items);

enum class Goal : uint8_t {
  /// Share bytes only for lack of room, and where pipes wait least for it.
  Speed,
  /// Take as few bytes as possible.
  Size
};

/// Gives an address to each item that is not fixed, so that no two overlap
/// while both are live. The plan exceeds `capacity` if none was found within.
void place(MutableArrayRef<Item> items, const ProgramOrder &program,
           int64_t capacity, int64_t alignment, Goal goal);

} // namespace mlir::pto

#endif // PTO_MEMORY_PACKING_H
