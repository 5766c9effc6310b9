//===- Explain.cpp - Where the time of a run went -------------------------===//
//
// Advice that promises a gain has been tried: the block is run again without
// the waits that it would remove.
//
//===----------------------------------------------------------------------===//

#include "Explain.h"

#include "pto/Analysis/Hazards.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;
using Wait = KernelEstimate::Wait;

/// Less than this part of the time is not worth advice.
static constexpr double leastGain = 0.05;

/// How surely two operands have bytes in common: 2 for certainly, 1 for
/// perhaps.
static int meet(const Touch &a, const Touch &b) {
  if (a.memory != b.memory || (!a.writes && !b.writes))
    return 0;
  if (a.bytes && b.bytes)
    return a.bytes->first < b.bytes->second && b.bytes->first < a.bytes->second
               ? 2
               : 0;
  return a.root == b.root ? 2 : int(a.memory != Memory::GM);
}

static Wait classify(const Program &program, unsigned core,
                     const Stall &stall) {
  const Step &step = program.steps[stall.step];
  bool isCrossing = step.code >= Step::Acquire;
  Wait wait = {.kind = isCrossing ? Wait::OtherCore : Wait::Order,
               .track = {core, step.pipe},
               .cycles = stall.cycles,
               .count = stall.count,
               .waiter = isCrossing || stall.waiter < 0 ? int(step.site)
                                                        : stall.waiter,
               .awaited = stall.awaited,
               .tile = "",
               .isAtEnd = !isCrossing && stall.waiter < 0};
  if (isCrossing && !program.touches[wait.waiter].empty())
    wait.tile = program.touches[wait.waiter].front().name;
  std::pair best(0, false);
  if (!isCrossing && wait.awaited >= 0)
    for (const Touch &later : program.touches[wait.waiter])
      for (const Touch &earlier : program.touches[wait.awaited]) {
        std::pair rank(meet(earlier, later), earlier.writes && later.reads);
        if (!rank.first || rank <= best)
          continue;
        best = rank;
        wait.kind = rank.second || later.memory == Memory::GM ? Wait::Data
                                                              : Wait::Reuse;
        wait.tile = later.name;
      }
  if (step.code == Step::Barrier)
    wait.kind = Wait::Barrier;
  return wait;
}

namespace {
class Adviser {
public:
  Adviser(const Program &program, const Kernel &kernel, Launch launch,
          KernelEstimate &result)
      : program(program), kernel(kernel), launch(std::move(launch)),
        result(result) {
    this->launch.findsPath = false;
    this->launch.maxEvents = 0;
    this->launch.budget /= 4;
  }

  void noteMissingFlags(const Machine &machine);
  void adviseOnBarriers();
  void adviseOnSlots(const Machine &machine);
  void adviseOnBuffers(const Machine &machine);
  void adviseOnRest(int64_t meanCycles);

private:
  /// The part of the time that goes if the `ignored` steps never wait.
  double tryWithout(const BitVector &ignored, bool followsData = false);

  const Program &program;
  const Kernel &kernel;
  Launch launch;
  KernelEstimate &result;
  /// Whether some wait that more buffers might remove has not been tried.
  bool buffersMayHelp = false;
};
} // namespace

double Adviser::tryWithout(const BitVector &ignored, bool followsData) {
  if (ignored.none())
    return 0;
  launch.ignored = ignored;
  launch.followsData = followsData;
  Machine machine(program, kernel, launch);
  if (machine.run()) {
    buffersMayHelp = true;
    return 0;
  }
  return 1 - double(machine.getCycles()) / double(result.blockCycles);
}

void Adviser::noteMissingFlags(const Machine &machine) {
  for (unsigned core = 0; core < kernel.threads.size(); ++core)
    for (const Stall &stall : machine.getStalls(core))
      if (const Step &step = program.steps[stall.step];
          stall.waiter >= 0 && step.code < Step::Acquire &&
          (step.code != Step::Barrier || step.pipe == Pipe::All))
        return;
  // A bit for each pipe.
  std::vector<unsigned> users(program.numBuffers), writers(users);
  for (const Step &step : program.steps) {
    if (step.code != Step::Work || !machine.hasRun(step.index) ||
        program.tasks[step.index].follows)
      continue;
    for (const Touch &touch : program.touches[step.site]) {
      users[touch.buffer] |= 1 << unsigned(step.pipe);
      writers[touch.buffer] |= unsigned(touch.writes) << unsigned(step.pipe);
      if (touch.memory == Memory::GM || !writers[touch.buffer] ||
          llvm::has_single_bit(users[touch.buffer]))
        continue;
      result.assumptions.emplace_back(
          "no pipe waits for another, since the kernel has no flags; "
          "--enable-insert-sync adds them");
      buffersMayHelp = true;
      return;
    }
  }
}

