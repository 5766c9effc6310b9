//===- Attributes.cpp - Attributes of modules, functions and source text --===//

#include "pto/Dialect/Attributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/HandleOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::pto;

const Chip *pto::findChip(Operation *op) {
  for (; op; op = op->getParentOp())
    if (isa<ModuleOp>(op))
      if (auto name = op->getAttrOfType<StringAttr>(archAttrName))
        return Chip::find(name);
  return nullptr;
}

const Chip &pto::getChip(Operation *op) {
  const Chip *chip = findChip(op);
  return chip ? *chip : Chip::getDefault();
}

std::optional<Core> pto::getSectionCore(Operation *op) {
  if (!isa<CubeSectionOp, VectorSectionOp>(op))
    return std::nullopt;
  return isa<CubeSectionOp>(op) ? Core::Cube : Core::Vector;
}

static std::optional<Core> findCore(Operation *op, StringRef attrName) {
  for (; op; op = op->getParentOp()) {
    if (std::optional<Core> core = getSectionCore(op))
      return core;
    if (const EnumCase *kind =
            findCase(enums::CoreMode, op->getDiscardableAttr(attrName)))
      return static_cast<Core>(kind->value);
  }
  return std::nullopt;
}

std::optional<Core> pto::getDeclaredCore(Operation *op) {
  return findCore(op, kindAttrName);
}

std::optional<Core> pto::getCore(Operation *op) {
  std::optional<Core> core = getDeclaredCore(op);
  return core ? core : findCore(op, inferredKindAttrName);
}

bool pto::canBeLaunched(Operation *op) {
  auto function = cast<func::FuncOp>(op);
  return function.getNumResults() == 0 &&
         llvm::none_of(function.getArgumentTypes(),
                       llvm::IsaPred<TileBufType, LocalArrayType>);
}

bool pto::isEntry(Operation *function) {
  for (NamedAttribute attr : function->getDiscardableAttrs())
    if (llvm::is_contained(entryAttrNames, attr.getName().strref()))
      return attr.getValue() != BoolAttr::get(function->getContext(), false);
  return llvm::hasSingleElement(*function->getBlock()) &&
         cast<func::FuncOp>(function).isPublic() && canBeLaunched(function) &&
         !getDeclaredCore(function);
}

LogicalResult pto::reportUnknownAttribute(Location loc, StringRef name,
                                          const OpSpec *spec) {
  auto resembles = [&](StringRef key) {
    return (name.size() > 5 && key.starts_with_insensitive(name)) ||
           key.edit_distance_insensitive(name, true, 3) <=
               (key.size() > 5 ? 2U : 1U);
  };
  // A name with a dot belongs to some other tool.
  if (name.contains('.'))
    spec = nullptr;
  for (const AttrSpec &attribute : spec ? spec->attrs : ArrayRef<AttrSpec>())
    if (resembles(attribute.key))
      return emitError(loc)
             << "attribute '" << name << "' is unknown; did you mean '"
             << attribute.key << "'?";
  // The fixpipe has more modes than a FIFO can be given, and none may be
  // dropped.
  if (spec && spec->isFifoOp)
    return emitError(loc) << "attribute '" << name << "' is unknown here";
  emitWarning(loc) << "attribute '" << name << "' is unknown here, and ignored";
  return success();
}

std::optional<Pipe> pto::getHelperPipe(Operation *function) {
  auto kind = dyn_cast_if_present<StringAttr>(
      function->getDiscardableAttr(helperAttrName));
  if (!kind || !function->getDiscardableAttr(effectsAttrName))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<Pipe>>(kind)
      .CaseLower("simd", Pipe::V)
      .CaseLower("cube", Pipe::M)
      .Default(std::nullopt);
}

std::optional<Role> pto::getDeclaredEffect(Operation *function,
                                           unsigned parameter) {
  auto effects = function->getAttrOfType<ArrayAttr>(effectsAttrName);
  auto effect = effects && parameter < effects.size()
                    ? dyn_cast<StringAttr>(effects[parameter])
                    : StringAttr();
  return llvm::StringSwitch<std::optional<Role>>(effect ? effect.strref() : "")
      .CaseLower("none", Role::None)
      .CaseLower("read", Role::Read)
      .CaseLower("write", Role::Write)
      .CaseLower("readwrite", Role::ReadWrite)
      .Default(std::nullopt);
}
