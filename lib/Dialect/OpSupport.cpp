//===- OpSupport.cpp - Builders, verifiers and effects from records -------===//

#include "pto/Dialect/OpSupport.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

void pto::buildBySpec(OperationState &state, const OpSpec &spec,
                      TypeRange results, ArrayRef<ArrayRef<Value>> operands,
                      ArrayRef<Attribute> attrs) {
  state.addTypes(results);
  SmallVector<int32_t> sizes;
  for (ArrayRef<Value> group : operands) {
    group = group.drop_until(llvm::identity());
    state.addOperands(group);
    sizes.push_back(int32_t(group.size()));
  }
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.addAttribute("operandSegmentSizes",
                       DenseI32ArrayAttr::get(state.getContext(), sizes));
  for (auto [field, attr] : llvm::zip_equal(spec.attrs, attrs))
    if (attr)
      state.addAttribute(field.name, attr);
}

LogicalResult pto::verifyBySpec(Operation *op) {
  if (!cast<PTODialect>(op->getDialect())->verifiesRules)
    return success();
  const Chip *chip = findChip(op);
  if (!chip && isValidOnSomeChip(op))
    return success();
  return Instruction(op, chip ? *chip : Chip::getDefault())
      .verify(Instruction::Report::Errors);
}

/// Whether an op could give `handle` another address or valid shape.
static bool isMutable(Value handle) {
  return isa<TileBufType>(handle.getType()) ||
         (isa<ViewType>(handle.getType()) &&
          !isa_and_present<MakeTensorViewOp, PartitionViewOp>(
              handle.getDefiningOp()));
}

void pto::getEffectsBySpec(
    Operation *operation,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  using namespace MemoryEffects;
  Instruction op(operation, getChip(operation));
  // Different handles may name the same bytes, so data has no value here.
  bool readsData = false, writesData = false;
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    if (Role role = op.role(index); op.operand(index)) {
      readsData |= reads(role) || role == Role::PartialWrite;
      writesData |= writes(role);
    }
  }
  for (OpOperand &operand : operation->getOpOperands()) {
    if (!isMutable(operand.get()))
      continue;
    effects.emplace_back(Read::get(), &operand, HandleResource::get());
    if (op.spec().resizes || operand.get() == op.getBound())
      effects.emplace_back(Write::get(), &operand, HandleResource::get());
  }
  // Each run makes another object, so two of them may not be merged.
  for (OpResult result : operation->getResults())
    if (op.spec().binding == Binding::None &&
        (isMutable(result) ||
         isa<MultiTileBufType, LocalArrayType, StructType, EventIdArrayType,
             PrefetchContextType>(result.getType())))
      effects.emplace_back(Allocate::get(), result, HandleResource::get());

  bool isDescribed = op.spec().onlyComputes || op.spec().resizes ||
                     op.spec().binding != Binding::None || writesData;
  if (!isDescribed || op.sync() != SyncKind::None)
    readsData = writesData = true;
  if (readsData)
    effects.emplace_back(Read::get());
  if (writesData)
    effects.emplace_back(Write::get());
}

Attribute pto::adaptProperties(Attribute properties, const OpSpec &spec,
                               function_ref<InFlightDiagnostic()> emitError) {
  auto given = dyn_cast<DictionaryAttr>(properties);
  if (!given)
    return properties;
  NamedAttrList adapted;
  for (NamedAttribute property : given) {
    StringRef name = property.getName();
    auto sizes = dyn_cast<DenseI32ArrayAttr>(property.getValue());
    if (std::optional<unsigned> index = spec.findAttr(name)) {
      adapted.set(spec.attrs[*index].name, property.getValue());
    } else if (sizes && (name == "operandSegmentSizes" ||
                         name == "operand_segment_sizes")) {
      // Groups that later releases added come last.
      SmallVector<int32_t> padded(sizes.asArrayRef());
      padded.resize(std::max(padded.size(), spec.operands.size()));
      adapted.set(name, DenseI32ArrayAttr::get(given.getContext(), padded));
    } else {
      InFlightDiagnostic error = emitError();
      Location loc = error.getUnderlyingDiagnostic()->getLocation();
      error.abandon();
      if (failed(reportUnknownAttribute(loc, name, &spec)))
        return {};
    }
  }
  return adapted.getDictionary(given.getContext());
}
