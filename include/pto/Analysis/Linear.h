//===- Linear.h - Integers as sums of unknowns ------------------*- C++ -*-===//
//
// Describes integer values well enough to bound the difference between two of
// them, within one loop iteration or some iterations apart. Arithmetic on 64
// bits is taken not to wrap. Presburger sets could not hold the products of
// unknowns that dynamic strides give.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ANALYSIS_LINEAR_H
#define PTO_ANALYSIS_LINEAR_H

#include "mlir/IR/Operation.h"
#include "pto/Analysis/Interval.h"

#include <map>

namespace mlir::pto {

struct Derivation;

/// A bit per function argument, by position.
using ArgumentSet = uint64_t;

/// `constant` plus multiples of unknowns.
struct Linear {
  struct Term {
    unsigned unknown;
    int64_t factor;
    bool operator==(const Term &other) const {
      return unknown == other.unknown && factor == other.factor;
    }
  };
  int64_t constant = 0;
  /// Ordered by unknown.
  SmallVector<Term, 2> terms = {};
  Interval range = {0, 0};
  /// The arguments that must not be negative for all this to hold.
  ArgumentSet assumed = 0;
};

/// How an earlier and a later execution of two ops lie to each other.
struct Lag {
  /// The depth, from 1, of the outermost loop that moved on in between.
  unsigned depth;
  /// How many iterations it moved on.
  Interval iterations;

  static Lag sameIteration() { return {~0U, {0, 0}}; }
  static Lag unrelated() { return {0, {}}; }
};

class LinearForms {
public:
  /// If `optimistic`, integer arguments are assumed not to be negative.
  explicit LinearForms(bool optimistic) : optimistic(optimistic) {}

  /// Any value that is not arithmetic, even a pointer, is its own unknown.
  Linear get(Value value);
  Linear constant(int64_t value);
  /// `a + b * factor`.
  Linear add(const Linear &a, const Linear &b, int64_t factor = 1);
  /// `start` plus `sign` times the bytes from the source of `step` to its
  /// result.
  Linear addOffset(Linear start, const Derivation &step, int64_t sign = 1);
  Linear multiply(const Linear &a, const Linear &b);
  /// A new unknown that changes with the loops down to `depth`.
  Linear unknown(unsigned depth, Interval range = {});

  /// The number of iterations that `loop` has completed.
  Linear getIteration(Operation *loop);
  /// The same over all its runs since `outer`, a loop around it, began.
  Linear getRunningIteration(Operation *loop, Operation *outer);
  /// How often the body of a loop runs.
  Interval getTrips(Operation *loop);
  /// The number of loops around `block`.
  unsigned getDepth(Block *block);

  /// Bounds `later - earlier`; given a modulus, only up to multiples of it.
  Interval subtract(const Linear &later, const Linear &earlier, Lag lag,
                    int64_t modulus = 0) const;

private:
  struct Unknown {
    enum Kind : uint8_t {
      Opaque,
      /// Grows by one in each iteration of the loop at `depth`.
      Counter,
      /// Grows by at least one in each.
      Progress,
      /// `dividend / divisor`, rounded down.
      Quotient
    };
    Kind kind;
    unsigned depth;
    Interval range;
    ArgumentSet assumed = 0;
    Linear dividend = {};
    int64_t divisor = 0;
  };

  Linear compute(Value value);
  std::optional<Linear> computeArithmetic(Operation *op);
  Linear computeLoopVariable(BlockArgument variable);
  Linear opaque(Value value);
  Linear computeTrips(Operation *loop);
  Linear divide(const Linear &dividend, int64_t divisor, bool roundsDown);
  Linear remainder(const Linear &dividend, int64_t divisor, bool roundsDown);
  /// The one unknown that stands for `function(a, b)`.
  Linear apply(char function, const Linear &a, const Linear &b, Interval range);
  Linear name(unsigned unknown) const;
  unsigned getDepth(const Linear &form) const;

  bool optimistic;
  SmallVector<Unknown, 0> unknowns;
  DenseMap<Value, Linear> forms;
  DenseMap<Operation *, unsigned> counters;
  DenseMap<std::pair<Operation *, Operation *>, Linear> earlierIterations;
  DenseMap<Block *, unsigned> depths;
  std::map<SmallVector<int64_t, 12>, unsigned> applications;
};

/// The result of an `arith` op on integers, given those of its operands.
std::optional<int64_t> evaluateArithmetic(Operation *op,
                                          ArrayRef<int64_t> operands);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_LINEAR_H
