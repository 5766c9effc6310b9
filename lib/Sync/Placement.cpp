//===- Placement.cpp - Orders hazards by flags, tokens and barriers -------===//
//
// Two accesses are ordered in the innermost block that holds both, so every set
// has its wait in the same block and all paths balance. A branch or loop counts
// as one step there, with a summary of what its own flags imply.
//
// A first walk over a block orders hazards within one run of it, by flags. If
// it runs repeatedly, further walks stand for its next runs, and order their
// hazards against the first by tokens. Nothing is added for a hazard that the
// clocks show to be ordered already.
//
//===----------------------------------------------------------------------===//

#include "Knowledge.h"
#include "Schedule.h"

#include <memory>
#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// How far back an access looks for hazards; all before that is awaited.
static constexpr unsigned maxLookBack = 512;
/// What a comparison of computed addresses counts against that.
static constexpr unsigned costOfComparison = 4;

namespace {
/// A bit for each of the first tokens of one outermost loop.
using TokenSet = uint64_t;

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

/// The tokens that an access starts after, and those that tell of its end.
struct Surroundings {
  TokenSet awaited = 0, released = 0;
};

/// A hazard that may still lack its ordering.
struct Need {
  const Use *earlier, *later;
  /// In runs of the scope; 0 within one.
  unsigned distance = 0;
  /// Whether it stands for all earlier work of that pipe too.
  bool sweeping = false;
};

/// The working state of one scope.
struct Frame {
  Scope &scope;
  Frame *parent = nullptr;
  /// The body of the innermost loop around it, which may be itself.
  Frame *body = nullptr;

  struct Entry {
    unsigned firstUse = 0, firstToken = 0;
    /// For each pipe, those whose earlier work it knows finished after the
    /// step.
    std::array<PipeSet, numPipes> orders = {};
    /// What the gap before the step holds.
    PipeSet barriers = {};
    SmallVector<const Flag *, 2> flags = {};
    SmallVector<unsigned, 2> tokens = {};
    SmallVector<std::unique_ptr<Frame>, 0> arms = {};
  };
  /// One per gap.
  SmallVector<Entry, 0> entries = {};
  SmallVector<Use, 0> uses = {};
  /// Indices of `uses`, by pipe and by whether they write.
  std::array<std::array<SmallVector<unsigned, 0>, 2>, numPipes> history = {};
  /// For each walk, the knowledge on reaching each gap.
  SmallVector<SmallVector<Knowledge, 0>, 2> walks = {};
  /// Serials of accesses that an inner loop keeps apart, but only while it
  /// runs.
  SmallVector<std::pair<unsigned, unsigned>, 0> inherited = {};

  unsigned end() const { return scope.steps.size(); }
  MutableArrayRef<Use> getUses(unsigned step) {
    return {uses.begin() + entries[step].firstUse,
            uses.begin() + entries[step + 1].firstUse};
  }
  const Use &getUse(unsigned serial) const {
    return uses[serial - uses.front().serial];
  }
};

class Placer {
public:
  Placer(Schedule &schedule, Hazards &hazards)
      : schedule(schedule), hazards(hazards) {}

  /// Handles a scope that starts with idle pipes.
  void placeRoot(Scope &scope, bool mustEndIdle);

private:
  void walkFirst(Frame &frame);
  void enter(Frame &frame, unsigned step);
  void summarise(Frame &arm, Frame &frame, unsigned step);
  void walkAgain(Frame &frame, const Knowledge &start);
  void recordSurroundings(Frame &frame);
  void pass(Frame &frame, unsigned step, unsigned walk, Knowledge &known);
  Clock getTokenSignal(Frame &frame, const Token &token, unsigned walk);

