//===- pto-inst.hpp - A small model of pto-isa ------------------*- C++ -*-===//
//
// Runs the calls that the tests, the samples and the guide make, one at a time,
// with a thread for each core. It is installed, and users check their kernels
// on it: a form of a call that it does not model must fail to compile.
//
//===----------------------------------------------------------------------===//

#pragma once
// The names here are pto-isa's.
// NOLINTBEGIN

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <sched.h>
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
inline thread_local int64_t subblock = 0;

namespace pto::cpu_sim {
struct RuntimeConfig {
  uint32_t num_cores = 1;
};
inline RuntimeConfig config;
inline thread_local uint32_t block = 0, subblocks = 1;
inline void *(*injected_pipe_shared_state_hook)(uint64_t, size_t) = nullptr;
inline RuntimeConfig &runtime_config() { return config; }
inline void EnsureRuntimeInitialized() {}
inline void set_execution_context(uint32_t outer, uint32_t inner,
                                  uint32_t count) {
  block = outer, subblock = inner, subblocks = count;
}
} // namespace pto::cpu_sim

inline int64_t get_block_idx() { return pto::cpu_sim::block; }
inline int64_t get_block_num() { return pto::cpu_sim::config.num_cores; }
inline int64_t get_subblockid() { return subblock; }
inline int64_t get_subblockdim() { return pto::cpu_sim::subblocks; }

