//===- Pipes.cpp - When each call starts and ends -------------------------===//

#include "Machine.h"

#include "pto/Analysis/Hazards.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

Machine::Time Machine::getEnd(ArrayRef<CoreState> some) {
  Time end;
  for (const CoreState &core : some) {
    end = core.issue.at > end.at ? core.issue : end;
    for (const Lane &lane : core.lanes)
      end = lane.done.at >= end.at ? lane.done : end;
  }
  return end;
}

/// What tells others that all the work so far on `pipe` is done.
Machine::Token Machine::finish(CoreState &core, Pipe pipe) {
  Token token = {.time = core.issue, .isSet = true};
  for (auto [index, lane] : llvm::enumerate(core.lanes)) {
    if (pipe != Pipe::All && pipe != Pipe(index))
      continue;
    int64_t before = token.time.at;
    token.time = later(token.time, later(lane.done, lane.gate));
    if (token.site < 0 || token.time.at > before)
      std::tie(token.site, token.event) =
          std::pair(lane.lastSite, lane.lastEvent);
  }
  return token;
}

/// Holds `pipe` until the time of `token`.
void Machine::stall(CoreState &core, const Step &step, Pipe pipe,
                    const Token &token) {
  unsigned at = &step - program.steps.data();
  if (at < launch.ignored.size() && launch.ignored[at])
    return;
  bool stopsCore = pipe == Pipe::S || pipe == Pipe::All;
  Lane &lane = core.lanes[unsigned(stopsCore ? Pipe::S : pipe)];
  Time ready = later(core.issue, later(lane.free, lane.gate));
  auto [entry, isNew] =
      core.stallIndices.try_emplace({at, token.site}, core.stalls.size());
  if (isNew)
    core.stalls.push_back({at, token.site});
  if (isPositive(token.time.at - ready.at)) {
    core.stalls[entry->second].cycles += token.time.at - ready.at;
    ++core.stalls[entry->second].count;
    (stopsCore ? core.issue : lane.gate) = token.time;
  }
  if (core.stalls[entry->second].waiter < 0 &&
      !llvm::is_contained(lane.stalls, entry->second))
    lane.stalls.push_back(entry->second);
  if (token.event >= 0 && step.code != Step::Barrier && !isCut)
    lane.sources.push_back(token.event);
}

void Machine::work(CoreState &core, const Step &step) {
  const Task &task = program.tasks[step.index];
  SmallVector<int64_t, 6> extents;
  for (const Size &size : task.sizes)
    for (auto [value, limit] : size.extents) {
      int64_t extent = use(core, value);
      extents.push_back(fix(!isPositive(extent)                    ? 0
                            : isPositive(__int128(extent) - limit) ? limit
                                                                   : extent));
    }
  auto &[known, cost] = costs[step.index];
  if (known != extents) {
    cost = getCost(task, program.chip, launch.sharedRate,
                   [&](Size::Extent extent) {
                     return std::clamp<int64_t>(core.values[extent.value], 0,
                                                extent.limit);
                   });
    known = std::move(extents);
  }

  Lane &lane = core.lanes[unsigned(task.pipe)];
  Time start = later(core.issue, later(lane.free, lane.gate));
  if (task.follows)
    start = later(
        start, core.lanes[unsigned(program.tasks[step.index - 1].pipe)].done);
  ArrayRef<Touch> followed;
  if (launch.followsData)
    followed = program.touches[step.site];
  for (const Touch &touch : followed)
    if (touch.reads && touch.bytes)
      start = later(start, core.written[touch.buffer]);
  int event = -1;
  if (!isCut && events.size() < launch.maxEvents) {
    event = int(events.size());
    events.push_back({{core.index, task.pipe},
                      step.site,
                      start.at,
                      start.at + cost.busy,
                      start.at + cost.busy + cost.latency});
  } else {
    isCut = true;
  }
  // A wait of the scalar pipe holds back whichever call comes next.
  for (Lane *waited : {&lane, &core.lanes[unsigned(Pipe::S)]}) {
    for (unsigned stall : waited->stalls)
      core.stalls[stall].waiter = int(step.site);
    for (unsigned source : waited->sources)
      if (event >= 0)
        flows.push_back({source, unsigned(event)});
    waited->stalls.clear();
    waited->sources.clear();
  }
  if (launch.findsPath)
    links.push_back({start.link, int(step.site), start.at, event});
  int link = int(links.size()) - 1;
  lane.free = {start.at + cost.busy, link};
  lane.done = later(lane.done, {lane.free.at + cost.latency, link});
  for (const Touch &touch : followed)
    if (touch.writes && touch.bytes)
      core.written[touch.buffer] = lane.done;
  lane.lastSite = int(step.site);
  lane.lastEvent = event;
  core.busy[unsigned(task.pipe)] += cost.busy;
  if (task.pipe == Pipe::S)
    core.issue = lane.free;
}

