//===- Accesses.h - What each op does to the bytes of tiles -----*- C++ -*-===//

#ifndef PTO_OPTIMISE_ACCESSES_H
#define PTO_OPTIMISE_ACCESSES_H

#include "Survey.h"
#include "ValidShapes.h"
#include "pto/Analysis/Liveness.h"

namespace mlir::pto::optimise {

/// An allocation in an open memory.
struct Tile {
  Value value;
  Memory memory;
  int64_t address, bytes;
  /// Whether a merged value or a callee may name it.
  bool escapes = false;
  /// An index of `Webs::webs`.
  unsigned web = 0;
};

/// One operand on one allocation that it may name.
struct TileAccess {
  /// Indices of `steps` and of `tiles`.
  unsigned step, tile;
  Value handle;
  bool reads, writes, isScratch;
  /// All that it may touch, from the address of the allocation.
  ByteRange bytes;
  /// Where the handle starts, from there; absent for a merged value.
  std::optional<Linear> offset;
  Shape valid;
  /// Whether it reads nothing else, and whether it writes all of that.
  bool readsOnlyValid = false, writesAllValid = false;
  /// The result that may lie exactly on this source, as an index of `accesses`.
  int mayCoincideWith = -1;

  std::optional<int64_t> getFixedOffset() const {
    return offset && offset->terms.empty() ? std::optional(offset->constant)
                                           : std::nullopt;
  }
};

/// What may not pass a step.
enum class Fence : uint8_t { Nothing, Loads, Everything };

struct StepFacts {
  /// Indices of `accesses`.
  unsigned begin, end;
  Fence fence = Fence::Nothing;
  /// Whether the op is pure, and all its tiles are among `accesses`.
  bool isPure = false;
  /// `Pipe::All` if there are several.
  Pipe pipe = Pipe::All;
  /// The kernel arguments that it loads from and stores to.
  ArgumentSet loads = 0, stores = 0;
};

using Addresses = DenseMap<Value, int64_t>;

/// A step is an op that touches data or is a fence, or an edge of a loop that
/// may repeat.
struct Accesses : ProgramOrder {
  /// A tile that `addresses` lacks has the address that its op gives.
  Accesses(func::FuncOp function, MemorySet open, const Addresses &addresses);

  ArrayRef<TileAccess> getAccesses(unsigned step) const {
    return ArrayRef(accesses).slice(facts[step].begin,
                                    facts[step].end - facts[step].begin);
  }
  Operation *getLoopOp(int loop) const {
    return steps[loops[loop].span.begin / 2].op;
  }
  /// -1 for an outermost loop.
  int getOuterLoop(int loop) const {
    return steps[loops[loop].span.begin / 2].loop;
  }
  bool contains(int loop, unsigned step) const {
    return loop < 0 || (loops[loop].span.begin < 2 * step &&
                        2 * step < loops[loop].span.end);
  }

  func::FuncOp function;
  const Chip &chip;
  Handles handles;
  LinearForms forms{/*optimistic=*/false};
  ValidShapes shapes{forms, handles};
  std::vector<StepFacts> facts;
  std::vector<Tile> tiles;
  std::vector<TileAccess> accesses;
  /// For a loop, its first.
  DenseMap<Operation *, unsigned> stepOf;
  /// For an op with regions: the number of steps before it.
  DenseMap<Operation *, unsigned> stepsBefore;
};

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_ACCESSES_H
