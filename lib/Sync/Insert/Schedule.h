//===- Schedule.h - A function as the pipes see it --------------*- C++ -*-===//
//
// The data that passes between the steps of placement: the region tree of a
// function, the flags and barriers that order it, and their event ids.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_INSERT_SCHEDULE_H
#define PTO_SYNC_INSERT_SCHEDULE_H

#include "pto/Analysis/Hazards.h"

#include <deque>

namespace mlir::pto::sync {

struct Scope;

/// The most iterations of a loop that may be in flight on one buffer.
constexpr unsigned maxDistance = 4;

/// Two accesses that must keep their order.
struct Hazard {
  const Access *earlier = nullptr, *later = nullptr;
  /// Whether `earlier` only stands for work that lay too far back to compare.
  bool isAssumed = false;
};

/// An op of a block that matters to the pipes.
struct Step {
  enum Kind : uint8_t {
    Plain,
    /// Runs at most one of its arms, once.
    Choice,
    Loop,
    /// Starts with all pipes idle, as does each of its arms.
    Fenced
  };
  Operation *op;
  Kind kind = Plain;
  bool maySkipArms = false;
  const Effects *effects = nullptr;
  SmallVector<Scope *, 2> arms = {};

  bool leavesIdle() const {
    return kind == Fenced || (effects && effects->barriers.contains(Pipe::All));
  }
};

/// A place between steps. Gap `n` lies before step `n`.
struct Point {
  /// The order within a gap. The first two follow the step before at once.
  enum Phase : uint8_t { EarlyWait, Set, Wait, LateSet, Barrier };
  unsigned gap;
  Phase phase;

  bool operator<(Point other) const {
    return std::tie(gap, phase) < std::tie(other.gap, other.phase);
  }
};

/// The steps of one block.
struct Scope {
  Block *block;
  SmallVector<Step, 0> steps = {};
  /// The rank of each gap in the text of the function.
  SmallVector<unsigned, 0> ranks = {};

  uint64_t locate(Point point) const {
    return uint64_t(ranks[point.gap]) << 3 | point.phase;
  }
};

/// A set and a later wait in one block, which hold an event id in between.
struct Flag {
  Pipe from, to;
  Scope *scope;
  Point set, wait;
  Hazard hazard;
  /// If it primes and drains carried flags: the step that holds them.
  std::optional<unsigned> nest = {};
  unsigned id = 0;
  bool dropped = false;
};

/// A wait and a later set in a block that runs repeatedly. The wait takes the
/// set of `distance` iterations before.
struct CarriedFlag {
  Pipe from, to;
  Scope *scope;
  Point wait, set;
  unsigned distance;
  Hazard hazard;
  /// The innermost loop around it.
  Operation *loop;
  /// The scope and the step of the outermost one.
  Scope *home;
  unsigned nest;
  /// The earliest gap of `home` for its first set, and the latest for its last
  /// wait.
  unsigned prime, drain;
  /// The flags whose ids it takes in turn; none if it was merged away.
  SmallVector<Flag *, 2> lanes = {};
  /// The access whose turn picks the lane; null if the trip's number does.
  const Access *pacer = nullptr;

  Value getTurn() const { return pacer ? pacer->bytes->starts.turn : Value(); }
};

struct Barrier {
  Pipe pipe;
  Scope *scope;
  unsigned gap;
  Hazard hazard;
  /// Its purpose, if it has no hazard.
  StringRef purpose = {};
  /// How many iterations the hazard spans.
  unsigned distance = 0;
};

/// A barrier before `hazard.later` that is needed only if an argument is
/// negative.
struct ConditionalBarrier {
  Hazard hazard;
  Pipe pipe;
};

struct Schedule {
  std::deque<Scope> scopes = {};
  /// The blocks of the function itself.
  SmallVector<Scope *, 1> roots = {};
  std::deque<Flag> flags = {};
  SmallVector<CarriedFlag, 0> carriedFlags = {};
  SmallVector<Barrier, 0> barriers = {};
  llvm::MapVector<Operation *, ConditionalBarrier> guards = {};
  ArgumentSet guardedArguments = 0;
};

/// Sorts `items` by a position in the text, and keeps the order of equal ones.
template <typename Items, typename Locate>
void sortByPosition(Items &items, Locate locate) {
  SmallVector<std::pair<uint64_t, size_t>, 32> order;
  for (auto [index, item] : llvm::enumerate(items))
    order.emplace_back(locate(item), index);
  llvm::sort(order);
  auto old = llvm::to_vector(items);
  for (auto [item, entry] : llvm::zip(items, order))
    item = old[entry.second];
}

/// Finds the steps of `function` on one core, or on any.
void buildRegionTree(Schedule &schedule, func::FuncOp function,
                     std::optional<Core> core, Hazards &hazards);

/// Orders every hazard by a flag, a carried flag or a barrier.
void place(Schedule &schedule, Hazards &hazards);

/// Gives each flag an id below `limit` that is not `reserved`, and adds it to
/// `used`. Where ids run out, it strengthens the orderings until they fit.
void assignEventIds(Schedule &schedule, unsigned limit,
                    const EventIdSets &reserved, EventIdSets &used);

} // namespace mlir::pto::sync

#endif // PTO_SYNC_INSERT_SCHEDULE_H
