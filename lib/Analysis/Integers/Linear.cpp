//===- Linear.cpp - Integers as sums of unknowns --------------------------===//

#include "pto/Analysis/Linear.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t unbounded = Interval::unbounded;
/// Longer or larger forms become one unknown, so that no sum overflows.
static constexpr unsigned maxTerms = 12;
static constexpr int64_t maxMagnitude = int64_t(1) << 52;

static int64_t saturate(__int128 value) {
  return int64_t(std::clamp<__int128>(value, -unbounded, unbounded));
}

static Interval intersect(Interval a, Interval b) {
  Interval both = {std::max(a.low, b.low), std::min(a.high, b.high)};
  return both.low <= both.high ? both : a;
}

/// Holds the quotient however it is rounded, unless `roundsDown`.
static Interval divideBounds(Interval range, int64_t divisor, bool roundsDown) {
  return {range.low <= -unbounded ? -unbounded
                                  : llvm::divideFloorSigned(range.low, divisor),
          range.high >= unbounded ? unbounded
          : roundsDown ? llvm::divideFloorSigned(range.high, divisor)
                       : llvm::divideCeilSigned(range.high, divisor)};
}

static unsigned getWidth(Type type) {
  return type.isInteger() ? type.getIntOrFloatBitWidth() : 64;
}

static Interval getRange(Type type) {
  return getWidth(type) >= 64 ? Interval() : Interval::ofType(type);
}

std::optional<int64_t> pto::evaluateArithmetic(Operation *op,
                                               ArrayRef<int64_t> operands) {
  auto arithmetic = dyn_cast<InferIntRangeInterface>(op);
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  if (!arithmetic || op->getNumResults() != 1 ||
      !isInteger(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isInteger))
    return std::nullopt;
  SmallVector<IntegerValueRange, 3> inputs;
  for (auto [value, type] : llvm::zip_equal(operands, op->getOperandTypes()))
    inputs.emplace_back(ConstantIntRanges::constant(
        APInt(64, value).sextOrTrunc(getWidth(type))));
  std::optional<int64_t> result;
  arithmetic.inferResultRangesFromOptional(
      inputs, [&](Value, const IntegerValueRange &range) {
        if (!range.isUninitialized())
          if (std::optional<APInt> value = range.getValue().getConstantValue())
            result = value->trySExtValue();
      });
  return result;
}

//===----------------------------------------------------------------------===//
// Building forms
//===----------------------------------------------------------------------===//

Linear LinearForms::name(unsigned unknown) const {
  return {
      0, {{unknown, 1}}, unknowns[unknown].range, unknowns[unknown].assumed};
}

Linear LinearForms::unknown(unsigned depth, Interval range) {
  unknowns.push_back({Unknown::Opaque, depth, range});
  return name(unknowns.size() - 1);
}

Linear LinearForms::constant(int64_t value) {
  if (value < -maxMagnitude || value > maxMagnitude)
    return unknown(0);
  return {value, {}, {value, value}};
}

unsigned LinearForms::getDepth(const Linear &form) const {
  unsigned depth = 0;
  for (const Linear::Term &term : form.terms)
    depth = std::max(depth, unknowns[term.unknown].depth);
  return depth;
}

unsigned LinearForms::getDepth(Block *block) {
  Operation *parent = block->getParentOp();
  if (isa<func::FuncOp>(parent))
    return 0;
  if (auto found = depths.find(block); found != depths.end())
    return found->second;
  unsigned depth =
      getDepth(parent->getBlock()) + isa<scf::ForOp, scf::WhileOp>(parent);
  return depths[block] = depth;
}

Linear LinearForms::apply(char function, const Linear &a, const Linear &b,
                          Interval range) {
  SmallVector<int64_t, 12> key = {function, int64_t(a.terms.size()), a.constant,
                                  b.constant};
  for (const Linear *form : {&a, &b})
    for (auto [unknown, factor] : form->terms)
      key.append({unknown, factor});
  auto [entry, isNew] =
      applications.try_emplace(std::move(key), unknowns.size());
  if (isNew)
    unknowns.push_back({Unknown::Opaque, std::max(getDepth(a), getDepth(b)),
                        range, a.assumed | b.assumed});
  return name(entry->second);
}

