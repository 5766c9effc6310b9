//===- CopyHandles.cpp - Making the copy in a merge visible to MLIR -------===//
//
// A merge or a return copies a handle. MLIR takes such ops to forward a value,
// and may replace their result by a source, or hoist a select. That is harmless
// once every handle that they take and give stays as it was made.
//
//===----------------------------------------------------------------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"

using namespace mlir;
using namespace mlir::pto;

/// A caller may change a tile that it passes, which matters after inlining.
static bool isTileParameter(Value value) {
  Block *block = value.getParentBlock();
  return isa<BlockArgument>(value) && isa<TileBufType>(value.getType()) &&
         block->isEntryBlock() && isa<func::FuncOp>(block->getParentOp());
}

void pto::copyHandles(ModuleOp module) {
  Handles handles(getChip(module));
  auto changes = [&](Value value) {
    return Handles::isHandle(value.getType()) &&
           (handles.canMove(value) || handles.canResize(value));
  };
  SmallVector<OpOperand *> sources;
  SmallVector<Value> merged;
  module.walk([&](Operation *op) {
    if (isa<SpecOpInterface>(op))
      return;
    // A call passes tiles by reference, and views by value.
    for (OpOperand &operand : op->getOpOperands())
      if (Value source = operand.get();
          (changes(source) || isTileParameter(source)) &&
          !(isa<func::CallOp>(op) && isa<TileBufType>(source.getType())))
        sources.push_back(&operand);
    llvm::copy_if(op->getResults(), std::back_inserter(merged), changes);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          if (changes(argument) && !isTileParameter(argument))
            merged.push_back(argument);
  });

  OpBuilder builder(module.getContext());
  auto copy = [&](Value handle) {
    return CopyHandleOp::create(builder, handle.getLoc(), handle.getType(),
                                handle);
  };
  for (OpOperand *source : sources) {
    builder.setInsertionPoint(source->getOwner());
    source->set(copy(source->get()));
  }
  for (Value value : merged) {
    builder.setInsertionPointAfterValue(value);
    CopyHandleOp own = copy(value);
    value.replaceAllUsesExcept(own, own);
  }
}
