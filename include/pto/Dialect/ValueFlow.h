//===- ValueFlow.h - Where merged values come from --------------*- C++ -*-===//

#ifndef PTO_DIALECT_VALUEFLOW_H
#define PTO_DIALECT_VALUEFLOW_H

#include "mlir/IR/Value.h"

namespace mlir::pto {

/// The values that `value` may take on if it merges several: a result of
/// `arith.select` or of an scf op, a loop-carried value, or a block argument
/// that branches set. A copy of a handle merges just its source. Initial values
/// come first. Empty for any other value.
SmallVector<Value> getIncomingValues(Value value);
/// The operands that pass them.
SmallVector<OpOperand *> getIncomingUses(Value value);

} // namespace mlir::pto

#endif // PTO_DIALECT_VALUEFLOW_H