void Adviser::adviseOnBarriers() {
  int64_t stalled = 0;
  const Wait *worst = nullptr;
  for (const Wait &wait : result.waits)
    if (wait.track.pipe == Pipe::All && !wait.isAtEnd) {
      stalled += wait.cycles;
      worst = worst ? worst : &wait;
    }
  if (!worst || double(stalled) <= double(result.blockCycles) / 2)
    return;
  BitVector barriers;
  for (const Step &step : program.steps)
    barriers.push_back(step.code == Step::Barrier && step.pipe == Pipe::All);
  if (double gain = tryWithout(barriers, /*followsData=*/true);
      gain >= leastGain)
    result.advice.push_back(llvm::formatv(
        "barriers on all pipes, such as the one before {0}, make the pipes "
        "take turns; flags, as --enable-insert-sync places them, and enough "
        "buffers would save up to {1:P0}",
        result.describe(worst->waiter), gain));
}

void Adviser::adviseOnSlots(const Machine &machine) {
  BitVector acquires(program.steps.size());
  const Stall *worst = nullptr;
  for (unsigned core = 0; core < kernel.threads.size(); ++core)
    for (const Stall &stall : machine.getStalls(core))
      if (program.steps[stall.step].code == Step::Acquire && stall.cycles) {
        acquires.set(stall.step);
        worst = worst && worst->cycles >= stall.cycles ? worst : &stall;
      }
  if (!worst)
    return;
  // More slots and more buffers may help only together.
  buffersMayHelp = true;
  if (double gain = tryWithout(acquires); gain >= leastGain)
    result.advice.push_back(llvm::formatv(
        "{0} waits for the other core to free a slot; more slots in that pipe "
        "would save up to {1:P0}",
        result.describe(int(program.steps[worst->step].site)), gain));
}

void Adviser::adviseOnBuffers(const Machine &machine) {
  struct Buffer {
    /// Its costliest wait, and the steps of all.
    Wait worst;
    BitVector steps;
  };
  // A step is left out only if none of its waits is for data.
  BitVector reuse(program.steps.size()), other(program.steps.size());
  std::map<std::string, Buffer> byTile;
  for (unsigned core = 0; core < kernel.threads.size(); ++core)
    for (const Stall &stall : machine.getStalls(core)) {
      Wait wait = classify(program, core, stall);
      if (wait.kind != Wait::Reuse) {
        // These do not tell what they wait for.
        buffersMayHelp |=
            wait.cycles && !wait.isAtEnd &&
            (wait.kind == Wait::Order || wait.track.pipe == Pipe::All ||
             program.steps[stall.step].code == Step::Await);
        other[stall.step] = other[stall.step] || wait.kind != Wait::Order;
        continue;
      }
      reuse.set(stall.step);
      Buffer &buffer =
          byTile.try_emplace(wait.tile, Buffer{wait, BitVector(reuse.size())})
              .first->second;
      buffer.steps.set(stall.step);
      if (wait.cycles > buffer.worst.cycles)
        buffer.worst = wait;
    }
  buffersMayHelp |= reuse.anyCommon(other);
  double all = tryWithout(reuse.reset(other));
  if (all < leastGain)
    return;
  auto buffers = llvm::to_vector(llvm::make_second_range(byTile));
  llvm::sort(buffers, [](const Buffer &a, const Buffer &b) {
    return std::tie(b.worst.cycles, a.worst.tile) <
           std::tie(a.worst.cycles, b.worst.tile);
  });
  auto blame = [&](const Wait &wait) {
    bool isFixed =
        llvm::any_of(program.touches[wait.waiter], [&](const Touch &touch) {
          return touch.name == wait.tile && touch.bytes;
        });
    return llvm::formatv(isFixed
                             ? "the single buffer of {0} makes {1} wait for {2}"
                             : "the buffers of {0} make {1} wait for {2}",
                         wait.tile, result.describe(wait.waiter),
                         result.describe(wait.awaited))
        .str();
  };
  constexpr size_t maxTried = 3, maxNamed = 6;
  for (Buffer &buffer : MutableArrayRef(buffers).take_front(maxTried))
    if (double gain = tryWithout(buffer.steps.reset(other));
        gain >= std::max(leastGain, all - leastGain)) {
      result.advice.push_back(llvm::formatv(
          "{0}; one more would save up to {1:P0}", blame(buffer.worst), gain));
      return;
    }
  auto tiles = llvm::map_to_vector(
      ArrayRef(buffers).take_front(maxNamed),
      [](const Buffer &buffer) { return buffer.worst.tile; });
  result.advice.push_back(llvm::formatv(
      "{0}; one more for each of {1}{2} would save up to {3:P0}",
      blame(buffers.front().worst), llvm::join(tiles, ", "),
      buffers.size() > maxNamed
          ? " and " + llvm::utostr(buffers.size() - maxNamed) + " others"
          : "",
      all));
}

