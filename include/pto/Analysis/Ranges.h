//===- Ranges.h - Bounds on integer values ----------------------*- C++ -*-===//

#ifndef PTO_ANALYSIS_RANGES_H
#define PTO_ANALYSIS_RANGES_H

#include "mlir/IR/Operation.h"
#include "pto/Analysis/Interval.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::pto {

/// Bounds for the integers of a function, from one pass in program order.
/// Unlike `LinearForms` it allows for every wrap, so the lowering may rely on
/// it. Values that loops carry are unbounded. MLIR's data-flow solver would add
/// a quarter to the time of a translation.
class Ranges {
public:
  explicit Ranges(Operation *function);

  Interval operator[](Value value) const;

  /// Whether the result of an addition, subtraction or product always fits its
  /// type.
  bool cannotWrap(Operation *op) const { return exact.contains(op); }

  /// Bounds the results of a new op, and what lies within it.
  void update(Operation *op);

private:
  std::optional<Interval> compute(Operation *op);

  DenseMap<Value, Interval> bounds;
  DenseSet<Operation *> exact;
};

} // namespace mlir::pto

#endif // PTO_ANALYSIS_RANGES_H
