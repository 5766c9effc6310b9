//===- GenericForm.cpp - Accepts older ways to write an op in generic form ===//

#include "pto/Transforms/Transforms.h"

#include "mlir/IR/Builders.h"
#include "pto/Dialect/Instruction.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr llvm::StringLiteral segmentsName = "operandSegmentSizes";

/// How many operands each operand has, if the operands are in `order`; empty if
/// the operands cannot be dealt out so.
static SmallVector<int32_t> getSizes(Operation *op, const OpSpec &spec,
                                     ArrayRef<unsigned> order) {
  SmallVector<int32_t> sizes(spec.operands.size());
  auto given = op->getAttrOfType<DenseI32ArrayAttr>(segmentsName);
  if (given && given.size() == int64_t(sizes.size()) &&
      llvm::any_of(given.asArrayRef(), llvm::identity())) {
    for (auto [group, size] : llvm::zip(order, given.asArrayRef()))
      sizes[group] = size;
  } else {
    int32_t spare = int32_t(op->getNumOperands());
    for (auto [size, group] : llvm::zip(sizes, spec.operands))
      spare -= size = group.arity == Arity::One;
    if (!op->hasTrait<OpTrait::AttrSizedOperandSegments>())
      for (auto [size, group] : llvm::zip(sizes, spec.operands))
        size += group.arity == Arity::One ? 0 : spare;
  }
  if (*llvm::min_element(sizes) < 0 ||
      llvm::sum_of(sizes, int64_t(0)) != op->getNumOperands())
    sizes.clear();
  return sizes;
}

static bool isValid(Operation *op) {
  ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
  return succeeded(op->getName().verifyInvariants(op)) && isValidOnSomeChip(op);
}

/// Reads `operands` as if the operands were in `order`.
static void deal(Operation *op, ArrayRef<Value> operands,
                 ArrayRef<int32_t> sizes, ArrayRef<unsigned> order) {
  SmallVector<ArrayRef<Value>> groups(sizes.size());
  for (unsigned group : order) {
    groups[group] = operands.take_front(sizes[group]);
    operands = operands.drop_front(sizes[group]);
  }
  SmallVector<Value> dealt;
  for (ArrayRef<Value> group : groups)
    llvm::append_range(dealt, group);
  op->setOperands(dealt);
  if (op->hasTrait<OpTrait::AttrSizedOperandSegments>())
    op->setAttr(segmentsName, Builder(op).getDenseI32ArrayAttr(sizes));
}

void pto::upgradeGenericForm(Operation *op) {
  auto record = dyn_cast<SpecOpInterface>(op);
  if (!record)
    return;
  const OpSpec &spec = record.getSpec();
  for (const AttrSpec &attribute : spec.attrs)
    if (Attribute value = op->removeDiscardableAttr(attribute.key))
      op->setAttr(attribute.name, value);
  if (spec.operands.empty())
    return;

  SmallVector<Value> operands(op->getOperands());
  auto order = llvm::to_vector(llvm::seq<unsigned>(spec.operands.size()));
  SmallVector<int32_t> sizes = getSizes(op, spec, order);
  if (sizes.empty())
    return;
  SmallVector<int32_t> formerSizes = getSizes(op, spec, spec.formerOrder);
  deal(op, operands, sizes, order);
  if (spec.formerOrder.empty() || isValid(op))
    return;
  deal(op, operands, formerSizes, spec.formerOrder);
  if (!isValid(op))
    return deal(op, operands, sizes, order);
  InFlightDiagnostic warning = emitWarning(op->getLoc())
                               << "'" << op->getName()
                               << "' op has its operands in an older order; "
                                  "generic form now expects ";
  llvm::interleaveComma(spec.operands, warning, [&](const OperandSpec &group) {
    warning << group.name;
  });
}
