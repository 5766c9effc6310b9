//===- Interval.cpp - Bounds on an integer --------------------------------===//

#include "pto/Analysis/Interval.h"

#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

Interval Interval::ofType(Type type) {
  unsigned width = std::clamp(getIntegerWidth(type), 1U, 64U);
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

/// A bound that saturated on its wrong side still has to be a finite one.
static Interval between(__int128 low, __int128 high) {
  constexpr int64_t most = Interval::unbounded;
  return {int64_t(std::clamp<__int128>(low, -most, most - 1)),
          int64_t(std::clamp<__int128>(high, 1 - most, most))};
}

Interval Interval::operator+(Interval other) const {
  return between(
      std::min(low, other.low) <= -unbounded ? -unbounded : low + other.low,
      std::max(high, other.high) >= unbounded ? unbounded : high + other.high);
}

Interval Interval::operator*(Interval other) const {
  auto isSmall = [](Interval each) {
    return llvm::isInt<31>(each.low) && llvm::isInt<31>(each.high);
  };
  if (other.low == other.high && isSmall(other) && isSmall(*this))
    return {std::min(low * other.low, high * other.low),
            std::max(low * other.low, high * other.low)};
  auto [least, most] =
      std::minmax({__int128(low) * other.low, __int128(low) * other.high,
                   __int128(high) * other.low, __int128(high) * other.high});
  return between(least, most);
}
