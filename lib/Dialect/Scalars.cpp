//===- Scalars.cpp - Questions about scalar values ------------------------===//

#include "pto/Dialect/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

bool pto::isScalarOp(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
      op->getDialect());
}

std::optional<int64_t> pto::getConstant(Value value) {
  auto constant = value ? value.getDefiningOp<arith::ConstantOp>() : nullptr;
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  return number ? number.getValue().trySExtValue() : std::nullopt;
}
