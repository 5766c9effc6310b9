//===- Allocator.h - Quick allocation for a short-lived process -*- C++ -*-===//

#ifndef PTOAS_ALLOCATOR_H
#define PTOAS_ALLOCATOR_H

namespace mlir::pto {

/// Gives the calling thread a share of the arena for good, if one is left. The
/// main thread has one from the start.
void claimArenaShare();

} // namespace mlir::pto

#endif // PTOAS_ALLOCATOR_H
