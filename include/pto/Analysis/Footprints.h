//===- Footprints.h - The bytes that a handle may name ----------*- C++ -*-===//
//
// Follows tiles, views and pointers through views, merges and calls, once all
// tiles have addresses. Distinct pointer arguments of a kernel do not overlap.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ANALYSIS_FOOTPRINTS_H
#define PTO_ANALYSIS_FOOTPRINTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Linear.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Instruction.h"

#include <deque>

namespace mlir::pto {

/// The longest rotation that is followed.
constexpr unsigned maxPeriod = 16;

/// One of several numbers: the one at `selector` modulo their count, if there
/// is a selector, and otherwise any.
struct Choices {
  SmallVector<Interval, 1> values;
  std::optional<Linear> selector = {};
  /// An integer of the program that counts round from 0 to one less than that
  /// count as the selector grows, if there is one.
  Value turn = {};
};

struct Footprint {
  /// The three buffers that tiles in scaling memory may lie in.
  static constexpr ArgumentSet fixpipeBank = 1, leftBank = 2, rightBank = 4;

  Memory memory = Memory::GM;
  /// In global memory: the kernel arguments behind it, by position modulo 64.
  /// In scaling memory: the banks.
  ArgumentSet roots = ~ArgumentSet(0);
  /// On the chip: where it starts, and how far it reaches from there.
  Choices starts = {};
  int64_t bytes = 0;

  bool isFixed() const {
    return starts.values.size() == 1 && starts.values[0].isPoint();
  }
  bool isSameAs(const Footprint &other) const {
    return isFixed() && other.isFixed() && memory == other.memory &&
           roots == other.roots && bytes == other.bytes &&
           starts.values[0].low == other.starts.values[0].low;
  }
  bool mayOverlap(const Footprint &other) const {
    if (memory != other.memory || (roots & other.roots) == 0)
      return false;
    for (Interval mine : starts.values)
      for (Interval theirs : other.starts.values)
        if (mine.low < theirs.high + other.bytes &&
            theirs.low < mine.high + bytes)
          return true;
    return memory == Memory::GM;
  }
  /// For two rotations of one length: whether they ever pick common bytes while
  /// `later` is `shift` ahead.
  bool collides(const Footprint &later, int64_t shift) const;
};

class Footprints {
public:
  Footprints(const Chip &chip, LinearForms &forms, Handles &handles)
      : chip(chip), forms(forms), handles(handles) {}

  /// Every op that calls, pops or binds must be noted, in program order, before
  /// the first query.
  void noteCall(func::CallOp call, func::FuncOp callee);
  void noteBinding(Operation *op, Value handle);

  const Footprint &get(Value handle);
  /// All slots in `memory` of a cross-core pipe.
  const Footprint &getFifo(Value pipe, Memory memory);
  const Footprint &keep(Footprint footprint) {
    return storage.emplace_back(std::move(footprint));
  }

private:
  /// The values without sources that `value` may be, or stand on if `deep`.
  /// A null value stands for what is unknown.
  SmallVector<Value, 2> findOrigins(Value value, bool deep);
  ArgumentSet findRoots(Value handle);
  Choices findStarts(Value tile, unsigned depth);
  Choices findOwnStarts(Value tile, unsigned depth);
  Choices findBoundStarts(const Instruction &binding, Memory memory);
  Choices findAddresses(Value address);
  void clipToParent(Value tile, Footprint &footprint);
  Choices getSlots(Value pipe, Memory memory);
  std::optional<Linear> countPops(Operation *pop);

  const Chip &chip;
  LinearForms &forms;
  Handles &handles;
  std::deque<Footprint> storage;
  DenseMap<Value, const Footprint *> footprints;
  DenseMap<Operation *, SmallVector<func::CallOp, 1>> callers;
  DenseMap<Operation *, func::FuncOp> callees;
  DenseMap<Value, SmallVector<Operation *, 1>> bindings;
  /// By pipe and memory.
  DenseMap<std::pair<Value, unsigned>, SmallVector<Operation *>> pops;
  DenseMap<Operation *, Linear> popCounts;
};

/// The values that the integer `value`, or the address of a tile, takes in turn
/// as a loop goes on; just one for a constant.
std::optional<Choices> findRotation(Value value, LinearForms &forms,
                                    Handles &handles);

/// Blocks of `unit` bytes at `start` plus multiples of each stride.
struct Window {
  struct Dimension {
    Linear stride;
    /// At most.
    int64_t count;
  };
  Linear start;
  int64_t unit;
  SmallVector<Dimension, 2> dimensions = {};

  /// The rows and columns of a tile, from address 0. Given `forms`, only those
  /// that a transfer from or to global memory touches.
  static Window of(Value tile, Handles &handles, LinearForms *forms = nullptr);
  /// The same for a part of `storage` that starts at the corner of a box.
  static Window of(TileBufType storage, std::array<int64_t, 2> sizes,
                   bool isTransfer);
  /// The bytes that it spans if strides that `period` divides do not count.
  int64_t getWidth(int64_t period = 0) const;
};

/// The exact shape of `handle`, or of one `element` behind a pointer.
std::optional<Window> findWindow(Value handle, Value element, bool isTransfer,
                                 LinearForms &forms, Handles &handles,
                                 Footprints &footprints);

/// The part of `tile` that `op` reads, from the tile's address; none unless its
/// record names a window, and that lies on whole boxes.
std::optional<Window> findReadWindow(const Instruction &op, Value tile,
                                     LinearForms &forms, Handles &handles);

bool areDisjoint(const Window &earlier, const Window &later, Lag lag,
                 const LinearForms &forms);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_FOOTPRINTS_H
