//===- Placement.cpp - Walks the scopes of a function ---------------------===//

#include "Placer.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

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
  SmallVector<Need> needs;
  for (unsigned walk = 1; walk == 1 || !frame.distant.empty(); ++walk) {
    Knowledge known =
        walk > 1 && frame.body == &frame ? frame.walks.back().back() : start;
    frame.walks.emplace_back().reserve(frame.end() + 1);
    SmallVector<Need, 0> queue = std::exchange(frame.distant, {});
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
      meet(frame, needs, walk, known);

      // The last run of an arm was at or before the last run of its step.
      for (std::unique_ptr<Frame> &arm : entry.arms) {
        Knowledge inner = arm->walks[0].back();
        for (Pipe pipe : PipeSet::all()) {
          Clock finished;
          for (Pipe other : known[pipe].getReached(step + 1))
            finished.merge(arm->walks[0].back().getHearsay(other, arm->end()));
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
