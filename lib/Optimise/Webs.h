//===- Webs.h - Tiles that see each other's bytes ---------------*- C++ -*-===//

#ifndef PTO_OPTIMISE_WEBS_H
#define PTO_OPTIMISE_WEBS_H

#include "Accesses.h"

namespace mlir::pto::optimise {

/// Allocations that must keep their distances. Together they may lie anywhere.
struct Web {
  Memory memory;
  /// The addresses that it spans; the first is aligned.
  ByteRange bytes;
  /// Indices; the accesses are in program order.
  SmallVector<unsigned, 2> tiles = {};
  SmallVector<unsigned, 4> accesses = {};
  /// The innermost loop in which each trip writes all that it reads, and after
  /// which nothing is read; or -1.
  int home = -1;
  /// Within one trip of that loop.
  Span live = {never, 0};
  /// Whether every read finds only bytes that were certainly written.
  bool isDefined = true;
  /// Whether an op needs to know how far two of its allocations lie apart.
  bool isRigid = false;

  int64_t getSize() const { return bytes.end - bytes.begin; }
};

struct Webs : Accesses {
  Webs(func::FuncOp function, MemorySet open,
       const Addresses &addresses = Addresses());

  Web &getWeb(const TileAccess &access) { return webs[tiles[access.tile].web]; }
  /// Where the allocation of `access` starts within its web.
  int64_t getBase(const TileAccess &access) const {
    const Tile &tile = tiles[access.tile];
    return tile.address - webs[tile.web].bytes.begin;
  }
  /// The outermost loop around `step` that lies within `outer`, or -1.
  int getLoopWithin(int outer, unsigned step) const;

  std::vector<Web> webs;
};

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_WEBS_H
