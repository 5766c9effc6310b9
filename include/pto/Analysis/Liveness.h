//===- Liveness.h - When each buffer holds data that matters ----*- C++ -*-===//

#ifndef PTO_ANALYSIS_LIVENESS_H
#define PTO_ANALYSIS_LIVENESS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Handles.h"

namespace mlir::pto {

/// Moments of a function, both ends included. Step `n` reads at moment `2n` and
/// writes at `2n + 1`, so a result may begin where an operand has just ended.
struct Span {
  unsigned begin, end;
};

/// Later than any moment.
constexpr unsigned never = ~0U;

/// Consecutive bytes of one memory: a tile, a multi-buffer, the slots of a
/// pipe, or the tiles of a callee.
struct Buffer {
  Operation *op;
  Memory memory;
  int64_t bytes;
  std::optional<int64_t> address = {};
  /// Ordered and disjoint.
  SmallVector<Span, 1> live = {};
  /// The pipes of its first and last access; `Pipe::All` if they are unknown.
  Pipe firstPipe = Pipe::All, lastPipe = Pipe::All;
  /// Whether the function may return it.
  bool isReturned = false;
  bool isWritten = true;
  /// Whether one write dominates all its other accesses, and nothing but its
  /// own views depends on its address.
  bool isSelfContained = false;
  /// The loop whose trips take its two halves in turn, if it was doubled.
  Operation *alternatesIn = nullptr;
};

/// Two tiles that an op needs at one address, as indices of `Liveness::roots`
/// and byte offsets into them. An offset is absent if it varies at run time.
struct MustAlias {
  Operation *op;
  std::array<unsigned, 2> roots;
  std::array<std::optional<int64_t>, 2> offsets;
};

/// What a chain of views starts from: a buffer, a value that merges several
/// tiles, or a tile that is placed elsewhere.
struct Root {
  Value value;
  /// An index of `Liveness::buffers`, or -1.
  int buffer = -1;
  /// The roots that it merges, each with a byte offset.
  SmallVector<std::pair<unsigned, std::optional<int64_t>>, 0> sources = {};
  /// When it is needed through its own views, leaving merged values aside.
  SmallVector<Span, 1> live = {};
  bool isReturned = false;
};

/// Pairs of parameters that a function needs at one address, by its name.
using TiedParameters =
    DenseMap<StringAttr, SmallVector<std::pair<unsigned, unsigned>, 0>>;

/// The steps of a function in program order.
struct ProgramOrder {
  struct Loop {
    Span span;
    unsigned depth;
  };
  struct Step {
    Operation *op;
    /// The innermost loop around it, or -1.
    int loop;
  };

  std::vector<Step> steps;
  SmallVector<Loop> loops;
};

/// The buffers of a function, and what limits their placement.
struct Liveness : ProgramOrder {
  Liveness(func::FuncOp function, Handles &handles,
           const TiedParameters &tiedParameters = TiedParameters());

  std::vector<Buffer> buffers;
  std::vector<Root> roots;
  SmallVector<MustAlias, 0> mustAliases;
  /// Results and operands that may coincide exactly, but not overlap otherwise.
  SmallVector<std::pair<unsigned, unsigned>> inPlace;
  /// MX scales, each with the matrix operand whose address decides its own.
  SmallVector<std::pair<unsigned, unsigned>, 0> scales;
  /// The steps that call a function.
  SmallVector<unsigned> calls;
  /// Whether the vector pipe reaches global memory, which takes a cache.
  bool usesSimt = false;
  bool usesLibraryScratch = false;
  /// Whether it orders its pipes by hand.
  bool setsFlags = false;

  /// Gives each buffer the spans of its root, and the hull of the merged values
  /// that may name it.
  void propagateLiveRanges();

  /// The source line of each step.
  std::vector<unsigned> getStepLines() const;
  Span getWhole() const { return {0, unsigned(2 * steps.size() - 1)}; }
};

/// Sorts spans, and joins those that overlap or touch.
void joinSpans(SmallVectorImpl<Span> &spans);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_LIVENESS_H
