//===- SteadyState.cpp - Skips the trips that repeat earlier ones ---------===//
//
// While every decision falls the same way, a period of some trips is a linear
// map of the machine's numbers. If two periods in a row add the same to each
// number, so will all later ones, until a decision flips. Each decision has a
// margin, which is linear too and so tells when that will be. Up to there the
// result is exactly that of a full run.
//
//===----------------------------------------------------------------------===//

#include "Machine.h"

#include "pto/Dialect/Locations.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

/// The periods to try in turn, in trips.
static constexpr int64_t periods[] = {2, 2, 6, 4, 12, 10, 14, 16, 120};

void Machine::visitState(CoreState &own, bool isJoint,
                         function_ref<void(int64_t &, Time *)> visit,
                         std::vector<int64_t> &shape) {
  auto visitTime = [&](Time &time) { visit(time.at, &time); };
  auto visitToken = [&](Token &token) {
    visitTime(token.time);
    shape.push_back(token.site);
  };
  for (CoreState &core : getCores(own, isJoint)) {
    shape.push_back(core.next);
    llvm::append_range(shape, core.returns);
    for (int64_t &value : core.values)
      visit(value, nullptr);
    visitTime(core.issue);
    llvm::for_each(core.written, visitTime);
    for (auto [lane, busy] : llvm::zip(core.lanes, core.busy)) {
      for (Time *time : {&lane.free, &lane.done, &lane.gate})
        visitTime(*time);
      visit(busy, nullptr);
      shape.push_back(lane.lastSite);
    }
    for (auto [index, flag] : llvm::enumerate(core.flags))
      if (flag.isSet) {
        shape.push_back(int64_t(index));
        visitToken(flag);
      }
    shape.push_back(int64_t(core.stalls.size()));
    for (Stall &stall : core.stalls) {
      visit(stall.cycles, nullptr);
      visit(stall.count, nullptr);
    }
  }
  if (!isJoint)
    return;
  for (auto &[key, queue] : queues) {
    shape.push_back(int64_t(queue.size()));
    llvm::for_each(queue, visitToken);
  }
}

std::optional<int64_t> Machine::countRepeats(ArrayRef<Snapshot> snapshots,
                                             bool heedsHeadroom) const {
  const Snapshot &first = snapshots[0], &second = snapshots[1],
                 &third = snapshots[2];
  for (auto [a, b, c] : llvm::zip(first.numbers, second.numbers, third.numbers))
    if (__int128(b) - a != __int128(c) - b)
      return 0;
  auto cut = [](const std::vector<int64_t> &log, size_t begin, size_t end) {
    return ArrayRef(log).slice(begin, end - begin);
  };
  if (cut(fixed, first.fixed, second.fixed) !=
          cut(fixed, second.fixed, third.fixed) ||
      second.margins - first.margins != third.margins - second.margins ||
      second.headroom - first.headroom != third.headroom - second.headroom)
    return 0;
  std::optional<int64_t> count;
  auto heed = [&](const std::vector<int64_t> &log, size_t Snapshot::*end) {
    for (auto [before, now] : llvm::zip(cut(log, first.*end, second.*end),
                                        cut(log, second.*end, third.*end))) {
      if ((before > 0) != (now > 0))
        count = 0;
      else if (now > 0 ? now < before : now > before)
        count = std::min(count.value_or(INT64_MAX),
                         (now > 0 ? now - 1 : -now) / std::abs(now - before));
    }
  };
  heed(margins, &Snapshot::margins);
  if (heedsHeadroom)
    heed(headroom, &Snapshot::headroom);
  return count;
}

/// Fails if the time would overflow.
bool Machine::moveOn(Time &time, __int128 at, int64_t repeated) {
  if (repeated > 0 && launch.findsPath) {
    links.push_back({time.link, -1, time.at, -1, repeated});
    time.link = int(links.size()) - 1;
  }
  time.at = int64_t(at);
  return at < farAway / 2;
}

bool Machine::skip(CoreState &core, const Loop &loop, int64_t count) {
  const int64_t *first = loop.snapshots.front().numbers.data();
  bool fits = true;
  isCut |= events.size() > loop.snapshots.front().events;
  std::vector<int64_t> shape;
  visitState(
      core, loop.isJoint,
      [&](int64_t &number, Time *time) {
        __int128 change = __int128(number) - *first++;
        __int128 next = number + change * count / 2;
        if (time)
          fits &= moveOn(*time, next, int64_t(change));
        else
          number = int64_t(next);
      },
      shape);
  return fits;
}

