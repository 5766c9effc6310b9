//===- MemoryPlan.h - Where tiles lie, and when -----------------*- C++ -*-===//
//
// A plan is plain data that outlives the IR. docs/memory-planning.md explains
// how addresses are chosen.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_MEMORY_MEMORYPLAN_H
#define PTO_MEMORY_MEMORYPLAN_H

#include "mlir/IR/BuiltinOps.h"
#include "pto/Analysis/Liveness.h"

namespace mlir::pto {

struct PlannedTile {
  std::string name;
  /// The line that declares it.
  unsigned line;
  Memory memory;
  /// Absent if it is computed at run time.
  std::optional<int64_t> address;
  int64_t bytes;
  /// Ordered and disjoint; empty if nothing touches its bytes.
  SmallVector<Span, 1> live;
  /// That of the op that declares it.
  LocationAttr loc;
  /// A doubled tile or a multi-buffer has several, this many bytes apart.
  unsigned slots = 1;
  int64_t slotStride = 0;
};

struct MemoryUse {
  Memory memory;
  /// The bytes that tiles may take, and the end of the highest tile.
  int64_t capacity, extent;
  /// The most bytes that are live at once, and the first such moment.
  int64_t peak;
  unsigned peakMoment;
};

struct FunctionPlan {
  std::string name;
  /// The source line of each step: an op that touches tiles, or an edge of a
  /// loop or a branch.
  std::vector<unsigned> stepLines;
  /// The same for the front end, as `gate.py:250`; empty where there is none.
  std::vector<std::string> stepSources;
  std::vector<PlannedTile> tiles;
  SmallVector<MemoryUse> memories;
};

using MemoryPlan = std::vector<FunctionPlan>;

/// Gives every tile and reserved buffer an address. `doubleBuffer` lets tiles
/// in loops take spare room for a second slot. Fills `plan` unless it is null,
/// on overflow too.
LogicalResult planMemory(ModuleOp module, bool doubleBuffer, MemoryPlan *plan);

/// The plan of a module whose addresses are given.
MemoryPlan describeMemory(ModuleOp module);

/// The text of --print-memory-plan.
std::string formatMemoryPlan(const MemoryPlan &plan);

} // namespace mlir::pto

#endif // PTO_MEMORY_MEMORYPLAN_H
