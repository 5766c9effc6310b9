//===- Warnings.cpp - Keeps warnings for the generated code ---------------===//

#include "pto/Driver/Warnings.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

static std::pair<unsigned, unsigned> getKey(Location loc) {
  TextPosition position = getTextPosition(loc);
  return {position.line, position.column};
}

void Warnings::add(const Diagnostic &warning) {
  auto text =
      StringAttr::get(warning.getLocation().getContext(), warning.str());
  auto &known = messages[getKey(warning.getLocation())];
  if (!llvm::is_contained(known, text))
    known.push_back(text);
}

void Warnings::attachTo(ModuleOp module) {
  if (messages.empty())
    return;
  // What a stage makes for an op has its position, and comes before or within
  // it.
  std::map<std::pair<unsigned, unsigned>, Operation *> owners;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      if (auto key = getKey(op->getLoc());
          messages.contains(key) && !op->hasTrait<OpTrait::IsTerminator>() &&
          !(getSectionCore(op) && owners.contains(key)))
        owners[key] = op;
    });
  llvm::MapVector<Operation *, SmallVector<Attribute>> lists;
  for (auto &[key, texts] : messages) {
    auto owner = owners.find(key);
    lists[owner == owners.end() || !key.first ? module : owner->second].append(
        texts);
  }
  for (auto &[op, texts] : lists)
    op->setAttr(warningsAttrName, ArrayAttr::get(op->getContext(), texts));
}
