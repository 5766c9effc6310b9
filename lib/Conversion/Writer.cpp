//===- Writer.cpp - Builds the EmitC body of one function -----------------===//

#include "Writer.h"

#include "pto/Dialect/Attributes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

Writer::Writer(emitc::FuncOp function, bool markAllLines)
    : builder(OpBuilder::atBlockEnd(&function.front())), loc(function.getLoc()),
      function(function), markAllLines(markAllLines),
      anyType(emitc::OpaqueType::get(function.getContext(), "auto")),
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

/// Fails unless each argument is a variable or holds none.
bool Writer::getOperands(ArrayRef<Code> arguments,
                         SmallVectorImpl<Value> &operands) {
  if (!llvm::all_of(arguments, [](const Code &argument) {
        return argument.values.empty() ? !argument.text.str().contains('{')
                                       : argument.text == "{}";
      }))
    return false;
  for (const Code &argument : arguments)
    operands.push_back(argument.values.empty() ? literal(anyType, argument.text)
                                               : argument.values.front());
  return true;
}

static Code spellCall(StringRef callee, ArrayRef<Code> arguments) {
  Code code;
  code << callee << "(";
  llvm::interleaveComma(arguments, code);
  return code << ")";
}

Value Writer::declareCall(Name name, const CppType &type, StringRef callee,
                          ArrayRef<Code> arguments) {
  SmallVector<Value, 4> operands;
  if (!getOperands(arguments, operands))
    return declare(name, type, spellCall(callee, arguments));
  return define(name, type, call(type.type, callee, operands));
}

Operation *Writer::callStatement(StringRef callee, ArrayRef<Code> arguments,
                                 ArrayRef<StringRef> templateArguments) {
  SmallVector<Value, 8> operands;
  if (!getOperands(arguments, operands)) {
    std::string head = callee.str();
    if (!templateArguments.empty())
      head += "<" + llvm::join(templateArguments, ", ") + ">";
    Code code = spellCall(head, arguments) << ";";
    return emitc::VerbatimOp::create(builder, loc, code.text, code.values);
  }
  auto op =
      emitc::CallOpaqueOp::create(builder, loc, TypeRange(), callee, operands);
  if (!templateArguments.empty())
    op.setTemplateArgsAttr(builder.getArrayAttr(llvm::map_to_vector(
        templateArguments, [&](StringRef text) -> Attribute {
          return emitc::OpaqueAttr::get(builder.getContext(), text);
        })));
  return op;
}

Operation *Writer::statement(const Code &code, Mark::Kind kind) {
  Operation *op = emitc::VerbatimOp::create(
      builder, loc, (code.text + ";").str(), code.values);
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

void Writer::update(Value variable, Operation *op) {
  mark(op, Mark::Statement);
  if (auto found = declarationIndices.find(variable);
      found != declarationIndices.end())
    declarations[found->second].updates.push_back(op);
}

void Writer::share(Value variable, Value value) {
  auto found = declarationIndices.find(variable);
  if (found == declarationIndices.end())
    return sharedParameters[variable].push_back(value);
  Declaration &declaration = declarations[found->second];
  if (isAnonymous(declaration.name.source) && !isAnonymous(value))
    std::swap(declaration.name.source, value);
  declaration.shared.push_back(value);
}

Value Writer::getSource(Value variable) const {
  auto found = declarationIndices.find(variable);
  return found == declarationIndices.end()
             ? Value()
             : declarations[found->second].name.source;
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

//===----------------------------------------------------------------------===//
// Completion
//===----------------------------------------------------------------------===//

void Writer::dropUnused() {
  auto worklist = llvm::to_vector(llvm::seq<unsigned>(declarations.size()));
  auto erase = [&](Operation *op) {
    for (Value operand : op->getOperands())
      if (auto found = declarationIndices.find(operand);
          found != declarationIndices.end())
        worklist.push_back(found->second);
    lineMarks.erase(op);
    op->erase();
  };
  while (!worklist.empty()) {
    Declaration &declaration = declarations[worklist.pop_back_val()];
    Operation *statement = declaration.statement;
    if (!statement || declaration.kept ||
        declaration.variable.hasNUsesOrMore(declaration.updates.size() + 1 +
                                            (statement->getNumResults() == 0)))
      continue;
    llvm::for_each(declaration.updates, erase);
    erase(statement);
    declarationIndices.erase(declaration.variable);
    declaration.statement = nullptr;
  }
}

void Writer::declareAliases() {
  for (const Declaration &declaration : declarations)
    if (declaration.statement && declaration.type &&
        !declaration.type->definition.empty())
      guards[declaration.guard].aliases.insert(declaration.type);
  for (const Guard &guard : guards) {
    if (guard.opening)
      builder.setInsertionPointAfter(guard.opening);
    else
      builder.setInsertionPointToStart(&function.front());
    std::string text;
    for (const CppType *alias : guard.aliases)
      if (!guard.opening || !guards.front().aliases.contains(alias))
        text += "using " + alias->name + " = " + alias->definition + ";\n";
    if (!text.empty())
      line(StringRef(text).drop_back());
  }
}

/// Casts to void the variables that some core never reads, which a compiler
/// would warn of: parameters, results of calls kept for their effects, and
/// whatever only guarded code uses.
void Writer::silenceUnused() {
  DenseSet<Value> read;
  bool guarded = false;
  function.front().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto edge = guardEdges.find(op); edge != guardEdges.end())
      guarded = edge->second;
    if (!guarded)
      for (Value operand : op->getOperands())
        if (auto found = declarationIndices.find(operand);
            found == declarationIndices.end() ||
            !declarations[found->second].isServedBy(op))
          read.insert(operand);
  });

  Code code;
  auto add = [&](Value variable) {
    code << (code.values.empty() ? "(void) " : ", (void) ") << variable;
  };
  auto flush = [&] {
    if (!code.values.empty())
      statement(std::exchange(code, {}));
  };
  builder.setInsertionPointToStart(&function.front());
  for (Value parameter : function.getArguments())
    if (!read.contains(parameter))
      add(parameter);
  flush();
  // Neighbouring declarations share one line.
  for (const Declaration &declaration : declarations) {
    Operation *op = declaration.statement;
    if (!op || isa<emitc::ForOp>(op) ||
        (declaration.guard
             ? declaration.variable.hasNUsesOrMore(1 + !op->getNumResults())
             : read.contains(declaration.variable)))
      continue;
    if (op->getBlock() != builder.getBlock() || declaration.guard ||
        Block::iterator(op) != builder.getInsertionPoint())
      flush();
    builder.setInsertionPointAfter(declaration.updates.size() == 1 &&
                                           declaration.updates.front() ==
                                               op->getNextNode()
                                       ? op->getNextNode()
                                       : op);
    add(declaration.variable);
  }
  flush();
}

