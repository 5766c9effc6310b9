//===- ValueFlow.cpp - Where merged values come from ----------------------===//

#include "pto/Dialect/ValueFlow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;

static SmallVector<Value> getIncomingValues(BlockArgument argument) {
  Block *block = argument.getOwner();
  unsigned index = argument.getArgNumber();
  SmallVector<Value> values;
  if (!block->isEntryBlock()) {
    for (BlockOperand &edge : block->getUses())
      values.push_back(
          cast<BranchOpInterface>(edge.getOwner())
              .getSuccessorOperands(edge.getOperandNumber())[index]);
    return values;
  }
  if (auto loop = dyn_cast<scf::ForOp>(block->getParentOp()); loop && index)
    return {loop.getInitArgs()[index - 1], loop.getYieldedValues()[index - 1]};
  auto loop = dyn_cast<scf::WhileOp>(block->getParentOp());
  if (!loop)
    return {};
  if (block == loop.getAfterBody())
    return {loop.getConditionOp().getArgs()[index]};
  return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
}

SmallVector<Value> pto::getIncomingValues(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return ::getIncomingValues(argument);
  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto copy = dyn_cast<CopyHandleOp>(op))
    return {copy.getSource()};
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {select.getTrueValue(), select.getFalseValue()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return ::getIncomingValues(loop.getRegionIterArg(index));
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getArgs()[index]};
  SmallVector<Value> values;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (auto yield = dyn_cast<scf::YieldOp>(block.back()))
        values.push_back(yield.getOperand(index));
  return values;
}