Linear LinearForms::add(const Linear &a, const Linear &b, int64_t factor) {
  bool fits = true;
  auto combine = [&](int64_t left, int64_t right) {
    int64_t sum = saturate(left + __int128(right) * factor);
    fits &= std::abs(sum) <= maxMagnitude;
    return sum;
  };
  Linear sum = {combine(a.constant, b.constant), a.terms,
                a.range + b.range * factor, a.assumed | b.assumed};
  for (const Linear::Term &term : b.terms) {
    Linear::Term *place =
        llvm::partition_point(sum.terms, [&](const Linear::Term &other) {
          return other.unknown < term.unknown;
        });
    if (place == sum.terms.end() || place->unknown != term.unknown)
      place = sum.terms.insert(place, {term.unknown, 0});
    place->factor = combine(place->factor, term.factor);
    if (place->factor == 0)
      sum.terms.erase(place);
  }
  if (!fits || sum.terms.size() > maxTerms)
    return unknown(std::max(getDepth(a), getDepth(b)));
  if (sum.terms.empty())
    sum.range = {sum.constant, sum.constant};
  // Front ends spell a remainder as `x - x / n * n`.
  if (b.terms.size() == 1 && b.constant == 0) {
    const Unknown &quotient = unknowns[b.terms[0].unknown];
    if (quotient.kind == Unknown::Quotient && factor == -1 &&
        b.terms[0].factor == quotient.divisor &&
        quotient.dividend.terms == a.terms &&
        quotient.dividend.constant == a.constant)
      sum.range = {0, quotient.divisor - 1};
  }
  return sum;
}

Linear LinearForms::addOffset(Linear start, const Derivation &step,
                              int64_t sign) {
  for (const Derivation::Term &term : step.terms)
    start = add(start, get(term.index), sign * term.strideBytes);
  return start;
}

Linear LinearForms::multiply(const Linear &a, const Linear &b) {
  if (b.terms.empty())
    return add({0, {}, {0, 0}, b.assumed}, a, b.constant);
  if (a.terms.empty())
    return multiply(b, a);
  return apply('*', a, b, a.range * b.range);
}

Linear LinearForms::divide(const Linear &dividend, int64_t divisor,
                           bool roundsDown) {
  roundsDown |= dividend.range.low >= 0;
  Linear quotient = apply(roundsDown ? '/' : 't', dividend, constant(divisor),
                          divideBounds(dividend.range, divisor, roundsDown));
  if (roundsDown) {
    Unknown &unknown = unknowns[quotient.terms[0].unknown];
    unknown.kind = Unknown::Quotient;
    unknown.dividend = dividend;
    unknown.divisor = divisor;
  }
  return quotient;
}

Linear LinearForms::remainder(const Linear &dividend, int64_t divisor,
                              bool roundsDown) {
  Linear rest = add(dividend, divide(dividend, divisor, roundsDown), -divisor);
  rest.range = {roundsDown || dividend.range.low >= 0 ? 0 : 1 - divisor,
                divisor - 1};
  return rest;
}

//===----------------------------------------------------------------------===//
// Forms of values
//===----------------------------------------------------------------------===//

/// The values whose forms `compute` asks for.
static SmallVector<Value, 4> getInputs(Value value) {
  if (Operation *op = value.getDefiningOp())
    return isa<arith::ArithDialect>(op->getDialect()) &&
                   value.getType().isIntOrIndex()
               ? SmallVector<Value, 4>(op->getOperands())
               : SmallVector<Value, 4>();
  auto loop = dyn_cast<scf::ForOp>(value.getParentBlock()->getParentOp());
  if (!loop || !value.getType().isIntOrIndex())
    return {};
  SmallVector<Value, 4> inputs = {loop.getLowerBound(), loop.getUpperBound(),
                                  loop.getStep()};
  if (OpOperand *init = loop.getTiedLoopInit(cast<BlockArgument>(value)))
    inputs.push_back(init->get());
  return inputs;
}

