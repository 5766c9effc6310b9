//===- ValueFlow.cpp - Where merged values come from ----------------------===//

#include "pto/Dialect/ValueFlow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;

static SmallVector<OpOperand *> getIncomingUses(BlockArgument argument) {
  Block *block = argument.getOwner();
  unsigned index = argument.getArgNumber();
  SmallVector<OpOperand *> uses;
  if (!block->isEntryBlock()) {
    for (BlockOperand &edge : block->getUses())
      uses.push_back(&edge.getOwner()->getOpOperand(
          cast<BranchOpInterface>(edge.getOwner())
              .getSuccessorOperands(edge.getOperandNumber())
              .getOperandIndex(index)));
    return uses;
  }
  if (auto loop = dyn_cast<scf::ForOp>(block->getParentOp()); loop && index)
    return {&loop.getInitArgsMutable()[index - 1],
            &block->back().getOpOperand(index - 1)};
  auto loop = dyn_cast<scf::WhileOp>(block->getParentOp());
  if (!loop)
    return {};
  if (block == loop.getAfterBody())
    return {&loop.getConditionOp().getArgsMutable()[index]};
  return {&loop->getOpOperand(index), &loop.getYieldOp()->getOpOperand(index)};
}

SmallVector<OpOperand *> pto::getIncomingUses(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return ::getIncomingUses(argument);
  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto copy = dyn_cast<CopyHandleOp>(op))
    return {&copy.getSourceMutable()};
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return {&select.getTrueValueMutable(), &select.getFalseValueMutable()};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return ::getIncomingUses(loop.getRegionIterArg(index));
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {&loop.getConditionOp().getArgsMutable()[index]};
  SmallVector<OpOperand *> uses;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (auto yield = dyn_cast<scf::YieldOp>(block.back()))
        uses.push_back(&yield->getOpOperand(index));
  return uses;
}

SmallVector<Value> pto::getIncomingValues(Value value) {
  return llvm::map_to_vector(getIncomingUses(value),
                             [](OpOperand *use) { return use->get(); });
}
