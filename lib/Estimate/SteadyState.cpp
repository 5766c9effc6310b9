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
  for (CoreState &core :
       isJoint ? MutableArrayRef(cores) : MutableArrayRef(own)) {
    shape.push_back(core.next);
    llvm::append_range(shape, core.returns);
    for (int64_t &value : core.values)
      visit(value, nullptr);
    visitTime(core.issue);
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

std::optional<int64_t>
Machine::countRepeats(ArrayRef<Snapshot> snapshots) const {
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
      second.margins - first.margins != third.margins - second.margins)
    return 0;
  std::optional<int64_t> count;
  for (auto [before, now] :
       llvm::zip(cut(margins, first.margins, second.margins),
                 cut(margins, second.margins, third.margins))) {
    if ((before > 0) != (now > 0))
      return 0;
    if (now > 0 ? now < before : now > before)
      count = std::min(count.value_or(INT64_MAX),
                       (now > 0 ? now - 1 : -now) / std::abs(now - before));
  }
  return count;
}

/// Fails if a time would overflow.
bool Machine::skip(CoreState &core, const Loop &loop, int64_t count) {
  const int64_t *first = loop.snapshots.front().numbers.data();
  bool fits = true;
  std::vector<int64_t> shape;
  visitState(
      core, loop.isJoint,
      [&](int64_t &number, Time *time) {
        __int128 change = __int128(number) - *first++;
        __int128 next = number + change * count / 2;
        fits &= !time || next < farAway / 2;
        if (time && change > 0 && launch.findsPath) {
          links.push_back({time->link, -1, number, -1, int64_t(change)});
          time->link = int(links.size()) - 1;
        }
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

/// Acts on the third snapshot of a loop.
bool Machine::conclude(CoreState &core, const Step &step, int64_t period,
                       std::optional<int64_t> tripsLeft) {
  Loop &loop = core.loops.back();
  bool isAlike = loop.snapshots[0].shape == loop.snapshots[1].shape &&
                 loop.snapshots[1].shape == loop.snapshots[2].shape;
  std::optional<int64_t> repeats = isAlike ? countRepeats(loop.snapshots) : 0;
  if (!repeats && !tripsLeft && loop.needed & launch.fromMemory &&
      program.steps[core.next].code == Step::Leave) {
    assumptions.insert("the loop at " + cite(program.sites[step.site].loc) +
                       ", which waits for memory to change, ends after " +
                       std::to_string(loop.trips) + " trips");
    return false;
  }
  // One period is left to run, so that an outer loop sees the last margins.
  int64_t count = repeats.value_or(0) - 1;
  if (count <= 0 && isAlike && tripsLeft && !loop.isJoint &&
      stepCount > launch.budget) {
    int64_t samples = stepCount > 2 * launch.budget ? 1 : 64;
    count = std::min(*tripsLeft, (*tripsLeft + loop.trips) / samples) / period;
    if (count > 0)
      assumptions.insert(
          "the trips of the loop at " + cite(program.sites[step.site].loc) +
          ", which does not settle, take as long as a sample of them");
  }
  if (!repeats)
    fail(step.site, "this loop never ends");
  else if (count > 0 && !skip(core, loop, count))
    fail(step.site, "this loop would run for years");
  loop.trips += std::clamp<int64_t>(count, 0, farAway / 1024) * period;
  // A short skip may mean that a longer period would do better.
  constexpr int64_t longSkip = 8;
  loop.attempt += count < longSkip;
  loop.nextLook = loop.trips + 1;
  return true;
}

bool Machine::endTrip(CoreState &core, const Step &step) {
  Loop &loop = core.loops.back();
  std::optional<int64_t> tripsLeft;
  if (step.result != Zero) {
    int64_t stride = use(core, step.b);
    if (stride <= 0) {
      fail(step.site,
           "this loop never ends, since its step is " + Twine(stride));
      return false;
    }
    tripsLeft =
        int64_t(std::clamp<__int128>((__int128(core.values[step.a]) -
                                      core.values[step.result] + stride - 1) /
                                         stride,
                                     0, farAway));
  }
  if (stepCount > 4 * launch.budget)
    fail(step.site, "this loop neither ends nor settles within " +
                        Twine(loop.trips) + " trips");
  // The first core that still runs speaks for all.
  bool hasCrossed = crossings != loop.firstCrossing;
  bool leads =
      llvm::all_of(ArrayRef(cores).take_front(core.index),
                   [](const CoreState &other) { return other.hasEnded; });
  if (++loop.trips < loop.nextLook || !launch.extrapolates ||
      (launch.maxEvents && !isCut &&
       events.size() * 64 + 4096 > size_t(stepCount)))
    return true;
  int64_t period = stepCount > launch.budget && tripsLeft
                       ? periods[0]
                       : periods[loop.attempt % std::size(periods)];
  if (loop.snapshots.empty()) {
    // Snapshots must cost less than the steps that they may save.
    double left = double(stepCount - loop.firstStep) / double(loop.trips) *
                  double(tripsLeft.value_or(loop.trips));
    if (tripsLeft && *tripsLeft < 2 * period + 3)
      loop.nextLook = INT64_MAX;
    if (loop.nextLook == INT64_MAX ||
        (left < double(core.values.size() + 256) && loop.trips < 1024))
      return true;
    loop.isJoint = hasCrossed && leads;
    loop.period = period;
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
  snapshot.fixed = fixed.size();
  stepCount += int64_t(snapshot.numbers.size() / 8);
  loop.nextLook = loop.trips + loop.period;
  if (loop.snapshots.size() < 3)
    return true;
  bool goesOn = conclude(core, step, loop.period, tripsLeft);
  stopWatching(loop);
  return goesOn;
}