Linear LinearForms::get(Value value) {
  if (auto found = forms.find(value); found != forms.end())
    return found->second;
  // Chains of arithmetic can be as long as the function, so there is no
  // recursion.
  SmallVector<Value> stack = {value};
  llvm::SmallDenseSet<Value, 16> opened;
  while (!stack.empty()) {
    Value next = stack.back();
    if (forms.contains(next)) {
      stack.pop_back();
      continue;
    }
    SmallVector<Value, 4> missing = getInputs(next);
    llvm::erase_if(missing, [&](Value input) { return forms.contains(input); });
    if (!missing.empty() && opened.insert(next).second) {
      stack.append(missing);
      continue;
    }
    // Only in unreachable code can a value depend on itself.
    Linear form = missing.empty() ? compute(next) : opaque(next);
    forms.try_emplace(next, std::move(form));
  }
  return forms.at(value);
}

Linear LinearForms::opaque(Value value) {
  return unknown(getDepth(value.getParentBlock()), getRange(value.getType()));
}

Linear LinearForms::compute(Value value) {
  if (!value.getType().isIntOrIndex())
    return opaque(value);
  std::optional<Linear> form;
  if (Operation *op = value.getDefiningOp()) {
    form = computeArithmetic(op);
  } else {
    auto argument = cast<BlockArgument>(value);
    Operation *parent = argument.getOwner()->getParentOp();
    if (isa<scf::ForOp>(parent)) {
      form = computeLoopVariable(argument);
    } else if (optimistic && isa<func::FuncOp>(parent) &&
               argument.getOwner()->isEntryBlock() &&
               argument.getArgNumber() < 64 &&
               value.getType().isSignlessIntOrIndex()) {
      unknowns.push_back({Unknown::Opaque,
                          0,
                          {0, getRange(value.getType()).high},
                          ArgumentSet(1) << argument.getArgNumber()});
      form = name(unknowns.size() - 1);
    }
  }
  bool wraps = !form || !getRange(value.getType()).contains(form->range);
  return wraps ? opaque(value) : *form;
}

/// The loop whose trip `op` numbers, as `(counter - lowerBound) / step`.
static scf::ForOp getCountedLoop(Operation *op) {
  if (!isa<arith::DivUIOp, arith::DivSIOp>(op) ||
      !op->getResult(0).getType().isIndex())
    return {};
  auto difference = op->getOperand(0).getDefiningOp<arith::SubIOp>();
  scf::ForOp loop = scf::getForInductionVarOwner(
      difference ? difference.getLhs() : op->getOperand(0));
  auto isSame = [](Value a, Value b) {
    return a == b || (getConstant(a) && getConstant(a) == getConstant(b));
  };
  return loop && isSame(op->getOperand(1), loop.getStep()) &&
                 (difference ? isSame(difference.getRhs(), loop.getLowerBound())
                             : getConstant(loop.getLowerBound()) == 0)
             ? loop
             : scf::ForOp();
}

