//===- Slice.cpp - What verification has to follow ------------------------===//

#include "Slice.h"

#include "Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/ValueFlow.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// The arguments in a condition of the form `a < 0 || b < 0`; none for others.
static ArgumentSet findSignTests(Value condition, unsigned depth = 0) {
  if (auto either = condition.getDefiningOp<arith::OrIOp>();
      either && depth < 64) {
    ArgumentSet last = findSignTests(either.getRhs(), 64);
    ArgumentSet others = last ? findSignTests(either.getLhs(), depth + 1) : 0;
    return others ? others | last : 0;
  }
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  auto argument = test ? dyn_cast<BlockArgument>(test.getLhs()) : nullptr;
  if (!argument || test.getPredicate() != arith::CmpIPredicate::slt ||
      getConstant(test.getRhs()) != 0 ||
      !isa<func::FuncOp>(argument.getOwner()->getParentOp()) ||
      !argument.getOwner()->isEntryBlock() || argument.getArgNumber() >= 64)
    return 0;
  return ArgumentSet(1) << argument.getArgNumber();
}

Slice::Slice(ModuleOp module, Hazards &hazards, Detail detail)
    : hazards(hazards), chip(getChip(module)), detail(detail) {
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    func::FuncOp function = facts->function;
    Tally all;
    for (Block &block : function.getBody()) {
      Tally inner = tally(block);
      all.balance += inner.balance;
      all.isControlled |=
          inner.isControlled ||
          (inner.balance != 0 && !function.getBody().hasOneBlock());
      all.synchronises |= inner.synchronises;
      all.accesses |= inner.accesses;
    }
    if (all.isControlled || detail == Detail::Branches)
      for (Block &block : function.getBody())
        markSelector(block.getTerminator());
    tallies[function] = all;
  }
  while (!untraced.empty())
    trace(untraced.pop_back_val());
  for (const FunctionFacts *facts : hazards.getFunctions())
    functions.try_emplace(facts->function, *buildNode(facts->function));
}

//===----------------------------------------------------------------------===//
// Control values
//===----------------------------------------------------------------------===//

void Slice::markControl(Value value) {
  if (value && !isa<FloatType>(value.getType()) &&
      !hazards.getConstant(value) && controls.insert(value).second)
    untraced.push_back(value);
}

/// Follows what chooses among the regions or successors of `op`.
void Slice::markSelector(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    markControl(loop.getInductionVar());
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    markControl(loop.getConditionOp().getCondition());
  else if (op->getNumOperands() != 0 &&
           (op->getNumRegions() != 0 || op->getNumSuccessors() > 1))
    markControl(op->getOperand(0));
}

/// A branch or loop that leaves the flags as it found them needs no control
/// values: all its paths are followed, and meet again.
Slice::Tally Slice::tally(Block &block) {
  Tally sum;
  for (Operation &op : block) {
    for (Region &region : op.getRegions()) {
      for (Block &arm : region) {
        Tally inner = tally(arm);
        if (inner.balance != 0 ||
            (detail == Detail::Branches &&
             (inner.synchronises || inner.accesses)) ||
            (inner.isControlled && !isa<LoopLikeOpInterface>(op)) ||
            (inner.synchronises && !inner.accesses)) {
          markSelector(&op);
          if (!region.hasOneBlock())
            for (Block &other : region)
              markSelector(other.getTerminator());
          if (auto branch = dyn_cast<scf::IfOp>(op))
            if (ArgumentSet nonNegative =
                    inner.balance == 0 && !inner.accesses
                        ? findSignTests(branch.getCondition())
                        : 0)
              signTests[branch.getCondition()] = nonNegative;
        }
        sum.isControlled |= inner.balance != 0 || inner.isControlled;
        sum.synchronises |= inner.synchronises;
        sum.accesses |= inner.accesses;
      }
    }
    Tally called = tallies.lookup(hazards.getCallee(&op));
    sum.balance += called.balance;
    sum.isControlled |= called.isControlled;
    sum.synchronises |= called.synchronises;
    const Effects *effects = hazards.getEffects(&op);
    if (effects && detail >= Detail::Places)
      for (const Access &access : effects->accesses)
        if (!access.bytes->isFixed())
          markControl(access.handle);
    // Each move outdates the places of others.
    if (detail >= Detail::Places && isa<TAssignOp>(op))
      markControl(op.getResult(0));
    sum.accesses |=
        effects && (!effects->accesses.empty() || effects->needsIdle);
    Instruction instruction(&op, chip);
    if (!instruction || !isLocalSync(instruction.sync()))
      continue;
    sum.synchronises = true;
    FlagInfo flag(instruction);
    if (detail != Detail::Rings)
      markControl(flag.dynamicId);
    if (instruction.sync() >= SyncKind::Barrier)
      continue;
    // Sets and waits of one flag cancel. Those of different flags do so only if
    // their hashes collide.
    uint64_t key = getPairIndex(flag.from, flag.to) * (numEventIds + 1) +
                   flag.id.value_or(numEventIds);
    uint64_t mark =
        llvm::DenseMapInfo<std::pair<uint64_t, uint64_t>>::getHashValue(
            {key, ~key}) |
        1;
    sum.balance += instruction.sync() == SyncKind::SetFlag ? mark : -mark;
  }
  return sum;
}

