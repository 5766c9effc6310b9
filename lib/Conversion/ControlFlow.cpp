//===- ControlFlow.cpp - Lowers loops, branches and merged values ---------===//
//
// A merged value is a variable, declared before its sources branch and assigned
// on each way in. A tile or view is copied: the copy names the same bytes.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "pto/Dialect/Locations.h"

using namespace mlir;
using namespace mlir::pto;

//===----------------------------------------------------------------------===//
// Merged values
//===----------------------------------------------------------------------===//

Value Lowering::getAs(Value from, const CppType &type, Operation *op) {
  bool isView = isa<ViewType>(from.getType());
  if (!isView && !isa<TileBufType>(from.getType()))
    return get(from);
  const CppType *own = module.getType(from);
  if (own && own->getFullName() == type.getFullName())
    return isView ? getObject(from, type) : get(from);
  if (own)
    op->emitOpError(isView ? "expects views of one layout"
                           : "expects tiles of one pitch")
        << ", found " << own->getFullName() << " for " << type.getFullName();
  return {};
}

Value Lowering::getMerged(Value from, Value target, const CppType &type,
                          Operation *op) {
  if (!isa<TileBufType>(from.getType()))
    return getAs(from, type, op);
  // Windows of one pitch may still take their other extent from two parents.
  TileBufType own = module.handles.getStorageType(from);
  TileBufType wanted = module.handles.getStorageType(target);
  if (own == wanted || own->isBoxed() ||
      (own->isRowMajor() ? own->cols != wanted->cols
                         : own->rows != wanted->rows))
    return getAs(from, type, op);
  Value alias =
      declareTile({from, "alias"}, wanted,
                  {readValidExtent(from, true), readValidExtent(from, false)});
  place(alias, from);
  return alias;
}

LogicalResult Lowering::declareAll(ValueRange targets, ValueRange initial) {
  for (auto [index, each] : llvm::enumerate(targets)) {
    const CppType *type = module.getType(each);
    Operation *op = each.getDefiningOp() ? each.getDefiningOp()
                                         : each.getParentBlock()->getParentOp();
    if (!type)
      return failure();
    if (!type->extents.empty())
      return op->emitOpError("cannot merge arrays, which live on the stack");
    Code first;
    if (!initial.empty() &&
        !(first << getMerged(initial[index], each, *type, op)).values[0])
      return failure();
    bind(each, writer.declare(each, *type, first), *type);
  }
  return success();
}

LogicalResult Lowering::assignAll(ValueRange targets, ValueRange sources,
                                  Operation *op) {
  SmallVector<std::pair<Value, Value>> moves;
  llvm::SmallDenseSet<Value> overwritten;
  for (auto [each, from] : llvm::zip_equal(targets, sources)) {
    const CppType &type = getTypeOf(each);
    Value variable = get(each), value = getMerged(from, each, type, op);
    if (!value)
      return failure();
    if (value == variable)
      continue;
    if (overwritten.contains(value))
      value = writer.define({from, "old"}, type, value);
    overwritten.insert(variable);
    moves.emplace_back(variable, value);
  }
  for (auto [variable, value] : moves)
    writer.update(variable,
                  writer.statement(Code() << variable << " = " << value));
  return success();
}

LogicalResult Lowering::lowerSelect(Operation *op) {
  auto select = cast<arith::SelectOp>(op);
  const CppType *type = module.getType(select);
  if (!type)
    return failure();
  if (!type->extents.empty() || !select.getCondition().getType().isInteger(1))
    return op->emitOpError("cannot choose between values of type ")
           << select.getType();
  Value yes = getMerged(select.getTrueValue(), select, *type, op);
  Value no = yes ? getMerged(select.getFalseValue(), select, *type, op) : yes;
  if (!no)
    return failure();
  bind(select,
       writer.declare({select}, *type,
                      Code() << get(select.getCondition()) << " ? " << yes
                             << " : " << no),
       *type);
  return success();
}

//===----------------------------------------------------------------------===//
// Structured control flow
//===----------------------------------------------------------------------===//

/// Lowers a block whose terminator's operands go to `targets`.
LogicalResult Lowering::lowerYielding(Block &block, ValueRange targets) {
  if (failed(lowerOps(block)))
    return failure();
  return assignAll(targets, block.back().getOperands(), &block.back());
}

/// Points the builder into a region of a new op, while this lives.
[[nodiscard]] static OpBuilder::InsertionGuard enter(Writer &writer,
                                                     Region &region) {
  OpBuilder::InsertionGuard guard(writer.builder);
  if (region.empty()) {
    writer.builder.createBlock(&region);
    emitc::YieldOp::create(writer.builder, writer.loc);
  }
  writer.builder.setInsertionPoint(&region.front().back());
  return guard;
}

