//===- Finish.cpp - Tidies a function's EmitC, then marks it --------------===//

#include "Writer.h"

#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;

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

static Mark makeMark(Mark::Kind kind, Name name, Location loc) {
  Mark mark{kind, loc, getSpelling(name.source), getNameHint(name.source)};
  if (!name.suffix.empty())
    (mark.hint += mark.hint.empty() ? "" : "_") += name.suffix;
  return mark;
}

void Writer::finish(ValueRange parameters, std::vector<Mark> &marks) {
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
  moveAfterLine(function);
  insertMarker(builder, {}, {Mark::Statement, loc}, marks);
  for (auto [source, parameter] :
       llvm::zip(parameters, function.getArguments()))
    insertMarker(builder, parameter,
                 makeMark(Mark::Parameter, source, source.getLoc()), marks);
  for (const Declaration &declaration : declarations) {
    if (!declaration.statement)
      continue;
    lineMarks.erase(declaration.statement);
    moveAfterLine(declaration.statement);
    insertMarker(builder, declaration.variable,
                 makeMark(Mark::Variable, declaration.name,
                          declaration.statement->getLoc()),
                 marks);
  }
  function.front().walk([&](Operation *op) {
    auto found = lineMarks.find(op);
    if (found == lineMarks.end())
      return;
    moveAfterLine(op);
    insertMarker(builder, {},
                 {.kind = found->second.kind,
                  .loc = op->getLoc(),
                  .note = found->second.note},
                 marks);
  });
}
