//===- Lowering.cpp - Values, and the choice of a lowering for each op ----===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Naming/Identifiers.h"

using namespace mlir;
using namespace mlir::pto;

Lowering::Lowering(ModuleState &module, func::FuncOp source,
                   emitc::FuncOp target)
    : module(module), writer(target, module.markAllLines), ranges(source),
      source(source), target(target) {}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Value Lowering::get(Value from) {
  if (Value known = values.lookup(from))
    return known;
  if (isa<ViewType>(from.getType()))
    return views.at(from).object;
  return values[from] = makeLiteral(
             *this, from.getDefiningOp<arith::ConstantOp>().getValue());
}

const CppType &Lowering::getTypeOf(Value from) {
  if (isa<ViewType>(from.getType()))
    return *views.at(from).type;
  const CppType *type = objectTypes.lookup(from);
  return type ? *type : *module.types.get(from.getType());
}

void Lowering::set(Value from, Value value) {
  const CppType &type = *module.types.get(from.getType());
  if (writer.getInteger(value))
    value = writer.cast(type.type, value);
  // A copy is worth a line only if it has a name to show.
  else if (writer.isExpression(value) || value.getType() != type.type ||
           !isAnonymous(from))
    value = writer.define(from, type, value);
  else
    writer.share(value, from);
  values[from] = value;
}

void Lowering::bind(Value from, Value variable, const CppType &type) {
  auto viewType = dyn_cast<ViewType>(from.getType());
  if (!viewType) {
    values[from] = variable;
    if (isa<TileBufType, PipeType>(from.getType()))
      objectTypes[from] = &type;
    return;
  }
  View view{viewType.getElementType(), module.handles.getLayout(from)};
  for (int64_t extent : viewType.getShape()) {
    view.shape.push_back({extent});
    view.strides.push_back({ShapedType::kDynamic});
  }
  view.object = variable;
  view.type = &type;
  views[from] = std::move(view);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// A scalar becomes a literal when it is first used.
static LogicalResult lowerConstant(Lowering &lowering, arith::ConstantOp op) {
  const CppType *type = lowering.module.types.get(op.getType());
  if (type && isa<IntegerAttr, FloatAttr>(op.getValue()))
    return success();
  auto counts = dyn_cast<DenseIntElementsAttr>(op.getValue());
  if (!type || !counts || !isa<VectorType>(op.getType()))
    return op.emitOpError("expects a scalar of up to 64 bits or a "
                          "vector<4xi16>, found ")
           << op.getType();
  Code code;
  for (const APInt &count : counts)
    code << (code.text.empty() ? "{{" : ", ") << int64_t(count.getZExtValue());
  lowering.bind(op, lowering.writer.declare({op}, *type, code << "}"), *type);
  return success();
}

std::string pto::getWarningComments(Operation *op) {
  std::string text;
  if (auto warnings = dyn_cast_if_present<ArrayAttr>(
          op->getDiscardableAttr(warningsAttrName)))
    for (Attribute warning : warnings)
      if (auto message = dyn_cast<StringAttr>(warning))
        appendInert(text += text.empty() ? "// warning: " : "\n// warning: ",
                    message, /*inString=*/false);
  return text;
}

/// Front ends leave markers for their own edits. Any other text would be code
/// whose effects no stage knows.
LogicalResult Lowering::lowerComment(emitc::VerbatimOp op) {
  StringRef comment = op.getValue().trim();
  if (!comment.consume_front("//") || op->getNumOperands())
    return op.emitOpError("expects a // comment, since the effects of code "
                          "would be unknown; call an external function");
  std::string text = "//";
  appendInert(text, comment, /*inString=*/false);
  writer.line(text);
  return success();
}

LogicalResult Lowering::lower(Operation *op) {
  writer.loc = op->getLoc();
  if (!op->getDiscardableAttrDictionary().empty())
    if (std::string text = getWarningComments(op); !text.empty())
      writer.line(text);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return lowerConstant(*this, constant);
  if (Instruction instruction{op, module.chip, &module.handles}) {
    if (isa<CopyHandleOp>(op))
      return declareAll(op->getResults(), op->getOperands());
    for (auto lowerFamily : {&Lowering::lowerTileOp, &Lowering::lowerViewOp,
                             &Lowering::lowerFifoOp})
      if (std::optional<LogicalResult> result = (this->*lowerFamily)(op))
        return *result;
    if (std::optional<Core> core = getSectionCore(op))
      return lowerGuarded(op, *core,
                          [&] { return lowerOps(op->getRegion(0).front()); });
    if (isa<NegIOp, FToFOp>(op))
      return lowerScalarOp(*this, op);
    return lowerByRecord(instruction);
  }
  if (auto comment = dyn_cast<emitc::VerbatimOp>(op))
    return lowerComment(comment);
  if (auto call = dyn_cast<func::CallOp>(op))
    return lowerCall(call);
  if (!isa<arith::SelectOp>(op) &&
      (isScalarOp(op) || isa<UnrealizedConversionCastOp>(op)))
    return lowerScalarOp(*this, op);
  return lowerControlFlow(op);
}

/// Leaves the terminator to the caller.
LogicalResult Lowering::lowerOps(Block &block) {
  Reusable::ScopeTy scope(reusable);
  for (Operation &op : block) {
    isScopeOpen = true;
    if (op.hasTrait<OpTrait::IsTerminator>())
      writer.loc = op.getLoc();
    else if (failed(lower(&op)))
      return failure();
  }
  isScopeOpen = false;
  return success();
}
