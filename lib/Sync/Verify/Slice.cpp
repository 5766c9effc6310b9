//===- Slice.cpp - What verification has to follow ------------------------===//

#include "Slice.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/ValueFlow.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

static constexpr int64_t maxCommonPeriod = 48;

static bool isArray(Value value) {
  return isa<EventIdArrayType, LocalArrayType>(value.getType());
}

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

Slice::Slice(ModuleOp module, Hazards &hazards)
    : hazards(hazards), chip(getChip(module)) {
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    func::FuncOp function = facts->function;
    for (Block &block : function.getBody())
      if (Tally inner = tally(block);
          inner.balance != 0 && !function.getBody().hasOneBlock())
        for (Block &other : function.getBody())
          markSelector(other.getTerminator());
  }
  while (!untraced.empty()) {
    auto [value, isNumber] = untraced.pop_back_val();
    trace(value, isNumber);
  }
  sampleBounds();
  for (const FunctionFacts *facts : hazards.getFunctions())
    functions.try_emplace(facts->function, *buildNode(facts->function));
}

//===----------------------------------------------------------------------===//
// Control values
//===----------------------------------------------------------------------===//

void Slice::markControl(Value value, bool isNumber) {
  if (getConstant(value) || !(value.getType().isIntOrIndex() || isArray(value)))
    return;
  isNumber &= !value.getType().isInteger(1);
  auto [entry, isNew] = controls.try_emplace(value, isNumber);
  if (isNew || (isNumber && !std::exchange(entry->second, true)))
    untraced.emplace_back(value, isNumber);
}

/// Follows what chooses among the regions or successors of `op`.
void Slice::markSelector(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    markControl(loop.getInductionVar(), false);
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    markControl(loop.getConditionOp().getCondition(), false);
  else if (op->getNumOperands() != 0 &&
           (op->getNumRegions() != 0 || op->getNumSuccessors() > 1))
    markControl(op->getOperand(0), false);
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
            (inner.isControlled && !isa<LoopLikeOpInterface>(op)) ||
            (inner.synchronises && !inner.accesses)) {
          markSelector(&op);
          if (!region.hasOneBlock())
            for (Block &other : region)
              markSelector(other.getTerminator());
          if (auto branch = dyn_cast<scf::IfOp>(op))
            if (ArgumentSet nonNegative =
                    findSignTests(branch.getCondition())) {
              signTests[branch.getCondition()] = nonNegative;
              liveToEnd.insert(branch.getCondition());
            }
        }
        sum.isControlled |= inner.balance != 0 || inner.isControlled;
        sum.synchronises |= inner.synchronises;
        sum.accesses |= inner.accesses;
      }
    }
    if (func::FuncOp callee = hazards.getCallee(&op))
      calls[callee].push_back(&op);
    const Effects *effects = hazards.getEffects(&op);
    sum.accesses |=
        effects && (!effects->accesses.empty() || effects->needsIdle);
    Instruction instruction(&op, chip);
    if (!instruction || !isLocalSync(instruction.sync()))
      continue;
    sum.synchronises = true;
    FlagInfo flag(instruction);
    if (flag.dynamicId)
      markControl(flag.dynamicId, true);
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

Value Slice::getRepresentative(Value condition) const {
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  return test ? comparisons.lookup_or({unsigned(test.getPredicate()),
                                       test.getLhs(), test.getRhs()},
                                      condition)
              : condition;
}

