//===- LegaliseScalars.cpp - Scalar ops that MLIR's verifier refuses ------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;

/// The signless twin of a signed or unsigned integer type; else null.
static IntegerType getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer || integer.isSignless())
    return {};
  return IntegerType::get(type.getContext(), integer.getWidth());
}

void pto::legaliseScalars(ModuleOp module) {
  OpBuilder builder(module.getContext());
  auto convert = [&](Value value, Type type, Location loc) {
    return UnrealizedConversionCastOp::create(builder, loc, type, value);
  };
  module.walk([&](Operation *op) {
    // The op for tiles has taken the name, so the parser cannot tell.
    if (isa<BitcastOp>(op) && op->getNumResults() == 1 &&
        op->getNumOperands() == 1 &&
        op->getOperand(0).getType().isIntOrFloat()) {
      builder.setInsertionPoint(op);
      Operation *scalar = arith::BitcastOp::create(
          builder, op->getLoc(), op->getResultTypes()[0], op->getOperand(0));
      op->replaceAllUsesWith(scalar);
      std::exchange(op, scalar)->erase();
    }
    if (op->getNumResults() == 0 || !isScalarOp(op))
      return;
    builder.setInsertionPoint(op);
    for (OpOperand &operand : op->getOpOperands())
      if (IntegerType type = getSignless(operand.get().getType()))
        operand.set(
            convert(operand.get(), type, operand.get().getLoc()).getResult(0));
    builder.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      IntegerType type = getSignless(result.getType());
      if (!type)
        continue;
      Operation *back = convert(result, result.getType(), op->getLoc());
      result.replaceAllUsesExcept(back->getResult(0), back);
      result.setType(type);
      if (auto constant = dyn_cast<arith::ConstantOp>(op))
        if (auto number =
                dyn_cast_if_present<IntegerAttr>(constant.getValueAttr());
            number && number.getType() == back->getResult(0).getType())
          constant.setValueAttr(IntegerAttr::get(type, number.getValue()));
    }
  });
}
