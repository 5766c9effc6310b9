//===- InferLayouts.cpp - Gives views their layouts -----------------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

static bool meetsColumnMajorTile(Value view) {
  return llvm::any_of(view.getUsers(), [](Operation *user) {
    if (isa<PartitionViewOp>(user))
      return meetsColumnMajorTile(user->getResult(0));
    return llvm::any_of(user->getOperandTypes(), [](Type type) {
      auto tile = dyn_cast<TileBufType>(type);
      return tile && !tile->isRowMajor() && !tile->isBoxed();
    });
  });
}

/// Column-major if the rows, and not the columns, are consecutive. A single
/// column is both, and follows the tiles that it is moved to or from.
static bool isColumnMajor(MakeTensorViewOp view) {
  size_t rank = view.getStrides().size();
  if (rank < 2 || view.getShape().size() != rank ||
      getConstant(view.getStrides()[rank - 2]) != 1)
    return false;
  if (getConstant(view.getShape()[rank - 1]) == 1)
    return meetsColumnMajorTile(view);
  return getConstant(view.getStrides()[rank - 1]) != 1;
}

static EnumAttr getLayoutAttr(MLIRContext *context, Layout layout) {
  return EnumAttr::get(context, enums::LayoutMode, int(layout));
}

/// A load may say how MX scales are packed, in place of their view.
static void takeLayoutFromUse(Operation *user) {
  Attribute given = user->getInherentAttr("layout").value_or(Attribute());
  const EnumCase *layout = findCase(enums::LayoutMode, given);
  if (!layout || Layout(layout->value) <= Layout::NZ ||
      user->getNumOperands() == 0)
    return;
  for (Operation *maker = user->getOperand(0).getDefiningOp();
       isa_and_present<PartitionViewOp, MakeTensorViewOp>(maker);
       maker = maker->getOperand(0).getDefiningOp())
    maker->setAttr("layout", given);
}

void pto::inferLayouts(ModuleOp module, bool fromStrides) {
  SmallVector<func::CallOp> calls;
  auto visit = [&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      calls.push_back(call);
    else if (op->getNumResults() == 0 && op->getPropertiesStorageSize())
      takeLayoutFromUse(op);
    else if (auto view = dyn_cast<MakeTensorViewOp>(op);
             view && fromStrides && !view.getLayoutAttr() &&
             !cast<ViewType>(view.getType()).getLayout() && isColumnMajor(view))
      view.setLayoutAttr(getLayoutAttr(op->getContext(), Layout::DN));
  };
  for (func::FuncOp function : getCalleesFirst(module))
    function.walk(visit);

  // Callers come last, and must be settled before their callees.
  SymbolTableCollection symbols;
  Handles handles(getChip(module));
  for (func::CallOp call : llvm::reverse(calls)) {
    auto callee =
        symbols.lookupSymbolIn<func::FuncOp>(module, call.getCalleeAttr());
    for (auto [index, operand] : llvm::enumerate(call.getOperands()))
      if (isa<ViewType>(operand.getType()))
        callee.setArgAttr(
            index, layoutAttrName,
            getLayoutAttr(call.getContext(), handles.getLayout(operand)));
  }
}
