//===- Needs.cpp - Finds and orders the hazards of one step ---------------===//

#include "Placer.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// How far back an access looks for hazards; beyond that, it awaits the older
/// half of what it saw and all before.
static constexpr unsigned maxLookBack = 384;
/// What a comparison of computed addresses counts against that.
static constexpr unsigned costOfComparison = 4;

template <typename Visit>
static void forEachBit(TokenSet bits, Visit visit) {
  for (; bits; bits &= bits - 1)
    visit(llvm::countr_zero(bits));
}

//===----------------------------------------------------------------------===//
// What is ordered already
//===----------------------------------------------------------------------===//

/// What the pipe of `use` knows when it starts.
Clock Placer::getClock(Frame &frame, const Use &use, unsigned walk,
                       const Knowledge &known) {
  Clock clock = known[use.access->pipe];
  for (Pipe pipe : use.follows)
    clock.merge(known.getHearsay(pipe, walk ? frame.end() : use.step));
  if (!frame.body)
    forEachBit(surroundings[use.serial].awaited, [&](unsigned index) {
      const Token &token =
          schedule.tokens[frame.entries[use.step].firstToken + index];
      clock.merge(
          frame.walks[0][token.prime].getHearsay(token.from, token.prime));
    });
  return clock;
}

bool Placer::isFinished(Frame &frame, const Use &use, Pipe pipe,
                        const Clock &clock) {
  bool finished = shows(clock, pipe, use);
  if (!finished && !frame.body)
    forEachBit(surroundings[use.serial].released, [&](unsigned index) {
      const Token &token =
          schedule.tokens[frame.entries[use.step].firstToken + index];
      finished |=
          token.drain < frame.end() &&
          (token.to == pipe || (use.access->pipe != Pipe::S &&
                                clock.reaches(token.to, token.drain + 1)));
    });
  return finished;
}

bool Placer::isMet(Frame &frame, const Need &need, unsigned walk,
                   const Knowledge &known) {
  Clock clock = getClock(frame, *need.later, walk, known);
  return need.sweeping
             ? clock.reaches(need.earlier->access->pipe, need.earlier->step + 1)
             : isFinished(frame, *need.earlier, need.later->access->pipe,
                          clock);
}

/// A branch may be skipped, so there a token is sure to come only from a run
/// that had the same event id.
Clock Placer::getTokenSignal(Frame &frame, const Token &token, unsigned walk) {
  bool isBody = frame.body == &frame;
  if (isBody ? token.distance > walk : walk % token.distance != 0)
    return {};
  unsigned source = isBody ? walk - token.distance : 0;
  return frame.walks[source][token.set.gap].getSignal(
      token.from, source ? frame.end() : token.set.gap);
}

/// Moves `known` over a step.
void Placer::pass(Frame &frame, unsigned step, unsigned walk,
                  Knowledge &known) {
  if (const Effects *effects = frame.scope.steps[step].effects) {
    for (Pipe pipe : effects->barriers)
      known.barrier(pipe, walk ? frame.end() : step + 1);
    return;
  }
  Knowledge before = known;
  for (Pipe pipe : PipeSet::all())
    for (Pipe other : frame.entries[step].orders[unsigned(pipe)])
      known.wait(pipe, before.getHearsay(other, walk ? frame.end() : step));
}

//===----------------------------------------------------------------------===//
// Finding hazards
//===----------------------------------------------------------------------===//

/// Sets the distance for two accesses with computed addresses. Returns whether
/// anything is left to do for them.
bool Placer::examine(Frame &frame, Need &need, unsigned walk) {
  const Access &earlier = *need.earlier->access, &later = *need.later->access;
  Operation *loop = walk ? frame.body->scope.block->getParentOp() : nullptr;
  Meeting meeting = hazards.findMeeting(earlier, later, loop);
  need.assumed = meeting.assumed;
  if (meeting.distance) {
    unsigned distance = std::min(*meeting.distance, maxDistance);
    if (walk && frame.body != &frame)
      while (hazards.getPeriod(earlier, later, loop) % distance != 0)
        --distance;
    need.distance = distance;
  }
  return need.distance || need.assumed || (walk && frame.body->parent->body);
}

void Placer::findNeeds(Frame &frame, const Use &later, unsigned walk,
                       const Knowledge &known, SmallVectorImpl<Need> &needs) {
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
        return needs.push_back({halfway, &later, walk, /*sweeping=*/true});
      if (!Hazards::mayConflict(*earlier.access, access) ||
          isFinished(frame, earlier, access.pipe, clock))
        continue;
      cost += costOfComparison;
      Need need = {&earlier, &later};
      if (!earlier.access->isComputed && !access.isComputed)
        need.distance = walk;
      else if (!examine(frame, need, walk))
        continue;
      needs.push_back(need);
      // Whatever orders a plain op orders the earlier ones of its pipe.
      if (need.distance == walk && frame.scope.steps[earlier.step].effects)
        return;
    }
  };
  for (Pipe pipe : hazards.getRivals(access)) {
    scan(pipe, frame.history[unsigned(pipe)][true]);
    if (access.writes)
      scan(pipe, frame.history[unsigned(pipe)][false]);
  }
}

