//===- Helpers.cpp - C++ for the scalar ops that have no operator ---------===//
//
// Only the helpers that a module uses are emitted. PyPTO rewrites `AICORE
// void`, so none returns void.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Helper {
  llvm::StringLiteral name, text;
};
} // namespace

static constexpr Helper helpers[] = {
    {"ptoas_wrap",
     R"(template <int Bits> AICORE inline int64_t ptoas_wrap(uint64_t x) {
  return int64_t(x << (64 - Bits)) >> (64 - Bits);
})"},
    {"ptoas_unsigned",
     R"(template <int Bits> AICORE inline uint64_t ptoas_unsigned(uint64_t x) {
  return x << (64 - Bits) >> (64 - Bits);
})"},
    {"ptoas_floor_div",
     R"(AICORE inline int64_t ptoas_floor_div(int64_t a, int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
})"},
    {"ptoas_ceil_div",
     R"(AICORE inline int64_t ptoas_ceil_div(int64_t a, int64_t b) {
  return a / b + (a % b != 0 && (a < 0) == (b < 0));
})"},
    {"ptoas_ceil_udiv",
     R"(AICORE inline uint64_t ptoas_ceil_udiv(uint64_t a, uint64_t b) {
  return a / b + (a % b != 0);
})"},
    {"ptoas_mul_high",
     R"(template <bool Signed> AICORE inline uint64_t ptoas_mul_high(uint64_t a, uint64_t b) {
  uint64_t a0 = uint32_t(a), a1 = a >> 32, b0 = uint32_t(b), b1 = b >> 32;
  uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
  uint64_t high = a1 * b1 + (middle >> 32) + ((a0 * b1 + uint32_t(middle)) >> 32);
  return Signed ? high - (a >> 63) * b - (b >> 63) * a : high;
})"},
    {"ptoas_max",
     R"(// A NaN wins if KeepNaN, and else loses. Zero is above negative zero.
template <bool KeepNaN, class T> AICORE inline T ptoas_max(T a, T b) {
  if (a != a || b != b) return (a != a) == KeepNaN ? a : b;
  return a == b ? (__builtin_signbit(a) ? b : a) : a > b ? a : b;
})"},
    {"ptoas_min",
     R"(// A NaN wins if KeepNaN, and else loses. Negative zero is below zero.
template <bool KeepNaN, class T> AICORE inline T ptoas_min(T a, T b) {
  if (a != a || b != b) return (a != a) == KeepNaN ? a : b;
  return a == b ? (__builtin_signbit(a) ? a : b) : a < b ? a : b;
})"},
    {"ptoas_narrow_double",
     R"(// Rounds to odd, so that rounding again to 16 bits is as good as rounding once.
AICORE inline float ptoas_narrow_double(double x) {
  float f = float(x);
  if (f == x || x != x) return f;
  uint32_t bits = __builtin_bit_cast(uint32_t, f) - (x < 0 ? f < x : f > x);
  return __builtin_bit_cast(float, bits | 1);
})"},
    {"ptoas_narrow_int",
     R"(// Rounds to odd, so that rounding again to 16 bits is as good as rounding once.
template <class T> AICORE inline float ptoas_narrow_int(T x) {
  uint64_t size = x > 0 ? uint64_t(x) : 0 - uint64_t(x), unit = 1;
  while (size / unit >> 24) unit *= 2;
  float f = float((size / unit | (size % unit != 0)) * unit);
  return x > 0 || size == 0 ? f : -f;
})"},
};

StringRef pto::useHelper(CppTypes &types, StringRef name) {
  for (const Helper &helper : helpers)
    if (helper.name == name.split('<').first)
      types.define(helper.name, helper.text);
  return name;
}
