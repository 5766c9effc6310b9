//===- Survey.h - Where the tiles of a function may move --------*- C++ -*-===//

#ifndef PTO_OPTIMISE_SURVEY_H
#define PTO_OPTIMISE_SURVEY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Optimise/Optimise.h"

#include <bitset>

namespace mlir::pto::optimise {

using MemorySet = std::bitset<numMemories>;

/// Bytes from `begin` up to, but without, `end`.
struct ByteRange {
  int64_t begin, end;

  bool overlaps(ByteRange other) const {
    return begin < other.end && other.begin < end;
  }
};

struct Room {
  /// The memories in which every access can be followed.
  MemorySet open;
  std::array<int64_t, numMemories> capacities = {};
  /// What other cores and the library write.
  std::array<SmallVector<ByteRange, 1>, numMemories> reserved = {};
  /// One for each memory that has tiles and is not open.
  SmallVector<Remark, 0> obstacles = {};
};

/// Whether `op` has a warning, or an operand that the library miscomputes with.
/// It may then run over the end of a tile, into whatever lies there.
bool isSuspect(const Instruction &op);

/// The room of each function that has tiles, by name.
DenseMap<StringAttr, Room> survey(ModuleOp module, unsigned level);

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_SURVEY_H