void Machine::barrier(CoreState &core, const Step &step) {
  if (step.pipe == Pipe::All || !program.chip.keepsOrder(step.pipe))
    stall(core, step, step.pipe, finish(core, step.pipe));
}

void Machine::useFlag(CoreState &core, const Step &step) {
  int64_t id = fix(use(core, step.a));
  bool isToken = step.code >= Step::GetToken;
  if (uint64_t(id) >= (isToken ? numBufferTokens : numEventIds)) {
    if (!core.guesses[step.a])
      return fail(step.site,
                  "the id here is " + Twine(id) + ", which the chip lacks");
    id = 0;
  }
  Token &token = core.flags[(isToken ? program.numFlags : step.index) + id];
  if (step.code == Step::SetFlag || step.code == Step::ReleaseToken) {
    token = finish(core, step.pipe);
  } else if (token.isSet) {
    stall(core, step, step.pipe, token);
    token.isSet = false;
  } else if (!isToken) {
    fail(step.site, "the kernel hangs here, since " + getName(step.pipe) +
                        " waits for a flag with id " + Twine(id) +
                        " that is not set");
  }
}

SmallVector<Machine::CoreState *, 2> Machine::getPeers(const CoreState &core) {
  SmallVector<CoreState *, 2> peers;
  for (CoreState &other : cores)
    if ((other.bit == cubeBit) != (core.bit == cubeBit) &&
        other.bit & kernel.talkers)
      peers.push_back(&other);
  return peers;
}

bool Machine::take(CoreState &core, const Step &step,
                   ArrayRef<Queue *> sources) {
  if (llvm::any_of(sources, [](Queue *queue) { return queue->empty(); }))
    return false;
  for (Queue *queue : sources) {
    stall(core, step, step.pipe, queue->front());
    queue->pop_front();
  }
  return true;
}

static constexpr llvm::StringLiteral absentPeer =
    "the other core is always ready, since its code is not here";

bool Machine::transfer(CoreState &core, const Step &step) {
  // Filled slots go one way, and free ones the other.
  bool isFree = step.code == Step::Acquire || step.code == Step::Release;
  SmallVector<Queue *, 2> ends;
  for (CoreState *peer : getPeers(core)) {
    auto [entry, isNew] =
        queues.try_emplace({isFree ? Step::Release : Step::Send, step.index,
                            core.bit | peer->bit});
    if (isNew && isFree)
      entry->second.resize(
          std::min<int64_t>(program.fifos[step.index].slots, 1024));
    ends.push_back(&entry->second);
  }
  if (ends.empty()) {
    assumptions.insert(absentPeer.str());
    return true;
  }
  noteCrossing(core);
  if (step.code == Step::Acquire || step.code == Step::Receive)
    return take(core, step, ends);
  Token token = finish(core, step.pipe);
  for (Queue *end : ends)
    end->push_back(token);
  return true;
}

/// A signal's queue is known by its id, and by its sender's bit above its
/// receiver's.
static unsigned getRoute(unsigned from, unsigned to) { return from << 3 | to; }

