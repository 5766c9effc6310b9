//===- Dependences.cpp - Finds and orders the hazards of one step ---------===//

#include "FlagPlacer.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// How far back an access looks for hazards; beyond that, it awaits the older
/// half of what it saw and all before.
static constexpr unsigned maxLookBack = 384;
/// What a comparison of computed addresses counts against that.
static constexpr unsigned costOfComparison = 4;

template <typename Visit>
static void forEachBit(CarriedSet bits, Visit visit) {
  for (; bits; bits &= bits - 1)
    visit(llvm::countr_zero(bits));
}

//===----------------------------------------------------------------------===//
// What is ordered already
//===----------------------------------------------------------------------===//

/// What the pipe of `use` knows when it starts.
Clock FlagPlacer::getClock(Frame &frame, const Use &use, unsigned walk,
                           const VectorClocks &known) {
  Clock clock = known[use.access->pipe];
  for (Pipe pipe : use.follows)
    clock.merge(known.getTransitiveClock(pipe, walk ? frame.end() : use.step));
  if (!frame.body)
    forEachBit(surroundings[use.serial].awaited, [&](unsigned index) {
      const CarriedFlag &carried =
          schedule.carriedFlags[frame.entries[use.step].firstCarried + index];
      clock.merge(frame.walks[0][carried.prime].getTransitiveClock(
          carried.from, carried.prime));
    });
  return clock;
}

bool FlagPlacer::isFinished(Frame &frame, const Use &use, Pipe pipe,
                            const Clock &clock) {
  bool finished = shows(clock, pipe, use);
  if (!finished && !frame.body)
    forEachBit(surroundings[use.serial].released, [&](unsigned index) {
      const CarriedFlag &carried =
          schedule.carriedFlags[frame.entries[use.step].firstCarried + index];
      finished |= carried.drain < frame.end() &&
                  (carried.to == pipe ||
                   (use.access->pipe != Pipe::S &&
                    clock.reaches(carried.to, carried.drain + 1)));
    });
  return finished;
}

bool FlagPlacer::isSatisfied(Frame &frame, const Dependence &dependence,
                             unsigned walk, const VectorClocks &known) {
  Clock clock = getClock(frame, *dependence.later, walk, known);
  return dependence.isConservative
             ? clock.reaches(dependence.earlier->access->pipe,
                             dependence.earlier->step + 1)
             : isFinished(frame, *dependence.earlier,
                          dependence.later->access->pipe, clock);
}

/// A lane lasts through all the runs of its loop, and a wait takes the last set
/// of its lane. So a flag that goes with a slot orders all uses of that slot.
bool FlagPlacer::isOrderedAcrossRuns(const Dependence &dependence) {
  bool isOrdered = false;
  forEachBit(
      surroundings[dependence.earlier->serial].released &
          surroundings[dependence.later->serial].awaited,
      [&](unsigned index) {
        const CarriedFlag &carried =
            schedule.carriedFlags[home->entries[nest].firstCarried + index];
        isOrdered = isOrdered || carried.distance == 1 ||
                    hazards.meetInSameTurn(
                        *dependence.earlier->access, *dependence.later->access,
                        carried.loop, carried.pacer, carried.distance);
      });
  return isOrdered;
}

/// The access whose slot should pick the lane, or null. Its turn must be known
/// at the wait.
const Access *FlagPlacer::findPacer(const CarriedFlag &carried) {
  const Access &access = *carried.hazard.later;
  if (carried.distance == 1 ||
      !hazards.hasOwnTurn(access, carried.loop, carried.distance))
    return nullptr;
  Value turn = access.bytes->starts.turn;
  Operation *waiter = turn.getParentBlock()->findAncestorOpInBlock(
      *carried.scope->steps[carried.wait.gap].op);
  return waiter && (!turn.getDefiningOp() ||
                    turn.getDefiningOp()->isBeforeInBlock(waiter))
             ? &access
             : nullptr;
}

/// A branch may be skipped, so there a carried flag is sure to come only from a
/// run that had the same event id.
Clock FlagPlacer::getCarriedSignal(Frame &frame, const CarriedFlag &carried,
                                   unsigned walk) {
  bool isBody = frame.body == &frame;
  if (isBody ? carried.distance > walk : walk % carried.distance != 0)
    return {};
  unsigned source = isBody ? walk - carried.distance : 0;
  return frame.walks[source][carried.set.gap].getSignal(
      carried.from, source ? frame.end() : carried.set.gap);
}

/// Moves `known` over a step.
void FlagPlacer::pass(Frame &frame, unsigned step, unsigned walk,
                      VectorClocks &known) {
  if (const Effects *effects = frame.scope.steps[step].effects) {
    for (Pipe pipe : effects->barriers)
      known.barrier(pipe, walk ? frame.end() : step + 1);
    return;
  }
  VectorClocks before = known;
  for (Pipe pipe : PipeSet::all())
    for (Pipe other : frame.entries[step].orders[unsigned(pipe)])
      known.wait(pipe,
                 before.getTransitiveClock(other, walk ? frame.end() : step));
}

