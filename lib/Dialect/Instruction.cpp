//===- Instruction.cpp - An op seen through its record --------------------===//

#include "pto/Dialect/Instruction.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

std::optional<unsigned> OpSpec::findSlot(StringRef name) const {
  for (auto [index, slot] : llvm::enumerate(slots))
    if (slot.name == name)
      return index;
  return std::nullopt;
}

std::optional<unsigned> OpSpec::findSetting(StringRef name) const {
  for (auto [index, setting] : llvm::enumerate(settings))
    if (setting.name == name || setting.key == name)
      return index;
  return std::nullopt;
}

const TileInfo *Operand::operator->() const {
  static constexpr TileInfo none;
  auto tile = dyn_cast_if_present<TileBufType>(type());
  return tile ? &tile.getInfo() : &none;
}

Setting::operator bool() const {
  return given && (spec->defaultSpelling.empty() ||
                   value() != Setting(*spec, {}).value());
}

const ModeCase *Setting::choice() const {
  if (!spec->mode || !hasValue())
    return nullptr;
  return given ? findCase(*spec->mode, given)
               : spec->mode->find(spec->defaultSpelling);
}

int64_t Setting::value() const {
  if (const ModeCase *chosen = choice())
    return chosen->value;
  if (auto number = dyn_cast_if_present<IntegerAttr>(given))
    return isSwitch() || number.getValue().isZero()
               ? number.getValue().getBoolValue()
               : number.getValue().trySExtValue().value_or(INT64_MAX);
  int64_t number = 0;
  return spec->defaultSpelling.getAsInteger(10, number) ? 0 : number;
}

bool Setting::operator==(StringRef spelling) const {
  const ModeCase *chosen = choice();
  return chosen && chosen->value == spec->mode->find(spelling)->value;
}

Operand Instruction::operand(StringRef name) const {
  return operand(opSpec->findSlot(name).value_or(~0U));
}

Setting Instruction::setting(unsigned index) const {
  const SettingSpec &spec = opSpec->settings[index];
  return {spec, op->getInherentAttr(spec.name).value_or(Attribute())};
}

Setting Instruction::setting(StringRef name) const {
  return setting(opSpec->findSetting(name).value_or(~0U));
}

void Instruction::fill(unsigned slot, Value value) const {
  SmallVector<int32_t> sizes;
  for (unsigned each = 0; each < numSlots(); ++each)
    sizes.push_back(each == slot ? 1 : int32_t(operand(each).values().size()));
  op->insertOperands(llvm::sum_of(ArrayRef(sizes).take_front(slot)), value);
  if (op->hasTrait<OpTrait::AttrSizedOperandSegments>())
    op->setAttr("operandSegmentSizes",
                DenseI32ArrayAttr::get(op->getContext(), sizes));
}

bool Instruction::fail(const Twine &message) const {
  op->emitOpError(message);
  return false;
}
