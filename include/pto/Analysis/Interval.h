//===- Interval.h - Bounds on an integer ------------------------*- C++ -*-===//

#ifndef PTO_ANALYSIS_INTERVAL_H
#define PTO_ANALYSIS_INTERVAL_H

#include "mlir/IR/Types.h"

namespace mlir::pto {

/// Inclusive bounds on an integer that is read as signed. The operators
/// saturate: to them, `unbounded` and its negative stand for no bound.
struct Interval {
  static constexpr int64_t unbounded = int64_t(1) << 61;

  int64_t low = -unbounded, high = unbounded;

  static Interval of(int64_t value) { return Interval{1, 1} * value; }
  /// All values of an integer type, exactly.
  static Interval ofType(Type type);

  bool isPoint() const { return low == high && std::abs(low) < unbounded; }
  bool contains(Interval other) const {
    return low <= other.low && other.high <= high;
  }
  /// The least interval that contains both.
  Interval hull(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  /// Bounds on the lesser and on the greater of two integers.
  Interval min(Interval other) const {
    return {std::min(low, other.low), std::min(high, other.high)};
  }
  Interval max(Interval other) const {
    return {std::max(low, other.low), std::max(high, other.high)};
  }
  Interval operator+(Interval other) const;
  Interval operator*(Interval other) const;
  Interval operator*(int64_t factor) const {
    return *this * Interval{factor, factor};
  }
};

} // namespace mlir::pto

#endif // PTO_ANALYSIS_INTERVAL_H