std::optional<Linear> LinearForms::computeArithmetic(Operation *op) {
  if (auto literal = dyn_cast<arith::ConstantOp>(op)) {
    std::optional<int64_t> value =
        cast<IntegerAttr>(literal.getValue()).getValue().trySExtValue();
    return value ? std::optional(constant(*value)) : std::nullopt;
  }
  if (!isa<arith::ArithDialect>(op->getDialect())) {
    // An integer made from nothing is the index or the count of some cores.
    if (op->getNumOperands() == 0 && op->getNumRegions() == 0 && isPure(op))
      return apply('c',
                   {int64_t(reinterpret_cast<intptr_t>(
                       op->getName().getAsOpaquePointer()))},
                   {}, {0, llvm::maxIntN(32)});
    return std::nullopt;
  }

  if (scf::ForOp loop = getCountedLoop(op))
    return getIteration(loop);
  const Linear &a = forms.at(op->getOperand(0));
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op) ||
      (isa<arith::IndexCastUIOp, arith::ExtUIOp>(op) && a.range.low >= 0))
    return a;
  if (op->getNumOperands() != 2 || op->getNumResults() != 1)
    return std::nullopt;

  const Linear &b = forms.at(op->getOperand(1));
  if (isa<arith::AddIOp>(op))
    return add(a, b);
  if (isa<arith::SubIOp>(op)) {
    Linear difference = add(a, b, -1);
    // A counter is never below its first value, whatever that is.
    if (scf::ForOp loop = scf::getForInductionVarOwner(op->getOperand(0));
        loop && op->getOperand(1) == loop.getLowerBound() &&
        !loop.getUnsignedCmp() && op->getResult(0).getType().isIndex() &&
        difference.range.contains(Interval::of(0)))
      difference.range.low = 0;
    return difference;
  }
  if (isa<arith::MulIOp>(op))
    return multiply(a, b);
  if (bool isMax = isa<arith::MaxSIOp>(op); isMax || isa<arith::MinSIOp>(op)) {
    if (bool aIsMore = a.range.low >= b.range.high;
        aIsMore || b.range.low >= a.range.high) {
      Linear chosen = aIsMore == isMax ? a : b;
      chosen.assumed = a.assumed | b.assumed;
      return chosen;
    }
    return apply(isMax ? '>' : '<', a, b,
                 isMax ? a.range.max(b.range) : a.range.min(b.range));
  }

  if (!b.terms.empty() || b.assumed || b.constant <= 0)
    return std::nullopt;
  int64_t n = b.constant;
  bool isNonNegative = a.range.low >= 0;
  if (isa<arith::ShLIOp>(op) && n < 32)
    return multiply(a, constant(int64_t(1) << n));
  if ((isa<arith::ShRSIOp>(op) || (isa<arith::ShRUIOp>(op) && isNonNegative)) &&
      n < 32)
    return divide(a, int64_t(1) << n, true);
  if (isa<arith::DivSIOp, arith::FloorDivSIOp>(op) ||
      (isa<arith::DivUIOp>(op) && isNonNegative))
    return divide(a, n, isa<arith::FloorDivSIOp>(op));
  if (isa<arith::RemSIOp>(op) ||
      (isa<arith::RemUIOp>(op) && (isNonNegative || llvm::isPowerOf2_64(n))))
    return remainder(a, n, isa<arith::RemUIOp>(op));
  if (isa<arith::AndIOp>(op) && llvm::isMask_64(n))
    return remainder(a, n + 1, true);
  return std::nullopt;
}

Linear LinearForms::computeLoopVariable(BlockArgument variable) {
  auto loop = cast<scf::ForOp>(variable.getOwner()->getParentOp());
  if (variable != loop.getInductionVar()) {
    auto update = loop.getTiedLoopYieldedValue(variable)
                      ->get()
                      .getDefiningOp<arith::AddIOp>();
    auto step =
        update ? update.getRhs().getDefiningOp<arith::ConstantOp>() : nullptr;
    if (!step || update.getLhs() != variable)
      return opaque(variable);
    Linear advance = multiply(getIteration(loop), get(step));
    return add(get(loop.getTiedLoopInit(variable)->get()), advance);
  }

  Linear first = get(loop.getLowerBound()), end = get(loop.getUpperBound());
  Linear step = get(loop.getStep()), advance;
  if (loop.getUnsignedCmp() && (first.range.low < 0 || end.range.low < 0))
    return opaque(variable);
  if (step.terms.empty()) {
    advance = multiply(getIteration(loop), step);
  } else {
    advance = unknown(getDepth(loop.getBody()), {0, unbounded});
    unknowns.back().kind = Unknown::Progress;
  }
  Linear form = add(first, advance);
  if (end.range.high < unbounded) {
    form.range.high =
        std::max(form.range.low, std::min(form.range.high, end.range.high - 1));
    form.assumed |= end.assumed;
  }
  return form;
}

