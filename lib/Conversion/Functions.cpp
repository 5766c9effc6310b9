//===- Functions.cpp - Lowers bodies, guards, calls and returns -----------===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Naming/Identifiers.h"

using namespace mlir;
using namespace mlir::pto;

Lowering::Lowering(ModuleState &module, func::FuncOp source,
                   emitc::FuncOp target)
    : module(module), writer(target, module.options.markAllLines),
      ranges(source), source(source), target(target) {}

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
  if (Instruction instruction{op, module.chip}) {
    for (auto lowerFamily : {&Lowering::lowerTileOp, &Lowering::lowerViewOp,
                             &Lowering::lowerPipeOp})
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
      (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
       isa<UnrealizedConversionCastOp>(op)))
    return lowerScalarOp(*this, op);
  return lowerControlFlow(op);
}

/// Leaves the terminator to the caller.
LogicalResult Lowering::lowerOps(Block &block) {
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      writer.loc = op.getLoc();
    else if (failed(lower(&op)))
      return failure();
  }
  return success();
}

/// The whole output is compiled once for each kind of core.
LogicalResult Lowering::lowerGuarded(Operation *owner, Core core,
                                     function_ref<LogicalResult()> lowerBody) {
  if (guard && guard != core)
    return owner->emitOpError("is inside code for the other kind of core");
  if (guard)
    return lowerBody();
  StringRef macro = modes::CoreMode[core].cpp;
  Operation *opening = writer.line(("#if defined(" + macro + ")").str());
  // PyPTO cuts the test of the sub-block out, and wants the masks before it.
  bool firstOnly = owner->hasAttr(firstSubBlockAttrName);
  bool hasBraces = firstOnly || owner != source;
  if (hasBraces && !firstOnly)
    opening = writer.line("{");
  // The mask survives from earlier kernels.
  if (core == Core::Vector) {
    writer.line("set_mask_norm();");
    writer.line("set_vector_mask(-1, -1);");
  }
  if (firstOnly)
    opening = writer.line("if (get_subblockid() == 0) {");
  writer.beginGuard(opening);
  guard = core;
  LogicalResult result = lowerBody();
  guard.reset();
  if (hasBraces)
    writer.line("}");
  writer.endGuard(writer.line(("#endif // " + macro).str()));
  return result;
}

LogicalResult Lowering::lowerCall(func::CallOp call) {
  func::FuncOp callee = module.functions.at(call.getCalleeAttr().getAttr());
  Code code;
  code << callee.getName() << "(";
  for (auto [index, operand] : llvm::enumerate(call.getOperands())) {
    Value argument =
        getAs(operand, *module.getParameterType(callee, index), call);
    if (!argument)
      return failure();
    bool takeAddress =
        isa<StructType>(operand.getType()) && isa<OpResult>(operand);
    code << (index ? ", " : "") << (takeAddress ? "&" : "") << argument;
  }
  code << ")";
  if (call.use_empty()) {
    writer.statement(code, Mark::TileCall);
    return success();
  }
  Value first = call.getResult(0);
  bool several = call.getNumResults() > 1;
  Value results =
      writer.declare({first, several ? "results" : ""},
                     several ? *module.resultTypes.at(callee.getSymNameAttr())
                             : *module.getType(first),
                     code);
  writer.keep(results);
  for (OpResult result : call.getResults()) {
    const CppType &type = *module.getType(result);
    bind(result,
         several ? writer.declare(result, type,
                                  Code() << results << ".f"
                                         << int64_t(result.getResultNumber()))
                 : results,
         type);
  }
  return success();
}

LogicalResult Lowering::lowerReturn(func::ReturnOp op) {
  // Scalar stores stay in the data cache unless it is flushed.
  if (storesScalars) {
    Operation *last = op->getPrevNode();
    Instruction before(last ? last : op, module.chip);
    if (!module.options.hasAutomaticSync || !before ||
        before.sync() != SyncKind::Barrier ||
        before.setting(0U).as<Pipe>() != Pipe::All)
      writer.line("pipe_barrier(PIPE_ALL);");
    writer.line("dcci((__gm__ void*) 0, cache_line_t::ENTIRE_DATA_CACHE);");
    writer.line("dsb(DSB_ALL);");
  }
  Code code;
  for (auto [index, operand] : llvm::enumerate(op.getOperands())) {
    Value value =
        getAs(operand,
              *module.getType(operand.getType(), Layout::ND, op.getLoc()), op);
    if (!value)
      return failure();
    code << (index ? ", " : "") << value;
  }
  bool endsText = source.getBody().hasOneBlock();
  if (op.getNumOperands() > 1)
    writer.statement(Code() << "return {{" << code << "}");
  else if (op.getNumOperands() == 1 && endsText && !guard)
    returned = code.values.front();
  else if (op.getNumOperands() == 1 || !endsText)
    writer.statement(Code()
                     << (code.values.empty() ? "return" : "return ") << code);
  return success();
}

LogicalResult Lowering::run(std::vector<Mark> &marks) {
  for (auto [from, parameter] :
       llvm::zip(source.getArguments(), target.getArguments())) {
    const CppType &type = *module.getType(from);
    bind(from, parameter,
         type.definition.empty() ? type
                                 : module.types.getPlain(type.definition));
  }
  source.walk([&](Operation *op) {
    movesTiles |=
        isa<func::CallOp>(op) &&
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TileBufType>);
    Instruction instruction(op, module.chip);
    for (unsigned slot = 0; instruction && slot < instruction.numSlots();
         ++slot) {
      Role role = instruction.role(slot);
      movesTiles |= role == Role::Bind;
      if (role == Role::PartialWrite)
        if (PtrType pointer = asPointer(instruction.operand(slot).type()))
          storesScalars |= pointer.getMemory() == Memory::GM;
    }
  });

  if (std::string text = getWarningComments(source); !text.empty())
    writer.line(text);
  auto lowerBody = [&] { return lowerBlocks(source.getBody()); };
  std::optional<Core> core = getCore(source);
  if (failed(core ? lowerGuarded(source, *core, lowerBody) : lowerBody()))
    return failure();
  if (!returned && target.getNumResults())
    returned = writer.literal(target.getResultTypes().front(), "{}");
  emitc::ReturnOp::create(writer.builder, writer.loc, returned);
  writer.finish(source.getArguments(), marks);
  return success();
}
