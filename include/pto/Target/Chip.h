//===- Chip.h - Facts about each chip ---------------------------*- C++ -*-===//
//
// Code asks a chip for the fact that it needs, and never which chip it is.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_TARGET_CHIP_H
#define PTO_TARGET_CHIP_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>

namespace mlir::pto {

/// The implementations of pto-isa. Op records give their types and rules for
/// each, as `a3` and `a5`.
enum class Library : uint8_t { A3, A5 };
constexpr unsigned numLibraries = 2;

enum class Core : uint8_t { Cube, Vector };

enum class Memory : uint8_t {
  Zero,
  GM,
  Mat,
  Left,
  Right,
  Acc,
  Vec,
  Bias,
  Scaling
};
constexpr unsigned numMemories = 9;

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX, All };
/// The pipes that run ops; `Pipe::All` only names them all in a barrier.
constexpr unsigned numPipes = 7;
constexpr unsigned vectorCoresPerCube = 2;
/// Event ids per ordered pair of pipes.
constexpr unsigned numEventIds = 8;
/// The ids of `get_buf` and `rls_buf`.
constexpr unsigned numBufferTokens = 32;
/// Semaphores shared by a cube core and its vector cores.
constexpr unsigned numCrossCoreFlags = 16;
/// The unit of every transfer, and the least alignment of a tile.
constexpr int64_t blockBytes = 32;
/// The bytes that the vector unit takes in one step, or repeat.
constexpr int64_t repeatBytes = 256;
/// After this many bytes of a vector op, its first result has been written.
constexpr int64_t vectorPipelineBytes = 16 * repeatBytes;
/// The MX scales of a matrix operand lie at its address divided by this, in a
/// memory of their own.
constexpr int64_t mxScaleRatio = 16;

struct MemoryInfo {
  int64_t bytes = 0;
  /// Bytes from address 0 that the library and the runtime leave to tiles.
  int64_t plannableBytes = 0;
  /// What the hardware requires of a tile's address.
  int64_t alignment = blockBytes;
};

/// The kinds of vector instruction whose costs are known.
enum class VectorInstruction : uint8_t {
  Add,
  Multiply,
  Logic,
  Divide,
  Exp,
  Log,
  Sqrt,
  Rsqrt,
  Clamp,
  Scale,
  AddScalar,
  Abs,
  Copy,
  Convert,
  Select,
  Compare,
  /// Of one repeat to one value.
  Reduce,
  Merge,
  /// Of one row, by indices.
  Gather,
  Other,
};

/// What work costs, in cycles. docs/estimate.md says where each figure is from.
struct Timing {
  struct Vector {
    double perRepeat;
    /// From the last repeat to the result.
    int64_t latency;
  };
  struct Path {
    Memory from, to;
    double bytesPerCycle;
  };

  double cyclesPerMicrosecond;
  /// Each has two vector cores beside it.
  unsigned cubeCores;
  std::array<Vector, unsigned(VectorInstruction::Other) + 1> vector;
  int64_t productLatency;
  ArrayRef<Path> paths;
  /// On any other path.
  double otherBytesPerCycle;
  /// What all cores together can read from global memory, or write to it.
  double sharedBytesPerCycle;
  /// From the last byte to or from global memory to the end of the transfer.
  int64_t globalLatency;
  /// One access of the scalar pipe to global memory, and to a tile.
  int64_t scalarGlobalAccess, scalarLocalAccess;

  double getRate(Memory from, Memory to) const;
};

/// No field has a default, so a row that leaves one out does not compile.
struct Chip {
  llvm::StringLiteral name;
  /// Its other names, and how its `pto.device-spec` begins.
  ArrayRef<llvm::StringLiteral> aliases, devices;
  Library library;
  std::array<MemoryInfo, numMemories> memories;

  /// Whether vector ops need no barrier between them.
  bool ordersVectorPipe;
  /// Whether a wait for another core stops all pipes, and not just one.
  bool waitsStopCore;
  /// Whether a FIFO can lead straight into the other core's memory. Such a slot
  /// is in use until it is freed, and reaches one vector core unless it is
  /// split.
  bool hasDirectFifos;
  /// Whether the top of vec is scratch for a few calls, and else free.
  bool hasLibraryScratch;
  /// What SIMT ops leave of vec: usually, and if the launch asks for more.
  std::array<int64_t, 2> simtVecBytes;
  bool hasRowMajorLeft;
  /// Whether a copy between vec tiles works only along rows.
  bool copiesOnlyRows;
  /// Whether a load can turn a column-major view into column-major boxes.
  bool loadsColumnsIntoBoxes;
  /// Whether the fixpipe can give 8-bit floats, and bf16 from integers.
  bool hasNarrowFixpipeModes;
  const Timing &timing;

  const MemoryInfo &operator[](Memory memory) const {
    return memories[static_cast<unsigned>(memory)];
  }

  /// Whether `pipe` finishes one op's accesses before those of its next.
  bool keepsOrder(Pipe pipe) const {
    return pipe == Pipe::S || (pipe == Pipe::V && ordersVectorPipe);
  }

  static ArrayRef<Chip> all();
  static const Chip &getDefault() { return all().front(); }
  /// By a name in any letter case, or by a device; null if there is none.
  static const Chip *find(StringRef name);
  static const Chip *findByDevice(StringRef device);
  /// Every name, for messages: `a2, a2a3, a3 or a5`.
  static std::string listNames();
};

/// The pipe that copies between two memories.
Pipe getMovePipe(Memory from, Memory to);

/// The kind of core that owns an on-chip memory.
Core getOwner(Memory memory);

} // namespace mlir::pto

#endif // PTO_TARGET_CHIP_H
