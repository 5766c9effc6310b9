//===- Chip.h - Facts about each chip ---------------------------*- C++ -*-===//
//
// Memories, pipes and event ids of the A2/A3 and A5 chips.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_TARGET_CHIP_H
#define PTO_TARGET_CHIP_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdint>
#include <optional>

namespace mlir::pto {

enum class Arch : uint8_t { A3, A5 };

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
/// Event ids per ordered pair of pipes.
constexpr unsigned numEventIds = 8;
/// The ids of A5's `get_buf` and `rls_buf`.
constexpr unsigned numBufferTokens = 32;
/// Semaphores shared by a cube core and its vector cores.
constexpr unsigned numCrossCoreFlags = 16;
/// The unit of every transfer, and the least alignment of a tile.
constexpr int64_t blockBytes = 32;

struct MemoryInfo {
  int64_t bytes = 0;
  /// Bytes from address 0 that the library and the runtime leave to tiles.
  int64_t plannableBytes = 0;
  /// What the hardware requires of a tile's address.
  int64_t alignment = blockBytes;
};

struct Chip {
  Arch arch;
  llvm::StringLiteral name;
  std::array<MemoryInfo, numMemories> memories;

  bool isA3() const { return arch == Arch::A3; }
  bool isA5() const { return arch == Arch::A5; }
  const MemoryInfo &operator[](Memory memory) const {
    return memories[static_cast<unsigned>(memory)];
  }

  /// Whether `pipe` finishes one op's accesses before those of its next.
  bool keepsOrder(Pipe pipe) const {
    return pipe == Pipe::S || (pipe == Pipe::V && isA5());
  }

  static ArrayRef<Chip> all();
  static const Chip &get(Arch arch);
};

/// Accepts `a2`, `a2a3`, `a3` and `a5` in any letter case.
std::optional<Arch> parseArch(StringRef name);

/// The pipe that copies between two memories.
Pipe getMovePipe(Memory from, Memory to);

/// The kind of core that owns an on-chip memory.
Core getOwner(Memory memory);

} // namespace mlir::pto

#endif // PTO_TARGET_CHIP_H