void Slice::trace(Value value, bool isNumber) {
  auto markAll = [&](auto &&values, bool areNumbers) {
    for (Value input : values)
      markControl(input, areNumbers);
  };
  // Both outcomes of a test of signs are followed, whatever numbers are tried.
  if (getNonNegative(value))
    return;
  Operation *op = value.getDefiningOp();
  Operation *owner = op ? op : value.getParentBlock()->getParentOp();
  if (isArray(value)) {
    for (Operation *user : value.getUsers())
      markAll(user->getOperands(), isNumber);
    return;
  }
  if (auto loop = dyn_cast<scf::ForOp>(owner);
      loop && value == loop.getInductionVar())
    return markAll(loop->getOperands().take_front(3), false);
  if (op && isa<arith::ArithDialect>(op->getDialect())) {
    std::optional<int64_t> modulus;
    if (isa<arith::RemSIOp, arith::RemUIOp, arith::AndIOp>(op))
      modulus = getConstant(op->getOperand(1));
    if (modulus && *modulus > 0 && *modulus <= maxPeriod)
      period = std::min(std::lcm(period, *modulus + isa<arith::AndIOp>(op)),
                        maxCommonPeriod);
    if (isa<arith::CmpIOp>(op))
      for (Value operand : op->getOperands())
        if (!getConstant(operand))
          tested.insert(operand);
    // Like tests of values that never change have the same outcome.
    auto isStable = [&](Value input) {
      return getConstant(input) ||
             hazards.getDepth(input.getParentBlock()) == 0;
    };
    if (auto test = dyn_cast<arith::CmpIOp>(op);
        test && llvm::all_of(op->getOperands(), isStable) &&
        op->getParentOfType<func::FuncOp>().getBody().hasOneBlock())
      if (Value first = comparisons
                            .try_emplace({unsigned(test.getPredicate()),
                                          test.getLhs(), test.getRhs()},
                                         value)
                            .first->second;
          first != value)
        liveToEnd.insert(first);
    return markAll(op->getOperands(), isNumber);
  }
  if (op && op->getNumOperands() != 0 && isArray(op->getOperand(0)))
    return markAll(op->getOperands(), isNumber);

  SmallVector<Value> sources = getIncomingValues(value);
  if (!sources.empty())
    markSelector(owner);
  else if (!op)
    for (Operation *call : calls.lookup(owner))
      sources.push_back(
          call->getOperand(cast<BlockArgument>(value).getArgNumber()));
  markAll(sources, isNumber);
  if (sources.empty() && isNumber)
    samples[value] = {0, 1};
}

/// A loop that controls is tried with each trip count up to two whole periods.
void Slice::sampleBounds() {
  for (auto [value, isNumber] : controls) {
    // So is a loop whose bound is tested, as when it is drained only if it ran.
    if (isTested(value) && !scf::getForInductionVarOwner(value))
      for (Operation *user : value.getUsers())
        if (auto loop = dyn_cast<scf::ForOp>(user);
            loop && loop.getUpperBound() == value)
          if (std::optional<int64_t> first = getConstant(loop.getLowerBound()))
            samples.try_emplace(
                value,
                SmallVector<int64_t>{*first, int64_t(uint64_t(*first) + 1),
                                     llvm::maxIntN(31)});
    scf::ForOp loop = scf::getForInductionVarOwner(value);
    if (!loop)
      continue;
    int64_t first = getConstant(loop.getLowerBound()).value_or(0);
    int64_t step = getConstant(loop.getStep()).value_or(1);
    samples.try_emplace(loop.getLowerBound(), SmallVector<int64_t>{0, 1});
    samples[loop.getStep()] = {step};
    SmallVector<int64_t> &ends = samples[loop.getUpperBound()] = {};
    for (uint64_t trips = 0; trips <= uint64_t(2 * period + 2); ++trips)
      ends.push_back(int64_t(first + trips * step));
  }
}

ArrayRef<int64_t> Slice::getSamples(Value value) const {
  auto found = samples.find(value);
  return found == samples.end() ? ArrayRef<int64_t>() : found->second;
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

/// Paths that differ only in a value can be joined once it is dead.
void Slice::noteExpiry(SliceBlock &body) {
  Block *block = body.block;
  auto note = [&](Value value) {
    if (!controlsFlags(value) || scf::getForInductionVarOwner(value) ||
        isLiveToEnd(value))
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
      !controls.empty() &&
      (llvm::any_of(op->getResults(), isControl) ||
       (op->getNumOperands() != 0 && isArray(op->getOperand(0)) &&
        controlsFlags(op->getOperand(0))));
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
