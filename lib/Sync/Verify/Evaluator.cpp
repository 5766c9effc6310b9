//===- Evaluator.cpp - Runs integer ops on what a path knows --------------===//

#include "Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

static constexpr int64_t unbounded = Interval::unbounded;
/// The most ways into which one number splits a path.
static constexpr int64_t maxWays = 32;

/// These stand for functions that no op names.
static constexpr char quotientTag = '/', sumTag = '+';

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

void Evaluator::explore(Solver &solver, Hazards &hazards,
                        const Numbers &numbers,
                        function_ref<void(Evaluator &)> step,
                        function_ref<void(Numbers &&)> take) {
  Evaluator evaluator(solver, hazards);
  auto &choices = evaluator.choices;
  do {
    evaluator.numbers = numbers;
    evaluator.depth = 0;
    evaluator.isPossible = true;
    step(evaluator);
    if (evaluator.isPossible)
      take(std::move(evaluator.numbers));
    while (!choices.empty() && ++choices.back().first == choices.back().second)
      choices.pop_back();
  } while (!choices.empty());
}

int64_t Evaluator::choose(int64_t count) {
  if (!isPossible || count <= 1)
    return 0;
  if (depth == choices.size())
    choices.emplace_back(0, count);
  return choices[depth++].first;
}

void Evaluator::assume(const Expr &expr, Interval range) {
  isPossible = isPossible && solver.assume(numbers, expr, range);
}

std::optional<int64_t> Evaluator::getNumber(const Expr &expr) const {
  if (expr.terms.empty())
    return expr.constant;
  Interval range = solver.getRange(numbers, expr);
  return range.isPoint() ? std::optional(range.low) : std::nullopt;
}

bool Evaluator::isLess(const Expr &a, const Expr &b, bool isUnsigned) {
  if (isUnsigned)
    if (bool isTop = isLess(b, {0}); isLess(a, {0}) != isTop)
      return isTop;
  if (a.terms.empty() && b.terms.empty())
    return a.constant < b.constant;
  Expr difference = add(a, b, -1);
  solver.noteTest(difference);
  Interval range = solver.getRange(numbers, difference);
  if (range.low >= 0 || range.high < 0)
    return range.high < 0;
  bool isBelow = choose(2);
  assume(difference,
         isBelow ? Interval{-unbounded, -1} : Interval{0, unbounded});
  return isBelow;
}

std::optional<int64_t> Evaluator::enumerate(const Expr &expr, int64_t limit) {
  if (expr.terms.empty())
    return expr.constant;
  Interval range = solver.getRange(numbers, expr);
  if (range.high - range.low >= limit)
    return std::nullopt;
  int64_t number = range.low + choose(range.high - range.low + 1);
  if (!range.isPoint())
    assume(expr, {number, number});
  return number;
}