void Machine::stopWatching(Loop &loop) {
  if (loop.snapshots.empty())
    return;
  loop.snapshots.clear();
  if (--watchers == 0) {
    margins.clear();
    headroom.clear();
    fixed.clear();
  }
}

/// A loop that meets another core cannot be judged by its own core alone.
void Machine::noteCrossing(CoreState &core) {
  ++crossings;
  for (Loop &loop : core.loops)
    if (!loop.isJoint)
      stopWatching(loop);
}

static void addDivisor(int64_t &multiple, int64_t divisor) {
  constexpr int64_t longest = 1 << 17;
  if (divisor > 1 && divisor <= longest && multiple % divisor)
    if (int64_t common = std::lcm(multiple, divisor); common <= longest)
      multiple = common;
}

void Machine::noteDivisor(CoreState &core, int64_t divisor) {
  if (core.loops.empty())
    return;
  addDivisor(core.loops.back().cycle, divisor);
  if (divisor <= numEventIds)
    addDivisor(core.loops.back().phase, divisor);
}

void Machine::leaveLoop(CoreState &core) {
  Loop &loop = core.loops.back();
  stopWatching(loop);
  if (core.loops.size() > 1) {
    Loop &outer = core.loops.end()[-2];
    outer.needed |= loop.needed;
    addDivisor(outer.cycle, loop.cycle);
    addDivisor(outer.phase, loop.phase);
  }
  core.loops.pop_back();
}

/// Of two loops of branches, the one whose head comes later counts as the
/// inner. If it is not, that only makes it settle less soon.
void Machine::findLoop(CoreState &core, const Step &step) {
  auto getHead = [](const Step *last) {
    return last && last->code == Step::JumpBack ? int64_t(last->index) : -1;
  };
  while (getHead(core.loops.back().last) > getHead(&step))
    leaveLoop(core);
  if (getHead(core.loops.back().last) < getHead(&step))
    core.loops.push_back({stepCount, crossings});
}

bool Machine::stopPolling(Loop &loop, const Step &step) {
  bool isLeftAtOnce = step.code == Step::Repeat;
  // No decision was left to invert.
  if (loop.untilInverted >= 0)
    fail(step.site, "this loop never ends");
  if (!loop.inverted)
    assumptions.insert("the loop at " + cite(program.sites[step.site].loc) +
                       ", which waits for memory to change, ends after " +
                       (isLeftAtOnce ? std::to_string(loop.trips) : "a few") +
                       " trips");
  loop.untilInverted = loop.inverted++;
  return !isLeftAtOnce;
}

/// Acts on the third snapshot of a loop.
bool Machine::conclude(CoreState &core, const Step &step, bool maySkip) {
  Loop &loop = core.loops.back();
  bool isAlike = loop.snapshots[0].shape == loop.snapshots[1].shape &&
                 loop.snapshots[1].shape == loop.snapshots[2].shape;
  loop.nextLook = loop.trips + 1;
  if (isAlike && step.result == Zero && loop.needed & launch.fromMemory &&
      !countRepeats(loop.snapshots, /*heedsHeadroom=*/false))
    return stopPolling(loop, step);
  std::optional<int64_t> repeats =
      isAlike ? countRepeats(loop.snapshots, /*heedsHeadroom=*/true) : 0;
  // One period is left to run, so that an outer loop sees the last margins.
  int64_t count = maySkip ? repeats.value_or(0) - 1 : 0;
  if (!repeats)
    fail(step.site, "this loop never ends");
  else if (count > 0 && !skip(core, loop, count))
    fail(step.site, "this loop would run for years");
  auto skipped = int64_t(std::clamp<__int128>(__int128(count) * loop.period, 0,
                                              farAway - loop.trips));
  loop.trips += skipped;
  loop.skipped += skipped;
  loop.nextLook += skipped;
  // A short skip may mean that a longer period would do better.
  constexpr int64_t longSkip = 8;
  loop.attempt += count < longSkip;
  loop.looks += maySkip;
  return true;
}

int64_t Machine::choosePeriod(const Loop &loop,
                              std::optional<int64_t> tripsLeft) const {
  // Ever more seldom, it tries a period after which its remainders repeat. The
  // pipes may have a rhythm of their own on top of that.
  int64_t cycle =
      std::lcm(loop.cycle, 2) *
      periods[(llvm::Log2_32(loop.looks | 4) - 1) % std::size(periods)] / 2;
  double steps = double(stepCount - loop.firstStep) /
                 double(loop.trips - loop.skipped) * double(cycle);
  if (loop.looks >= 4 && llvm::isPowerOf2_32(loop.looks) && loop.cycle > 2 &&
      tripsLeft.value_or(farAway) > 4 * cycle &&
      2 * steps < double(launch.budget - getSpent()))
    return cycle;
  return periods[loop.attempt % std::size(periods)];
}

