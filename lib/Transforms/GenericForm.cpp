//===- GenericForm.cpp - Accepts older ways to write an op in generic form ===//

#include "pto/Transforms/Transforms.h"

#include "mlir/IR/Builders.h"
#include "pto/Dialect/Instruction.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr llvm::StringLiteral segmentsName = "operandSegmentSizes";

/// How many operands each slot has, if the slots are in `order`; empty if the
/// operands cannot be dealt out so.
static SmallVector<int32_t> getSizes(Operation *op, const OpSpec &spec,
                                     ArrayRef<unsigned> order) {
  SmallVector<int32_t> sizes(spec.slots.size());
  auto given = op->getAttrOfType<DenseI32ArrayAttr>(segmentsName);
  if (given && given.size() == int64_t(sizes.size()) &&
      llvm::any_of(given.asArrayRef(), llvm::identity())) {
    for (auto [slot, size] : llvm::zip(order, given.asArrayRef()))
      sizes[slot] = size;
  } else {
    int32_t spare = int32_t(op->getNumOperands());
    for (auto [size, slot] : llvm::zip(sizes, spec.slots))
      spare -= size = slot.arity == Arity::One;
    if (!op->hasTrait<OpTrait::AttrSizedOperandSegments>())
      for (auto [size, slot] : llvm::zip(sizes, spec.slots))
        size += slot.arity == Arity::One ? 0 : spare;
  }
  if (*llvm::min_element(sizes) < 0 ||
      llvm::sum_of(sizes, int64_t(0)) != op->getNumOperands())
    sizes.clear();
  return sizes;
}

/// Reads `operands` as if the slots were in `order`.
static void deal(Operation *op, ArrayRef<Value> operands,
                 ArrayRef<int32_t> sizes, ArrayRef<unsigned> order) {
  SmallVector<ArrayRef<Value>> groups(sizes.size());
  for (unsigned slot : order) {
    groups[slot] = operands.take_front(sizes[slot]);
    operands = operands.drop_front(sizes[slot]);
  }
  SmallVector<Value> dealt;
  for (ArrayRef<Value> group : groups)
    llvm::append_range(dealt, group);
  op->setOperands(dealt);
  if (op->hasTrait<OpTrait::AttrSizedOperandSegments>())
    op->setAttr(segmentsName, Builder(op).getDenseI32ArrayAttr(sizes));
}

static bool isValidOnSomeChip(Operation *op) {
  ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
  return succeeded(op->getName().verifyInvariants(op)) &&
         llvm::any_of(Chip::all(), [&](const Chip &chip) {
           return succeeded(Instruction(op, chip).verify());
         });
}

void pto::upgradeGenericForm(Operation *op) {
  auto record = dyn_cast<SpecOpInterface>(op);
  if (!record)
    return;
  const OpSpec &spec = record.getSpec();
  for (const SettingSpec &setting : spec.settings)
    if (Attribute value = op->removeDiscardableAttr(setting.key))
      op->setAttr(setting.name, value);
  if (spec.slots.empty())
    return;

  SmallVector<Value> operands(op->getOperands());
  auto order = llvm::to_vector(llvm::seq<unsigned>(spec.slots.size()));
  SmallVector<int32_t> sizes = getSizes(op, spec, order);
  if (sizes.empty())
    return;
  SmallVector<int32_t> formerSizes = getSizes(op, spec, spec.formerOrder);
  deal(op, operands, sizes, order);
  if (spec.formerOrder.empty() || isValidOnSomeChip(op))
    return;
  deal(op, operands, formerSizes, spec.formerOrder);
  if (!isValidOnSomeChip(op))
    return deal(op, operands, sizes, order);
  InFlightDiagnostic warning = emitWarning(op->getLoc())
                               << "'" << op->getName()
                               << "' op has its operands in an older order; "
                                  "generic form now expects ";
  llvm::interleaveComma(spec.slots, warning,
                        [&](const SlotSpec &slot) { warning << slot.name; });
}
