//===- InferEntry.cpp - Decides whether a lone function is the entry ------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

void pto::inferEntry(ModuleOp module, bool isWanted) {
  if (!llvm::hasSingleElement(*module.getBody()))
    return;
  auto function = dyn_cast<func::FuncOp>(module.getBody()->front());
  if (!function || !function.isPublic() || !canBeLaunched(function) ||
      llvm::any_of(entryAttrNames,
                   [&](StringRef name) { return function->hasAttr(name); }))
    return;
  Builder builder(module);
  function->setAttr(entryAttrNames.front(),
                    isWanted ? Attribute(builder.getUnitAttr())
                             : builder.getBoolAttr(false));
}
