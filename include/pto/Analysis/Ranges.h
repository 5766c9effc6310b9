//===- Ranges.h - Bounds on integer values ----------------------*- C++ -*-===//

#ifndef PTO_ANALYSIS_RANGES_H
#define PTO_ANALYSIS_RANGES_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::pto {

/// The width of an integer type; `index` has 64 bits.
unsigned getIntegerWidth(Type type);

/// The value of an integer constant, read as signed.
std::optional<int64_t> getConstant(Value value);

/// Inclusive bounds on an integer that is read as signed.
struct Bounds {
  int64_t min, max;

  static Bounds of(Type type);
  bool contains(Bounds other) const {
    return min <= other.min && other.max <= max;
  }
};

/// Bounds for the integers of a function, from one pass in program order.
/// Values that loops carry are unbounded. MLIR's data-flow solver would take
/// longer than the rest of the translation.
class Ranges {
public:
  explicit Ranges(Operation *function);

  Bounds operator[](Value value) const;

  /// Whether the result of an addition, subtraction or product always fits its
  /// type.
  bool cannotWrap(Operation *op) const { return exact.contains(op); }

private:
  void visit(Operation *op);
  std::optional<Bounds> compute(Operation *op);

  DenseMap<Value, Bounds> bounds;
  DenseSet<Operation *> exact;
};

} // namespace mlir::pto

#endif // PTO_ANALYSIS_RANGES_H
