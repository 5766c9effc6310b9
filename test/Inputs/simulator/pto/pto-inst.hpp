//===- pto-inst.hpp - A model of what the simulator refuses -----*- C++ -*-===//
//
// Each call is as strict as pto-isa's simulator, or goes wrong as it does. The
// calls that it lacks are deleted. Tiles are stored plainly, without boxes.
//
//===----------------------------------------------------------------------===//

#pragma once
// The names here are pto-isa's.
// NOLINTBEGIN

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#define AICORE
#define __gm__
#define __DAV_VEC__
#define __DAV_CUBE__

using half = _Float16;
inline void set_mask_norm() {}
inline void set_vector_mask(int, int) {}

namespace pto {

enum class TileType { Vec, Mat, Left, Right, Acc, Bias };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class PadValue { Null };
enum class CompactMode { Null, Normal };
enum class AccPhase { Unspecified, Partial, Final };
enum class RoundMode { CAST_RINT };
enum class SaturationMode { OFF };
enum class QuantType { INT8_SYM, INT8_ASYM };
enum class CmpMode { GT };

template <TileType Memory, class T, int Height, int Width,
          BLayout Order = BLayout::RowMajor, int VR = Height, int VC = Width,
          SLayout Inner = SLayout::NoneBox, int Box = 512,
          PadValue = PadValue::Null, CompactMode = CompactMode::Null>
struct Tile {
  using DType = T;
  static constexpr auto Loc = Memory;
  static constexpr auto BFractal = Order;
  static constexpr auto SFractal = Inner;
  static constexpr int Rows = Height, Cols = Width, ValidRow = VR,
                       ValidCol = VC, SFractalSize = Box;
  Tile() = default;
  Tile(int rows, int cols) : rows(rows), cols(cols) {}
  void SetValidRow(int count) { rows = count; }
  void SetValidShape(int height, int width) { rows = height, cols = width; }
  int GetValidRow() const { return rows; }
  int GetValidCol() const { return cols; }
  T *&data() { return start; }
  T &GetElement(int r, int c) {
    return start[Order == BLayout::RowMajor ? r * Cols + c : c * Rows + r];
  }
  void SetElement(int r, int c, T value) { GetElement(r, c) = value; }
  int rows = VR, cols = VC;
  T *start = nullptr;
};
template <class T>
constexpr bool is_tile_data_v = requires { T::Loc; };

template <int...>
struct Shape {};
template <int...>
struct Stride {};
template <class T, class, class>
struct GlobalTensor {
  GlobalTensor(T *base) : base(base) {}
  T *base;
};

alignas(64) inline char memories[6][1 << 18];

/// Any address outside the memories is taken for an offset.
template <class T, class Address>
void TASSIGN(T &tile, Address address) {
  uint64_t at = address;
  if (at - uint64_t(memories) >= sizeof memories)
    at += uint64_t(memories[int(T::Loc)]);
  tile.data() = (typename T::DType *)at;
}
template <class D, class S>
void TRESHAPE(D &dst, S &src) {
  static_assert(std::is_integral_v<typename D::DType> ==
                std::is_integral_v<typename S::DType>);
  dst.data() = (typename D::DType *)src.data();
}

#define AT(tile) tile.GetElement(r, c)
template <class D>
void fill(D &dst, auto value) {
  for (int r = 0; r < dst.rows; ++r)
    for (int c = 0; c < dst.cols; ++c)
      AT(dst) = (typename D::DType)value(r, c);
}
void clear(auto &dst) { std::fill_n(dst.data(), dst.Rows * dst.Cols, 0); }
auto sum(int count, auto term) {
  decltype(+term(0)) total = 0;
  for (int index = 0; index < count; ++index)
    total += term(index);
  return total;
}

// clang-format off
#define FILL(value) fill(dst, [&]([[maybe_unused]] int r, [[maybe_unused]] int c) { return value; })
#define WANT(...) static_assert(__VA_ARGS__)
#define SAME(a, b) WANT(std::is_same_v<a, b>)
#define CALL(...) template <__VA_ARGS__, class... Events> void
#define EVENTS Events &...

CALL(class D, class W, class T, int) TCI(D &, T, W &, EVENTS) = delete;
CALL(class D, class T, int) TCI(D &dst, T start, EVENTS) { FILL(start + c); }
CALL(class D, class S, class W) TCVT(D &, S &, W &, RoundMode, SaturationMode, EVENTS) = delete;
CALL(class D, class S) TCVT(D &dst, S &a, RoundMode, SaturationMode, EVENTS) { FILL(AT(a)); }
CALL(auto, class D, class S, class P, class W) TQUANT(D &, S &, P &, W &, P * = nullptr, EVENTS) = delete;
CALL(auto, class D, class S, class P) TQUANT(D &dst, S &a, P &scale, P *offset = nullptr, EVENTS) {
  FILL(AT(a) * scale.GetElement(r, 0) + (offset ? offset->GetElement(r, 0) : 0));
}
CALL(class D, class S, class W) TREMS(D &dst, S &a, typename S::DType x, W &, EVENTS) { SAME(D, W); FILL(AT(a) % x); }
CALL(class D, class S, class W) TXORS(D &dst, S &a, typename S::DType x, W &, EVENTS) { SAME(D, W); FILL(AT(a) ^ x); }

CALL(class D, class S) TADDS(D &dst, S &a, float x, EVENTS) { WANT(D::BFractal == BLayout::RowMajor); FILL(AT(a) + x); }
CALL(class D, class A, class B) TADD(D &dst, A &a, B &b, EVENTS) { SAME(D, A); SAME(D, B); FILL(AT(a) + AT(b)); }
CALL(class D, class S) TABS(D &dst, S &a, EVENTS) { SAME(D, S); FILL(std::abs(AT(a))); }
CALL(class D, class S) TSQRT(D &dst, S &a, EVENTS) { WANT(D::ValidRow == S::ValidRow); FILL(std::sqrt(AT(a))); }
CALL(class D, class S) TRSQRT(D &dst, S &a, EVENTS) { WANT(D::ValidRow == S::ValidRow); FILL(1 / std::sqrt(AT(a))); }
CALL(class D, class A, class B, class W) TPOW(D &dst, A &a, B &b, W &, EVENTS) {
  FILL(std::pow(a.data()[r * D::Cols + c], b.data()[r * D::Cols + c]));
}
CALL(class D, class M, class W) TSEL(D &dst, M &mask, D &a, D &b, W &, EVENTS) {
  FILL(mask.GetElement(r, c / 8) >> c % 8 & 1 ? AT(a) : AT(b));
}

CALL(class D, class S, class W) TTRANS(D &dst, S &a, W &, EVENTS) { WANT(D::ValidRow == S::ValidCol); FILL(a.GetElement(c, r)); }
CALL(class D, class S, class W) TROWSUM(D &dst, S &a, W &, EVENTS) {
  WANT(D::Rows == S::Rows);
  FILL(sum(a.cols, [&](int k) { return a.GetElement(r, k); }));
}
CALL(class D, class S) TCOLSUM(D &dst, S &a, EVENTS) {
  WANT(D::Cols == S::Cols);
  FILL(sum(a.rows, [&](int k) { return a.GetElement(k, c); }));
}
CALL(class D, class S, class W) TCOLSUM(D &dst, S &a, W &, bool, EVENTS) { TCOLSUM(dst, a); }
CALL(class D, class S) TCOLMAX(D &dst, S &a, EVENTS) {
  WANT(D::Cols == S::Cols);
  for (int k = 0; k < a.rows; ++k)
    FILL(k ? std::max(AT(dst), a.GetElement(k, c)) : AT(a));
}
/// Gives each value and its index, for sources that descend already.
template <class D, class S, class I> void TSORT32(D &dst, S &a, I &idx) {
  WANT(S::Cols == I::Cols);
  if (a.rows == idx.rows)
    FILL(c % 2 ? __builtin_bit_cast(float, idx.GetElement(r, c / 2)) : a.GetElement(r, c / 2));
}
CALL(class D, class A, class B, class I, class J, class K) TPARTARGMAX(D &dst, A &a, B &b, I &at, J &inA, K &inB, EVENTS) {
  FILL((at.data()[r * D::Cols + c] = AT(a) > AT(b) ? inA.data()[r * A::Cols + c] : inB.data()[r * B::Cols + c],
        std::max(AT(a), AT(b))));
}

template <class D, class A, class B> float dot(D &, A &a, B &b, int r, int c) {
  WANT(A::Rows == D::Rows && A::Cols == B::Rows && B::Cols == D::Cols);
  return sum(a.cols, [&](int k) { return a.GetElement(r, k) * b.GetElement(k, c); });
}
CALL(class D, class A, class B) TMATMUL(D &dst, A &a, B &b, EVENTS) { FILL(dot(dst, a, b, r, c)); }
CALL(class D, class A, class B) TMATMUL_ACC(D &dst, D &acc, A &a, B &b, EVENTS) { FILL(AT(acc) + dot(dst, a, b, r, c)); }
CALL(class D, class A, class B, class C) TMATMUL_BIAS(D &dst, A &a, B &b, C &bias, EVENTS) {
  FILL(bias.GetElement(0, c) + dot(dst, a, b, r, c));
}

CALL(class D, class G) TLOAD(D &dst, G &src, EVENTS) { clear(dst), FILL(src.base[r * dst.cols + c]); }
CALL(class D, class A, class B) TCMP(D &dst, A &a, B &b, CmpMode, EVENTS) {
  clear(dst), FILL(sum(8, [&](int k) { return (a.GetElement(r, 8 * c + k) > b.GetElement(r, 8 * c + k)) << k; }));
}
CALL(class D, class S) TCMPS(D &dst, S &a, typename S::DType x, CmpMode, EVENTS) {
  clear(dst), FILL(sum(8, [&](int k) { return (a.GetElement(r, 8 * c + k) > x) << k; }));
}
CALL(class D, class S) TMOV(D &dst, S &a, uint64_t, EVENTS) { FILL(AT(a)); }
CALL(class D, class S) TEXTRACT(D &dst, S &a, uint64_t scale, uint16_t, uint16_t, EVENTS) {
  FILL(AT(a) * __builtin_bit_cast(float, uint32_t(scale)));
}
// clang-format on

} // namespace pto
// NOLINTEND
