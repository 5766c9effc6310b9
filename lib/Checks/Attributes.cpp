//===- Attributes.cpp - Reports attributes that nothing acts on -----------===//

#include "pto/Checks/Checks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

/// docs/language.md lists these, and says why they can be left aside.
static bool isHarmless(StringRef name) {
  return name == "candidates" || name == "pto.inferred_layout" ||
         name == "operandSegmentSizes" || name == "operand_segment_sizes";
}

static bool isActedOn(StringRef name, Operation *op) {
  if (name == noteAttrName || name == warningsAttrName)
    return true;
  if (isa<ModuleOp>(op))
    return llvm::is_contained(
        {archAttrName, deviceAttrName, backendAttrName, kindAttrName}, name);
  if (!isa<func::FuncOp>(op))
    return name == firstSubBlockAttrName && getSectionCore(op);
  if (name == helperAttrName || name == effectsAttrName)
    return getHelperPipe(op).has_value();
  return llvm::is_contained(entryAttrNames, name) ||
         llvm::is_contained({kindAttrName, inferredKindAttrName,
                             firstSubBlockAttrName, visibilityAttrName,
                             tailHintAttrName, peerAttrName},
                            name);
}

static void checkSignature(func::FuncOp function) {
  for (ArrayAttr list :
       {function.getArgAttrsAttr(), function.getResAttrsAttr()})
    for (Attribute attrs : list ? list.getValue() : ArrayRef<Attribute>())
      for (NamedAttribute attr : cast<DictionaryAttr>(attrs))
        if (attr.getName() != layoutAttrName)
          (void)reportUnknownAttribute(function.getLoc(), attr.getName(),
                                       nullptr);
}

LogicalResult pto::checkAttributes(ModuleOp module) {
  bool valid = true;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op))
      checkSignature(function);
    for (NamedAttribute attr : op->getDiscardableAttrs()) {
      StringRef name = attr.getName();
      auto record = dyn_cast<SpecOpInterface>(op);
      if (name == backendAttrName && isa<ModuleOp>(op)) {
        auto backend = dyn_cast<StringAttr>(attr.getValue());
        if (!backend || !backend.strref().equals_insensitive("emitc")) {
          op->emitError() << backendAttrName << " = " << attr.getValue() << " "
                          << microOpRefusal;
          valid = false;
        }
      } else if (name == "pto.multi_buffer_addrs") {
        emitError(op->getLoc()) << "expected no " << name
                                << ", since slots are consecutive; give the "
                                   "first one's address with addr =";
        valid = false;
      } else if (!isActedOn(name, op) && !isHarmless(name)) {
        valid &= succeeded(reportUnknownAttribute(
            op->getLoc(), name, record ? &record.getSpec() : nullptr));
      }
    }
  });
  return success(valid);
}
