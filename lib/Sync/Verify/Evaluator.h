//===- Evaluator.h - Runs integer ops on what a path knows ------*- C++ -*-===//

#ifndef PTO_SYNC_VERIFY_EVALUATOR_H
#define PTO_SYNC_VERIFY_EVALUATOR_H

#include "Numbers.h"
#include "pto/Analysis/Hazards.h"

namespace mlir::pto::sync {

/// Takes one way through a step that may split a path. Each question that the
/// numbers do not decide is a choice; `explore` repeats the step until it has
/// taken every sequence of choices.
class Evaluator {
public:
  /// Calls `step`, and then `take` with the numbers of each way that is
  /// possible.
  static void explore(Solver &solver, Hazards &hazards, const Numbers &numbers,
                      function_ref<void(Evaluator &)> step,
                      function_ref<void(Numbers &&)> take);

  /// An integer; the address of a tile; or the roots of a view or a pointer.
  Expr get(Value value);
  /// Binds the results of `op`, or what it stores in an array.
  void run(Operation *op);
  /// Gives `value` a new, unknown value.
  void renew(Value value);

  bool isLess(const Expr &a, const Expr &b, bool isUnsigned = false);
  bool isTrue(Value condition) { return !isEqual(get(condition), {0}); }
  bool isEqual(const Expr &a, const Expr &b) {
    return !isLess(a, b) && !isLess(b, a);
  }
  /// Takes each number in turn, unless there may be more than `limit`.
  std::optional<int64_t> enumerate(const Expr &expr, int64_t limit);
  void assume(const Expr &expr, Interval range);
  /// `a + b * factor`, which is a symbol of its own if it grows too large.
  Expr add(const Expr &a, const Expr &b, int64_t factor = 1);

  /// The positions in a loop's counter that hold the trips so far, and the sum
  /// of their steps.
  static constexpr int64_t trips = -1, progress = -2;

  Numbers numbers;

private:
  Evaluator(Solver &solver, Hazards &hazards)
      : solver(solver), hazards(hazards) {}

  int64_t choose(int64_t count);
  std::optional<int64_t> getNumber(const Expr &expr) const;
  /// From 0 up, whatever the sign of `expr`.
  std::optional<int64_t> getModulo(const Expr &expr, int64_t modulus);
  Expr divideDown(const Expr &expr, int64_t divisor);
  Expr divide(Operation *op, const Expr &a, const Expr &b);
  std::optional<Expr> computeBits(Operation *op, const Expr &a, const Expr &b);
  std::optional<Expr> computeExactly(Operation *op, ArrayRef<Expr> inputs);
  std::optional<Expr> compute(Operation *op);
  std::optional<Expr> computeHandle(Value handle);
  void accessArray(Operation *op);
  void move(Value tile, Value address);

  Solver &solver;
  Hazards &hazards;
  /// The way taken at each choice so far, and how many there are.
  SmallVector<std::pair<int64_t, int64_t>> choices;
  size_t depth = 0;
  bool isPossible = true;
};

/// Whether `value` names an array of integers on the stack.
inline bool isArray(Value value) {
  return isa<EventIdArrayType, LocalArrayType>(value.getType());
}

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_EVALUATOR_H
