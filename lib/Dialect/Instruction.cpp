//===- Instruction.cpp - An op seen through its record --------------------===//

#include "pto/Dialect/Instruction.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::pto;

std::optional<unsigned> OpSpec::findOperand(StringRef name) const {
  for (auto [index, operand] : llvm::enumerate(operands))
    if (operand.name == name)
      return index;
  return std::nullopt;
}

std::optional<unsigned> OpSpec::findAttr(StringRef name) const {
  for (auto [index, attribute] : llvm::enumerate(attrs))
    if (attribute.name == name || attribute.key == name)
      return index;
  return std::nullopt;
}

const TileInfo *Operand::operator->() const {
  static constexpr TileInfo none;
  auto tile = dyn_cast_if_present<TileBufType>(type());
  return tile ? &tile.getInfo() : &none;
}

AttrValue::operator bool() const {
  return given && (spec->defaultSpelling.empty() ||
                   value() != AttrValue(*spec, {}).value());
}

const EnumCase *AttrValue::choice() const {
  if (!spec->mode || !hasValue())
    return nullptr;
  return given ? findCase(*spec->mode, given)
               : spec->mode->find(spec->defaultSpelling);
}

int64_t AttrValue::value() const {
  if (const EnumCase *chosen = choice())
    return chosen->value;
  if (auto number = dyn_cast_if_present<IntegerAttr>(given))
    return isSwitch() || number.getValue().isZero()
               ? number.getValue().getBoolValue()
               : number.getValue().trySExtValue().value_or(INT64_MAX);
  int64_t number = 0;
  return spec->defaultSpelling.getAsInteger(10, number) ? 0 : number;
}

bool AttrValue::operator==(StringRef spelling) const {
  const EnumCase *chosen = choice();
  assert(spec->mode && spec->mode->find(spelling) && "there is no such case");
  return chosen && chosen->value == spec->mode->find(spelling)->value;
}

Operand Instruction::operand(StringRef name) const {
  return operand(opSpec->findOperand(name).value_or(~0U));
}

AttrValue Instruction::attr(unsigned index) const {
  assert(index < opSpec->attrs.size() && "the record has no such attribute");
  const AttrSpec &spec = opSpec->attrs[index];
  return {spec, op->getInherentAttr(spec.name).value_or(Attribute())};
}

AttrValue Instruction::attr(StringRef name) const {
  return attr(opSpec->findAttr(name).value_or(~0U));
}

void Instruction::fill(unsigned index, Value value) const {
  assert(!operand(index) && "the operand is there already");
  SmallVector<int32_t> sizes;
  for (unsigned each = 0; each < numOperands(); ++each)
    sizes.push_back(each == index ? 1 : int32_t(operand(each).values().size()));
  op->insertOperands(llvm::sum_of(ArrayRef(sizes).take_front(index)), value);
  if (op->hasTrait<OpTrait::AttrSizedOperandSegments>())
    op->setAttr("operandSegmentSizes",
                DenseI32ArrayAttr::get(op->getContext(), sizes));
}

Value Instruction::getDestination() const {
  Value first;
  for (unsigned index = 0; index < numOperands(); ++index) {
    if (!operand(index) || !writes(role(index)))
      continue;
    if (opSpec->operands[index].clause == "outs")
      return operand(index).value();
    first = first ? first : operand(index).value();
  }
  return first;
}
