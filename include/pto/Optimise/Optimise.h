//===- Optimise.h - Makes kernels faster with the same results --*- C++ -*-===//
//
// docs/optimisation.md says what changes, and what stays.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_OPTIMISE_OPTIMISE_H
#define PTO_OPTIMISE_OPTIMISE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto {

/// Something that was done, or why it was not.
struct Remark {
  Location loc;
  std::string message;
};

/// By the name of each function, in the order of the text.
using Remarks = DenseMap<StringAttr, SmallVector<Remark, 0>>;

/// Every tile needs its address, and flags must be inserted afterwards, with
/// ids below `eventIds`. Emits the remarks that it returns.
Remarks optimiseKernels(ModuleOp module, unsigned level, unsigned eventIds);

} // namespace mlir::pto

#endif // PTO_OPTIMISE_OPTIMISE_H
