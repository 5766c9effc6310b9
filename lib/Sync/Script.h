//===- Script.h - What verification has to follow ---------------*- C++ -*-===//
//
// The ops of a module that bear on its synchronisation: accesses, flags, the
// control flow around them, and the integers that steer flags.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_LIB_SYNC_SCRIPT_H
#define PTO_LIB_SYNC_SCRIPT_H

#include "pto/Analysis/Hazards.h"

namespace mlir::pto::sync {

struct Line;

/// The lines of one block.
struct Passage {
  Block *block;
  std::vector<Line> lines;
  /// The steering values that only its last op needs.
  SmallVector<Value, 0> leftovers = {};
};

struct Line {
  Operation *op;
  /// Lines are numbered in text order; those within this one come before `end`.
  unsigned number, end;
  const Effects *effects = nullptr;
  SyncKind sync = SyncKind::None;
  /// Whether it computes or stores a steering value.
  bool steers = false;
  /// By region.
  SmallVector<SmallVector<Passage, 1>, 0> regions = {};
  /// The steering values that nothing needs after it.
  SmallVector<Value, 0> expiring = {};
};

class Script {
public:
  Script(ModuleOp module, Hazards &hazards);

  const Line &getLine(func::FuncOp function) const {
    return functions.at(function);
  }

  /// Whether `value` decides an event id, or if a flag or barrier is reached.
  bool steers(Value value) const { return steering.contains(value); }
  /// The first of the comparisons that are spelled like `condition`.
  Value getRepresentative(Value condition) const;
  /// Whether the outcome of `condition` stays of interest to the end.
  bool isLasting(Value condition) const { return lasting.contains(condition); }
  /// Whether a comparison that steers has `value` as an operand.
  bool isTested(Value value) const { return tested.contains(value); }
  /// The numbers to try for a steering value that cannot be computed.
  ArrayRef<int64_t> getSamples(Value value) const;
  /// The arguments that are not negative if `condition` is false.
  ArgumentSet getNatural(Value condition) const {
    return signTests.lookup(condition);
  }
  /// After this many iterations, every event id comes round again.
  int64_t getPeriod() const { return period; }

private:
  /// The flags that a block sets more often than it awaits them, as one sum.
  struct Tally {
    uint64_t balance = 0;
    bool synchronises = false, accesses = false, steered = false;
  };
  Tally tally(Block &block);
  void steer(Value value, bool isNumber);
  void steerBy(Operation *op);
  void trace(Value value, bool isNumber);
  void sampleBounds();
  std::optional<Line> transcribe(Operation *op);
  void noteExpiry(Passage &passage);

  Hazards &hazards;
  const Chip &chip;
  /// Whether each needs a number, and not just the outcome of a test.
  llvm::MapVector<Value, bool> steering;
  SmallVector<std::pair<Value, bool>> untraced;
  DenseMap<Operation *, SmallVector<Operation *, 1>> calls;
  DenseMap<Value, SmallVector<int64_t>> samples;
  DenseMap<std::tuple<unsigned, Value, Value>, Value> comparisons;
  DenseMap<Value, ArgumentSet> signTests;
  DenseSet<Value> lasting, tested;
  DenseMap<Operation *, Line> functions;
  int64_t period = 2;
  unsigned numLines = 0;
};

} // namespace mlir::pto::sync

#endif // PTO_LIB_SYNC_SCRIPT_H
