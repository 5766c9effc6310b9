//===- FoldConstants.cpp - Normalises scalar arithmetic -------------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Iterators.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;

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