/// `scf.if` and `scf.index_switch`.
LogicalResult Lowering::lowerAlternatives(Operation *op) {
  if (failed(declareAll(op->getResults())))
    return failure();
  Value selector = get(op->getOperand(0));
  Operation *choice = nullptr;
  if (auto cases = dyn_cast<scf::IndexSwitchOp>(op))
    choice = emitc::SwitchOp::create(writer.builder, writer.loc, selector,
                                     cases.getCases(), cases.getNumCases());
  else
    choice =
        emitc::IfOp::create(writer.builder, writer.loc, selector,
                            /*addThenBlock=*/false, /*addElseBlock=*/false);
  if (isa<emitc::IfOp>(choice))
    writer.mark(choice, getFrontendPosition(op->getLoc()) ? Mark::TileCall
                                                          : Mark::Statement);
  for (auto [from, to] : llvm::zip(op->getRegions(), choice->getRegions())) {
    if (from.empty() ||
        (&from != &op->getRegion(0) && isa<scf::IfOp>(op) &&
         op->getNumResults() == 0 && llvm::hasSingleElement(from.front())))
      continue;
    auto inside = enter(writer, to);
    if (failed(lowerYielding(from.front(), op->getResults())))
      return failure();
  }
  return success();
}

LogicalResult Lowering::lowerFor(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  const CppType *type = module.getType(counter);
  if (!type || failed(declareAll(loop.getRegionIterArgs(), loop.getInitArgs())))
    return failure();

  // Variables are signed and at least a byte wide; these count in 64 bits.
  unsigned width = getIntegerWidth(counter.getType());
  bool isUnsigned = loop.getUnsignedCmp();
  bool widen = isUnsigned || width == 1;
  SmallVector<Value, 3> bounds;
  for (auto [bound, role] : llvm::zip(
           loop->getOperands(), ArrayRef<StringRef>{"begin", "end", "step"})) {
    bounds.push_back(get(bound));
    if (!widen)
      continue;
    Code code;
    if (isUnsigned)
      code << "(uint64_t) " << bounds.back() << " & "
           << writer.integer(writer.builder.getIntegerType(64, false),
                             int64_t(llvm::maxUIntN(width)));
    else
      code << "-" << bounds.back();
    bounds.back() = writer.declare(
        {counter, role},
        *module.types.get(isUnsigned ? writer.builder.getIntegerType(64, false)
                                     : writer.builder.getI64Type()),
        code);
  }

  auto lowered = emitc::ForOp::create(writer.builder, writer.loc, bounds[0],
                                      bounds[1], bounds[2]);
  Value variable = lowered.getInductionVar();
  writer.setDeclaration(variable, {counter, widen ? "wide" : ""}, lowered);
  writer.keep(variable);
  {
    auto inside = enter(writer, lowered.getRegion());
    if (widen && (width < 8 || !llvm::isPowerOf2_32(width)))
      variable = writer.call(
          type->type,
          useHelper(module.types, "ptoas_wrap<" + llvm::utostr(width) + ">"),
          variable);
    values[counter] =
        widen ? writer.define(counter, *type, variable) : variable;
    if (failed(lowerYielding(*loop.getBody(), loop.getRegionIterArgs())))
      return failure();
    // The last step must not take the counter past the end of its type.
    int64_t step = ranges[loop.getStep()].high;
    // No kernel lives to see so many trips.
    constexpr int64_t maxTrips = int64_t(1) << 46;
    int64_t start = std::max<int64_t>(ranges[loop.getLowerBound()].high, 0);
    if (isUnsigned ? width == 64
                   : step > 1 &&
                         ranges[loop.getUpperBound()].high >
                             llvm::maxIntN(width) - (step - 1) &&
                         (llvm::maxIntN(width) - start) / step < maxTrips)
      writer.statement(Code()
                       << "if ((uint64_t) " << bounds[1] << " - "
                       << lowered.getInductionVar() << " <= "
                       << (getConstant(loop.getStep()) ? "" : "(uint64_t) ")
                       << bounds[2] << ") break");
  }
  writer.loc = loop.getLoc();
  return declareAll(loop.getResults(), loop.getRegionIterArgs());
}

