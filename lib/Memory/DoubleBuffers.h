//===- DoubleBuffers.h - A second slot for tiles in loops -------*- C++ -*-===//
//
// With one address, each trip's load must wait for the last trip's compute.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_MEMORY_DOUBLEBUFFERS_H
#define PTO_MEMORY_DOUBLEBUFFERS_H

#include "pto/Analysis/Liveness.h"

namespace mlir::pto {

/// Doubles the buffers of `memory` that gain from it, innermost loops first,
/// while all that is live in their loop nest fits side by side in `capacity`.
/// Returns whether there were any.
bool chooseDoubleBuffers(MutableArrayRef<Buffer> buffers,
                         const Liveness &liveness, const Chip &chip,
                         Memory memory, int64_t capacity);

/// Rewrites each doubled tile, which has its address by now, as a multi-buffer
/// whose slots take turns.
void writeDoubleBuffers(ArrayRef<Buffer> buffers);

} // namespace mlir::pto

#endif // PTO_MEMORY_DOUBLEBUFFERS_H
