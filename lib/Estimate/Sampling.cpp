//===- Sampling.cpp - Skips trips of a loop that does not settle ----------===//
//
// The last resort for a counted loop. Windows of trips are run at even
// distances, and the trips after each are taken to be like it. All clocks move
// on by the same amount, since a pipe that is seldom used has no rate of its
// own. A register moves on if both halves of the window show it to be linear,
// and else keeps its value.
//
//===----------------------------------------------------------------------===//

#include "Machine.h"

#include "pto/Dialect/Locations.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

/// So many windows take about the steps of one budget.
static constexpr int64_t maxWindows = 64;

bool Machine::sample(CoreState &core, int64_t tripsLeft, bool isJoint) {
  Loop &loop = core.loops.back();
  SmallVectorImpl<Sample> &samples = loop.samples;
  int64_t half = std::max(launch.budget / maxWindows / 2,
                          int64_t(core.values.size()) + 64);
  if (samples.empty()) {
    double left = double(stepCount - loop.firstStep) / double(loop.trips) *
                  double(tripsLeft);
    if (tripsLeft < 4 || left < double(4 * half))
      return false;
  } else if (stepCount - samples.back().step < half ||
             // A rotating id must come round, or it would look linear.
             (samples.size() == 2 &&
              loop.trips - samples.front().trips <
                  std::min<int64_t>(loop.phase, numEventIds))) {
    return false;
  }

  if (isJoint)
    advanceAll(&core);
  MutableArrayRef<CoreState> covered = getCores(core, isJoint);
  Sample now = {loop.trips, stepCount, getEnd(covered).at};
  for (const CoreState &each : covered) {
    now.shape.push_back(each.next);
    llvm::append_range(now.shape, each.returns);
  }
  if (isJoint)
    for (const auto &[key, queue] : queues)
      now.shape.push_back(int64_t(queue.size()));
  if (!samples.empty() && now.shape != samples.back().shape) {
    if (stepCount - samples.back().step < 2 * half)
      return false;
    samples.clear();
  }
  for (const CoreState &each : covered)
    now.cores.push_back({each.values, each.busy, each.stalls});
  samples.push_back(std::move(now));
  if (samples.size() < 3)
    return false;
  bool hasSkipped = skipBySamples(core, tripsLeft, isJoint);
  samples.clear();
  return hasSkipped;
}

bool Machine::skipBySamples(CoreState &core, int64_t tripsLeft, bool isJoint) {
  Loop &loop = core.loops.back();
  const Sample &first = loop.samples[0], &middle = loop.samples[1],
               &last = loop.samples[2];
  int64_t span = last.trips - first.trips;
  // Each loop around it may come here several more times.
  int64_t affordable = std::max<int64_t>(3 * launch.budget - getSpent(), 0) /
                       (last.step - first.step);
  loop.windows = loop.windows < 0
                     ? std::min(affordable >> std::min<size_t>(
                                                  3 * core.loops.size() - 3, 9),
                                maxWindows)
                     : std::clamp<int64_t>(loop.windows - 1, 0, affordable);
  // The last trip is run, since it often differs, and gives the results.
  auto count = int64_t((tripsLeft - 1 - __int128(loop.windows) * span) /
                       (loop.windows + 1));

  auto getRate = [&](size_t index, Register value) -> std::optional<__int128> {
    __int128 start = first.cores[index].values[value];
    __int128 rate = (last.cores[index].values[value] - start) / span;
    for (const Sample *each : {&middle, &last})
      if (start + rate * (each->trips - first.trips) !=
          each->cores[index].values[value])
        return std::nullopt;
    return rate;
  };
  // Other cores must keep in step, and stay within their loops.
  MutableArrayRef<CoreState> covered = getCores(core, isJoint);
  for (auto [index, other] : llvm::enumerate(covered))
    for (const Loop &theirs : other.loops) {
      if (&other == &core || !theirs.last)
        continue;
      Register counter = theirs.last->result, end = theirs.last->a;
      std::optional<__int128> rate = getRate(index, counter),
                              endRate = getRate(index, end);
      if (counter == Zero || !rate || !endRate)
        return false;
      if (*rate > *endRate)
        count = int64_t(std::min<__int128>(
            count, (__int128(other.values[end]) - 1 - other.values[counter]) /
                       (*rate - *endRate)));
    }
  count -= count % loop.phase;
  if (count <= 0)
    return false;

  auto scale = [&](int64_t change) { return __int128(change) * count / span; };
  int64_t length = last.end - first.end;
  for (auto [index, each] : llvm::enumerate(covered)) {
    const Sample::Core &before = first.cores[index];
    for (auto [at, value] : llvm::enumerate(each.values))
      if (value != before.values[at])
        value = int64_t(value + getRate(index, at).value_or(0) * count);
    for (auto [busy, earlier] : llvm::zip(each.busy, before.busy)) {
      length = std::max(length, busy - earlier);
      busy = int64_t(busy + scale(busy - earlier));
    }
    for (auto [at, stall] : llvm::enumerate(each.stalls)) {
      Stall earlier = at < before.stalls.size() ? before.stalls[at] : Stall{};
      stall.cycles =
          int64_t(stall.cycles + scale(stall.cycles - earlier.cycles));
      stall.count = int64_t(stall.count + scale(stall.count - earlier.count));
    }
  }
  bool fits = true;
  std::vector<int64_t> shape;
  visitState(
      core, isJoint,
      [&](int64_t &, Time *time) {
        if (time)
          fits &= moveOn(*time, time->at + scale(length), length);
      },
      shape);
  if (!fits)
    fault = {loop.last->site, "this loop would run for years"};
  isCut = true;
  stopWatching(loop);
  loop.trips += count;
  loop.skipped += count;
  sampled = sampled.value_or(loop.last->site);
  assumptions.insert(
      "the trips of the loop at " + cite(program.sites[loop.last->site].loc) +
      ", which does not settle, take as long as a sample of them");
  return true;
}
