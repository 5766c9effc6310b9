//===- Interpreter.cpp - Runs scalar code and control flow ----------------===//

#include "Machine.h"

#include "pto/Dialect/Locations.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

Machine::Machine(const Program &program, const Kernel &kernel,
                 const Launch &launch)
    : program(program), kernel(kernel), launch(launch),
      costs(program.tasks.size(), {{-1}, {}}) {
  bool isMixed = llvm::any_of(kernel.threads, [](Kernel::Thread thread) {
    return thread.coreBit != firstVectorBit;
  });
  for (auto [bit, entry] : kernel.threads) {
    CoreState &core = cores.emplace_back();
    core.index = cores.size() - 1;
    core.bit = bit;
    core.next = entry;
    core.values = launch.values;
    core.guesses = launch.guesses;
    core.values[BlockIndex] = launch.block;
    core.guesses[BlockIndex] = core.guesses[BlockCount] = byBlock;
    core.values[BlockCount] = launch.blocks;
    core.values[SubBlockIndex] = bit > firstVectorBit;
    core.values[SubBlockCount] =
        isMixed && bit != cubeBit ? vectorCoresPerCube : 1;
    for (auto [to, from] : launch.copies) {
      core.values[to] = core.values[from];
      core.guesses[to] = core.guesses[from];
    }
    core.flags.resize(program.numFlags + numBufferTokens);
    core.written.resize(launch.followsData ? program.numBuffers : 0);
  }
}

void Machine::fail(unsigned site, const Twine &message) {
  if (fault)
    return;
  // The values that sampled trips leave are not exact, and may be to blame.
  if (sampled)
    fault = {*sampled, "this loop is too irregular to skip; "
                       "--extrapolate=false runs all its trips"};
  else
    fault = {site, message.str()};
}

int64_t Machine::use(CoreState &core, Register value) {
  needed |= core.guesses[value];
  if (!core.loops.empty())
    core.loops.back().needed |= core.guesses[value];
  return core.values[value];
}

bool Machine::decide(CoreState &core, Register condition) {
  bool isInverted = core.guesses[condition] & launch.fromMemory &&
                    !core.loops.empty() &&
                    core.loops.back().untilInverted-- == 0;
  return (use(core, condition) != 0) != isInverted;
}

/// Width 0 is that of a counter, which stops at the largest value.
int64_t Machine::wrap(__int128 value, unsigned width) {
  if (!width)
    return int64_t(std::min<__int128>(value, INT64_MAX));
  int64_t result = llvm::SignExtend64(uint64_t(value), width);
  // Like a remainder, it stays linear as long as it keeps within bounds. 64
  // bits take longer to wrap than any kernel runs.
  if (width == 64) {
    fix(int64_t((value - result) >> width));
  } else if (watchers) {
    llvm::append_values(width < 32 ? margins : headroom,
                        result - llvm::maxIntN(width),
                        llvm::minIntN(width) - result);
  }
  return result;
}

/// With the sign extended, a negative number is larger than any other if read
/// as unsigned.
bool Machine::isLess(const Step &step, int64_t a, int64_t b) {
  bool isFlipped =
      step.isUnsigned && isPositive(-__int128(a)) != isPositive(-__int128(b));
  return isPositive(__int128(b) - a) != isFlipped;
}

int64_t Machine::divide(CoreState &core, const Step &step, int64_t a,
                        int64_t b) {
  if (!fix(b)) {
    // A guess is to blame, and is reported as one.
    use(core, step.b);
    if (!core.guesses[step.b])
      fail(step.site, "this divides by zero");
    return 0;
  }
  noteDivisor(core, b);
  __int128 dividend = a, divisor = b;
  bool isNegative = isPositive(-dividend);
  if (step.isUnsigned) {
    dividend += __int128(isNegative) << step.width;
    divisor += __int128(b < 0) << step.width;
  }
  __int128 quotient = dividend / divisor, rest = dividend % divisor;
  if (step.code >= Step::FloorDivide && rest && (rest < 0) != (divisor < 0)) {
    --quotient;
    rest += divisor;
  }
  // The quotient stays linear as long as the remainder keeps within bounds.
  bool isBelow = step.code >= Step::FloorDivide
                     ? divisor < 0
                     : isNegative && !step.isUnsigned;
  __int128 size = isBelow ? -rest : rest;
  isPositive(-size);
  isPositive((divisor < 0 ? -divisor : divisor) - size);
  return wrap(step.code == Step::Divide || step.code == Step::FloorDivide
                  ? quotient
                  : rest,
              step.width);
}

int64_t Machine::fold(CoreState &core, const Step &step) {
  const auto &[op, operands] = program.folds[step.index];
  SmallVector<Attribute, 3> constants;
  for (auto [operand, type] : llvm::zip(operands, op->getOperandTypes())) {
    core.guesses[step.result] |= core.guesses[operand];
    APInt bits =
        APInt(64, fix(core.values[operand]))
            .sextOrTrunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
    auto real = dyn_cast<FloatType>(type);
    constants.push_back(
        real ? Attribute(FloatAttr::get(
                   type, APFloat(real.getFloatSemantics(), bits)))
             : IntegerAttr::get(type, bits));
  }
  // That takes as long as many steps do.
  stepCount += 16;
  SmallVector<OpFoldResult, 1> results;
  if (succeeded(op->fold(constants, results)) && !results.empty()) {
    auto attribute = dyn_cast<Attribute>(results.front());
    if (auto same = dyn_cast<Value>(results.front()))
      attribute =
          constants[llvm::find(op->getOperands(), same) - op->operand_begin()];
    if (auto number = dyn_cast_if_present<IntegerAttr>(attribute))
      return number.getValue().getSExtValue();
    if (auto real = dyn_cast_if_present<FloatAttr>(attribute))
      return real.getValue().bitcastToAPInt().getSExtValue();
  }
  assumptions.insert((op->getName().getStringRef() + " (" + cite(op->getLoc()) +
                      ") gives 0, since it cannot be worked out")
                         .str());
  return 0;
}

