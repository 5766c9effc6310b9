//===- Placement.cpp - Walks the scopes of a function ---------------------===//

#include "FlagPlacer.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// Hands the uses of a finished arm to the scope around it.
void FlagPlacer::summarise(Frame &arm, Frame &frame, unsigned step) {
  const VectorClocks &known = arm.walks[0].back();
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
    // Carried flags serve only the scope that primes them.
    if (!arm.body)
      surroundings[use.serial] = {};
  }
}

/// Collects the uses of a step, after handling its arms.
void FlagPlacer::enter(Frame &frame, unsigned index) {
  const Step &step = frame.scope.steps[index];
  frame.entries[index].firstCarried = schedule.carriedFlags.size();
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
      for (unsigned walk = 1; step.kind == Step::Loop &&
                              walkAgain(*arm, walk, arm->walks.back().back());)
        ++walk;
      summarise(*arm, frame, index);
      frame.entries[index].arms.push_back(std::move(arm));
    }
    if (step.kind == Step::Loop || !frame.body)
      frame.entries[index].arms.clear();
  }
  frame.entries[index + 1].firstUse = frame.uses.size();
}

void FlagPlacer::walkFirst(Frame &frame) {
  frame.entries.resize(frame.end() + 1);
  frame.uses.reserve(frame.end() * 3);
  frame.walks.emplace_back().reserve(frame.end() + 1);
  VectorClocks known;
  SmallVector<Dependence> dependences;
  for (unsigned step = 0; step < frame.end(); ++step) {
    enter(frame, step);
    frame.walks[0].push_back(known);
    if (frame.entries[step].barriers.contains(Pipe::All) ||
        frame.scope.steps[step].kind == Step::Fenced)
      known.barrier(Pipe::All, step);

    dependences.clear();
    for (const Use &use : frame.getUses(step))
      findDependences(frame, use, 0, known, dependences);
    satisfy(frame, dependences, 0, known);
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

bool FlagPlacer::walkAgain(Frame &frame, unsigned walk, VectorClocks known) {
  SmallVector<std::pair<unsigned, unsigned>, 0> pairs =
      std::exchange(frame.inherited, {});
  llvm::sort(pairs, llvm::less_second());
  ArrayRef<std::pair<unsigned, unsigned>> inherited = pairs;
  SmallVector<Dependence> dependences;
  frame.walks.emplace_back().reserve(frame.end() + 1);
  SmallVector<Dependence, 0> queue = std::exchange(frame.distant, {});
  ArrayRef<Dependence> waiting = queue;
  bool goesOn = false;

  for (unsigned step = 0; step < frame.end(); ++step) {
    Frame::Entry &entry = frame.entries[step];
    frame.walks[walk].push_back(known);
    for (const Flag *flag : entry.flags)
      known.wait(flag->to, frame.walks[walk][flag->set.gap].getSignal(
                               flag->from, frame.end()));
    for (unsigned index : entry.carriedFlags)
      known.wait(schedule.carriedFlags[index].to,
                 getCarriedSignal(frame, schedule.carriedFlags[index], walk));
    for (Pipe pipe : entry.barriers)
      known.barrier(pipe, frame.end());

    dependences.clear();
    for (; !waiting.empty() && waiting.front().later->step == step;
         waiting = waiting.drop_front())
      dependences.push_back(waiting.front());
    if (walk == 1)
      for (const Use &use : frame.getUses(step))
        findDependences(frame, use, walk, known, dependences);
    for (; !inherited.empty() &&
           frame.getUse(inherited.front().second).step == step;
         inherited = inherited.drop_front()) {
      Dependence dependence = {&frame.getUse(inherited.front().first),
                               &frame.getUse(inherited.front().second)};
      if (!isSatisfied(frame, dependence, walk, known) &&
          !isOrderedAcrossRuns(dependence) && examine(frame, dependence, walk))
        dependences.push_back(dependence);
    }
    satisfy(frame, dependences, walk, known);

    // The run of an arm that this walk is about was at or before that of its
    // step.
    llvm::erase_if(entry.arms, [&](std::unique_ptr<Frame> &arm) {
      VectorClocks inner = arm->walks[0].back();
      for (Pipe pipe : PipeSet::all()) {
        Clock finished;
        for (Pipe other : known[pipe].getReached(step + 1))
          finished.merge(
              arm->walks[0].back().getTransitiveClock(other, arm->end()));
        inner.wait(pipe, finished);
      }
      return !walkAgain(*arm, walk, inner);
    });
    goesOn |= !entry.arms.empty();
    pass(frame, step, walk, known);
  }
  frame.walks[walk].push_back(known);
  if (goesOn || !frame.distant.empty())
    return true;
  recordSurroundings(frame);
  return false;
}

void FlagPlacer::recordSurroundings(Frame &frame) {
  for (const Frame::Entry &entry : frame.entries) {
    for (unsigned index : entry.carriedFlags) {
      unsigned position = index - home->entries[nest].firstCarried;
      if (position >= 64)
        continue;
      const CarriedFlag &carried = schedule.carriedFlags[index];
      Clock signal = frame.walks[0][carried.set.gap].getSignal(carried.from,
                                                               carried.set.gap);
      for (const Use &use : frame.uses) {
        Pipe pipe = use.access->pipe;
        if (use.step < carried.set.gap && shows(signal, carried.from, use))
          surroundings[use.serial].released |= CarriedSet(1) << position;
        // The waits before an op count for it, but not the barrier that it ends
        // with.
        const Effects *effects = frame.scope.steps[use.step].effects;
        const VectorClocks &known =
            frame.walks[0][use.step + (effects && effects->barriers.empty())];
        if (use.step >= carried.wait.gap &&
            (pipe == carried.to || use.follows.contains(carried.to) ||
             known[pipe].reaches(carried.to, carried.wait.gap + 1)))
          surroundings[use.serial].awaited |= CarriedSet(1) << position;
      }
    }
  }
}

void FlagPlacer::placeRoot(Scope &scope, bool mustEndIdle) {
  Frame frame = {scope};
  walkFirst(frame);
  if (mustEndIdle && !scope.steps.empty())
    idleBefore(frame, frame.end(), "the next block starts with idle pipes");
}

void sync::place(Schedule &schedule, Hazards &hazards) {
  FlagPlacer placer(schedule, hazards);
  for (Scope *root : schedule.roots)
    placer.placeRoot(*root, /*mustEndIdle=*/!root->block->hasNoSuccessors());
}
