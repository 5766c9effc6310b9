//===- Hazards.h - Which accesses must keep their order ---------*- C++ -*-===//
//
// Tells what each op touches on which pipe, and whether two accesses can
// overlap. It knows nothing of flags: placement and verification both start
// from here.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ANALYSIS_HAZARDS_H
#define PTO_ANALYSIS_HAZARDS_H

#include "pto/Analysis/Footprints.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::pto {

class PipeSet {
public:
  struct Iterator
      : llvm::iterator_facade_base<Iterator, std::forward_iterator_tag, Pipe,
                                   std::ptrdiff_t, Pipe *, Pipe> {
    explicit Iterator(unsigned rest) : rest(rest) {}
    Pipe operator*() const { return Pipe(llvm::countr_zero(rest)); }
    Iterator &operator++() { return rest &= rest - 1, *this; }
    bool operator==(const Iterator &other) const { return rest == other.rest; }
    unsigned rest;
  };

  PipeSet() = default;
  PipeSet(Pipe pipe) : bits(1U << unsigned(pipe)) {} // NOLINT(*-explicit-*)
  /// Every pipe that runs ops.
  static PipeSet all() { return PipeSet((1U << numPipes) - 1); }

  Iterator begin() const { return Iterator(bits); }
  Iterator end() const { return Iterator(0); }
  bool empty() const { return bits == 0; }
  bool contains(Pipe pipe) const { return bits >> unsigned(pipe) & 1; }
  PipeSet without(PipeSet other) const { return PipeSet(bits & ~other.bits); }
  PipeSet operator&(PipeSet other) const { return PipeSet(bits & other.bits); }
  PipeSet &operator|=(PipeSet other) { return bits |= other.bits, *this; }

private:
  explicit PipeSet(unsigned bits) : bits(bits) {}
  uint8_t bits = 0;
};

/// `MTE2` for `PIPE_MTE2`.
StringRef getName(Pipe pipe);

/// A bit per event id, and such a set for each ordered pair of pipes.
using EventIdSet = uint8_t;
using EventIdSets = std::array<EventIdSet, size_t(numPipes) * numPipes>;
inline unsigned getPairIndex(Pipe from, Pipe to) {
  return unsigned(from) * numPipes + unsigned(to);
}

/// One pipe's work on one operand.
struct Access {
  enum Style : uint8_t {
    Plain,
    /// Commutes with its like.
    Atomic,
    /// Moves no data, but stands in its pipe's queue for another core that
    /// does.
    Signal
  };
  Operation *op;
  /// Null if it is no single operand.
  Value handle;
  const Footprint *bytes;
  Pipe pipe;
  bool writes;
  Style style = Plain;
  /// Whether addresses computed at run time may keep it apart from others.
  bool isComputed = false;
  /// Its length, if the vector pipe passes once through it from front to back.
  int32_t streamedBytes = 0;
  /// Whether the op reads these bytes, as one that writes in place does.
  bool reads = false;
};

struct Effects {
  SmallVector<Access, 3> accesses;
  /// The pipes whose earlier work is finished when the op ends.
  PipeSet barriers = {};
  /// Whether all earlier work must be finished before it starts.
  bool needsIdle = false;
  /// Whether it may leave work running that `accesses` do not describe.
  bool isOpaque = false;
};

struct FunctionFacts {
  func::FuncOp function;
  /// The pipes that it and its callees run on.
  PipeSet pipes = {};
  /// The ids that its own flags and its library calls use.
  EventIdSets ownIds = {};
  SmallVector<func::FuncOp, 0> callees = {};
  bool isCalled = false, hasFlags = false, hasSections = false,
       hasOpaqueCalls = false;
  /// Whether a call of it is one op on one pipe, with the effects that it
  /// declares. It then does not count as called, and need not end idle.
  bool isOneOp = false;
};

struct Distance {
  /// The fewest iterations apart that two accesses may overlap; none if never.
  std::optional<unsigned> iterations;
  /// The arguments that must not be negative for that to hold.
  ArgumentSet assumed = 0;
};

class Hazards {
public:
  explicit Hazards(ModuleOp module);

