//===- FlagPlacer.h - Orders hazards by flags and barriers ------*- C++ -*-===//
//
// Two accesses are ordered in the innermost block that holds both, so every set
// has its wait in the same block and all paths balance. A branch or loop counts
// as one step there, with a summary of what its own flags imply.
//
// A first walk over a block orders hazards within one run of it, by flags. If
// it runs repeatedly, further walks stand for its next runs, and order their
// hazards against the first by carried flags. Nothing is added for a hazard
// that the clocks show to be ordered already.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_SYNC_INSERT_FLAGPLACER_H
#define PTO_SYNC_INSERT_FLAGPLACER_H

#include "Schedule.h"
#include "VectorClocks.h"

#include <memory>

namespace mlir::pto::sync {

/// A bit for each of the first carried flags of one outermost loop.
using CarriedSet = uint64_t;

/// An access as one scope around it sees it.
struct Use {
  const Access *access;
  /// Its position among the accesses of the function.
  unsigned serial;
  unsigned step = 0, arm = 0;
  /// The pipes whose work before the step is finished when it starts.
  PipeSet follows = {};
  /// The pipes that know it to be finished when the step ends.
  PipeSet knownTo = {};
  /// The pipes whose work before the whole scope is finished when it starts.
  PipeSet outerFollows = {};
};

/// Whether `clock`, which is that of `pipe`, shows `use` to be finished.
inline bool shows(const Clock &clock, Pipe pipe, const Use &use) {
  if (clock.reaches(use.access->pipe, use.step + 1) ||
      use.knownTo.contains(pipe))
    return true;
  return use.access->pipe != Pipe::S &&
         llvm::any_of(use.knownTo, [&](Pipe other) {
           return clock.reaches(other, use.step + 1);
         });
}

/// The carried flags that an access starts after, and those that tell of its
/// end.
struct Surroundings {
  CarriedSet awaited = 0, released = 0;
};

/// A hazard that may still lack its ordering.
struct Dependence {
  const Use *earlier, *later;
  /// In runs of the scope: 0 within one, and none if their addresses keep
  /// apart.
  std::optional<unsigned> distance = {};
  /// Whether it stands for all earlier work of that pipe too.
  bool isConservative = false;
  /// The arguments that must not be negative for the distance to hold.
  ArgumentSet assumed = 0;
};

/// The working state of one scope.
struct Frame {
  Scope &scope;
  Frame *parent = nullptr;
  /// The body of the innermost loop around it, which may be itself.
  Frame *body = nullptr;

  struct Entry {
    unsigned firstUse = 0, firstCarried = 0;
    /// For each pipe, those whose earlier work it knows finished after the
    /// step.
    std::array<PipeSet, numPipes> orders = {};
    /// What the gap before the step holds.
    PipeSet barriers = {};
    SmallVector<const Flag *, 2> flags = {};
    SmallVector<unsigned, 2> carriedFlags = {};
    SmallVector<std::unique_ptr<Frame>, 0> arms = {};
  };
  /// One per gap.
  SmallVector<Entry, 0> entries = {};
  SmallVector<Use, 0> uses = {};
  /// Indices of `uses`, by pipe and by whether they write.
  std::array<std::array<SmallVector<unsigned, 0>, 2>, numPipes> history = {};
  /// For each walk, the clocks on reaching each gap.
  SmallVector<SmallVector<VectorClocks, 0>, 2> walks = {};
  /// Serials of accesses that an inner loop keeps apart, but only while it
  /// runs.
  SmallVector<std::pair<unsigned, unsigned>, 0> inherited = {};
  /// Hazards that a later walk will reach, in the order of their steps.
  SmallVector<Dependence, 0> distant = {};

  unsigned end() const { return scope.steps.size(); }
  MutableArrayRef<Use> getUses(unsigned step) {
    return {uses.begin() + entries[step].firstUse,
            uses.begin() + entries[step + 1].firstUse};
  }
  const Use &getUse(unsigned serial) const {
    return uses[serial - uses.front().serial];
  }
};

class FlagPlacer {
public:
  FlagPlacer(Schedule &schedule, Hazards &hazards)
      : schedule(schedule), hazards(hazards) {}

  /// Handles a scope that starts with idle pipes.
  void placeRoot(Scope &scope, bool mustEndIdle);

private:
  void walkFirst(Frame &frame);
  void enter(Frame &frame, unsigned step);
  void summarise(Frame &arm, Frame &frame, unsigned step);
  /// Returns whether hazards are left for a later walk.
  bool walkAgain(Frame &frame, unsigned walk, VectorClocks known);
  void recordSurroundings(Frame &frame);
  void pass(Frame &frame, unsigned step, unsigned walk, VectorClocks &known);
  Clock getCarriedSignal(Frame &frame, const CarriedFlag &carried,
                         unsigned walk);

  Clock getClock(Frame &frame, const Use &use, unsigned walk,
                 const VectorClocks &known);
  bool isFinished(Frame &frame, const Use &use, Pipe pipe, const Clock &clock);
  bool isSatisfied(Frame &frame, const Dependence &dependence, unsigned walk,
                   const VectorClocks &known);
  bool isOrderedAcrossRuns(const Dependence &dependence);
  const Access *findPacer(const CarriedFlag &carried);
  void findDependences(Frame &frame, const Use &later, unsigned walk,
                       const VectorClocks &known,
                       SmallVectorImpl<Dependence> &dependences);
  bool examine(Frame &frame, Dependence &dependence, unsigned walk);
  void defer(Frame &frame, const Dependence &dependence, unsigned walk);
  void satisfy(Frame &frame, SmallVectorImpl<Dependence> &dependences,
               unsigned walk, VectorClocks &known);
  bool satisfyByPrimeOrDrain(Frame &frame, const Dependence &dependence);
  void addBarrier(Frame &frame, unsigned gap, Pipe pipe, Hazard hazard,
                  StringRef purpose = {});
  void idleBefore(Frame &frame, unsigned gap, StringRef purpose);

  Schedule &schedule;
  Hazards &hazards;
  /// By serial.
  SmallVector<Surroundings, 0> surroundings;
  /// The scope and step of the outermost loop being handled.
  Frame *home = nullptr;
  unsigned nest = 0;
};

} // namespace mlir::pto::sync

#endif // PTO_SYNC_INSERT_FLAGPLACER_H
