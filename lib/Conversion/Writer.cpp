//===- Writer.cpp - Builds the EmitC body of one function -----------------===//

#include "Writer.h"

#include "pto/Dialect/Attributes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

Writer::Writer(emitc::FuncOp function, bool markAllLines)
    : builder(OpBuilder::atBlockEnd(&function.front())), loc(function.getLoc()),
      function(function), markAllLines(markAllLines),
      expressions(function.getContext()), guards{{nullptr}} {
  expressions.setInsertionPointToEnd(&pending);
}

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

Value Writer::literal(Type type, StringRef text) {
  if (Value known = literals.lookup({type, text}))
    return known;
  OpBuilder top = OpBuilder::atBlockBegin(&function.front());
  auto op = emitc::LiteralOp::create(top, loc, type, text);
  return literals[{type, op.getValue()}] = op;
}

Value Writer::integer(Type type, int64_t value) {
  unsigned width = type.getIntOrFloatBitWidth();
  bool isUnsigned = type.isUnsignedInteger() || width == 1;
  value = isUnsigned ? int64_t(value & llvm::maxUIntN(width))
                     : llvm::SignExtend64(value, width);
  Value &known = integerLiterals[{type, value}];
  if (known)
    return known;
  std::string text;
  if (width == 1)
    text = value ? "true" : "false";
  else if (isUnsigned)
    text = llvm::utostr(value) + (width == 64 ? "ull" : "u");
  else
    text = value == INT64_MIN ? "INT64_MIN" : llvm::itostr(value);
  OpBuilder top = OpBuilder::atBlockBegin(&function.front());
  known = emitc::LiteralOp::create(top, loc, type, text);
  integers[known] = value;
  return known;
}

std::optional<int64_t> Writer::getInteger(Value value) const {
  auto found = integers.find(value);
  return found == integers.end() ? std::nullopt : std::optional(found->second);
}

Value Writer::call(Type type, StringRef callee, ValueRange arguments) {
  return emitc::CallOpaqueOp::create(expressions, loc, type, callee, arguments)
      .getResult(0);
}

Value Writer::cast(Type type, Value value) {
  if (value.getType() == type)
    return value;
  if (std::optional<int64_t> number = getInteger(value);
      number && isa<IntegerType>(type))
    return integer(type, *number);
  return make<emitc::CastOp>(type, value);
}

/// Moves the pending ops to the insertion point, as one statement.
Operation *Writer::wrapExpression(Value root) {
  if (llvm::hasSingleElement(pending)) {
    root.getDefiningOp()->remove();
    return builder.insert(root.getDefiningOp());
  }
  llvm::SmallSetVector<Value, 8> leaves;
  for (Operation &op : pending)
    for (Value operand : op.getOperands())
      if (!isExpression(operand))
        leaves.insert(operand);
  auto expression =
      emitc::ExpressionOp::create(builder, loc, root.getType(),
                                  leaves.getArrayRef(), /*do_not_inline=*/true);
  Block &body = expression.createBody();
  for (Operation &op : pending)
    for (OpOperand &operand : op.getOpOperands())
      if (!isExpression(operand.get()))
        operand.set(body.getArgument(llvm::find(leaves, operand.get()) -
                                     leaves.begin()));
  emitc::YieldOp::create(expressions, loc, root);
  body.getOperations().splice(body.end(), pending.getOperations());
  return expression;
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

Value Writer::define(Name name, const CppType &type, Value value) {
  if (!isExpression(value))
    return declare(name, type, Code() << value);
  // The declaration converts, so the last op needs no cast.
  if (!isa<emitc::CastOp, emitc::ConditionalOp>(value.getDefiningOp()))
    value.setType(type.type);
  Operation *statement = wrapExpression(cast(type.type, value));
  setDeclaration(statement->getResult(0), name, statement);
  declarations.back().type = &type;
  return statement->getResult(0);
}

Value Writer::reserve(Type type) {
  return literal(type, "d" + llvm::utostr(++reserved));
}

void Writer::setDeclaration(Value variable, Name name, Operation *statement) {
  declarationIndices[variable] = declarations.size();
  declarations.push_back({variable, name, statement, nullptr, currentGuard});
}

Value Writer::declare(Name name, const CppType &type, const Code &initialiser) {
  Code code;
  code << type.name << " " << reserve(type.type) << type.extents
       << (initialiser.text.empty() ? "" : " = ") << initialiser << ";";
  setDeclaration(
      code.values.front(), name,
      emitc::VerbatimOp::create(builder, loc, code.text, code.values));
  declarations.back().type = &type;
  return code.values.front();
}

/// The callee, if `code` is a call whose arguments are its values.
static StringRef getPlainCallee(const Code &code) {
  auto [callee, arguments] = code.text.str().split('(');
  for (size_t index = 0; index < code.values.size(); ++index)
    if (!arguments.consume_front(index ? ", {}" : "{}"))
      return {};
  return arguments == ")" ? callee : StringRef();
}

Operation *Writer::statement(const Code &code, Mark::Kind kind) {
  StringRef callee = getPlainCallee(code);
  Operation *op = callee.empty()
                      ? emitc::VerbatimOp::create(
                            builder, loc, (code.text + ";").str(), code.values)
                            .getOperation()
                      : emitc::CallOpaqueOp::create(builder, loc, TypeRange(),
                                                    callee, code.values);
  mark(op, kind);
  return op;
}

void Writer::open(Code head) {
  head << (head.values.empty() ? " {" : " {{");
  mark(emitc::VerbatimOp::create(builder, loc, head.text, head.values),
       Mark::Statement);
}

Operation *Writer::line(StringRef text) {
  return emitc::VerbatimOp::create(builder, loc, text, ValueRange());
}

void Writer::update(Value variable, const Code &code) {
  Operation *op = statement(code);
  if (auto found = declarationIndices.find(variable);
      found != declarationIndices.end())
    declarations[found->second].updates.push_back(op);
}

void Writer::keep(Value variable) {
  declarations[declarationIndices.at(variable)].kept = true;
}

void Writer::mark(Operation *statement, Mark::Kind kind, StringRef note) {
  if (markAllLines || kind != Mark::Statement || !note.empty())
    lineMarks[statement] = {kind, note};
}

void Writer::beginGuard(Operation *opening) {
  currentGuard = guards.size();
  guards.push_back({opening});
  guardEdges[opening] = true;
}

void Writer::endGuard(Operation *closing) {
  currentGuard = 0;
  guardEdges[closing] = false;
}
