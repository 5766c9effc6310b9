//===- Numbers.cpp - What a path knows of its integers --------------------===//

#include "Numbers.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

static constexpr int64_t unbounded = Interval::unbounded;
static constexpr int64_t maxMagnitude = int64_t(1) << 40;
static constexpr unsigned maxTerms = 8;
/// A loop may carry this many different numbers before they become a range.
static constexpr unsigned maxPoints = 16;

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

int64_t Expr::getFactor(Symbol symbol) const {
  for (Term term : terms)
    if (term.symbol == symbol)
      return term.factor;
  return 0;
}

std::optional<Expr> Expr::add(const Expr &other, int64_t factor) const {
  Expr sum = {.divisor = std::lcm(divisor, other.divisor)};
  bool fits = sum.divisor < 1 << 10 && std::abs(factor / 2) < maxMagnitude;
  auto combine = [&](int64_t mine, int64_t theirs) {
    __int128 total =
        !fits ? 0
              : __int128(mine) * (sum.divisor / divisor) +
                    __int128(theirs) * factor * (sum.divisor / other.divisor);
    fits &= total > -maxMagnitude && total < maxMagnitude;
    return fits ? int64_t(total) : 0;
  };
  sum.constant = combine(constant, other.constant);
  for (Term term : terms)
    sum.terms.push_back(
        {term.symbol, combine(term.factor, other.getFactor(term.symbol))});
  for (Term term : other.terms)
    if (!getFactor(term.symbol))
      sum.terms.push_back({term.symbol, combine(0, term.factor)});
  llvm::erase_if(sum.terms, [](Term term) { return term.factor == 0; });
  llvm::sort(sum.terms);
  int64_t common = std::gcd(sum.divisor, sum.constant);
  for (Term term : sum.terms)
    common = std::gcd(common, term.factor);
  for (Term &term : sum.terms)
    term.factor /= common;
  sum.constant /= common;
  sum.divisor /= common;
  return fits && sum.terms.size() <= maxTerms ? std::optional(sum)
                                              : std::nullopt;
}

/// Divides `terms` by a number that makes them fit for a `Bound`, and returns
/// it.
static int64_t normalise(Terms &terms) {
  int64_t scale = 0;
  for (Term term : terms)
    scale = std::gcd(scale, term.factor);
  scale *= terms.front().factor < 0 ? -1 : 1;
  for (Term &term : terms)
    term.factor /= scale;
  return scale;
}

/// The integers whose product with `scale` lies in `range`.
static Interval divide(Interval range, int64_t scale) {
  if (scale < 0)
    return divide({-range.high, -range.low}, -scale);
  return {range.low <= -unbounded ? -unbounded
                                  : llvm::divideCeilSigned(range.low, scale),
          range.high >= unbounded ? unbounded
                                  : llvm::divideFloorSigned(range.high, scale)};
}

