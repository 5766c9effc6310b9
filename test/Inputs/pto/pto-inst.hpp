//===- pto-inst.hpp - A small model of pto-isa for tests --------*- C++ -*-===//
//
// Runs the few calls that the tests' kernels make, one at a time. Every tile is
// stored plainly by rows or by columns, without boxes.
//
//===----------------------------------------------------------------------===//

#pragma once
// The names here are pto-isa's.
// NOLINTBEGIN

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#define AICORE
#define __global__
#define __gm__

using half = _Float16;
/// As on the device, it has no casts.
struct bfloat16_t {
  uint16_t bits;
};

enum pipe_t {
  PIPE_S,
  PIPE_V,
  PIPE_M,
  PIPE_MTE1,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_FIX,
  PIPE_ALL
};
enum event_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};
enum cache_line_t { ENTIRE_DATA_CACHE };
enum { DSB_ALL };
inline void set_flag(pipe_t, pipe_t, event_t) {}
inline void wait_flag(pipe_t, pipe_t, event_t) {}
inline void pipe_barrier(pipe_t) {}
inline void dcci(void *, cache_line_t) {}
inline void dsb(int) {}
inline void set_mask_norm() {}
inline void set_vector_mask(int, int) {}
inline int64_t subblock = 0;
inline int64_t get_subblockid() { return subblock; }

namespace pto {

enum class TileType { Vec, Mat, Left, Right, Acc };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class Layout { ND, DN };
enum class TileSplitAxis { TILE_UP_DOWN };
enum Direction { DIR_C2V };

alignas(64) inline char memories[5][1 << 19];

template <TileType Memory, class T, int Height, int Width,
          BLayout Order = BLayout::RowMajor, int ValidRows = Height,
          int ValidCols = Width, SLayout = SLayout::NoneBox, int = 512>
struct Tile {
  using DType = T;
  static constexpr int Rows = Height, Cols = Width;
  Tile() = default;
  explicit Tile(int extent) { (ValidRows < 0 ? rows : cols) = extent; }
  Tile(int rows, int cols) : rows(rows), cols(cols) {}
  void SetValidShape(int newRows, int newCols) {
    rows = newRows, cols = newCols;
  }
  int GetValidRow() const { return rows; }
  int GetValidCol() const { return cols; }
  uint64_t data() const { return address; }
  T &at(int row, int col) const {
    return reinterpret_cast<T *>(
        memories[int(Memory)] +
        address)[Order == BLayout::RowMajor ? row * Cols + col
                                            : col * Rows + row];
  }
  int rows = ValidRows, cols = ValidCols;
  uint64_t address = 0;
};

template <int64_t... Static>
struct Shape {
  template <class... Given>
  Shape(Given... given) {
    std::vector<int64_t> values{int64_t(given)...};
    for (size_t dim = 0, next = 0; dim < 5; ++dim)
      if (at[dim] == -1)
        at[dim] = values.at(values.size() == 5 ? dim : next++);
  }
  int64_t at[5] = {Static...};
};
template <int64_t... Static>
using Stride = Shape<Static...>;

template <class T, class Extents, class Strides, Layout = Layout::ND>
struct GlobalTensor {
  using Shape = Extents;
  using Stride = Strides;
  GlobalTensor() : GlobalTensor(nullptr, {1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}) {}
  GlobalTensor(T *base, Shape shape = {}, Stride stride = {})
      : base(base), shape(shape), stride(stride) {}
  T *data() const { return base; }
  int64_t GetShape(int dim) const { return shape.at[dim]; }
  int64_t GetStride(int dim) const { return stride.at[dim]; }
  T &at(int row, int col) const {
    return base[row * stride.at[3] + col * stride.at[4]];
  }
  T *base;
  Shape shape;
  Stride stride;
};

/// Sets each element of `dst` that is valid in `domain` to `value(row, col)`.
template <class Dst, class Domain, class Value>
void fill(Dst &dst, Domain &domain, Value value) {
  for (int row = 0; row < domain.rows; ++row)
    for (int col = 0; col < domain.cols; ++col)
      dst.at(row, col) = value(row, col);
}

#define EACH(name, value, ...)                                                 \
  template <class Dst>                                                         \
  void name(Dst &dst, __VA_ARGS__) {                                           \
    fill(dst, dst, [&]([[maybe_unused]] int r, [[maybe_unused]] int c) {       \
      return value;                                                            \
    });                                                                        \
  }
inline auto dot(auto &a, auto &b, int row, int col) {
  float sum = 0;
  for (int k = 0; k < a.cols; ++k)
    sum += float(a.at(row, k)) * float(b.at(k, col));
  return sum;
}
inline float fold(auto &a, int row, auto combine) {
  float result = a.at(row, 0);
  for (int col = 1; col < a.cols; ++col)
    result = combine(result, a.at(row, col));
  return result;
}
EACH(TLOAD, a.at(r, c), auto &a)
EACH(TMOV, a.at(r, c), auto &a)
EACH(TEXPANDS, value, float value)
EACH(TADD, a.at(r, c) + b.at(r, c), auto &a, auto &b)
EACH(TEXP, std::exp(a.at(r, c)), auto &a)
EACH(TRELU, std::max(a.at(r, c), 0.0f), auto &a)
EACH(TROWMAX, fold(a, r, fmaxf), auto &a, auto &)
EACH(TROWSUM, fold(a, r, std::plus<>()), auto &a, auto &)
EACH(TROWEXPANDSUB, a.at(r, c) - b.at(r, 0), auto &a, auto &b, auto &...)
EACH(TROWEXPANDDIV, a.at(r, c) / b.at(r, 0), auto &a, auto &b, auto &...)
EACH(TMATMUL, dot(a, b, r, c), auto &a, auto &b)
EACH(TMATMUL_ACC, dst.at(r, c) + dot(a, b, r, c), auto &, auto &a, auto &b)
#undef EACH

void TSTORE(auto &dst, auto &src) {
  fill(dst, src, [&](int row, int col) { return src.at(row, col); });
}
void TASSIGN(auto &tile, uint64_t address) { tile.address = address; }
void TRESHAPE(auto &dst, auto &src) { dst.address = src.address; }

/// One slot, which each vector core takes its half of.
template <int, Direction, int, int, int, bool>
struct TPipe {
  TPipe(float *slot, int local, int) : slot(slot), local(local) {}
  float *slot;
  int local;
};
template <class Pipe, class T, TileSplitAxis>
void TPUSH(Pipe &pipe, T &tile) {
  for (int index = 0; index < tile.rows * tile.cols; ++index)
    pipe.slot[index] = tile.at(index / tile.cols, index % tile.cols);
}
template <class Pipe, class T, TileSplitAxis>
void TPOP(Pipe &pipe, T &tile) {
  tile.address = pipe.local;
  fill(tile, tile, [&](int row, int col) {
    return pipe.slot[(subblock * tile.rows + row) * tile.cols + col];
  });
}
template <class Pipe, TileSplitAxis>
void TFREE(Pipe &) {}

} // namespace pto
// NOLINTEND