LogicalResult Lowering::lowerWhile(scf::WhileOp loop) {
  if (failed(declareAll(loop.getBeforeArguments(), loop.getInits())) ||
      failed(declareAll(loop.getResults())))
    return failure();
  writer.open(Code() << "while (true)");
  scf::ConditionOp condition = loop.getConditionOp();
  if (failed(lowerOps(*loop.getBeforeBody())) ||
      failed(assignAll(loop.getResults(), condition.getArgs(), condition)))
    return failure();
  writer.statement(Code() << "if (!" << get(condition.getCondition())
                          << ") break");
  if (failed(declareAll(loop.getAfterArguments(), condition.getArgs())) ||
      failed(lowerYielding(*loop.getAfterBody(), loop.getBeforeArguments())))
    return failure();
  writer.line("}");
  return success();
}

LogicalResult Lowering::lowerControlFlow(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return lowerFor(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return lowerWhile(loop);
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return lowerAlternatives(op);
  if (isa<arith::SelectOp>(op))
    return lowerSelect(op);
  if (isa<cf::AssertOp>(op)) {
    writer.statement(Code() << "if (!" << get(op->getOperand(0)) << ") trap()");
    return success();
  }
  if (!isa<scf::ExecuteRegionOp>(op))
    return op->emitOpError("has no translation to C++");
  if (failed(declareAll(op->getResults())))
    return failure();
  writer.line("{");
  if (failed(lowerBlocks(op->getRegion(0))))
    return failure();
  writer.line("}");
  if (labels.contains(op))
    writer.line(getLabel(op, "done") + ":;");
  return success();
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

std::string Lowering::getLabel(const void *place, StringRef stem) {
  unsigned number = labels.try_emplace(place, labels.size() + 1).first->second;
  return (stem + "_" + Twine(number)).str();
}

LogicalResult Lowering::jump(Operation *branch, unsigned successor) {
  Block *block = branch->getSuccessor(successor);
  if (failed(assignAll(block->getArguments(),
                       cast<BranchOpInterface>(branch)
                           .getSuccessorOperands(successor)
                           .getForwardedOperands(),
                       branch)))
    return failure();
  writer.statement(Code() << "goto " << getLabel(block, "block"));
  return success();
}

/// Each way out has a scope of its own, so that no `goto` skips a declaration
/// that another needs.
LogicalResult Lowering::lowerFork(Operation *op) {
  Value selector = get(op->getOperand(0));
  auto cases = dyn_cast<cf::SwitchOp>(op);
  for (unsigned index = cases ? 1 : 0; index < op->getNumSuccessors() - !cases;
       ++index) {
    Code test;
    test << "if (" << selector;
    if (cases)
      test << " == "
           << writer.integer(selector.getType(),
                             cases.getCaseValuesAttr()
                                 .getValues<APInt>()[index - 1]
                                 .getSExtValue());
    writer.open(test << ")");
    if (failed(jump(op, index)))
      return failure();
    writer.line("}");
  }
  writer.line("{");
  LogicalResult result = jump(op, cases ? 0 : 1);
  writer.line("}");
  return result;
}

LogicalResult Lowering::lowerTerminator(Operation *op) {
  if (auto exit = dyn_cast<func::ReturnOp>(op))
    return lowerReturn(exit);
  if (isa<cf::BranchOp>(op))
    return jump(op, 0);
  if (isa<cf::CondBranchOp, cf::SwitchOp>(op))
    return lowerFork(op);
  if (!isa<scf::YieldOp>(op))
    return op->emitOpError("has no translation to C++");
  Operation *owner = op->getParentOp();
  if (failed(assignAll(owner->getResults(), op->getOperands(), op)))
    return failure();
  if (!op->getParentRegion()->hasOneBlock())
    writer.statement(Code() << "goto " << getLabel(owner, "done"));
  return success();
}

/// Each block follows its immediate dominator, within that block's scope. Every
/// variable is then in scope where it is used, and no `goto` skips a
/// declaration. The last block of a scope needs no braces of its own.
LogicalResult Lowering::lowerTree(Block *block, DominanceInfo &dominance) {
  while (true) {
    SmallVector<Block *> children;
    if (!block->getParent()->hasOneBlock())
      for (DominanceInfoNode *child : dominance.getNode(block)->children())
        children.push_back(child->getBlock());
    if (failed(lowerOps(*block)))
      return failure();
    for (Block *child : children)
      if (failed(declareAll(child->getArguments())))
        return failure();
    if (failed(lowerTerminator(&block->back())))
      return failure();
    if (children.empty())
      return success();
    block = children.pop_back_val();
    for (Block *child : children) {
      writer.line(getLabel(child, "block") + ": {");
      if (failed(lowerTree(child, dominance)))
        return failure();
      writer.line("}");
    }
    writer.line(getLabel(block, "block") + ":");
  }
}

LogicalResult Lowering::lowerBlocks(Region &region) {
  DominanceInfo dominance;
  return lowerTree(&region.front(), dominance);
}
