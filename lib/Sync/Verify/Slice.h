//===- Slice.h - What verification has to follow ----------------*- C++ -*-===//
//
// The ops of a module that bear on its synchronisation: accesses, flags, the
// control flow around them, and the integers that control flags.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_VERIFY_SLICE_H
#define PTO_SYNC_VERIFY_SLICE_H

#include "pto/Analysis/Hazards.h"

namespace mlir::pto::sync {

struct Node;

/// The nodes of one block.
struct SliceBlock {
  Block *block;
  std::vector<Node> nodes;
  /// The control values that only its last op needs.
  SmallVector<Value, 0> leftovers = {};
};

struct Node {
  Operation *op;
  /// Nodes are numbered in text order; those within this one come before `end`.
  unsigned number, end;
  const Effects *effects = nullptr;
  SyncKind sync = SyncKind::None;
  /// Whether it computes or stores a control value.
  bool controlsFlags = false;
  /// By region.
  SmallVector<SmallVector<SliceBlock, 1>, 0> regions = {};
  /// The control values that nothing needs after it.
  SmallVector<Value, 0> expiring = {};
};

/// What a slice follows. Each finds fewer faults that cannot happen, and costs
/// more.
enum class Detail : uint8_t {
  /// The same as the next, but no event ids: `Rings` gives them.
  Rings,
  /// The integers that decide which flags are set.
  Flags,
  /// Also where each access lies.
  Places,
  /// Also every branch and loop around an access.
  Branches
};

class Slice {
public:
  Slice(ModuleOp module, Hazards &hazards, Detail detail);

  const Node &getNode(func::FuncOp function) const {
    return functions.at(function);
  }

  /// Whether `value` decides an event id, or if a flag or barrier is reached.
  bool controlsFlags(Value value) const { return controls.contains(value); }
  /// The arguments that are not negative if `condition` is false.
  ArgumentSet getNonNegative(Value condition) const {
    return signTests.lookup(condition);
  }

private:
  /// The flags that a block sets more often than it awaits them, as one sum.
  struct Tally {
    uint64_t balance = 0;
    bool synchronises = false, accesses = false, isControlled = false;
  };
  Tally tally(Block &block);
  void markControl(Value value);
  void markSelector(Operation *op);
  void trace(Value value);
  std::optional<Node> buildNode(Operation *op);
  void noteExpiry(SliceBlock &body);

  Hazards &hazards;
  const Chip &chip;
  Detail detail;
  DenseSet<Value> controls;
  SmallVector<Value> untraced;
  DenseMap<Value, ArgumentSet> signTests;
  /// What each function's body does, with the functions that it calls.
  DenseMap<Operation *, Tally> tallies;
  DenseMap<Operation *, Node> functions;
  unsigned numNodes = 0;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_SLICE_H