//===----------------------------------------------------------------------===//
// Finding hazards
//===----------------------------------------------------------------------===//

/// Sets the distance for two accesses with computed addresses. Returns whether
/// anything is left to do for them.
bool FlagPlacer::examine(Frame &frame, Dependence &dependence, unsigned walk) {
  const Access &earlier = *dependence.earlier->access,
               &later = *dependence.later->access;
  Operation *loop = walk ? frame.body->scope.block->getParentOp() : nullptr;
  Distance found = hazards.findDistance(earlier, later, loop);
  dependence.assumed = found.assumed;
  if (found.iterations) {
    unsigned distance = std::min(*found.iterations, maxDistance);
    if (walk && frame.body != &frame)
      while (hazards.getPeriod(earlier, later, loop) % distance != 0)
        --distance;
    dependence.distance = distance;
  }
  return dependence.distance || dependence.assumed ||
         (walk && frame.body->parent->body);
}

void FlagPlacer::findDependences(Frame &frame, const Use &later, unsigned walk,
                                 const VectorClocks &known,
                                 SmallVectorImpl<Dependence> &dependences) {
  const Access &access = *later.access;
  Clock clock = getClock(frame, later, walk, known);
  bool isCompound = !frame.scope.steps[later.step].arms.empty();
  auto place = [](const Use &use) { return std::pair(use.step, use.arm); };

  auto scan = [&](Pipe pipe, ArrayRef<unsigned> history) {
    const Use *halfway = nullptr;
    for (unsigned cost = 0; !history.empty(); ++cost) {
      const Use &earlier = frame.uses[history.back()];
      history = history.drop_back();
      if (clock.reaches(pipe, earlier.step + 1))
        return;
      if (isCompound && place(earlier) == place(later)) {
        // The arm orders its own accesses.
        history = {history.begin(),
                   llvm::partition_point(history, [&](unsigned index) {
                     return place(frame.uses[index]) < place(later);
                   })};
        continue;
      }
      if (!halfway && cost >= maxLookBack / 2)
        halfway = &earlier;
      if (cost >= maxLookBack)
        return dependences.push_back(
            {halfway, &later, walk, /*isConservative=*/true});
      if (!Hazards::mayConflict(*earlier.access, access) ||
          isFinished(frame, earlier, access.pipe, clock))
        continue;
      cost += costOfComparison;
      Dependence dependence = {&earlier, &later};
      if (!earlier.access->isComputed && !access.isComputed)
        dependence.distance = walk;
      else if (!examine(frame, dependence, walk))
        continue;
      dependences.push_back(dependence);
      // Whatever orders a plain op orders the earlier ones of its pipe.
      if (dependence.distance == walk &&
          frame.scope.steps[earlier.step].effects)
        return;
    }
  };
  for (Pipe pipe : hazards.getConflictingPipes(access)) {
    scan(pipe, frame.history[unsigned(pipe)][true]);
    if (access.writes)
      scan(pipe, frame.history[unsigned(pipe)][false]);
  }
}

//===----------------------------------------------------------------------===//
// Ordering them
//===----------------------------------------------------------------------===//

void FlagPlacer::addBarrier(Frame &frame, unsigned gap, Pipe pipe,
                            Hazard hazard, StringRef purpose) {
  frame.entries[gap].barriers |= pipe;
  schedule.barriers.push_back({pipe, &frame.scope, gap, hazard, purpose});
}

void FlagPlacer::idleBefore(Frame &frame, unsigned gap, StringRef purpose) {
  if (frame.entries[gap].barriers.contains(Pipe::All))
    return;
  if (gap == 0 || !frame.scope.steps[gap - 1].leavesIdle())
    addBarrier(frame, gap, Pipe::All, {}, purpose);
}

