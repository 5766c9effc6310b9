//===- AliasGroups.h - Buffers that ops need at one address -----*- C++ -*-===//

#ifndef PTO_MEMORY_ALIASGROUPS_H
#define PTO_MEMORY_ALIASGROUPS_H

#include "pto/Analysis/Liveness.h"

namespace mlir::pto {

/// A buffer lies `offset` bytes above the start of its group.
struct Membership {
  /// The index of the group's first buffer.
  unsigned group;
  int64_t offset;
};

/// Groups the buffers of `function`, and records which of its parameters are
/// tied. Reports ties that no choice of addresses can satisfy. Buffers that
/// moves join become live together.
FailureOr<std::vector<Membership>> groupBuffers(func::FuncOp function,
                                                Liveness &liveness,
                                                Handles &handles,
                                                TiedParameters &tiedParameters);

} // namespace mlir::pto

#endif // PTO_MEMORY_ALIASGROUPS_H
