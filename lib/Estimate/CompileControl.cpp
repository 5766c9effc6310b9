//===- CompileControl.cpp - Registers, functions, loops and branches ------===//

#include "Compiler.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "pto/Analysis/CallGraph.h"
#include "pto/Analysis/FlowGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

Register Compiler::allocate(unsigned count) {
  program.registers.resize(program.registers.size() + count);
  return program.registers.size() - count;
}

Register Compiler::constant(int64_t value) {
  auto [entry, isNew] = constants.try_emplace(value, program.registers.size());
  if (isNew)
    program.registers.push_back(value);
  return entry->second;
}

Register Compiler::get(Value value) {
  if (auto found = registers.find(value); found != registers.end())
    return found->second;
  if (auto literal = value.getDefiningOp<arith::ConstantOp>()) {
    auto real = dyn_cast<FloatAttr>(literal.getValue());
    return constant(real ? real.getValue().bitcastToAPInt().getSExtValue()
                         : getConstant(value).value_or(0));
  }
  return registers[value] = allocate(countRegisters(value.getType()));
}

unsigned Compiler::emit(Step step) {
  step.ticks = std::exchange(ticks, 0);
  if (step.code >= Step::Repeat ||
      (step.code >= Step::Divide && step.code <= Step::FloorRemainder)) {
    auto [entry, isNew] = sites.try_emplace(current, program.sites.size());
    if (isNew) {
      program.sites.push_back({getCallName(current), current->getLoc()});
      program.touches.emplace_back();
    }
    step.site = entry->second;
  }
  program.steps.push_back(step);
  return program.steps.size() - 1;
}

void Compiler::assume(const Twine &text) {
  std::string phrase = text.str();
  unsigned index =
      llvm::find(program.assumptions, phrase) - program.assumptions.begin();
  if (index == program.assumptions.size())
    program.assumptions.push_back(phrase);
  emit({.code = Step::Assume, .index = index});
}

void Compiler::assign(ValueRange targets, ValueRange sources) {
  SmallVector<std::pair<Register, Register>> moves;
  for (auto [target, source] : llvm::zip(targets, sources))
    for (unsigned at = 0; at < countRegisters(target.getType()); ++at) {
      Register from = get(source) + at;
      moves.push_back({get(target) + at, targets.size() > 1
                                             ? compute(Step::Move, from, Zero)
                                             : from});
    }
  for (auto [to, from] : moves)
    emit({.code = Step::Move, .result = to, .a = from});
}

void Compiler::compileOps(Block &block) {
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>())
      compile(&op);
  current = block.getParentOp();
}

/// Blocks that branch lie in a loop of no trips, whose end is that of all the
/// loops that their jumps back make.
void Compiler::compileRegion(Region &region, ValueRange results) {
  Operation *owner = region.getParentOp();
  bool branches = !region.empty() && !region.hasOneBlock();
  if (branches)
    emit({Step::Enter});
  DenseMap<Block *, unsigned> starts;
  SmallVector<std::pair<unsigned, Block *>> jumps;
  for (Block &block : region) {
    starts[&block] = program.steps.size();
    compileOps(block);
    if (block.empty() || !block.back().hasTrait<OpTrait::IsTerminator>())
      continue;
    Operation *last = current = &block.back();
    auto jump = [&](unsigned successor) {
      Block *next = last->getSuccessor(successor);
      assign(next->getArguments(), cast<BranchOpInterface>(last)
                                       .getSuccessorOperands(successor)
                                       .getForwardedOperands());
      ++ticks;
      jumps.push_back(
          {emit({starts.contains(next) ? Step::JumpBack : Step::Jump}), next});
    };
    auto jumpIf = [&](Register holds, unsigned successor) {
      unsigned skip = emit({.code = Step::JumpUnless, .a = holds});
      jump(successor);
      land(skip);
    };
    if (auto cases = dyn_cast<cf::SwitchOp>(last)) {
      for (unsigned index = 1; index < last->getNumSuccessors(); ++index)
        jumpIf(compute(Step::Equal, get(cases.getFlag()),
                       constant(cases.getCaseValuesAttr()
                                    .getValues<APInt>()[index - 1]
                                    .getSExtValue())),
               index);
      jump(0);
    } else if (last->getNumSuccessors()) {
      if (last->getNumSuccessors() > 1)
        jumpIf(get(last->getOperand(0)), 0);
      jump(last->getNumSuccessors() - 1);
    } else {
      if (isa<func::ReturnOp>(last)) {
        Register next = resultsOf.at(owner);
        for (Value result : last->getOperands())
          for (unsigned at = 0; at < countRegisters(result.getType()); ++at)
            emit({.code = Step::Move, .result = next++, .a = get(result) + at});
      }
      assign(results, last->getOperands());
      if (branches)
        jumps.push_back({emit({Step::Jump}), nullptr});
    }
  }
  // No tick may pass to the step that follows the region.
  emit({Step::Nothing});
  starts[nullptr] = program.steps.size();
  for (auto [jump, block] : jumps)
    program.steps[jump].index = starts.at(block);
  current = owner;
  if (branches)
    emit({Step::Leave});
}

void Compiler::compileGuarded(Operation *owner,
                              function_ref<void()> compileBody) {
  std::optional<Core> core = getCore(owner);
  if (!core)
    return compileBody();
  unsigned guard =
      emit({.code = Step::Guard,
            .a = core == Core::Cube                      ? cubeBit
                 : owner->hasAttr(firstSubBlockAttrName) ? firstVectorBit
                                                         : vectorBits});
  compileBody();
  land(guard);
}