  /// Those with a body, callees first.
  ArrayRef<const FunctionFacts *> getFunctions() const { return order; }
  /// Null if `op` touches nothing that can be part of a hazard.
  const Effects *getEffects(Operation *op) const { return effects.lookup(op); }
  /// Null also for a callee that is one op.
  func::FuncOp getCallee(Operation *op) const { return callees.lookup(op); }
  PipeSet getActivePipes() const { return activePipes; }
  /// The pipes whose work `access` may have to wait for.
  PipeSet getConflictingPipes(const Access &access) const;
  Interval getTrips(Operation *loop) { return strict.forms.getTrips(loop); }
  Interval getRange(Value integer) { return strict.forms.get(integer).range; }
  /// An integer that is a constant, the address of a tile that has just one, or
  /// the `Footprint::roots` of a view or a pointer that no call can change.
  std::optional<int64_t> getConstant(Value value);
  Handles &getHandles() { return handles; }
  LinearForms &getForms() { return strict.forms; }
  unsigned getDepth(Block *block) { return strict.forms.getDepth(block); }

  /// Whether they need an ordering wherever their computed addresses fall.
  static bool mayConflict(const Access &earlier, const Access &later) {
    return earlier.bytes->mayOverlap(*later.bytes) &&
           !isHarmless(earlier, later);
  }
  /// For such a pair: whether they overlap as `loop` goes on, or else within
  /// one iteration of all loops.
  Distance findDistance(const Access &earlier, const Access &later,
                        Operation *loop);
  /// The same at a given lag, if the arguments in `nonNegative` are not
  /// negative.
  bool mayOverlap(const Access &earlier, const Access &later, Lag lag,
                  ArgumentSet nonNegative = 0);
  /// A number that divides every distance at which they overlap in `loop`.
  unsigned getPeriod(const Access &earlier, const Access &later,
                     Operation *loop);
  /// Whether the slot of `access` has a turn that moves on by one with each
  /// trip of `loop`, but that the trip's number does not tell, modulo `period`.
  bool hasOwnTurn(const Access &access, Operation *loop, unsigned period);
  /// Whether they overlap, even in different runs of `loop`, only in trips that
  /// have the same turn of `pacer` modulo `period`. Without a pacer, the turn
  /// is the trip's number.
  bool meetInSameTurn(const Access &earlier, const Access &later,
                      Operation *loop, const Access *pacer, unsigned period);

private:
  /// Addresses under one assumption about the arguments.
  struct Assumption {
    explicit Assumption(bool optimistic) : forms(optimistic) {}
    LinearForms forms;
    DenseMap<const Access *, std::unique_ptr<Window>> windows;
  };
  struct Body {
    FunctionFacts facts;
    /// The ops that may have effects.
    SmallVector<Operation *, 0> ops = {};
    /// What a caller must order against.
    SmallVector<Access, 0> summary = {};
  };

  static bool isHarmless(const Access &earlier, const Access &later);
  void describe(Body &body);
  void describeCall(Operation *call, Body &caller, Effects &result);
  void describeHelper(Operation *call, func::FuncOp helper,
                      ValueRange arguments, Effects &result);
  void describeData(const Instruction &instruction, Effects &result);
  void narrowToWindow(Access &access, const Instruction &instruction);
  void describeSignal(const Instruction &instruction, Effects &result);
  const Window *getWindow(const Access &access, Assumption &assumption);
  ArgumentSet getAssumptions(const Access &earlier, const Access &later);
  bool overlap(const Access &earlier, const Access &later, Lag lag,
               Assumption &assumption);
  std::optional<unsigned> findFirst(const Access &earlier, const Access &later,
                                    Operation *loop, Assumption &assumption);

  const Chip &chip;
  Assumption strict{false}, optimistic{true};
  Handles handles{chip};
  Footprints footprints;
  llvm::MapVector<Operation *, std::unique_ptr<Body>> bodies;
  SmallVector<const FunctionFacts *> order;
  DenseMap<Operation *, func::FuncOp> callees, helpers;
  std::deque<Effects> storage;
  DenseMap<Operation *, const Effects *> effects;
  PipeSet activePipes;
  /// By memory.
  std::array<PipeSet, numMemories> readers, writers;
};

} // namespace mlir::pto

#endif // PTO_ANALYSIS_HAZARDS_H
