//===- Numbers.h - What a path knows of its integers ------------*- C++ -*-===//
//
// An integer is a linear expression of symbols, which stand for all their
// values at once. A path holds bounds on sums of symbols, and their residues.
// Where those do not decide a question, the path splits. Integers of 32 bits or
// more are taken not to wrap.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_VERIFY_NUMBERS_H
#define PTO_SYNC_VERIFY_NUMBERS_H

#include "mlir/IR/Value.h"
#include "pto/Analysis/Interval.h"

#include <map>
#include <set>

namespace mlir::pto::sync {

using Symbol = unsigned;
/// A value, and a position in it if it is an array.
using Variable = std::pair<Value, int64_t>;

struct Term {
  Symbol symbol;
  int64_t factor;
  auto operator<=>(const Term &) const = default;
};
/// In the order of their symbols.
using Terms = SmallVector<Term, 2>;

/// `(terms + constant) / divisor`, which is known to be whole.
struct Expr {
  int64_t constant = 0;
  Terms terms = {};
  int64_t divisor = 1;

  bool operator==(const Expr &) const = default;
  static Expr of(Symbol symbol) { return {0, {{symbol, 1}}}; }
  /// `*this + other * factor`; none if that grows too large.
  std::optional<Expr> add(const Expr &other, int64_t factor = 1) const;
  int64_t getFactor(Symbol symbol) const;
};

/// Each list is sorted, so that equal knowledge mostly compares equal.
struct Numbers {
  /// The factors have no common divisor, and the first is positive.
  struct Bound {
    Terms terms;
    int64_t low, high;
    bool operator==(const Bound &) const = default;
  };
  struct Residue {
    Symbol symbol;
    int64_t modulus, value;
    bool operator==(const Residue &) const = default;
  };

  SmallVector<std::pair<Variable, Expr>, 0> values;
  SmallVector<Bound, 0> bounds;
  SmallVector<Residue, 0> residues;

  bool operator==(const Numbers &) const = default;
  const Expr *find(Variable variable) const;
  void bind(Variable variable, Expr expr);
};

/// Reasons about `Numbers`, and remembers across paths what was asked of each
/// sum, so that loops forget only what does not matter.
class Solver {
public:
  Symbol getSymbol(Variable variable, Interval range);
  /// The one symbol that stands for `function(a, b)`.
  Symbol getSymbol(const void *function, const Expr &a, const Expr &b,
                   Interval range);
  /// Null for a symbol that stands for a function.
  Variable getVariable(Symbol symbol) const { return symbols[symbol].variable; }

  /// Whether it comes from few enough symbols to be worth following.
  bool isSimple(const Expr &expr) const {
    return llvm::all_of(expr.terms, [&](Term term) {
      return symbols[term.symbol].inputs.size() <= 64;
    });
  }

  Interval getRange(const Numbers &numbers, const Expr &expr) const;
  /// These return false if the path is then impossible.
  bool assume(Numbers &numbers, const Expr &expr, Interval range) const;
  bool assume(Numbers &numbers, Numbers::Residue residue) const;
  Numbers::Residue getResidue(const Numbers &numbers, Symbol symbol) const;

  /// Notes that it matters whether `expr` is negative, or what `symbol` is
  /// modulo `modulus`.
  void noteTest(const Expr &expr);
  void noteModulus(Symbol symbol, int64_t modulus);

  /// Gives `variable` a new, unknown value.
  void renew(Numbers &numbers, Variable variable, Interval range);
  /// Makes each of `variables` its own symbol, and widens what is known of it,
  /// so that a loop has finitely many states at its head.
  void carry(Numbers &numbers, ArrayRef<Variable> variables);
  /// Drops what is known of symbols that no variable holds any more.
  void prune(Numbers &numbers);

  /// Steps are counted exactly between two tests that are at most this far
  /// apart.
  int64_t exactSteps = 8;

private:
  struct SymbolInfo {
    Variable variable;
    Interval range;
    /// All that it is computed from, directly or not.
    SmallVector<Symbol, 0> inputs = {};
    int64_t modulus = 1;
    /// The first values that a loop has carried in it.
    SmallVector<int64_t, 0> points = {};
  };

  Interval getRange(const Numbers &numbers, Symbol symbol) const;
  Interval sumRanges(const Numbers &numbers, const Terms &terms) const;
  /// A modulus and a residue of the sum; modulus 0 means that it is constant.
  std::pair<int64_t, int64_t> getCongruence(const Numbers &numbers,
                                            const Terms &terms) const;
  bool isPossible(const Numbers &numbers) const;
  Interval widen(const Terms &terms, Interval range) const;
  /// Keeps what the bounds that hold `symbol` tell of the others.
  void project(Numbers &numbers, Symbol symbol);
  bool dependsOn(Symbol symbol, ArrayRef<Symbol> others) const;
  /// Drops all that refers to the present values of `stale`.
  void invalidate(Numbers &numbers, ArrayRef<Symbol> stale);

  std::vector<SymbolInfo> symbols;
  DenseMap<Variable, Symbol> byVariable;
  std::map<std::vector<int64_t>, Symbol> byFunction;
  /// For each sum, the numbers just above which a test of it changes its
  /// outcome.
  std::map<Terms, std::set<int64_t>> cuts;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_NUMBERS_H