void Compiler::compileFor(scf::ForOp loop) {
  Register counter = get(loop.getInductionVar());
  Register end = get(loop.getUpperBound()), step = get(loop.getStep());
  assign(loop.getRegionIterArgs(), loop.getInitArgs());
  assign(loop.getInductionVar(), loop.getLowerBound());
  if (unsigned width = getIntegerWidth(loop.getStep().getType());
      loop.getUnsignedCmp() && width < 64) {
    Register wide = allocate(2);
    for (auto [to, from] :
         {std::pair(counter, counter), {wide, end}, {wide + 1, step}})
      emit({.code = Step::ZeroExtend, .result = to, .a = from, .index = width});
    std::tie(end, step) = std::pair(wide, wide + 1);
  }
  emit({.code = Step::Enter, .a = get(loop.getLowerBound()), .b = end});
  unsigned head = program.steps.size();
  unsigned exit =
      emit({.code = Step::JumpUnless, .a = compute(Step::Less, counter, end)});
  compileRegion(loop.getRegion(), loop.getRegionIterArgs());
  // It does not wrap, as the C++ leaves the loop first.
  emit({.code = Step::Add,
        .width = 0,
        .result = counter,
        .a = counter,
        .b = step});
  ++ticks;
  emit({.code = Step::Repeat,
        .result = counter,
        .a = end,
        .b = step,
        .index = head});
  land(exit);
  emit({Step::Leave});
  assign(loop.getResults(), loop.getRegionIterArgs());
}

void Compiler::compileWhile(scf::WhileOp loop) {
  assign(loop.getBeforeArguments(), loop.getInits());
  emit({Step::Enter});
  unsigned head = program.steps.size();
  compileOps(*loop.getBeforeBody());
  scf::ConditionOp test = loop.getConditionOp();
  assign(loop.getResults(), test.getArgs());
  unsigned exit =
      emit({.code = Step::JumpUnless, .a = get(test.getCondition())});
  assign(loop.getAfterArguments(), test.getArgs());
  compileRegion(loop.getAfter(), loop.getBeforeArguments());
  ++ticks;
  emit({.code = Step::Repeat, .index = head});
  land(exit);
  emit({Step::Leave});
}

void Compiler::compileChoice(Operation *op) {
  auto cases = dyn_cast<scf::IndexSwitchOp>(op);
  Register selector = get(op->getOperand(0));
  SmallVector<unsigned> exits;
  ++ticks;
  // A switch has its default first, and an `if` last.
  for (unsigned index = 0; index + 1 < op->getNumRegions(); ++index) {
    unsigned skip =
        emit({.code = Step::JumpUnless,
              .a = cases ? compute(Step::Equal, selector,
                                   constant(cases.getCases()[index]))
                         : selector});
    compileRegion(op->getRegion(cases ? index + 1 : 0), op->getResults());
    exits.push_back(emit({Step::Jump}));
    land(skip);
  }
  compileRegion(op->getRegion(cases ? 0 : 1), op->getResults());
  for (unsigned exit : exits)
    land(exit);
}

void Compiler::compileCall(func::CallOp call) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  ++ticks;
  if (callee.isExternal()) {
    assume("@" + callee.getName() +
           " takes no time, since its body is not here");
    for (Value result : call.getResults())
      addInput(result);
    return;
  }
  assign(callee.getArguments(), call.getOperands());
  emit({.code = Step::Call, .index = entries.at(callee)});
  // Tiles, arrays and structs go by reference.
  for (auto [operand, parameter] :
       llvm::zip(call.getOperands(), callee.getArguments()))
    if (!operand.getType().isIntOrIndexOrFloat())
      assign(operand, parameter);
  Register next = resultsOf.at(callee);
  for (Value result : call.getResults())
    for (unsigned at = 0; at < countRegisters(result.getType()); ++at)
      emit({.code = Step::Move, .result = get(result) + at, .a = next++});
}

void Compiler::compile(Operation *op) {
  current = op;
  if (getSectionCore(op))
    return compileGuarded(op, [&] { compileRegion(op->getRegion(0), {}); });
  if (Instruction instruction{op, chip, &handles})
    return compileInstruction(instruction);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return compileFor(loop);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return compileWhile(loop);
  if (isChoice(op))
    return compileChoice(op);
  if (auto call = dyn_cast<func::CallOp>(op))
    return compileCall(call);
  if (op->getNumRegions())
    return compileRegion(op->getRegion(0), op->getResults());
  if (op->getNumResults() && !isa<arith::ConstantOp>(op))
    compileScalar(op);
}

void Compiler::compileFunction(func::FuncOp function, bool isCalled) {
  current = function;
  unsigned count = 0;
  for (Type type : function.getResultTypes())
    count += countRegisters(type);
  resultsOf[function] = allocate(count);
  entries[function] = program.steps.size();
  if (!isCalled)
    for (BlockArgument argument : function.getArguments())
      addInput(argument, int(argument.getArgNumber()));
  compileGuarded(function, [&] { compileRegion(function.getBody(), {}); });
  emit({Step::Return});
}

void Compiler::run() {
  allocate(NumFixedRegisters);
  DenseSet<StringAttr> called;
  module.walk([&](func::CallOp call) {
    called.insert(call.getCalleeAttr().getAttr());
  });
  for (func::FuncOp function : getCalleesFirst(module)) {
    if (!function.isExternal())
      compileFunction(function, called.contains(function.getSymNameAttr()));
  }
  prune(program, offsets, extents);
  program.kernels = findKernels(module, entries);
}

Program::Program(ModuleOp module) : chip(getChip(module)) {
  Compiler(*this, module).run();
}
