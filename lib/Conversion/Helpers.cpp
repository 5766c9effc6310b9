//===- Helpers.cpp - C++ for what has no operator and no library call -----===//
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
  /// Whether it gives an older pto-isa a name that newer ones have.
  bool isForOlderLibrary = false;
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
  float f = float(int64_t(size / unit | (size % unit != 0))) * float(int64_t(unit));
  return x > 0 || size == 0 ? f : -f;
})"},
    {"ptoas_round",
     R"(// Rounds towards the floor, the ceiling or zero, to odd, or to nearest with ties away.
template <char Mode, class Bits, class From, class To> AICORE inline To ptoas_round(From x, To nearest) {
  auto size = [](Bits bits) {
    From y;
    if constexpr (__is_same(To, bfloat16_t)) y = __builtin_bit_cast(float, uint32_t(bits) << 16);
    else y = float(__builtin_bit_cast(To, bits));
    return y < 0 ? -y : y;
  };
  From wanted = x < 0 ? -x : x;
  Bits low = __builtin_bit_cast(Bits, nearest);
  if (x != x || size(low) == wanted || (Mode == 'a' && size(low) > wanted)) return nearest;
  low -= size(low) > wanted;
  bool up = Mode == 'c' ? x > 0 : Mode == 'f' ? x < 0 : Mode == 'o' ? low % 2 == 0
          : Mode == 'a' && wanted - size(low) == size(low + 1) - wanted;
  return __builtin_bit_cast(To, Bits(low + up));
})"},
    // The device compiler has no casts of bf16, nor between floats and unsigned
    // types.
    {"ptoas_from_bf16",
     R"(AICORE inline float ptoas_from_bf16(bfloat16_t x) {
  return __builtin_bit_cast(float, uint32_t(__builtin_bit_cast(uint16_t, x)) << 16);
})"},
    {"ptoas_to_bf16",
     R"(AICORE inline bfloat16_t ptoas_to_bf16(float x) {
  uint32_t bits = __builtin_bit_cast(uint32_t, x);
  bits = x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return __builtin_bit_cast(bfloat16_t, uint16_t(bits >> 16));
})"},
    {"ptoas_from_u64",
     R"(template <class T> AICORE inline T ptoas_from_u64(uint64_t x) {
  return int64_t(x) >= 0 ? T(int64_t(x)) : 2 * T(int64_t(x >> 1 | (x & 1)));
})"},
    {"ptoas_to_u64",
     R"(template <class T> AICORE inline uint64_t ptoas_to_u64(T x) {
  return x < T(0x1p63f) ? uint64_t(int64_t(x)) : uint64_t(int64_t(x - T(0x1p63f))) | 1ull << 63;
})"},
    {"ptoas_move_window",
     R"(// Copies what is valid in both of two tiles of different pitches.
template <class D, class S> AICORE inline void ptoas_move_window(D& dst, S& src) {
  int rows = dst.GetValidRow() < src.GetValidRow() ? dst.GetValidRow() : src.GetValidRow();
  int cols = dst.GetValidCol() < src.GetValidCol() ? dst.GetValidCol() : src.GetValidCol();
  Tile<TileType::Vec, typename S::DType, S::Rows, D::Cols, BLayout::RowMajor, -1, -1> to(rows, cols);
  Tile<TileType::Vec, typename S::DType, S::Rows, S::Cols, BLayout::RowMajor, -1, -1> from(rows, cols);
  TASSIGN(to, (uint64_t) dst.data());
  TASSIGN(from, (uint64_t) src.data());
  if constexpr (S::Cols < D::Cols) TINSERT(to, from, 0, 0);
  else TEXTRACT(to, from, 0, 0);
})"},
    {"ptoas_move_rows",
     R"(// Copies bytes between two pitches; pto-isa does that only for a constant, even width.
template <class D, class S> AICORE inline void ptoas_move_rows(D& dst, S& src) {
  int rows = dst.GetValidRow() < src.GetValidRow() ? dst.GetValidRow() : src.GetValidRow();
  int cols = dst.GetValidCol() < src.GetValidCol() ? dst.GetValidCol() : src.GetValidCol();
  Tile<TileType::Vec, typename S::DType, 1, (S::Cols < D::Cols ? S::Cols : D::Cols), BLayout::RowMajor, 1, -1> to(cols), from(cols);
  for (int row = 0; row < rows; ++row) {
    TASSIGN(to, (uint64_t) dst.data() + row * D::Cols);
    TASSIGN(from, (uint64_t) src.data() + row * S::Cols);
    TMOV(to, from);
  }
})"},
    {"ptoas_subtract",
     R"(// TSUBS negates its scalar as a float, which holds 24 bits.
template <class D, class S> AICORE inline auto ptoas_subtract(D& dst, S& src, int32_t x) {
  if (x >= -0x7fffffff && int64_t(float(x)) == x) return TSUBS(dst, src, x);
  return TADDS(dst, src, int32_t(0 - uint32_t(x)));
})"},
    {"TMADD",
     R"(template <class... T> AICORE inline auto TMADD(T&... tiles) { return TFUSEDMULADD(tiles...); })",
     true},
    {"TMULA",
     R"(template <class... T> AICORE inline auto TMULA(T&... tiles) { return TMULADDDST(tiles...); })",
     true},
    {"TPARTSEL",
     R"(template <class... T> AICORE inline auto TPARTSEL(T&... tiles) { return TSEL_IMPL(tiles...); })",
     true},
    {"TLoadL2Hint",
     R"(enum class TLoadL2Hint { NormalFirstVictim, NormalLastVictim, NormalPersistent, NotAllocKeep, NotAllocClean, NotAllocDrop };
template <TLoadL2Hint, class T, class G> AICORE inline auto TLOAD(T& dst, G& src) { return TLOAD(dst, src); })",
     true},
    {"TStoreL2Hint",
     R"(enum class TStoreL2Hint { NormalFirstVictim, NormalLastVictim, NormalPersistent, NotAllocClean };
template <TStoreL2Hint, class T, class G, auto... Modes, class... Scale>
AICORE inline auto TSTORE(G& dst, T& src, Scale... scale) { return pto::TSTORE<T, G, Modes...>(dst, src, scale...); }
template <TStoreL2Hint, STPhase Phase, class T, class G, auto... Modes, class... Scale>
AICORE inline auto TSTORE(G& dst, T& src, Scale... scale) { return pto::TSTORE<Phase, T, G, Modes...>(dst, src, scale...); }
template <TStoreL2Hint, class T, class G, class F, auto... Modes>
AICORE inline auto TSTORE(G& dst, T& src, F& scales) { return TSTORE_FP<T, G, F, Modes...>(dst, src, scales); })",
     true},
};

/// The header went when its call was renamed, which was before the other names
/// came.
static constexpr llvm::StringLiteral ifOlderLibrary =
    "#if __has_include(<pto/npu/a5/TFusedMulAdd.hpp>) // An older pto-isa\n";

StringRef pto::useHelper(CppTypes &types, StringRef name) {
  for (const Helper &helper : helpers)
    if (helper.name == name.split('<').first)
      types.define(helper.name, helper.isForOlderLibrary
                                    ? ifOlderLibrary + helper.text + "\n#endif"
                                    : Twine(helper.text));
  return name;
}