void Machine::signal(CoreState &core, const Step &step) {
  int64_t id = fix(use(core, step.a)) & (2 * numCrossCoreFlags - 1);
  auto audience = Audience(step.index);
  Token token = finish(core, step.pipe);
  auto send = [&](Step::Code kind, const CoreState &to) {
    int64_t own = id % numCrossCoreFlags;
    if (kind == Step::Await && to.bit == cubeBit && core.bit > firstVectorBit)
      own += numCrossCoreFlags;
    queues[{kind, own, getRoute(kind == Step::Await ? 0 : core.bit, to.bit)}]
        .push_back(token);
  };
  // Those under `Await` are enough alone; of those under `Signal`, a wait needs
  // one from each sender.
  if (audience == Audience::Blocks) {
    assumptions.insert("all blocks reach their signals to each other together");
    queues[{Step::Await, id % numCrossCoreFlags, getRoute(0, core.bit)}]
        .push_back(token);
    return;
  }
  SmallVector<CoreState *, 2> peers = getPeers(core);
  if (audience == Audience::VectorCores) {
    peers.clear();
    for (CoreState &other : cores)
      if (other.bit != cubeBit)
        peers.push_back(&other);
  }
  for (CoreState *peer : peers)
    if (audience != Audience::OneCore)
      send(Step::Signal, *peer);
    else if (peer->bit == cubeBit ||
             (peer->bit > firstVectorBit) == (id >= numCrossCoreFlags))
      send(Step::Await, *peer);
  if (llvm::any_of(peers, [&](CoreState *peer) { return peer != &core; }))
    noteCrossing(core);
}

bool Machine::await(CoreState &core, const Step &step) {
  int64_t id = fix(use(core, step.a)) & (2 * numCrossCoreFlags - 1);
  SmallVector<CoreState *, 2> peers = getPeers(core);
  if (cores.size() > 1)
    noteCrossing(core);
  if (take(core, step, &queues[{Step::Await, id, getRoute(0, core.bit)}]))
    return true;
  // From the other kind of core, or else from both vector cores.
  for (bool fromOtherKind : {true, false}) {
    SmallVector<Queue *, 2> sources;
    for (const CoreState &other : cores)
      if (fromOtherKind ? llvm::is_contained(peers, &other)
                        : other.bit != cubeBit && core.bit != cubeBit)
        sources.push_back(
            &queues[{Step::Signal, id, getRoute(other.bit, core.bit)}]);
    if (!sources.empty() && take(core, step, sources))
      return true;
  }
  if (!peers.empty())
    return false;
  assumptions.insert(absentPeer.str());
  return true;
}

std::vector<KernelEstimate::Share> Machine::findShares() {
  // Skipped trips weigh on the stretch of the path that they repeat.
  struct Repeat {
    double weight;
    int64_t cyclesLeft;
  };
  SmallVector<Repeat> repeats;
  llvm::MapVector<int, double> cycles;
  Time end = getEnd(cores);
  for (int64_t now = end.at, index = end.link; now > 0;) {
    Link link = index < 0 ? Link{-1, -1, 0} : links[index];
    int64_t length = now - link.start;
    auto amount = double(length);
    for (Repeat &repeat : repeats) {
      amount += repeat.weight * double(std::min(length, repeat.cyclesLeft));
      repeat.cyclesLeft -= length;
    }
    llvm::erase_if(repeats,
                   [](Repeat repeat) { return repeat.cyclesLeft <= 0; });
    if (link.repeated)
      repeats.push_back({amount / double(link.repeated), link.repeated});
    else
      cycles[link.site] += amount;
    if (link.event >= 0)
      events[link.event].isCritical = true;
    now = link.start;
    index = link.before;
  }
  std::vector<KernelEstimate::Share> shares;
  for (auto [site, amount] : cycles)
    if (amount >= 0.5)
      shares.push_back({site, std::llround(amount)});
  llvm::sort(shares, [](auto a, auto b) {
    return std::pair(-a.cycles, a.site) < std::pair(-b.cycles, b.site);
  });
  return shares;
}
