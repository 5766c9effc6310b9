//===- Conversion.h - From PTO to EmitC -------------------------*- C++ -*-===//

#ifndef PTO_CONVERSION_CONVERSION_H
#define PTO_CONVERSION_CONVERSION_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto {

/// Erases innermost first. `Operation::erase` takes time quadratic in the depth
/// of nesting.
void eraseNested(Operation *op);

/// Replaces every function by an `emitc.func` with markers: on every line if
/// `markAllLines`, and else on those that get a comment. The old functions move
/// to `discarded`, or are erased if that is null.
LogicalResult lowerToEmitC(ModuleOp module, bool markAllLines,
                           Block *discarded = nullptr);

} // namespace mlir::pto

#endif // PTO_CONVERSION_CONVERSION_H
