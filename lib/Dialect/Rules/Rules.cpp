//===- Rules.cpp - Checks an op against its record ------------------------===//

#include "Rules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

LogicalResult Instruction::verify() const {
  ElementSet allowed = opSpec->elements[unsigned(target->arch)];
  if (allowed.empty())
    return op->emitOpError("is not available on ") << target->name;
  if (opSpec->typed >= 0) {
    Operand typed = operand(opSpec->typed);
    std::optional<Element> element = getElement(typed.elementType());
    if (!element || !allowed.contains(*element))
      return op->emitOpError("does not take ")
             << typed.elementType() << " elements on " << target->name;
  }
  return success(opSpec->obeysRules(*this));
}

bool pto::sameElement(const Instruction &op, ArrayRef<Operand> operands) {
  Operand first = operands.front();
  for (Operand other : operands.drop_front()) {
    if (!other ||
        getElement(other.elementType()) == getElement(first.elementType()))
      continue;
    op->emitOpError("expects ")
        << other.name() << " to have the element type of " << first.name()
        << ", " << first.elementType() << ", found " << other.elementType();
    return false;
  }
  return true;
}

bool pto::sharesAddress(Operand a, Operand b) {
  auto first = a.value().getDefiningOp<AllocTileOp>();
  auto second = b.value().getDefiningOp<AllocTileOp>();
  return a.value() == b.value() ||
         (first && second && first.getAddr() && second.getAddr() &&
          isEqualConstantIntOrValue(first.getAddr(), second.getAddr()));
}