  Clock getClock(Frame &frame, const Use &use, unsigned walk,
                 const Knowledge &known);
  bool isFinished(Frame &frame, const Use &use, Pipe pipe, const Clock &clock);
  bool isMet(Frame &frame, const Need &need, unsigned walk,
             const Knowledge &known);
  void findNeeds(Frame &frame, const Use &later, unsigned walk,
                 const Knowledge &known, SmallVectorImpl<Need> &needs);
  bool examine(Frame &frame, Need &need, unsigned walk);
  void meet(Frame &frame, SmallVectorImpl<Need> &needs, unsigned walk,
            Knowledge &known);
  bool meetByPrimeOrDrain(Frame &frame, const Need &need);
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
} // namespace

template <typename Visit>
static void forEachBit(TokenSet bits, Visit visit) {
  for (; bits; bits &= bits - 1)
    visit(llvm::countr_zero(bits));
}

/// Whether `clock`, which is that of `pipe`, shows `use` to be finished.
static bool shows(const Clock &clock, Pipe pipe, const Use &use) {
  if (clock.reaches(use.access->pipe, use.step + 1) ||
      use.knownTo.contains(pipe))
    return true;
  return use.access->pipe != Pipe::S &&
         llvm::any_of(use.knownTo, [&](Pipe other) {
           return clock.reaches(other, use.step + 1);
         });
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

/// Whether two accesses with computed addresses meet; sets the distance.
bool Placer::examine(Frame &frame, Need &need, unsigned walk) {
  const Access &earlier = *need.earlier->access, &later = *need.later->access;
  Operation *loop = walk ? frame.body->scope.block->getParentOp() : nullptr;
  Meeting meeting = hazards.findMeeting(earlier, later, loop);
  if (meeting.assumed) {
    Guard &guard =
        schedule.guards
            .try_emplace(later.op, Guard{{&earlier, &later}, later.pipe})
            .first->second;
    if (guard.pipe != earlier.pipe || guard.pipe != later.pipe)
      guard.pipe = Pipe::All;
    schedule.guardedArguments |= meeting.assumed;
  }
  if (!walk)
    return meeting.distance.has_value();

  if (meeting.distance) {
    need.distance = std::min(*meeting.distance, maxDistance);
    if (frame.body != &frame)
      while (hazards.getPeriod(earlier, later, loop) % need.distance != 0)
        --need.distance;
  }
  if (Frame *outer = frame.body->parent; outer->body && need.distance != 1)
    outer->inherited.emplace_back(need.earlier->serial, need.later->serial);
  return meeting.distance.has_value();
}

void Placer::findNeeds(Frame &frame, const Use &later, unsigned walk,
                       const Knowledge &known, SmallVectorImpl<Need> &needs) {
  const Access &access = *later.access;
  Clock clock = getClock(frame, later, walk, known);
  bool isCompound = !frame.scope.steps[later.step].arms.empty();
  auto place = [](const Use &use) { return std::pair(use.step, use.arm); };

  auto scan = [&](Pipe pipe, ArrayRef<unsigned> history) {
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
      Need need = {&earlier, &later, 0, cost >= maxLookBack};
      if (!need.sweeping) {
        if (!hazards.mayConflict(*earlier.access, access) ||
            isFinished(frame, earlier, access.pipe, clock))
          continue;
        cost += costOfComparison;
      }
      if (need.sweeping || !(earlier.access->isComputed || access.isComputed))
        need.distance = walk;
      else if (!examine(frame, need, walk))
        continue;
      needs.push_back(need);
      // Whatever orders a plain op orders the earlier ones of its pipe.
      if (need.sweeping ||
          (need.distance == walk && frame.scope.steps[earlier.step].effects))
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

/// Orders the needs of one step. Those that imply most come first.
void Placer::meet(Frame &frame, SmallVectorImpl<Need> &needs, unsigned walk,
                  Knowledge &known) {
  auto rank = [](const Need &need) {
    return std::tuple(need.earlier->access->pipe == need.later->access->pipe,
                      ~need.earlier->step, need.later->serial,
                      ~need.earlier->serial);
  };
  if (needs.size() > 1)
    llvm::sort(needs,
               [&](const Need &a, const Need &b) { return rank(a) < rank(b); });

  for (const Need &need : needs) {
    if (isMet(frame, need, walk, known))
      continue;
    Hazard hazard = {need.earlier->access, need.later->access};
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

//===----------------------------------------------------------------------===//
// Walks
//===----------------------------------------------------------------------===//

/// Hands the uses of a finished arm to the scope around it.
void Placer::summarise(Frame &arm, Frame &frame, unsigned step) {
  const Knowledge &known = arm.walks[0].back();
  Frame::Entry &entry = frame.entries[step];
  for (Pipe pipe : PipeSet::all()) {
    PipeSet &orders = entry.orders[unsigned(pipe)];
    if (!frame.scope.steps[step].maySkipArms)
      orders = known[pipe].getReached(0) &
               (entry.arms.empty() ? PipeSet::all() : orders);
  }
  for (const Use &inner : arm.uses) {
    Use use = {inner.access, inner.serial, step, unsigned(entry.arms.size()),
               inner.outerFollows};
    for (Pipe pipe : hazards.getActivePipes())
      if (shows(known[pipe], pipe, inner))
        use.knownTo |= pipe;
    frame.uses.push_back(use);
    // Tokens serve only the scope that primes them.
    if (!arm.body)
      surroundings[use.serial] = {};
  }
}

/// Collects the uses of a step, after handling its arms.
void Placer::enter(Frame &frame, unsigned index) {
  const Step &step = frame.scope.steps[index];
  frame.entries[index].firstToken = schedule.tokens.size();
  if (step.effects) {
    for (const Access &access : step.effects->accesses) {
      frame.uses.push_back({&access, unsigned(surroundings.size()), index});
      surroundings.emplace_back();
    }
    if (step.effects->needsIdle)
      idleBefore(frame, index, "all earlier work comes first");
    if (step.effects->isOpaque)
      addBarrier(frame, index + 1, Pipe::All, {},
                 "the callee may leave work running");
  } else if (step.kind == Step::Fenced) {
    // Every scope around this one is a root, which starts idle.
    if (index > 0)
      idleBefore(frame, index, "all earlier work comes first");
    for (Scope *arm : step.arms)
      placeRoot(*arm, /*mustEndIdle=*/true);
  } else {
    for (Scope *scope : step.arms) {
      auto arm = std::make_unique<Frame>(Frame{*scope, &frame, frame.body});
      if (step.kind == Step::Loop)
        arm->body = arm.get();
      if (!frame.body)
        std::tie(home, nest) = std::pair(&frame, index);
      walkFirst(*arm);
      if (step.kind == Step::Loop)
        walkAgain(*arm, Knowledge(arm->walks[0].back()));
      summarise(*arm, frame, index);
      frame.entries[index].arms.push_back(std::move(arm));
    }
    if (step.kind == Step::Loop || !frame.body)
      frame.entries[index].arms.clear();
  }
  frame.entries[index + 1].firstUse = frame.uses.size();
}

void Placer::walkFirst(Frame &frame) {
  frame.entries.resize(frame.end() + 1);
  frame.uses.reserve(frame.end() * 3);
  frame.walks.emplace_back().reserve(frame.end() + 1);
  Knowledge known;
  SmallVector<Need> needs;
  for (unsigned step = 0; step < frame.end(); ++step) {
    enter(frame, step);
    frame.walks[0].push_back(known);
    if (frame.entries[step].barriers.contains(Pipe::All) ||
        frame.scope.steps[step].kind == Step::Fenced)
      known.barrier(Pipe::All, step);

    needs.clear();
    for (const Use &use : frame.getUses(step))
      findNeeds(frame, use, 0, known, needs);
    meet(frame, needs, 0, known);
    for (Use &use : frame.getUses(step)) {
      if (frame.parent)
        use.outerFollows = getClock(frame, use, 0, known).getReached(0);
      frame.history[unsigned(use.access->pipe)][use.access->writes].push_back(
          &use - frame.uses.data());
    }
    pass(frame, step, 0, known);
  }
  if (frame.entries.back().barriers.contains(Pipe::All))
    known.barrier(Pipe::All, frame.end());
  frame.walks[0].push_back(known);
}

void Placer::walkAgain(Frame &frame, const Knowledge &start) {
  llvm::sort(frame.inherited, llvm::less_second());
  ArrayRef<std::pair<unsigned, unsigned>> inherited = frame.inherited;
  // Hazards that lie more than one run apart, by step.
  SmallVector<Need> distant, needs;
  for (unsigned walk = 1; walk == 1 || !distant.empty(); ++walk) {
    Knowledge known =
        walk > 1 && frame.body == &frame ? frame.walks.back().back() : start;
    frame.walks.emplace_back().reserve(frame.end() + 1);
    SmallVector<Need> queue = std::exchange(distant, {});
    ArrayRef<Need> waiting = queue;

    for (unsigned step = 0; step < frame.end(); ++step) {
      Frame::Entry &entry = frame.entries[step];
      frame.walks[walk].push_back(known);
      for (const Flag *flag : entry.flags)
        known.wait(flag->to, frame.walks[walk][flag->set.gap].getSignal(
                                 flag->from, frame.end()));
      for (unsigned index : entry.tokens)
        known.wait(schedule.tokens[index].to,
                   getTokenSignal(frame, schedule.tokens[index], walk));
      for (Pipe pipe : entry.barriers)
        known.barrier(pipe, frame.end());

      needs.clear();
      for (; !waiting.empty() && waiting.front().later->step == step;
           waiting = waiting.drop_front())
        needs.push_back(waiting.front());
      if (walk == 1)
        for (const Use &use : frame.getUses(step))
          findNeeds(frame, use, walk, known, needs);
      for (; !inherited.empty() &&
             frame.getUse(inherited.front().second).step == step;
           inherited = inherited.drop_front()) {
        Need need = {&frame.getUse(inherited.front().first),
                     &frame.getUse(inherited.front().second)};
        if (!isMet(frame, need, walk, known) && examine(frame, need, walk))
          needs.push_back(need);
      }
      auto isDistant = [&](const Need &need) { return need.distance > walk; };
      llvm::copy_if(needs, std::back_inserter(distant), isDistant);
      llvm::erase_if(needs, isDistant);
      meet(frame, needs, walk, known);

      // The last run of an arm was at or before the last run of its step.
      for (std::unique_ptr<Frame> &arm : entry.arms) {
        Knowledge inner = arm->walks[0].back();
        for (Pipe pipe : PipeSet::all()) {
          Clock finished;
          for (Pipe other : known[pipe].getReached(step + 1))
            finished.advance(other, arm->end());
          inner.wait(pipe, finished);
        }
        walkAgain(*arm, inner);
      }
      entry.arms.clear();
      pass(frame, step, walk, known);
    }
    frame.walks[walk].push_back(known);
  }
  recordSurroundings(frame);
}

void Placer::recordSurroundings(Frame &frame) {
  for (const Frame::Entry &entry : frame.entries) {
    for (unsigned index : entry.tokens) {
      unsigned position = index - home->entries[nest].firstToken;
      if (position >= 64)
        continue;
      const Token &token = schedule.tokens[index];
      Clock signal =
          frame.walks[0][token.set.gap].getSignal(token.from, token.set.gap);
      for (const Use &use : frame.uses) {
        Pipe pipe = use.access->pipe;
        if (use.step < token.set.gap && shows(signal, token.from, use))
          surroundings[use.serial].released |= TokenSet(1) << position;
        const Knowledge &known =
            frame
                .walks[0][use.step + bool(frame.scope.steps[use.step].effects)];
        if (use.step >= token.wait.gap &&
            (pipe == token.to || use.follows.contains(token.to) ||
             known[pipe].reaches(token.to, token.wait.gap + 1)))
          surroundings[use.serial].awaited |= TokenSet(1) << position;
      }
    }
  }
}

void Placer::placeRoot(Scope &scope, bool mustEndIdle) {
  Frame frame = {scope};
  walkFirst(frame);
  if (mustEndIdle && !scope.steps.empty())
    idleBefore(frame, frame.end(), "the next block starts with idle pipes");
}

void sync::place(Schedule &schedule, Hazards &hazards) {
  Placer placer(schedule, hazards);
  for (Scope *root : schedule.roots)
    placer.placeRoot(*root, /*mustEndIdle=*/!root->block->hasNoSuccessors());
}
