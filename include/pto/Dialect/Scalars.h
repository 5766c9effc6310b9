//===- Scalars.h - Questions about scalar values ----------------*- C++ -*-===//

#ifndef PTO_DIALECT_SCALARS_H
#define PTO_DIALECT_SCALARS_H

#include "mlir/IR/Value.h"

namespace mlir::pto {

/// The width of an integer type; `index` has 64 bits.
inline unsigned getIntegerWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// Whether `op` is of the arith or the math dialect.
bool isScalarOp(Operation *op);

/// The value of an integer constant, read as signed; none for a null value.
std::optional<int64_t> getConstant(Value value);

} // namespace mlir::pto

#endif // PTO_DIALECT_SCALARS_H