//===----------------------------------------------------------------------===//
// Ordering them
//===----------------------------------------------------------------------===//

void Placer::addBarrier(Frame &frame, unsigned gap, Pipe pipe, Hazard hazard,
                        StringRef purpose) {
  frame.entries[gap].barriers |= pipe;
  schedule.barriers.push_back({pipe, &frame.scope, gap, hazard, purpose});
}

void Placer::idleBefore(Frame &frame, unsigned gap, StringRef purpose) {
  if (frame.entries[gap].barriers.contains(Pipe::All))
    return;
  if (gap == 0 || !frame.scope.steps[gap - 1].leavesIdle())
    addBarrier(frame, gap, Pipe::All, {}, purpose);
}

/// The sets that prime a loop's tokens and the waits that drain them are there
/// anyway, and can be moved to serve a hazard with an op outside the loop.
bool Placer::meetByPrimeOrDrain(Frame &frame, const Need &need) {
  auto findToken = [&](TokenSet candidates, unsigned step, auto isBetter) {
    Token *best = nullptr;
    forEachBit(candidates, [&](unsigned index) {
      Token &token = schedule.tokens[frame.entries[step].firstToken + index];
      if (token.from == need.earlier->access->pipe &&
          token.to == need.later->access->pipe &&
          (!best || isBetter(token, *best)))
        best = &token;
    });
    return best;
  };
  Token *primed =
      findToken(surroundings[need.later->serial].awaited, need.later->step,
                [](const Token &a, const Token &b) {
                  return a.scope->locate(a.wait) > b.scope->locate(b.wait);
                });
  Token *drained =
      findToken(need.sweeping ? 0 : surroundings[need.earlier->serial].released,
                need.earlier->step, [](const Token &a, const Token &b) {
                  return a.scope->locate(a.set) < b.scope->locate(b.set);
                });
  // A drain stalls the pipe before the loop, which costs nothing to its first
  // op there.
  auto leadsItsPipe = [&] {
    return llvm::find_if(frame.getUses(need.later->step), [&](const Use &use) {
             return use.access->pipe == need.later->access->pipe;
           })->access->op == need.later->access->op;
  };
  if (drained && (!primed || leadsItsPipe()))
    drained->drain = need.later->step;
  else if (primed)
    primed->prime = std::max(primed->prime, need.earlier->step + 1);
  return primed || drained;
}

/// Handles two accesses that are not ordered, but do not meet in this walk.
void Placer::defer(Frame &frame, const Need &need, unsigned walk) {
  const Access &earlier = *need.earlier->access, &later = *need.later->access;
  if (need.distance)
    frame.distant.push_back(need);
  if (walk > 1)
    return;
  if (walk == 1 && frame.body->parent->body)
    frame.body->parent->inherited.emplace_back(need.earlier->serial,
                                               need.later->serial);
  if (need.assumed) {
    Guard &guard =
        schedule.guards
            .try_emplace(later.op, Guard{{&earlier, &later}, later.pipe})
            .first->second;
    if (guard.pipe != earlier.pipe || guard.pipe != later.pipe)
      guard.pipe = Pipe::All;
    schedule.guardedArguments |= need.assumed;
  }
}

/// Orders the needs of one step. Those that imply most come first.
void Placer::meet(Frame &frame, SmallVectorImpl<Need> &needs, unsigned walk,
                  Knowledge &known) {
  auto rank = [&](const Need &need) {
    return std::tuple(need.distance != walk,
                      need.earlier->access->pipe == need.later->access->pipe,
                      ~need.earlier->step, need.later->serial,
                      ~need.earlier->serial);
  };
  if (needs.size() > 1)
    llvm::sort(needs,
               [&](const Need &a, const Need &b) { return rank(a) < rank(b); });

  for (const Need &need : needs) {
    if (isMet(frame, need, walk, known))
      continue;
    if (need.distance != walk) {
      defer(frame, need, walk);
      continue;
    }
    Hazard hazard = {need.earlier->access, need.later->access, need.sweeping};
    Pipe from = hazard.earlier->pipe, to = hazard.later->pipe;
    unsigned set = need.earlier->step + 1, wait = need.later->step;
    if (from == to) {
      addBarrier(frame, wait, to, hazard);
      schedule.barriers.back().distance = walk;
      known.barrier(to, walk ? frame.end() : wait);
    } else if (walk) {
      Point release =
          set > wait ? Point{set, Point::Set} : Point{wait, Point::LateSet};
      frame.entries[wait].tokens.push_back(schedule.tokens.size());
      schedule.tokens.push_back({from,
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
      known.wait(to, getTokenSignal(frame, schedule.tokens.back(), walk));
    } else if (frame.body || !meetByPrimeOrDrain(frame, need)) {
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