/// The sets that prime a loop's carried flags and the waits that drain them are
/// there anyway, and can be moved to serve a hazard with an op outside the
/// loop.
bool FlagPlacer::satisfyByPrimeOrDrain(Frame &frame,
                                       const Dependence &dependence) {
  auto findCarried = [&](CarriedSet candidates, unsigned step, auto isBetter) {
    CarriedFlag *best = nullptr;
    forEachBit(candidates, [&](unsigned index) {
      CarriedFlag &carried =
          schedule.carriedFlags[frame.entries[step].firstCarried + index];
      if (carried.from == dependence.earlier->access->pipe &&
          carried.to == dependence.later->access->pipe &&
          (!best || isBetter(carried, *best)))
        best = &carried;
    });
    return best;
  };
  CarriedFlag *primed = findCarried(
      surroundings[dependence.later->serial].awaited, dependence.later->step,
      [](const CarriedFlag &a, const CarriedFlag &b) {
        return a.scope->locate(a.wait) > b.scope->locate(b.wait);
      });
  CarriedFlag *drained = findCarried(
      dependence.isConservative
          ? 0
          : surroundings[dependence.earlier->serial].released,
      dependence.earlier->step, [](const CarriedFlag &a, const CarriedFlag &b) {
        return a.scope->locate(a.set) < b.scope->locate(b.set);
      });
  // Waiting before the loop delays every op of the pipe in it. That is free
  // only if the op that must wait is the pipe's first there anyway.
  auto leadsItsPipe = [&] {
    return llvm::find_if(frame.getUses(dependence.later->step), [&](const Use
                                                                        &use) {
             return use.access->pipe == dependence.later->access->pipe;
           })->access->op == dependence.later->access->op;
  };
  if (drained && (!primed || leadsItsPipe()))
    drained->drain = dependence.later->step;
  else if (primed)
    primed->prime = std::max(primed->prime, dependence.earlier->step + 1);
  return primed || drained;
}

/// Handles two accesses that are not ordered, but do not meet in this walk.
void FlagPlacer::defer(Frame &frame, const Dependence &dependence,
                       unsigned walk) {
  const Access &earlier = *dependence.earlier->access,
               &later = *dependence.later->access;
  if (dependence.distance)
    frame.distant.push_back(dependence);
  if (walk > 1)
    return;
  if (walk == 1 && frame.body->parent->body)
    frame.body->parent->inherited.emplace_back(dependence.earlier->serial,
                                               dependence.later->serial);
  if (dependence.assumed) {
    ConditionalBarrier &guard =
        schedule.guards
            .try_emplace(later.op,
                         ConditionalBarrier{{&earlier, &later}, later.pipe})
            .first->second;
    if (guard.pipe != earlier.pipe || guard.pipe != later.pipe)
      guard.pipe = Pipe::All;
    schedule.guardedArguments |= dependence.assumed;
  }
}

/// Orders the dependences of one step. Those that imply most come first.
void FlagPlacer::satisfy(Frame &frame, SmallVectorImpl<Dependence> &dependences,
                         unsigned walk, VectorClocks &known) {
  auto rank = [&](const Dependence &dependence) {
    return std::tuple(dependence.distance != walk,
                      dependence.earlier->access->pipe ==
                          dependence.later->access->pipe,
                      ~dependence.earlier->step, dependence.later->serial,
                      ~dependence.earlier->serial);
  };
  if (dependences.size() > 1)
    llvm::sort(dependences, [&](const Dependence &a, const Dependence &b) {
      return rank(a) < rank(b);
    });

  for (const Dependence &dependence : dependences) {
    // In a branch, an order at one distance holds only at its multiples.
    if ((!walk || frame.body == &frame ||
         dependence.distance.value_or(0) % walk == 0) &&
        isSatisfied(frame, dependence, walk, known))
      continue;
    if (dependence.distance != walk) {
      defer(frame, dependence, walk);
      continue;
    }
    Hazard hazard = {dependence.earlier->access, dependence.later->access,
                     dependence.isConservative};
    Pipe from = hazard.earlier->pipe, to = hazard.later->pipe;
    unsigned set = dependence.earlier->step + 1, wait = dependence.later->step;
    if (from == to) {
      addBarrier(frame, wait, to, hazard);
      schedule.barriers.back().distance = walk;
      known.barrier(to, walk ? frame.end() : wait);
    } else if (walk) {
      Point release =
          set > wait ? Point{set, Point::Set} : Point{wait, Point::LateSet};
      frame.entries[wait].carriedFlags.push_back(schedule.carriedFlags.size());
      schedule.carriedFlags.push_back({from,
                                       to,
                                       &frame.scope,
                                       {wait, Point::Wait},
                                       release,
                                       walk,
                                       hazard,
                                       frame.body->scope.block->getParentOp(),
                                       &home->scope,
                                       nest,
                                       /*prime=*/0,
                                       /*drain=*/home->end()});
      schedule.carriedFlags.back().pacer =
          findPacer(schedule.carriedFlags.back());
      known.wait(to,
                 getCarriedSignal(frame, schedule.carriedFlags.back(), walk));
    } else if (frame.body || !satisfyByPrimeOrDrain(frame, dependence)) {
      frame.entries[wait].flags.push_back(
          &schedule.flags.emplace_back(Flag{from,
                                            to,
                                            &frame.scope,
                                            {set, Point::Set},
                                            {wait, Point::Wait},
                                            hazard}));
      known.wait(to, frame.walks[0][set].getSignal(from, set));
    }
  }
}