/// It may be empty.
static Interval intersect(Interval a, Interval b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

/// The part of `range` from its first to its last number with this residue.
static Interval align(Interval range, int64_t modulus, int64_t residue) {
  if (modulus == 0)
    return intersect(range, {residue, residue});
  if (range.low > -unbounded)
    range.low += llvm::mod(residue - range.low, modulus);
  if (range.high < unbounded)
    range.high -= llvm::mod(range.high - residue, modulus);
  return range;
}

//===----------------------------------------------------------------------===//
// Variables and symbols
//===----------------------------------------------------------------------===//

template <typename Values>
static auto findPlace(Values &values, Variable variable) {
  auto getKey = [](Variable each) {
    return std::pair(each.first.getAsOpaquePointer(), each.second);
  };
  return llvm::partition_point(values, [&](const auto &entry) {
    return getKey(entry.first) < getKey(variable);
  });
}

const Expr *Numbers::find(Variable variable) const {
  const auto *place = findPlace(values, variable);
  return place != values.end() && place->first == variable ? &place->second
                                                           : nullptr;
}

void Numbers::bind(Variable variable, Expr expr) {
  auto *place = findPlace(values, variable);
  if (place == values.end() || place->first != variable)
    place = values.insert(place, {variable, {}});
  place->second = std::move(expr);
}

Symbol Solver::getSymbol(Variable variable, Interval range) {
  auto [entry, isNew] = byVariable.try_emplace(variable, symbols.size());
  if (isNew)
    symbols.push_back({variable, range});
  return entry->second;
}

Symbol Solver::getSymbol(const void *function, const Expr &a, const Expr &b,
                         Interval range) {
  std::vector<int64_t> key = {reinterpret_cast<intptr_t>(function), range.low,
                              range.high};
  SmallVector<Symbol, 0> inputs;
  for (const Expr *expr : {&a, &b}) {
    key.insert(key.end(),
               {expr->constant, expr->divisor, int64_t(expr->terms.size())});
    for (auto [symbol, factor] : expr->terms) {
      key.insert(key.end(), {symbol, factor});
      inputs.push_back(symbol);
      inputs.append(symbols[symbol].inputs);
    }
  }
  llvm::sort(inputs);
  inputs.erase(llvm::unique(inputs), inputs.end());
  auto [entry, isNew] = byFunction.try_emplace(std::move(key), symbols.size());
  if (isNew)
    symbols.push_back({{}, range, std::move(inputs)});
  return entry->second;
}

//===----------------------------------------------------------------------===//
// Bounds and residues
//===----------------------------------------------------------------------===//

Numbers::Residue Solver::getResidue(const Numbers &numbers,
                                    Symbol symbol) const {
  for (Numbers::Residue residue : numbers.residues)
    if (residue.symbol == symbol)
      return residue;
  return {symbol, 1, 0};
}

Interval Solver::getRange(const Numbers &numbers, Symbol symbol) const {
  Interval range = symbols[symbol].range;
  for (const Numbers::Bound &bound : numbers.bounds)
    if (bound.terms.size() == 1 && bound.terms[0].symbol == symbol)
      range = intersect(range, {bound.low, bound.high});
  Numbers::Residue residue = getResidue(numbers, symbol);
  return align(range, residue.modulus, residue.value);
}

Interval Solver::sumRanges(const Numbers &numbers, const Terms &terms) const {
  Interval sum = {0, 0};
  for (auto [symbol, factor] : terms)
    sum = sum + getRange(numbers, symbol) * factor;
  return sum;
}

Interval Solver::getRange(const Numbers &numbers, const Expr &expr) const {
  Interval range = sumRanges(numbers, expr.terms);
  // A multiple of one bound, and the rest symbol by symbol.
  for (const Numbers::Bound &bound : numbers.bounds)
    for (auto [symbol, factor] : bound.terms)
      if (int64_t own = expr.getFactor(symbol);
          own && own % factor == 0 && bound.terms.size() > 1)
        if (auto rest =
                Expr{0, expr.terms}.add({0, bound.terms}, -own / factor))
          range = intersect(range,
                            Interval{bound.low, bound.high} * (own / factor) +
                                sumRanges(numbers, rest->terms));
  return range.low > range.high
             ? range
             : divide(range + Interval::of(expr.constant), expr.divisor);
}

std::pair<int64_t, int64_t> Solver::getCongruence(const Numbers &numbers,
                                                  const Terms &terms) const {
  int64_t modulus = 0;
  __int128 value = 0;
  for (auto [symbol, factor] : terms) {
    Interval range = getRange(numbers, symbol);
    Numbers::Residue residue = getResidue(numbers, symbol);
    bool isPoint = range.isPoint() && std::abs(range.low) < 1 << 20;
    modulus = std::gcd(modulus, isPoint ? 0 : factor * residue.modulus);
    value += __int128(factor) * (isPoint ? range.low : residue.value);
  }
  return {modulus, int64_t(modulus ? value % modulus : value)};
}

bool Solver::isPossible(const Numbers &numbers) const {
  return llvm::all_of(numbers.bounds, [&](const Numbers::Bound &bound) {
    auto [modulus, value] = getCongruence(numbers, bound.terms);
    Interval range = align({bound.low, bound.high}, modulus, value);
    return range.low <= range.high;
  });
}

bool Solver::assume(Numbers &numbers, const Expr &expr, Interval range) const {
  Interval both = intersect(getRange(numbers, expr), range);
  if (both.low > both.high || expr.terms.empty())
    return both.low <= both.high;
  Terms terms = expr.terms;
  range = divide(range * expr.divisor + Interval::of(-expr.constant),
                 normalise(terms));
  if (range.low <= -unbounded && range.high >= unbounded)
    return true;
  auto *place =
      llvm::partition_point(numbers.bounds, [&](const Numbers::Bound &bound) {
        return bound.terms < terms;
      });
  if (place == numbers.bounds.end() || place->terms != terms)
    place = numbers.bounds.insert(place, {terms, -unbounded, unbounded});
  place->low = std::max(place->low, range.low);
  place->high = std::min(place->high, range.high);
  return isPossible(numbers);
}

bool Solver::assume(Numbers &numbers, Numbers::Residue residue) const {
  Numbers::Residue old = getResidue(numbers, residue.symbol);
  int64_t modulus = std::lcm(old.modulus, residue.modulus), value = old.value;
  while (value < modulus &&
         llvm::mod(value - residue.value, residue.modulus) != 0)
    value += old.modulus;
  if (value >= modulus || modulus == 1)
    return value < modulus;
  auto *place =
      llvm::partition_point(numbers.residues, [&](Numbers::Residue each) {
        return each.symbol < residue.symbol;
      });
  if (old.modulus == 1)
    place = numbers.residues.insert(place, residue);
  *place = {residue.symbol, modulus, value};
  Interval range = getRange(numbers, Expr::of(residue.symbol));
  range = align(range, modulus, value);
  return range.low <= range.high && isPossible(numbers);
}

void Solver::noteTest(const Expr &expr) {
  if (expr.terms.empty())
    return;
  Terms terms = expr.terms;
  int64_t scale = normalise(terms);
  Interval negative = divide({-unbounded, -1 - expr.constant}, scale);
  cuts[terms].insert(scale > 0 ? negative.high : negative.low - 1);
}

void Solver::noteModulus(Symbol symbol, int64_t modulus) {
  int64_t &known = symbols[symbol].modulus;
  if (int64_t both = std::lcm(known, modulus); both <= 1 << 10)
    known = both;
}

//===----------------------------------------------------------------------===//
// Forgetting
//===----------------------------------------------------------------------===//

/// Moves each end outwards to a test, unless it lies between two that are near.
Interval Solver::widen(const Terms &terms, Interval range) const {
  auto found = cuts.find(terms);
  if (found == cuts.end())
    return {};
  int64_t step = 1;
  for (Term term : terms)
    step = std::max(step, std::abs(term.factor));
  auto getCell = [&](int64_t number) -> Interval {
    auto above = found->second.lower_bound(number);
    Interval cell = {above == found->second.begin() ? -unbounded
                                                    : *std::prev(above) + 1,
                     above == found->second.end() ? unbounded : *above};
    return cell.high - cell.low < exactSteps * step ? Interval{number, number}
                                                    : cell;
  };
  return {getCell(range.low).low, getCell(range.high).high};
}

void Solver::project(Numbers &numbers, Symbol symbol) {
  for (const Numbers::Bound &bound :
       SmallVector<Numbers::Bound, 0>(numbers.bounds)) {
    Expr rest = {0, bound.terms};
    int64_t factor = rest.getFactor(symbol);
    llvm::erase_if(rest.terms,
                   [&](Term term) { return term.symbol == symbol; });
    if (!factor || rest.terms.empty())
      continue;
    // As when a loop ends, and its bound turns out to be odd or even.
    auto [other, sign] = rest.terms.front();
    if (bound.low == bound.high && rest.terms.size() == 1 &&
        std::abs(sign) == 1) {
      auto [modulus, value] = getCongruence(numbers, {{symbol, factor}});
      assume(numbers, {other, std::gcd(modulus, symbols[other].modulus),
                       sign * (bound.low - value)});
    }
    normalise(rest.terms);
    if (!cuts.contains(rest.terms))
      continue;
    // A loop from 0 that never runs tells that its bound is at most 0.
    Interval range = getRange(numbers, rest);
    assume(numbers, rest,
           intersect(widen(rest.terms, range),
                     {-unbounded, range.high <= 0 ? 0 : unbounded}));
  }
}

bool Solver::dependsOn(Symbol symbol, ArrayRef<Symbol> others) const {
  return llvm::any_of(others, [&](Symbol other) {
    return other == symbol ||
           llvm::binary_search(symbols[symbol].inputs, other);
  });
}

void Solver::invalidate(Numbers &numbers, ArrayRef<Symbol> stale) {
  auto isStale = [&](Term term) { return dependsOn(term.symbol, stale); };
  for (auto &[variable, expr] : numbers.values) {
    if (!llvm::any_of(expr.terms, isStale))
      continue;
    // A variable that is not bound stands for any value.
    if (Interval range = getRange(numbers, expr); range.isPoint())
      expr = {range.low};
    else
      variable.first = nullptr;
  }
  llvm::erase_if(numbers.values,
                 [](const auto &entry) { return !entry.first.first; });
  llvm::erase_if(numbers.bounds, [&](const Numbers::Bound &bound) {
    return llvm::any_of(bound.terms, isStale);
  });
  llvm::erase_if(numbers.residues, [&](Numbers::Residue residue) {
    return dependsOn(residue.symbol, stale);
  });
}

void Solver::renew(Numbers &numbers, Variable variable, Interval range) {
  Symbol symbol = getSymbol(variable, range);
  invalidate(numbers, symbol);
  numbers.bind(variable, Expr::of(symbol));
}

void Solver::carry(Numbers &numbers, ArrayRef<Variable> variables) {
  SmallVector<Symbol> carried = llvm::map_to_vector(
      variables, [&](Variable each) { return getSymbol(each, {}); });
  SmallVector<std::pair<Expr, Interval>> bounds;
  SmallVector<Numbers::Residue> residues;
  for (auto [variable, symbol] : llvm::zip(variables, carried)) {
    project(numbers, symbol);
    const Expr *next = numbers.find(variable);
    if (!next)
      continue;
    Expr own = Expr::of(symbol);
    Interval range = getRange(numbers, *next);
    auto [modulus, value] = getCongruence(numbers, next->terms);
    if (next->divisor == 1 || range.isPoint())
      residues.push_back(
          {symbol,
           std::gcd(range.isPoint() ? 0 : modulus, symbols[symbol].modulus),
           range.isPoint() ? range.low : value + next->constant});
    // The counters of loops have positions of their own, and are no such
    // numbers.
    auto &points = symbols[symbol].points;
    if (range.isPoint() && variable.second >= 0 && points.size() < maxPoints &&
        !llvm::is_contained(points, range.low))
      points.push_back(range.low);
    bool staysExact = range.isPoint() &&
                      (range.low == 0 || llvm::is_contained(points, range.low));
    bounds.emplace_back(
        own, staysExact
                 ? range
                 : intersect(widen(own.terms, range),
                             {range.low >= 0 ? std::min<int64_t>(range.low, 1)
                                             : -unbounded,
                              unbounded}));

    // A bound on a sum with the old value is one on a sum with the new.
    std::optional<Expr> step = next->add(own, -1);
    auto changes = [&](Term term) { return dependsOn(term.symbol, carried); };
    if (!step || step->divisor != 1 || llvm::any_of(step->terms, changes))
      continue;
    for (const Numbers::Bound &bound : numbers.bounds) {
      Expr sum = {0, bound.terms};
      std::optional<Expr> moved = sum.add(*step, -sum.getFactor(symbol));
      if (!sum.getFactor(symbol) || llvm::count_if(sum.terms, changes) > 1 ||
          !moved || moved->terms.size() < 2 ||
          moved->terms.size() > sum.terms.size())
        continue;
      Interval shifted =
          Interval{bound.low, bound.high} + Interval::of(-moved->constant);
      shifted = divide(shifted, normalise(moved->terms));
      bounds.emplace_back(Expr{0, moved->terms}, widen(moved->terms, shifted));
    }
  }
  invalidate(numbers, carried);
  for (auto [variable, symbol] : llvm::zip(variables, carried))
    numbers.bind(variable, Expr::of(symbol));
  for (auto &[expr, range] : bounds)
    assume(numbers, expr, range);
  for (Numbers::Residue residue : residues)
    assume(numbers, residue);
}

void Solver::prune(Numbers &numbers) {
  if (numbers.bounds.empty() && numbers.residues.empty())
    return;
  llvm::SmallDenseSet<Symbol, 16> held;
  for (const Expr &expr : llvm::make_second_range(numbers.values))
    for (Term term : expr.terms)
      held.insert(term.symbol);
  // A function of symbols that are held may be computed again.
  auto isDead = [&](Symbol symbol) {
    ArrayRef<Symbol> inputs = symbols[symbol].inputs;
    return !held.contains(symbol) &&
           (inputs.empty() || llvm::any_of(inputs, [&](Symbol input) {
              return symbols[input].inputs.empty() && !held.contains(input);
            }));
  };
  SmallVector<Symbol> dead;
  for (const Numbers::Bound &bound : numbers.bounds)
    for (Term term : bound.terms)
      if (isDead(term.symbol) && !llvm::is_contained(dead, term.symbol))
        dead.push_back(term.symbol);
  for (Symbol symbol : dead)
    project(numbers, symbol);
  llvm::erase_if(numbers.bounds, [&](const Numbers::Bound &bound) {
    return llvm::any_of(bound.terms,
                        [&](Term term) { return isDead(term.symbol); });
  });
  llvm::erase_if(numbers.residues, [&](Numbers::Residue residue) {
    return isDead(residue.symbol);
  });
}