std::optional<int64_t> Evaluator::getModulo(const Expr &expr, int64_t modulus) {
  if (modulus > maxWays || modulus * expr.divisor > maxWays)
    return std::nullopt;
  int64_t whole = modulus * expr.divisor, sum = llvm::mod(expr.constant, whole);
  int64_t ways = 1;
  for (auto [symbol, factor] : expr.terms) {
    int64_t needed = whole / std::gcd(whole, factor);
    if (!getNumber(Expr::of(symbol)))
      ways *=
          needed / std::gcd(needed, solver.getResidue(numbers, symbol).modulus);
  }
  if (ways > 8 * maxWays)
    return std::nullopt;
  for (auto [symbol, factor] : expr.terms) {
    int64_t needed = whole / std::gcd(whole, factor);
    solver.noteModulus(symbol, needed);
    Numbers::Residue known = solver.getResidue(numbers, symbol);
    int64_t both = std::lcm(known.modulus, needed);
    if (both > maxWays * maxWays)
      return std::nullopt;
    std::optional<int64_t> value = getNumber(Expr::of(symbol));
    if (!value) {
      value = known.value + known.modulus * choose(both / known.modulus);
      isPossible = isPossible && solver.assume(numbers, {symbol, both, *value});
    }
    sum += llvm::mod(factor, whole) * llvm::mod(*value, whole);
  }
  isPossible &= sum % expr.divisor == 0;
  return sum % whole / expr.divisor;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Expr Evaluator::add(const Expr &a, const Expr &b, int64_t factor) {
  if (std::optional<Expr> sum = a.add(b, factor))
    return *sum;
  Expr scaled = b;
  // Only the key matters: the divisor tells the factors apart.
  scaled.divisor = int64_t(uint64_t(scaled.divisor) + (uint64_t(factor) << 10));
  return Expr::of(solver.getSymbol(&sumTag, a, scaled, {}));
}

Expr Evaluator::divideDown(const Expr &expr, int64_t divisor) {
  // What the divisor goes into passes through.
  Expr quotient, rest = expr;
  if (expr.divisor == 1) {
    rest = {llvm::mod(expr.constant, divisor)};
    quotient = {llvm::divideFloorSigned(expr.constant, divisor)};
    for (auto [symbol, factor] : expr.terms)
      factor % divisor ? rest.terms.push_back({symbol, factor})
                       : quotient.terms.push_back({symbol, factor / divisor});
    if (rest.terms.empty())
      return quotient;
  }
  // Only a number that moves with a loop is worth a path for each remainder.
  bool moves = llvm::any_of(rest.terms, [&](Term term) {
    Value value = solver.getVariable(term.symbol).first;
    return isa_and_present<BlockArgument>(value) &&
           !isa<func::FuncOp>(value.getParentBlock()->getParentOp());
  });
  if (auto remainder =
          moves || divisor <= 4 ? getModulo(rest, divisor) : std::nullopt) {
    rest = add(rest, {*remainder}, -1);
    if (rest.divisor * divisor <= maxWays) {
      rest.divisor *= divisor;
      return add(quotient, rest);
    }
  }
  Expr floor = Expr::of(solver.getSymbol(&quotientTag, rest, {divisor}, {}));
  assume(add(rest, floor, -divisor), {0, divisor - 1});
  if (solver.getRange(numbers, rest).low >= 0)
    assume(floor, {0, unbounded});
  return add(quotient, floor);
}

/// Any division, for a divisor that is not a positive constant.
Expr Evaluator::divide(Operation *op, const Expr &a, const Expr &b) {
  if (a.terms.size() == 1 && a == Expr::of(a.terms[0].symbol))
    if (auto [counter, position] = solver.getVariable(a.terms[0].symbol);
        position == progress && numbers.find({counter, trips}) &&
        b == get(scf::getForInductionVarOwner(counter).getStep()))
      return *numbers.find({counter, trips});
  bool isNatural = solver.getRange(numbers, a).low >= 0 &&
                   solver.getRange(numbers, b).low >= 0;
  return Expr::of(solver.getSymbol(op->getName().getAsOpaquePointer(), a, b,
                                   {isNatural ? 0 : -unbounded, unbounded}));
}

/// An and, an or or an exclusive or with a small constant, which changes only
/// low bits.
std::optional<Expr> Evaluator::computeBits(Operation *op, const Expr &a,
                                           const Expr &b) {
  if (!b.terms.empty())
    return a.terms.empty() ? computeBits(op, b, a) : std::nullopt;
  if (b.constant < 0 || b.constant >= maxWays)
    return std::nullopt;
  std::optional<int64_t> low =
      getModulo(a, int64_t(llvm::NextPowerOf2(b.constant)));
  if (!low)
    return std::nullopt;
  if (isa<arith::AndIOp>(op))
    return Expr{*low & b.constant};
  return add(
      a,
      {(isa<arith::OrIOp>(op) ? *low | b.constant : *low ^ b.constant) - *low});
}

/// For integers that do not wrap.
std::optional<Expr> Evaluator::computeExactly(Operation *op,
                                              ArrayRef<Expr> inputs) {
  using namespace arith;
  const Expr &a = inputs.front(), &b = inputs.back();
  if (isa<IndexCastOp, ExtSIOp, TruncIOp, UnrealizedConversionCastOp>(op) ||
      (isa<IndexCastUIOp, ExtUIOp>(op) && !isLess(a, {0})))
    return a;
  if (isa<AddIOp, SubIOp>(op))
    return add(a, b, isa<AddIOp>(op) ? 1 : -1);
  if (isa<MinSIOp, MaxSIOp, MinUIOp, MaxUIOp>(op))
    return isLess(a, b, isa<MinUIOp, MaxUIOp>(op)) == isa<MinSIOp, MinUIOp>(op)
               ? a
               : b;
  if (isa<MulIOp>(op) && (a.terms.empty() || b.terms.empty()))
    return b.terms.empty() ? add({}, a, b.constant) : add({}, b, a.constant);
  if (isa<AndIOp, OrIOp, XOrIOp>(op))
    return computeBits(op, a, b);

  int64_t divisor =
      b.terms.empty() && b.constant < int64_t(1) << 40 ? b.constant : -1;
  if (isa<ShLIOp, ShRSIOp, ShRUIOp>(op))
    divisor = divisor >= 0 && divisor < 31 ? 1 << divisor : -1;
  if (divisor <= 0)
    return isa<DivSIOp, DivUIOp, FloorDivSIOp, CeilDivSIOp>(op)
               ? std::optional(divide(op, a, b))
               : std::nullopt;
  if (isa<ShLIOp>(op))
    return add({}, a, divisor);
  if (isa<ShRSIOp, FloorDivSIOp>(op))
    return divideDown(a, divisor);
  if (isa<CeilDivSIOp>(op))
    return divideDown(add(a, {divisor - 1}), divisor);
  if (!isa<DivSIOp, DivUIOp, ShRUIOp, RemSIOp, RemUIOp>(op))
    return std::nullopt;
  bool isNegative =
      !(isa<RemUIOp>(op) && llvm::isPowerOf2_64(divisor)) && isLess(a, {0});
  // A negative number stands for itself plus 2 to the power of its width.
  if (isNegative && isa<RemUIOp>(op)) {
    APInt top =
        APInt::getOneBitSet(65, getIntegerWidth(op->getResult(0).getType()));
    Expr moved = add(a, {int64_t(top.urem(divisor))});
    std::optional<int64_t> remainder = getModulo(moved, divisor);
    return remainder ? Expr{*remainder}
                     : add(moved, divideDown(moved, divisor), -divisor);
  }
  if (isNegative && !isa<DivSIOp, RemSIOp>(op))
    return std::nullopt;
  int64_t sign = isNegative ? -1 : 1;
  Expr size = add({}, a, sign);
  if (!isa<RemSIOp, RemUIOp>(op))
    return add({}, divideDown(size, divisor), sign);
  if (std::optional<int64_t> remainder = getModulo(size, divisor))
    return Expr{*remainder * sign};
  return add({}, add(size, divideDown(size, divisor), -divisor), sign);
}

std::optional<Expr> Evaluator::compute(Operation *op) {
  Value result = op->getResult(0);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return get(isTrue(select.getCondition()) ? select.getTrueValue()
                                             : select.getFalseValue());
  if (!result.getType().isIntOrIndex())
    return computeHandle(result);
  if (op->getNumOperands() == 0)
    // The index or the count of some cores is the same whenever it is asked
    // for.
    return isPure(op) ? std::optional(Expr::of(
                            solver.getSymbol(op->getName().getAsOpaquePointer(),
                                             {}, {}, hazards.getRange(result))))
                      : std::nullopt;
  if (!(isScalarOp(op) || isa<UnrealizedConversionCastOp>(op)) ||
      !llvm::all_of(op->getOperandTypes(),
                    [](Type type) { return type.isIntOrIndex(); }))
    return std::nullopt;

  auto inputs = llvm::map_to_vector<2>(op->getOperands(),
                                       [&](Value each) { return get(each); });
  const Expr &a = inputs.front(), &b = inputs.back();
  if (auto test = dyn_cast<arith::CmpIOp>(op)) {
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate kind = test.getPredicate();
    bool holds = kind <= ne ? isEqual(a, b)
                 : llvm::is_contained({slt, sge, ult, uge}, kind)
                     ? isLess(a, b, kind >= ult)
                     : isLess(b, a, kind >= ult);
    return Expr{
        holds == llvm::is_contained({eq, slt, sgt, ult, ugt}, kind) ? -1 : 0};
  }
  bool areConstant =
      llvm::all_of(inputs, [](const Expr &each) { return each.terms.empty(); });
  if (!areConstant && getIntegerWidth(result.getType()) >= 32)
    if (std::optional<Expr> exact = computeExactly(op, inputs))
      return exact;
  SmallVector<int64_t, 2> known;
  for (const Expr &input : inputs)
    if (std::optional<int64_t> number = enumerate(input, 8))
      known.push_back(*number);
  if (known.size() == inputs.size())
    if (std::optional<int64_t> number = evaluateArithmetic(op, known))
      return Expr{*number};
  Interval range = hazards.getRange(result);
  if (isa<arith::MulIOp>(op) && solver.getRange(numbers, a).low >= 0 &&
      solver.getRange(numbers, b).low >= 0)
    range.low = std::max<int64_t>(range.low, 0);
  return inputs.size() > 2 || getIntegerWidth(result.getType()) < 32
             ? std::nullopt
             : std::optional(Expr::of(solver.getSymbol(
                   op->getName().getAsOpaquePointer(), a, b, range)));
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

std::optional<Expr> Evaluator::computeHandle(Value handle) {
  Handles &handles = hazards.getHandles();
  if (isArray(handle) || handles.canMove(handle))
    return std::nullopt;
  if (std::optional<Allocation> made = handles.getAllocation(handle))
    return made->address ? std::optional(get(made->address)) : std::nullopt;
  if (std::optional<Derivation> step = handles.getDerivation(handle)) {
    Expr address = get(step->source);
    for (const Derivation::Term &term : step->terms)
      address = add(address, get(term.index), term.strideBytes);
    return address;
  }
  if (auto view = handle.getDefiningOp<ViewLikeOpInterface>())
    return get(view.getViewSource());
  SmallVector<Value> sources = handles.getSources(handle);
  return sources.size() == 1 && handle.getDefiningOp<SpecOpInterface>()
             ? std::optional(get(sources.front()))
             : std::nullopt;
}

void Evaluator::renew(Value value) {
  solver.renew(numbers, {value, 0},
               value.getType().isIntOrIndex() ? hazards.getRange(value)
                                              : Interval());
}

Expr Evaluator::get(Value value) {
  if (std::optional<int64_t> constant = hazards.getConstant(value))
    return {*constant};
  if (!numbers.find({value, 0}))
    renew(value);
  return *numbers.find({value, 0});
}

/// An array holds only the constants that were stored at constant positions.
void Evaluator::accessArray(Operation *op) {
  Value array = op->getOperand(0);
  bool stores = op->getNumResults() == 0;
  std::optional<int64_t> position = 1;
  for (Value index : op->getOperands().drop_front().drop_back(stores))
    if (std::optional<int64_t> number = enumerate(get(index), maxWays);
        position && number && llvm::isUInt<12>(*number) &&
        *position < int64_t(1) << 48)
      position = *position << 12 | *number;
    else
      position.reset();
  const Expr *held = position ? numbers.find({array, *position}) : nullptr;
  if (!stores)
    return held ? numbers.bind({op->getResult(0), 0}, *held)
                : renew(op->getResult(0));
  Value stored = op->getOperands().back();
  std::optional<int64_t> number = stored.getType().isIntOrIndex()
                                      ? enumerate(get(stored), maxWays)
                                      : std::nullopt;
  // A parameter may be another name for any array.
  llvm::erase_if(numbers.values, [&](const auto &entry) {
    auto [other, at] = entry.first;
    return at > 0 && (other == array ? !position || at == *position
                                     : isa<BlockArgument>(array) ||
                                           isa<BlockArgument>(other));
  });
  if (position && number && std::abs(*number) < maxWays)
    numbers.bind({array, *position}, {*number});
}

/// Whether nothing but `tassign` moves `tile`, under any of its names.
static bool isOnlyAssigned(Value tile) {
  int room = 256;
  while (auto moved = tile.getDefiningOp<TAssignOp>()) {
    tile = moved.getSource();
    if (--room < 0)
      return false;
  }
  SmallVector<Value> names = {tile};
  while (!names.empty())
    for (Operation *user : names.pop_back_val().getUsers()) {
      Instruction op(user, getChip(user));
      if (isa<TAssignOp>(user))
        names.push_back(user->getResult(0));
      else if (!op || op.spec().bound >= 0)
        return false;
      if (--room < 0)
        return false;
    }
  return isa<OpResult>(tile);
}

/// The tile may go by any other name that can move.
void Evaluator::move(Value tile, Value address) {
  Expr place = get(address);
  llvm::erase_if(numbers.values, [&](const auto &entry) {
    Value value = entry.first.first;
    return isa<TileBufType>(value.getType()) &&
           hazards.getHandles().canMove(value);
  });
  if (isOnlyAssigned(tile))
    numbers.bind({tile, 0}, place);
}

void Evaluator::run(Operation *op) {
  if (isa<SpecOpInterface>(op) && op->getNumOperands() &&
      isArray(op->getOperand(0)))
    return accessArray(op);
  if (auto moved = dyn_cast<TAssignOp>(op))
    return move(moved.getResult(), moved.getAddr());
  if (std::optional<Expr> result =
          op->getNumResults() == 1 ? compute(op) : std::nullopt;
      result && solver.isSimple(*result))
    return numbers.bind({op->getResult(0), 0}, std::move(*result));
  llvm::erase_if(numbers.values, [&](const auto &entry) {
    Value value = entry.first.first;
    return value.getDefiningOp() == op ||
           (isArray(value) && llvm::is_contained(op->getOperands(), value));
  });
  for (Value result : op->getResults())
    if (!isArray(result))
      renew(result);
}
