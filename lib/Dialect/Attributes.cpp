//===- Attributes.cpp - Attributes of modules, functions and source text --===//

#include "pto/Dialect/Attributes.h"

#include "pto/Dialect/HandleOps.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::pto;

const Chip &pto::getChip(Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto name = op->getAttrOfType<StringAttr>(archAttrName))
      return Chip::get(parseArch(name).value_or(Arch::A3));
  return Chip::get(Arch::A3);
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
    if (const ModeCase *kind =
            findCase(modes::CoreMode, op->getDiscardableAttr(attrName)))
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

bool pto::isEntry(Operation *function) {
  return llvm::any_of(function->getDiscardableAttrs(), [](NamedAttribute attr) {
    return llvm::is_contained(entryAttrNames, attr.getName().strref());
  });
}

LogicalResult pto::reportUnknownAttribute(Location loc, StringRef name,
                                          const OpSpec *spec) {
  for (const SettingSpec &setting :
       spec ? spec->settings : ArrayRef<SettingSpec>())
    if (setting.key.edit_distance_insensitive(name, true, 3) <=
        (setting.key.size() > 5 ? 2U : 1U))
      return emitError(loc)
             << "attribute '" << name << "' is unknown; did you mean '"
             << setting.key << "'?";
  if (spec && spec->refusesOtherAttributes && !name.contains('.'))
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

StringRef pto::getSpelling(Value value) {
  auto origin = dyn_cast<OriginLoc>(value.getLoc());
  if (!origin)
    return {};
  StringRef names = origin.getNames();
  if (auto result = dyn_cast<OpResult>(value))
    for (unsigned skip = result.getResultNumber(); skip; --skip)
      names = names.split(' ').second;
  return names.split(' ').first;
}

TextPosition pto::getTextPosition(Location loc) {
  if (auto origin = dyn_cast<OriginLoc>(loc))
    return {origin.getFile(), origin.getLine(), origin.getColumn()};
  if (auto position = dyn_cast<FileLineColLoc>(loc))
    return {position.getFilename(), position.getLine(), position.getColumn()};
  return {};
}

FileLineColLoc pto::getFrontendPosition(Location loc) {
  auto origin = dyn_cast<OriginLoc>(loc);
  LocationAttr given = origin ? origin.getGiven() : LocationAttr();
  if (!given)
    return {};
  if (auto position = dyn_cast<FileLineColLoc>(given))
    return position;
  return given.findInstanceOf<FileLineColLoc>();
}