namespace pto {

enum class TileType { Vec, Mat, Left, Right, Acc };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class Layout { ND, DN };
enum class TileSplitAxis { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT };
enum class RoundMode { CAST_RINT };
enum class SaturationMode { OFF };
enum class NPUArch { A2A3, A5 };
enum Direction {
  DIR_C2V,
  DIR_V2C,
  DIR_BOTH,
  DIR_C2V_GM = DIR_C2V,
  DIR_V2C_GM = DIR_V2C,
  DIR_BOTH_GM = DIR_BOTH
};

alignas(64) inline thread_local char memories[5][1 << 19];

struct NPUMemoryModel {
  static NPUMemoryModel Instance() { return {}; }
  /// A float that nothing has written is then a NaN.
  void Initialize(NPUArch) { std::memset(memories, 0xff, sizeof memories); }
};

template <TileType Memory, class T, int Height, int Width,
          BLayout Order = BLayout::RowMajor, int ValidRows = Height,
          int ValidCols = Width, SLayout Inner = SLayout::NoneBox,
          int Box = 512>
struct Tile {
  using DType = T;
  static constexpr auto Loc = Memory;
  static constexpr auto BFractal = Order;
  static constexpr auto SFractal = Inner;
  static constexpr int Rows = Height, Cols = Width, SFractalSize = Box;
  Tile() = default;
  explicit Tile(int extent) { (ValidRows < 0 ? rows : cols) = extent; }
  Tile(int rows, int cols) : rows(rows), cols(cols) {}
  void SetValidShape(int newRows, int newCols) {
    rows = newRows, cols = newCols;
  }
  int GetValidRow() const { return rows; }
  int GetValidCol() const { return cols; }
  T *&data() { return start; }
  T &at(int row, int col) const {
    constexpr bool isBoxed = Inner != SLayout::NoneBox,
                   boxByRows = Inner == SLayout::RowMajor;
    constexpr int line = isBoxed ? Box / 16 / sizeof(T) : 1,
                  lines = isBoxed ? 16 : 1, tall = boxByRows ? lines : line,
                  wide = boxByRows ? line : lines;
    int r = row % tall, c = col % wide;
    int box = Order == BLayout::RowMajor ? (row - r) * Cols + (col - c) * tall
                                         : (col - c) * Rows + (row - r) * wide;
    return start[box + (boxByRows ? r * wide + c : c * tall + r)];
  }
  T GetElement(int row, int col) const { return at(row, col); }
  void SetElement(int row, int col, T value) { at(row, col) = value; }
  int rows = ValidRows, cols = ValidCols;
  T *start = reinterpret_cast<T *>(memories[int(Memory)]);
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

template <class T, class Extents, class Strides, Layout Order = Layout::ND>
struct GlobalTensor {
  using Shape = Extents;
  using Stride = Strides;
  GlobalTensor() : GlobalTensor(nullptr, {1, 1, 1, 1, 1}, {1, 1, 1, 1, 1}) {}
  GlobalTensor(T *base, Shape shape = {}, Stride stride = {})
      : base(base), shape(shape), stride(stride) {}
  T *data() const { return base; }
  int64_t GetShape(int dim) const { return shape.at[dim]; }
  int64_t GetStride(int dim) const { return stride.at[dim]; }
  /// The three outer dimensions continue the rows, or for DN the columns.
  T &at(int row, int col) const {
    constexpr bool byRows = Order == Layout::ND;
    int64_t line = byRows ? row : col,
            offset = byRows ? col * stride.at[4] : row * stride.at[3];
    for (int dim : {byRows ? 3 : 4, 2, 1}) {
      int64_t extent = std::max<int64_t>(shape.at[dim], 1);
      offset += line % extent * stride.at[dim];
      line /= extent;
    }
    return base[offset + line * stride.at[0]];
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

/// As in pto-isa, the trailing pack lets an overload in the output win.
#define EACH(name, value, ...)                                                 \
  template <class Dst>                                                         \
  void name(Dst &dst, __VA_ARGS__, auto &...) {                                \
    fill(dst, dst, [&]([[maybe_unused]] int r, [[maybe_unused]] int c) {       \
      return value;                                                            \
    });                                                                        \
  }
/// The type in which the elements of a tile are summed.
template <class T>
using Wide =
    std::conditional_t<std::is_integral_v<typename T::DType>, int64_t, float>;
template <class A>
auto dot(A &a, auto &b, int row, int col) {
  Wide<A> sum = 0;
  for (int k = 0; k < a.cols; ++k)
    sum += Wide<A>(a.at(row, k)) * Wide<A>(b.at(k, col));
  return sum;
}
template <class A>
auto fold(A &a, int row, auto combine) {
  Wide<A> result = a.at(row, 0);
  for (int col = 1; col < a.cols; ++col)
    result = combine(result, Wide<A>(a.at(row, col)));
  return result;
}
/// An operand that has fewer columns than the result repeats them.
auto repeat(auto &a, int row, int col) { return a.at(row, col % a.cols); }
EACH(TLOAD, a.at(r, c), auto &a)
EACH(TMOV, a.at(r, c), auto &a)
EACH(TEXTRACT, a.at(top + r, left + c), auto &a, int top, int left)
EACH(TEXPANDS, value, typename Dst::DType value)
EACH(TADD, a.at(r, c) + b.at(r, c), auto &a, auto &b)
EACH(TSUB, a.at(r, c) - b.at(r, c), auto &a, auto &b)
EACH(TMUL, a.at(r, c) * b.at(r, c), auto &a, auto &b)
EACH(TDIV, a.at(r, c) / b.at(r, c), auto &a, auto &b)
EACH(TMAX, std::max(a.at(r, c), b.at(r, c)), auto &a, auto &b)
EACH(TMIN, std::min(a.at(r, c), b.at(r, c)), auto &a, auto &b)
EACH(TADDS, a.at(r, c) + value, auto &a, typename Dst::DType value)
EACH(TMULS, a.at(r, c) * value, auto &a, typename Dst::DType value)
EACH(TNEG, -a.at(r, c), auto &a)
EACH(TEXP, std::exp(float(a.at(r, c))), auto &a)
EACH(TLOG, std::log(float(a.at(r, c))), auto &a)
EACH(TSQRT, std::sqrt(float(a.at(r, c))), auto &a)
EACH(TRELU, std::max<typename Dst::DType>(a.at(r, c), 0), auto &a)
EACH(TROWMAX, fold(a, r, std::ranges::max), auto &a, auto &)
EACH(TROWSUM, fold(a, r, std::plus<>()), auto &a, auto &)
EACH(TROWEXPANDSUB, repeat(a, r, c) - repeat(b, r, c), auto &a, auto &b)
EACH(TROWEXPANDMUL, repeat(a, r, c) * repeat(b, r, c), auto &a, auto &b)
EACH(TROWEXPANDDIV, repeat(a, r, c) / repeat(b, r, c), auto &a, auto &b)
EACH(TCOLEXPANDMUL, a.at(r, c) * b.at(0, c), auto &a, auto &b)
EACH(TMATMUL, dot(a, b, r, c), auto &a, auto &b)
EACH(TMATMUL_ACC, sum.at(r, c) + dot(a, b, r, c), auto &sum, auto &a, auto &b)
#undef EACH

void TSTORE(auto &dst, auto &src) {
  fill(dst, src, [&](int row, int col) { return src.at(row, col); });
}
template <class Dst>
void TCVT(Dst &dst, auto &src, RoundMode, SaturationMode) {
  using T = typename Dst::DType;
  fill(dst, dst, [&](int row, int col) {
    return std::is_integral_v<T> ? T(std::llrint(double(src.at(row, col))))
                                 : T(src.at(row, col));
  });
}
/// Takes an offset, or the address of another tile's data.
template <class T>
void TASSIGN(T &tile, auto address) {
  uint64_t at = address;
  if (at < sizeof memories[0])
    at += uint64_t(memories[int(T::Loc)]);
  tile.start = reinterpret_cast<typename T::DType *>(at);
}
void TRESHAPE(auto &dst, auto &src, auto &...) {
  dst.start = reinterpret_cast<decltype(dst.start)>(src.start);
}

/// A ring of slots in each direction. A slot is free once it has been popped.
template <int Flag, Direction Way, int SlotBytes, int Slots, int LocalSlots,
          bool>
struct TPipe {
  /// What both ends see. The counts are by direction and by vector core.
  struct State {
    long pushed[2][2], popped[2][2];
    alignas(16) char slots[2 * Slots * SlotBytes];
  };

  TPipe(void *ring, uint64_t toVector, uint64_t toCube)
      : buffers{toVector, toCube} {
    static State lone;
    auto find = cpu_sim::injected_pipe_shared_state_hook;
    state = find ? static_cast<State *>(find(Flag, sizeof(State))) : &lone;
    slots = ring ? static_cast<char *>(ring) : state->slots;
  }

  /// Waits for the next slot, and calls `copy(inTile, inSlot)` for each
  /// element.
  template <TileSplitAxis Split, bool Pushes, class T>
  void transfer(T &tile, auto copy) {
    constexpr bool onVector = T::Loc == TileType::Vec,
                   toCube = onVector == Pushes,
                   byRows = Split == TileSplitAxis::TILE_UP_DOWN,
                   byCols = Split == TileSplitAxis::TILE_LEFT_RIGHT;
    int first = onVector ? subblock : 0, last = byRows || byCols;
    // A pipe that is not split serves only the first vector core.
    if (first > last)
      return;
    last = onVector ? first : last;
    long *own = (Pushes ? state->pushed : state->popped)[toCube],
         *other = (Pushes ? state->popped : state->pushed)[toCube];
    for (int core = first; core <= last; ++core)
      while (own[core] >= __atomic_load_n(other + core, __ATOMIC_ACQUIRE) +
                              (Pushes ? Slots : 0))
        sched_yield();
    auto *slot = reinterpret_cast<typename T::DType *>(
        slots +
        ((Way == DIR_BOTH && toCube) * Slots + own[first] % Slots) * SlotBytes);
    slot += first * (byRows ? T::Rows : 1) * T::Cols;
    int pitch = (onVector && byCols ? 2 : 1) * T::Cols;
    for (int row = 0; row < tile.rows; ++row)
      for (int col = 0; col < tile.cols; ++col)
        copy(tile.at(row, col), slot[row * pitch + col]);
    for (int core = first; core <= last; ++core)
      __atomic_add_fetch(own + core, 1, __ATOMIC_RELEASE);
  }

  /// Where the next popped tile lies on the chip.
  uint64_t take(bool onCube) {
    return buffers[onCube] +
           pops++ % (slots == state->slots ? Slots : LocalSlots) * SlotBytes;
  }

  long pops = 0;
  State *state;
  char *slots;
  uint64_t buffers[2];
};
template <class Pipe, class T, TileSplitAxis Split>
void TPUSH(Pipe &pipe, T &tile) {
  pipe.template transfer<Split, true>(
      tile, [](auto &own, auto &slot) { slot = own; });
}
template <class Pipe, class T, TileSplitAxis Split>
void TPOP(Pipe &pipe, T &tile) {
  TASSIGN(tile, pipe.take(T::Loc != TileType::Vec));
  pipe.template transfer<Split, false>(
      tile, [](auto &own, auto &slot) { own = slot; });
}
template <class Pipe, TileSplitAxis>
void TFREE(Pipe &) {}

} // namespace pto
// NOLINTEND