void Adviser::adviseOnRest(int64_t meanCycles) {
  auto total = double(result.blockCycles);
  if (meanCycles && double(meanCycles) < total * (1 - 2 * leastGain))
    result.advice.push_back(
        llvm::formatv("block {0} takes {1:F1} times as long as the mean; "
                      "spreading the work evenly "
                      "would save up to {2:P0}",
                      result.slowestBlock, total / double(meanCycles),
                      1 - double(meanCycles) / total));
  const KernelEstimate::Load &busiest = result.getBusiest();
  if (double(busiest.cycles) >= total * 0.8) {
    result.advice.push_back(llvm::formatv(
        "{0} is busy {1:P0} of the time, so a large gain needs less work on it",
        result.getName(busiest.track), double(busiest.cycles) / total));
  } else if (result.advice.empty() && !result.shares.empty()) {
    result.advice.push_back(
        llvm::formatv("{0}{1} alone is {2:P0} of the critical path",
                      buffersMayHelp ? "" : "more buffers would not help; ",
                      result.describe(result.shares.front().site),
                      double(result.shares.front().cycles) / total));
  }
}

void estimate::listWaits(const Program &program, const Kernel &kernel,
                         const Machine &machine, KernelEstimate &result) {
  result.sites = program.sites;
  std::map<std::tuple<unsigned, Pipe, int, int>, size_t> indices;
  for (unsigned core = 0; core < kernel.threads.size(); ++core)
    for (const Stall &stall : machine.getStalls(core)) {
      if (!stall.cycles)
        continue;
      Wait wait = classify(program, core, stall);
      auto [entry, isNew] = indices.try_emplace(
          {core, wait.track.pipe, wait.waiter, wait.awaited},
          result.waits.size());
      if (isNew) {
        result.waits.push_back(wait);
        continue;
      }
      result.waits[entry->second].cycles += wait.cycles;
      result.waits[entry->second].count += wait.count;
    }
  auto getKey = [](const Wait &wait) {
    return std::tuple(-wait.cycles, wait.track.core, wait.track.pipe,
                      wait.waiter, wait.awaited);
  };
  llvm::sort(result.waits, [&](const Wait &a, const Wait &b) {
    return getKey(a) < getKey(b);
  });
}

void estimate::explain(const Program &program, const Kernel &kernel,
                       const Launch &launch, Machine &machine,
                       int64_t meanCycles, KernelEstimate &result) {
  result.shares = machine.findShares();
  result.events = std::move(machine.events);
  result.flows = std::move(machine.flows);
  result.isCut = machine.isCut && launch.maxEvents;
  if (!result.blockCycles)
    return;
  Adviser adviser(program, kernel, launch, result);
  adviser.noteMissingFlags(machine);
  adviser.adviseOnBarriers();
  adviser.adviseOnSlots(machine);
  adviser.adviseOnBuffers(machine);
  adviser.adviseOnRest(meanCycles);
}