void Slice::trace(Value value) {
  auto markAll = [&](auto &&values) {
    for (Value input : values)
      markControl(input);
  };
  // A test of many signs has just two outcomes, if its parts are left aside.
  if (getNonNegative(value))
    return;
  Operation *op = value.getDefiningOp();
  Operation *owner = op ? op : value.getParentBlock()->getParentOp();
  if (isArray(value)) {
    for (Operation *user : value.getUsers()) {
      markAll(user->getOperands());
      if (func::FuncOp callee = hazards.getCallee(user);
          callee && !callee.isExternal())
        markAll(llvm::make_filter_range(callee.getArguments(), isArray));
    }
    return markAll(hazards.getHandles().getSources(value));
  }
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && loop.getInductionVar() == value)
    return markAll(owner->getOperands().take_front(3));
  // Whether a loop runs at all may be what a test of its bound asks.
  for (Operation *user : value.getUsers())
    if (auto loop = dyn_cast<scf::ForOp>(user);
        loop && detail >= Detail::Places && loop.getUpperBound() == value)
      markSelector(loop);

  Handles &handles = hazards.getHandles();
  if (std::optional<Allocation> made = handles.getAllocation(value))
    return markControl(made->address);
  if (auto moved = dyn_cast_if_present<TAssignOp>(op))
    return markControl(moved.getAddr());
  if (std::optional<Derivation> step = handles.getDerivation(value))
    for (const Derivation::Term &term : step->terms)
      markControl(term.index);
  if (auto view = dyn_cast_if_present<ViewLikeOpInterface>(op))
    return markControl(view.getViewSource());
  if (op && (isScalarOp(op) || isa<UnrealizedConversionCastOp>(op) ||
             (isa<SpecOpInterface>(op) && op->getNumOperands() &&
              isArray(op->getOperand(0)))))
    return markAll(op->getOperands());
  if (!getIncomingValues(value).empty())
    markSelector(owner);
  markAll(handles.getSources(value));
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

/// Paths that differ only in a value can be joined once it is dead.
void Slice::noteExpiry(SliceBlock &body) {
  Block *block = body.block;
  auto note = [&](Value value) {
    if (!controlsFlags(value))
      return;
    Operation *last = value.getDefiningOp();
    for (Operation *user : value.getUsers()) {
      if (!(user = block->findAncestorOpInBlock(*user)))
        return;
      if (!last || last->isBeforeInBlock(user))
        last = user;
    }
    auto node = llvm::partition_point(body.nodes, [&](const Node &other) {
      return last && other.op->isBeforeInBlock(last);
    });
    if (node != body.nodes.end())
      node->expiring.push_back(value);
    else if (value.getDefiningOp())
      body.leftovers.push_back(value);
  };
  llvm::for_each(block->getArguments(), note);
  for (const Node &node : body.nodes)
    llvm::for_each(node.op->getResults(), note);
}

std::optional<Node> Slice::buildNode(Operation *op) {
  Node node = {op, numNodes++, 0, hazards.getEffects(op)};
  auto isControl = [&](Value value) { return controlsFlags(value); };
  node.controlsFlags =
      !controls.empty() && (llvm::any_of(op->getResults(), isControl) ||
                            llvm::any_of(op->getOperands(), [&](Value operand) {
                              return isArray(operand) && isControl(operand);
                            }));
  if (Instruction instruction(op, chip);
      instruction && isLocalSync(instruction.sync()))
    node.sync = instruction.sync();
  bool matters = node.effects || node.controlsFlags ||
                 node.sync != SyncKind::None || hazards.getCallee(op) ||
                 isa<func::FuncOp>(op);
  for (Region &region : op->getRegions()) {
    SmallVector<SliceBlock, 1> &bodies = node.regions.emplace_back();
    for (Block &block : region) {
      SliceBlock &body = bodies.emplace_back(SliceBlock{&block, {}});
      for (Operation &inner : block)
        if (std::optional<Node> innerNode = buildNode(&inner))
          body.nodes.push_back(std::move(*innerNode));
      matters |= !body.nodes.empty();
      if (!controls.empty())
        noteExpiry(body);
    }
  }
  node.end = numNodes;
  return matters ? std::optional(std::move(node)) : std::nullopt;
}
