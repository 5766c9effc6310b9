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
  /// Whether it computes or stores a control values.
  bool controlsFlags = false;
  /// By region.
  SmallVector<SmallVector<SliceBlock, 1>, 0> regions = {};
  /// The control values that nothing needs after it.
  SmallVector<Value, 0> expiring = {};
};

class Slice {
public:
  Slice(ModuleOp module, Hazards &hazards);

  const Node &getNode(func::FuncOp function) const {
    return functions.at(function);
  }

  /// Whether `value` decides an event id, or if a flag or barrier is reached.
  bool controlsFlags(Value value) const { return controls.contains(value); }
  /// The first of the comparisons that are spelled like `condition`.
  Value getRepresentative(Value condition) const;
  /// Whether the outcome of `condition` stays of interest to the end.
  bool isLiveToEnd(Value condition) const {
    return liveToEnd.contains(condition);
  }
  /// Whether a comparison that controls has `value` as an operand.
  bool isTested(Value value) const { return tested.contains(value); }
  /// The numbers to try for a control values that cannot be computed.
  ArrayRef<int64_t> getSamples(Value value) const;
  /// The arguments that are not negative if `condition` is false.
  ArgumentSet getNonNegative(Value condition) const {
    return signTests.lookup(condition);
  }
  /// After this many iterations, every event id comes round again.
  int64_t getPeriod() const { return period; }

private:
  /// The flags that a block sets more often than it awaits them, as one sum.
  struct Tally {
    uint64_t balance = 0;
    bool synchronises = false, accesses = false, isControlled = false;
  };
  Tally tally(Block &block);
  void markControl(Value value, bool isNumber);
  void markSelector(Operation *op);
  void trace(Value value, bool isNumber);
  void sampleBounds();
  std::optional<Node> buildNode(Operation *op);
  void noteExpiry(SliceBlock &body);

  Hazards &hazards;
  const Chip &chip;
  /// Whether each needs a number, and not just the outcome of a test.
  llvm::MapVector<Value, bool> controls;
  SmallVector<std::pair<Value, bool>> untraced;
  DenseMap<Operation *, SmallVector<Operation *, 1>> calls;
  DenseMap<Value, SmallVector<int64_t>> samples;
  DenseMap<std::tuple<unsigned, Value, Value>, Value> comparisons;
  DenseMap<Value, ArgumentSet> signTests;
  DenseSet<Value> liveToEnd, tested;
  DenseMap<Operation *, Node> functions;
  int64_t period = 2;
  unsigned numNodes = 0;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_SLICE_H
