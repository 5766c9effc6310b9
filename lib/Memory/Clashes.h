//===- Clashes.h - Tiles that cannot be one buffer --------------*- C++ -*-===//

#ifndef PTO_MEMORY_CLASHES_H
#define PTO_MEMORY_CLASHES_H

#include "pto/Analysis/Liveness.h"

namespace mlir::pto {

/// An allocation that a move makes part of a larger buffer.
struct JoinedTile {
  Value tile;
  Operation *move;
  /// Which buffer, and where in it.
  unsigned group;
  int64_t offset;
};

/// Reports two of `tiles` that hold different live values in the same bytes.
LogicalResult checkClashes(func::FuncOp function, ArrayRef<JoinedTile> tiles,
                           Handles &handles,
                           const TiedParameters &tiedParameters);

} // namespace mlir::pto

#endif // PTO_MEMORY_CLASHES_H
