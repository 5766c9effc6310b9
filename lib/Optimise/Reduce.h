//===- Reduce.h - Does less work, and starts loads sooner -------*- C++ -*-===//

#ifndef PTO_OPTIMISE_REDUCE_H
#define PTO_OPTIMISE_REDUCE_H

#include "Webs.h"

namespace mlir::pto::optimise {

struct Reduction {
  SmallVector<Remark, 0> remarks = {};
  /// The memories whose old addresses no longer serve.
  MemorySet changed;
  /// Addresses, far beyond any memory, at which the function means what it did.
  Addresses addresses = Addresses();
};

/// Drops, merges and moves the pure ops of a function, and leaves `webs` stale.
/// Ops that write a memory in `kept` stay, unless nothing needs them.
Reduction reduce(Webs &webs, const Room &room, MemorySet kept);

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_REDUCE_H
