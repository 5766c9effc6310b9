//===- Scalars.cpp - Normalises scalar arithmetic -------------------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

/// The signless twin of a signed or unsigned integer type; else null.
static IntegerType getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  if (!integer || integer.isSignless())
    return {};
  return IntegerType::get(type.getContext(), integer.getWidth());
}

static bool isScalarOp(Operation *op) {
  StringRef dialect = op->getDialect()->getNamespace();
  return dialect == "arith" || dialect == "math";
}

void pto::castSignedness(ModuleOp module) {
  OpBuilder builder(module.getContext());
  auto convert = [&](Value value, Type type, Location loc) {
    return UnrealizedConversionCastOp::create(builder, loc, type, value);
  };
  module.walk([&](Operation *op) {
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

void pto::foldConstants(ModuleOp module) {
  OpBuilder builder(module.getContext());
  SmallVector<Attribute> operands;
  SmallVector<OpFoldResult> results;
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || op->getNumOperands() == 0)
      return;
    operands.clear();
    for (Value operand : op->getOperands()) {
      auto constant = operand.getDefiningOp<arith::ConstantOp>();
      if (!constant)
        return;
      operands.push_back(constant.getValue());
    }
    results.clear();
    if (!isScalarOp(op) || failed(op->fold(operands, results)) ||
        results.empty())
      return;
    Value value = dyn_cast<Value>(results.front());
    builder.setInsertionPoint(op);
    if (!value)
      value = arith::ConstantOp::materialize(
          builder, cast<Attribute>(results.front()), op->getResult(0).getType(),
          op->getLoc());
    if (!value)
      return;
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  });
  // Users go before their operands. What is left needs no helper in vain.
  module.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumOperands() && op->use_empty() && op->getNumResults() &&
        op->getResult(0).getType().isIntOrIndexOrFloat() && isScalarOp(op))
      op->erase();
  });
}