void Machine::compute(CoreState &core, const Step &step) {
  int64_t a = core.values[step.a], b = core.values[step.b];
  Register target = step.result;
  Guesses guesses = core.guesses[step.a] | core.guesses[step.b];
  int64_t result = 0;
  switch (step.code) {
  case Step::Move:
    result = step.width < 64 ? wrap(a, step.width) : a;
    break;
  case Step::ZeroExtend:
    result = wrap(a + (__int128(isPositive(-__int128(a))) << step.index),
                  step.width);
    break;
  case Step::Add:
    result = wrap(__int128(a) + b, step.width);
    break;
  case Step::Subtract:
    result = wrap(__int128(a) - b, step.width);
    break;
  case Step::Multiply:
    result = wrap(__int128(a) * fix(b), step.width);
    break;
  case Step::Min:
  case Step::Max:
    result = isLess(step, a, b) == (step.code == Step::Min) ? a : b;
    break;
  case Step::Less:
    result = -int64_t(isLess(step, a, b));
    break;
  case Step::Equal:
    result =
        -int64_t(isPositive(__int128(a) - b) == isPositive(__int128(b) - a));
    break;
  case Step::And:
    result = fix(a) & fix(b);
    break;
  case Step::Or:
    result = fix(a) | fix(b);
    break;
  case Step::Xor:
    result = fix(a) ^ fix(b);
    break;
  case Step::Select:
    result = core.values[step.index] ? a : b;
    guesses = core.guesses[core.values[step.index] ? step.a : step.b] |
              core.guesses[step.index];
    break;
  case Step::Fold:
    core.guesses[target] = 0;
    result = fold(core, step);
    guesses = core.guesses[target];
    break;
  case Step::Load:
    if (uint64_t(fix(b)) < step.index) {
      result = core.values[step.a + b];
      guesses = core.guesses[step.a + b] | core.guesses[step.b];
    }
    break;
  case Step::Store:
    if (uint64_t(fix(b)) >= step.index)
      return;
    target += b;
    result = a;
    break;
  default:
    result = divide(core, step, a, b);
  }
  core.values[target] = result;
  core.guesses[target] = guesses;
}

bool Machine::advance(CoreState &core) {
  int64_t before = stepCount;
  while (!core.hasEnded && !fault) {
    const Step &step = program.steps[core.next];
    if (step.code >= Step::Acquire && step.code <= Step::Await) {
      if (step.code == Step::Signal)
        signal(core, step);
      else if (!(step.code == Step::Await ? await(core, step)
                                          : transfer(core, step)))
        break;
    }
    ++stepCount;
    ++core.next;
    core.issue.at += step.ticks;
    core.busy[unsigned(Pipe::S)] += step.ticks;
    if (step.computes()) {
      compute(core, step);
      continue;
    }
    switch (step.code) {
    case Step::JumpUnless:
      core.next = decide(core, step.a) ? core.next : step.index;
      break;
    case Step::Guard:
      core.next = core.bit & step.a ? core.next : step.index;
      break;
    case Step::Call:
      core.returns.push_back(core.next);
      [[fallthrough]];
    case Step::Jump:
      core.next = step.index;
      break;
    case Step::JumpBack:
      findLoop(core, step);
      [[fallthrough]];
    case Step::Repeat:
      if (endTrip(core, step))
        core.next = step.index;
      break;
    case Step::Enter:
      core.loops.push_back(
          {stepCount, crossings,
           uint64_t(core.values[step.b]) - core.values[step.a]});
      break;
    case Step::Leave:
      findLoop(core, step);
      leaveLoop(core);
      break;
    case Step::Return:
      core.hasEnded = core.returns.empty();
      core.next = core.hasEnded ? 0 : core.returns.pop_back_val();
      break;
    case Step::Work:
      work(core, step);
      break;
    case Step::Barrier:
      barrier(core, step);
      break;
    case Step::SetFlag:
    case Step::WaitFlag:
    case Step::GetToken:
    case Step::ReleaseToken:
      useFlag(core, step);
      break;
    case Step::Assume:
      assumptions.insert(program.assumptions[step.index]);
      break;
    default:
      break;
    }
    // Calls can multiply without any loop.
    if (getSpent() > launch.limit && step.code == Step::Return)
      fail(step.site, "the calls of this function are too many to follow");
  }
  return stepCount != before;
}

void Machine::advanceAll(const CoreState *except) {
  for (bool hasMoved = true; std::exchange(hasMoved, false);)
    for (CoreState &core : cores)
      hasMoved |= &core != except && advance(core);
}

std::optional<Machine::Fault> Machine::run() {
  advanceAll(nullptr);
  for (const CoreState &core : cores)
    if (!core.hasEnded)
      fail(program.steps[core.next].site,
           "the kernel hangs here, since no other core will ever " +
               Twine(program.steps[core.next].code == Step::Acquire
                         ? "free a slot"
                     : program.steps[core.next].code == Step::Receive
                         ? "push"
                         : "send this signal"));
  return fault;
}