/// Blames the innermost loop that has taken a good part of the steps.
void Machine::giveUp(const CoreState &core) {
  const Loop *blamed = &core.loops.back();
  for (const Loop &loop : core.loops)
    if (loop.last && stepCount - loop.firstStep > launch.limit / 2)
      blamed = &loop;
  fail(blamed->last->site,
       "this loop has not ended after " + Twine(blamed->trips) +
           " trips, and is too irregular to skip; --extrapolate=false runs "
           "all its trips");
}

bool Machine::endTrip(CoreState &core, const Step &step) {
  Loop &loop = core.loops.back();
  loop.last = &step;
  ++loop.trips;
  std::optional<int64_t> tripsLeft;
  if (step.result != Zero) {
    int64_t stride = use(core, step.b);
    if (stride <= 0) {
      fail(step.site,
           "this loop never ends, since its step is " + Twine(stride));
      return false;
    }
    // A counted loop ends, so it need only be watched to be skipped.
    if (!launch.extrapolates)
      return true;
    tripsLeft =
        int64_t(std::clamp<__int128>((__int128(core.values[step.a]) -
                                      core.values[step.result] + stride - 1) /
                                         stride,
                                     0, farAway));
  }
  if (getSpent() > launch.limit)
    giveUp(core);
  bool hasCrossed = crossings != loop.firstCrossing;
  // The first core may do in one loop what this one does in a nest.
  if (loop.trips == 1 && tripsLeft && hasCrossed &&
      !cores.front().loops.empty() &&
      core.loops.size() > cores.front().loops.size())
    addDivisor(cores.front().loops.back().cycle,
               int64_t(llvm::divideCeil(loop.range, core.values[step.b])));
  bool isRecording = launch.maxEvents && !isCut &&
                     events.size() * 64 + 4096 > size_t(stepCount);
  recordedSteps = isRecording ? stepCount : recordedSteps;
  // Such a loop must end after as many trips with events as without.
  bool mayPoll = !tripsLeft && loop.needed & launch.fromMemory;
  if (isRecording && !mayPoll)
    return true;
  // The first core that still runs speaks for all.
  bool leads =
      llvm::all_of(ArrayRef(cores).take_front(core.index),
                   [](const CoreState &other) { return other.hasEnded; });
  if (getSpent() > launch.budget && tripsLeft && (leads || !hasCrossed) &&
      sample(core, *tripsLeft, hasCrossed))
    return true;
  // A snapshot of this core alone would not outlive such a trip.
  bool hasJustCrossed =
      std::exchange(loop.lastCrossing, crossings) != crossings;
  if (loop.trips < loop.nextLook || (hasJustCrossed && !leads))
    return true;
  if (loop.snapshots.empty()) {
    loop.period = choosePeriod(loop, tripsLeft);
    // Snapshots must cost less than the steps that they may save.
    double left = double(stepCount - loop.firstStep) / double(loop.trips) *
                  double(tripsLeft.value_or(loop.trips));
    if (tripsLeft && *tripsLeft < 2 * loop.period + 3)
      loop.nextLook = INT64_MAX;
    if (loop.nextLook == INT64_MAX ||
        (left < double(core.values.size() + 256) && loop.trips < 1024 &&
         !mayPoll))
      return true;
    loop.isJoint = hasCrossed && leads;
    ++watchers;
  }
  if (loop.isJoint)
    advanceAll(&core);
  Snapshot &snapshot = loop.snapshots.emplace_back();
  visitState(
      core, loop.isJoint,
      [&](int64_t &number, Time *) { snapshot.numbers.push_back(number); },
      snapshot.shape);
  snapshot.margins = margins.size();
  snapshot.headroom = headroom.size();
  snapshot.fixed = fixed.size();
  snapshot.events = events.size();
  stepCount += int64_t(snapshot.numbers.size() / 8);
  loop.nextLook = loop.trips + loop.period;
  if (loop.snapshots.size() < 3)
    return true;
  bool goesOn = conclude(core, step, launch.extrapolates && !isRecording);
  stopWatching(loop);
  return goesOn;
}