Linear LinearForms::computeTrips(Operation *op) {
  Linear trips = {0, {}, {0, unbounded}};
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return trips;
  Linear first = get(loop.getLowerBound()), end = get(loop.getUpperBound());
  Linear step = get(loop.getStep()), length = add(end, first, -1);
  if (loop.getUnsignedCmp() && (first.range.low < 0 || end.range.low < 0))
    return trips;
  if (length.range.high < unbounded) {
    trips.range.high = llvm::divideCeil(std::max<int64_t>(length.range.high, 0),
                                        std::max<int64_t>(step.range.low, 1));
    trips.assumed = length.assumed | step.assumed;
  }
  if (length.range.low > 0)
    trips.range.low = llvm::divideCeil(length.range.low,
                                       std::max<int64_t>(step.range.high, 1));
  return trips;
}

Interval LinearForms::getTrips(Operation *loop) {
  return computeTrips(loop).range;
}

Linear LinearForms::getIteration(Operation *loop) {
  if (auto found = counters.find(loop); found != counters.end())
    return name(found->second);
  Linear trips = computeTrips(loop);
  int64_t last = trips.range.high < unbounded
                     ? std::max<int64_t>(trips.range.high - 1, 0)
                     : unbounded;
  unknowns.push_back({Unknown::Counter,
                      getDepth(loop->getBlock()) + 1,
                      {0, last},
                      trips.assumed});
  return name(counters[loop] = unknowns.size() - 1);
}

Linear LinearForms::getRunningIteration(Operation *loop, Operation *outer) {
  if (outer == loop)
    return getIteration(loop);
  auto [entry, isNew] = earlierIterations.try_emplace({loop, outer});
  if (isNew)
    entry->second = unknown(getDepth(loop->getBlock()), {0, unbounded});
  Linear earlier = entry->second;
  return add(earlier, getIteration(loop));
}

//===----------------------------------------------------------------------===//
// Differences
//===----------------------------------------------------------------------===//

Interval LinearForms::subtract(const Linear &later, const Linear &earlier,
                               Lag lag, int64_t modulus) const {
  Interval difference = Interval::of(later.constant - earlier.constant);
  auto include = [&](Interval range, int64_t factor) {
    if (modulus == 0 || factor % modulus != 0)
      difference = difference + range * factor;
  };
  SmallVector<Linear::Term, maxTerms> unmatched(earlier.terms.begin(),
                                                earlier.terms.end());
  for (const Linear::Term &term : later.terms) {
    const Unknown &now = unknowns[term.unknown];
    auto *match = llvm::find_if(unmatched, [&](const Linear::Term &other) {
      return other.unknown == term.unknown;
    });
    if (match == unmatched.end() && now.kind == Unknown::Quotient)
      match = llvm::find_if(unmatched, [&](const Linear::Term &other) {
        return other.factor == term.factor &&
               unknowns[other.unknown].divisor == now.divisor;
      });
    if (match == unmatched.end()) {
      include(now.range, term.factor);
      continue;
    }
    const Unknown &then = unknowns[match->unknown];
    Interval change = now.range + then.range * -1;
    if (&now == &then && now.depth < lag.depth)
      change = {0, 0};
    else if (now.kind == Unknown::Quotient && now.dividend.terms.size() <= 4 &&
             llvm::none_of(now.dividend.terms, [&](const Linear::Term &inner) {
               return unknowns[inner.unknown].kind == Unknown::Quotient;
             }))
      change = intersect(
          change, divideBounds(subtract(now.dividend, then.dividend, lag),
                               now.divisor, false));
    else if (now.kind == Unknown::Counter && now.depth == lag.depth)
      change = intersect(lag.iterations, change);
    else if (now.kind == Unknown::Progress && now.depth == lag.depth)
      change = {lag.iterations.low, unbounded};
    include(change, term.factor);
    include(then.range, term.factor - match->factor);
    unmatched.erase(match);
  }
  for (const Linear::Term &term : unmatched)
    include(unknowns[term.unknown].range, -term.factor);
  return modulus ? difference
                 : intersect(difference, later.range + earlier.range * -1);
}