/// A location like `loc` that also gives the name and the spelling. Those of
/// the other values of the variable are fused with it.
static Location locateName(Name name, Location loc, ArrayRef<Value> shared) {
  Operation *op = name.source.getDefiningOp();
  Location own = name.source.getLoc();
  SmallVector<Location, 1> parts;
  if (op && op->getNumResults() == 1 && name.suffix.empty() &&
      !isPointer(name.source.getType()) && (own == loc || !shared.empty())) {
    parts.push_back(own);
  } else {
    std::string hint = getNameHint(name.source);
    if (!name.suffix.empty())
      (hint += hint.empty() ? "" : "_") += name.suffix;
    StringRef spelling = getSpelling(name.source);
    parts.push_back(name.suffix.empty() && !getGivenName(name.source).empty()
                        ? rename(loc, spelling, hint)
                        : suggestName(loc, spelling, hint));
    if (name.suffix.empty() && findOrigin(own))
      llvm::append_range(parts, getParts(own).drop_front());
  }
  for (Value other : shared)
    if (!getSpelling(other).empty())
      parts.push_back(locateName(other, other.getLoc(), {}));
  return parts.size() == 1 ? parts.front()
                           : FusedLoc::get(loc.getContext(), parts);
}

void Writer::finish(ValueRange parameters) {
  loc = function.getLoc();
  dropUnused();
  silenceUnused();
  declareAliases();

  // A marker follows its line, which for a compound statement is the first.
  auto moveAfterLine = [&](Operation *op) {
    if (op->getNumRegions() && !op->getNumResults())
      builder.setInsertionPointToStart(&op->getRegion(0).front());
    else
      builder.setInsertionPointAfter(op);
  };
  Markers markers(function.getContext());
  moveAfterLine(function);
  markers.insert(builder, {Mark::Statement, loc});
  for (auto [source, parameter] :
       llvm::zip(parameters, function.getArguments()))
    markers.insert(
        builder,
        {Mark::Parameter, locateName(source, source.getLoc(),
                                     sharedParameters.lookup(parameter))},
        parameter);
  for (const Declaration &declaration : declarations) {
    Operation *op = declaration.statement;
    if (!op)
      continue;
    lineMarks.erase(op);
    moveAfterLine(op);
    markers.insert(builder,
                   {Mark::Variable, locateName(declaration.name, op->getLoc(),
                                               declaration.shared)},
                   declaration.variable);
  }
  for (auto &[op, mark] : lineMarks) {
    moveAfterLine(op);
    markers.insert(builder, {mark.kind, op->getLoc(), mark.note});
  }
}
