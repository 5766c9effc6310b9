//===- Functions.cpp - Lowers bodies, guards, calls and returns -----------===//

#include "Lowering.h"

#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

/// The whole output is compiled once for each kind of core.
LogicalResult Lowering::lowerGuarded(Operation *owner, Core core,
                                     function_ref<LogicalResult()> lowerBody) {
  if (guard && guard != core)
    return owner->emitOpError("is inside code for the other kind of core");
  if (guard)
    return lowerBody();
  StringRef macro = enums::CoreMode[core].cpp;
  Operation *opening = writer.line(("#if defined(" + macro + ")").str());
  // PyPTO cuts the test of the sub-block out, and wants the masks before it.
  bool firstOnly = owner->hasAttr(firstSubBlockAttrName);
  bool hasBraces = firstOnly || owner != source;
  if (hasBraces && !firstOnly)
    opening = writer.line("{");
  // The mask survives from earlier kernels.
  if (core == Core::Vector) {
    writer.callStatement("set_mask_norm", {});
    writer.callStatement("set_vector_mask", {Code() << "-1", Code() << "-1"});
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
  SmallVector<Code> arguments;
  for (auto [index, operand] : llvm::enumerate(call.getOperands())) {
    Value argument =
        getAs(operand, *module.getParameterType(callee, index), call);
    if (!argument)
      return failure();
    bool takeAddress =
        isa<StructType>(operand.getType()) && isa<OpResult>(operand);
    arguments.emplace_back() << (takeAddress ? "&" : "") << argument;
  }
  if (call.use_empty()) {
    writer.mark(writer.callStatement(callee.getName(), arguments),
                Mark::TileCall);
    return success();
  }

  Value first = call.getResult(0);
  bool several = call.getNumResults() > 1;
  Value results = writer.declareCall(
      {first, several ? "results" : ""},
      several ? *module.resultTypes.at(callee.getSymNameAttr())
              : *module.getType(first),
      callee.getName(), arguments);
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

LogicalResult Lowering::run() {
  for (auto [from, parameter] :
       llvm::zip(source.getArguments(), target.getArguments())) {
    const CppType &type = *module.getType(from);
    bind(from, parameter,
         type.definition.empty() ? type
                                 : module.types.getPlain(type.definition));
  }
  if (std::string text = getWarningComments(source); !text.empty())
    writer.line(text);
  auto lowerBody = [&] { return lowerBlocks(source.getBody()); };
  std::optional<Core> core = getCore(source);
  if (failed(core ? lowerGuarded(source, *core, lowerBody) : lowerBody()))
    return failure();
  if (!returned && target.getNumResults())
    returned = writer.literal(target.getResultTypes().front(), "{}");
  emitc::ReturnOp::create(writer.builder, writer.loc, returned);
  writer.finish(source.getArguments());
  return success();
}
