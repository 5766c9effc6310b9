//===- EventIds.cpp - Gives flags their event ids -------------------------===//
//
// Where a pair of pipes has too few, a set moves later or a wait earlier until
// the rest fit. Either only orders more, so what placement proved still holds.
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

namespace {
/// Works on one ordered pair of pipes.
class IdAllocator {
public:
  IdAllocator(Schedule &schedule, SmallVector<unsigned, numEventIds> ids)
      : schedule(schedule), ids(std::move(ids)), holders(this->ids.size()) {}

  /// Returns the ids that it gave.
  EventIdSet run(SmallVectorImpl<Flag *> &flags,
                 MutableArrayRef<CarriedFlag *> carriedFlags);

private:
  void assignLanes(MutableArrayRef<CarriedFlag *> carriedFlags, unsigned limit,
                   SmallVectorImpl<Flag *> &flags);
  void assign(Flag &flag);
  bool takeFreeId(Flag &flag);
  bool takeIdOfLane(Flag &flag);
  void take(Flag &flag, unsigned index);
  void reportShortage(const Hazard &hazard, StringRef remedy);

  Schedule &schedule;
  SmallVector<unsigned, numEventIds> ids;
  /// The last flag that took each of them.
  SmallVector<Flag *, numEventIds> holders;
  EventIdSet given = 0;
  StringRef lastRemedy;
};
} // namespace

static uint64_t getStart(const Flag &flag) {
  return flag.scope->locate(flag.set);
}
static uint64_t getEnd(const Flag &flag) {
  return flag.scope->locate(flag.wait);
}

/// A lane holds its id at least while its loop runs.
static Point getLatestSet(const Flag &flag) {
  return flag.nest ? Point{*flag.nest, Point::LateSet} : flag.set;
}

/// Moves the wait of `flag` to just before the set of `next`.
static void endBefore(Flag &flag, const Flag &next) {
  if (flag.scope == next.scope) {
    flag.wait = {next.set.gap, Point::Phase(next.set.phase - 1)};
    return;
  }
  ArrayRef<unsigned> ranks = flag.scope->ranks;
  flag.wait = {
      unsigned(llvm::upper_bound(ranks, next.scope->ranks[next.set.gap]) -
               ranks.begin() - 1),
      Point::Wait};
}

void IdAllocator::reportShortage(const Hazard &hazard, StringRef remedy) {
  if (lastRemedy.empty() ||
      (remedy != lastRemedy && remedy.contains("barrier")))
    emitRemark(hazard.later->op->getLoc())
        << "more flags from " << getName(hazard.earlier->pipe) << " to "
        << getName(hazard.later->pipe) << " are pending here than their "
        << ids.size() << " event ids can hold; " << (lastRemedy = remedy);
}

/// A lane is a flag around the outermost loop: its set primes a carried flag
/// and its wait drains it. Carried flags that are never taken at the same time
/// can share one.
void IdAllocator::assignLanes(MutableArrayRef<CarriedFlag *> carriedFlags,
                              unsigned limit, SmallVectorImpl<Flag *> &flags) {
  sortByPosition(carriedFlags, [](const CarriedFlag *carried) {
    return carried->scope->locate(carried->wait);
  });
  unsigned wanted = 0;
  for (const CarriedFlag *carried : carriedFlags)
    wanted += carried->distance;

  // Joining two long flags costs at most one trip of their lead.
  SmallVector<CarriedFlag *> kept;
  for (CarriedFlag *carried : llvm::reverse(carriedFlags)) {
    if (CarriedFlag *next = kept.empty() ? nullptr : kept.back();
        wanted > limit && next && carried->distance > 2 &&
        next->scope == carried->scope && next->distance == carried->distance &&
        next->getTurn() == carried->getTurn()) {
      carried->set = std::max(carried->set, next->set);
      carried->prime = std::max(carried->prime, next->prime);
      carried->drain = std::min(carried->drain, next->drain);
      wanted -= kept.pop_back_val()->distance;
    }
    kept.push_back(carried);
  }

  SmallVector<std::pair<Flag *, CarriedFlag *>, numEventIds> lanes;
  CarriedFlag *previous = nullptr;
  for (CarriedFlag *carried : llvm::reverse(kept)) {
    auto join = [&](Flag *lane) {
      lane->set.gap = std::max(lane->set.gap, carried->prime);
      lane->wait.gap = std::min(lane->wait.gap, carried->drain);
    };
    auto findIdle = [&](bool evenOfSameBlock) {
      std::pair<Flag *, CarriedFlag *> *best = nullptr;
      auto release = [](const CarriedFlag *user) {
        return user->scope->locate(user->set);
      };
      for (auto &lane : lanes)
        if (release(lane.second) < carried->scope->locate(carried->wait) &&
            (evenOfSameBlock || lane.second->scope != carried->scope) &&
            (!best || release(lane.second) < release(best->second)))
          best = &lane;
      return best;
    };
    if (wanted > limit && carried->distance > 2)
      carried->distance = carried->distance % 2 == 0 ? 2 : 1;

    while (carried->lanes.size() < carried->distance) {
      std::pair<Flag *, CarriedFlag *> *lane = nullptr;
      if (lanes.size() < limit) {
        flags.push_back(
            &schedule.flags.emplace_back(Flag{carried->from,
                                              carried->to,
                                              carried->home,
                                              {carried->prime, Point::Set},
                                              {carried->drain, Point::Wait},
                                              carried->hazard,
                                              carried->nest}));
        lane = &lanes.emplace_back(flags.back(), carried);
      } else if (!(lane = findIdle(!previous ||
                                   previous->scope != carried->scope))) {
        break;
      }
      lane->second = carried;
      carried->lanes.push_back(lane->first);
      join(lane->first);
    }
    if (!carried->lanes.empty()) {
      if (carried->lanes.size() < carried->distance)
        carried->distance = 1;
      previous = carried;
      continue;
    }

    if (previous && previous->scope == carried->scope) {
      reportShortage(carried->hazard, "neighbouring flags were merged");
      previous->set = std::max(previous->set, carried->set);
      previous->distance = previous->getTurn() == carried->getTurn()
                               ? std::gcd(previous->distance, carried->distance)
                               : 1;
      llvm::for_each(previous->lanes, join);
      continue;
    }
    reportShortage(carried->hazard, "a full barrier stands in");
    schedule.barriers.push_back(
        {Pipe::All, carried->scope, carried->wait.gap, carried->hazard});
    if (carried->drain < carried->home->steps.size())
      schedule.barriers.push_back(
          {Pipe::All, carried->home, carried->drain, carried->hazard});
  }
}

void IdAllocator::take(Flag &flag, unsigned index) {
  holders[index] = &flag;
  flag.id = ids[index];
  given |= 1U << flag.id;
}

/// Takes the id that has been free longest, whose last wait has most likely
/// been passed at run time too.
bool IdAllocator::takeFreeId(Flag &flag) {
  auto freeSince = [](const Flag *holder) {
    return holder ? getEnd(*holder) + 1 : 0;
  };
  auto *oldest = llvm::min_element(holders, [&](const Flag *a, const Flag *b) {
    return freeSince(a) < freeSince(b);
  });
  if (oldest == holders.end() || freeSince(*oldest) > getStart(flag))
    return false;
  take(flag, oldest - holders.begin());
  return true;
}

/// Drains a finished loop early.
bool IdAllocator::takeIdOfLane(Flag &flag) {
  std::optional<unsigned> best;
  uint64_t earliest = getStart(flag);
  for (auto [index, holder] : llvm::enumerate(holders)) {
    if (!holder->nest)
      continue;
    if (uint64_t end =
            holder->scope->locate({*holder->nest + 1, Point::EarlyWait});
        end < earliest) {
      earliest = end;
      best = index;
    }
  }
  if (best) {
    endBefore(*holders[*best], flag);
    take(flag, *best);
  }
  return best.has_value();
}

void IdAllocator::assign(Flag &flag) {
  if (takeFreeId(flag))
    return;
  if (flag.nest) {
    for (Point later : {Point{*flag.nest - (*flag.nest > 0), Point::Set},
                        Point{*flag.nest, Point::Set}, getLatestSet(flag)}) {
      flag.set = std::max(flag.set, later);
      if (takeFreeId(flag) || takeIdOfLane(flag))
        return;
    }
  } else if (takeIdOfLane(flag)) {
    return;
  }

  // Every id is pending here. The flag that is awaited last loses least.
  std::optional<unsigned> best;
  auto merit = [&](const Flag *holder) {
    return std::pair(holder->scope == flag.scope, getEnd(*holder));
  };
  for (auto [index, holder] : llvm::enumerate(holders))
    if (!holder->nest && (!best || merit(holder) > merit(holders[*best])))
      best = index;
  if (!best) {
    reportShortage(flag.hazard, "a full barrier stands in");
    schedule.barriers.push_back(
        {Pipe::All, flag.scope, flag.wait.gap, flag.hazard});
    flag.dropped = true;
    return;
  }
  reportShortage(flag.hazard, "neighbouring flags were merged");
  Flag &holder = *holders[*best];
  if (holder.scope == flag.scope && !flag.nest) {
    flag.wait = std::min(flag.wait, holder.wait);
    holder.dropped = true;
  } else {
    endBefore(holder, flag);
  }
  take(flag, *best);
}

EventIdSet IdAllocator::run(SmallVectorImpl<Flag *> &flags,
                            MutableArrayRef<CarriedFlag *> carriedFlags) {
  SmallVector<uint64_t> starts =
      llvm::map_to_vector(flags, [](Flag *flag) { return getStart(*flag); });
  llvm::sort(starts);
  while (!carriedFlags.empty()) {
    const CarriedFlag &first = *carriedFlags.front();
    MutableArrayRef<CarriedFlag *> nest =
        carriedFlags.take_while([&](const CarriedFlag *carried) {
          return carried->home == first.home && carried->nest == first.nest;
        });
    // Flags within the loop need an id too.
    bool holdsFlags =
        llvm::upper_bound(starts,
                          first.home->locate({first.nest, Point::Barrier})) !=
        llvm::upper_bound(
            starts, first.home->locate({first.nest + 1, Point::EarlyWait}));
    assignLanes(nest, ids.size() - (holdsFlags && ids.size() > 1), flags);
    carriedFlags = carriedFlags.drop_front(nest.size());
  }
  sortByPosition(flags, [](const Flag *flag) {
    return flag->scope->locate(getLatestSet(*flag));
  });
  for (Flag *flag : flags)
    assign(*flag);
  return given;
}

void sync::assignEventIds(Schedule &schedule, unsigned limit,
                          const EventIdSets &reserved, EventIdSets &used) {
  struct Pair {
    SmallVector<Flag *> flags;
    SmallVector<CarriedFlag *> carriedFlags;
  };
  llvm::SmallMapVector<unsigned, Pair, 8> pairs;
  for (Flag &flag : schedule.flags)
    pairs[getPairIndex(flag.from, flag.to)].flags.push_back(&flag);
  for (CarriedFlag &carried : schedule.carriedFlags)
    pairs[getPairIndex(carried.from, carried.to)].carriedFlags.push_back(
        &carried);
  for (auto &[index, pair] : pairs) {
    SmallVector<unsigned, numEventIds> ids;
    for (unsigned id = 0; id < limit; ++id)
      if (!(reserved[index] >> id & 1))
        ids.push_back(id);
    used[index] |= IdAllocator(schedule, std::move(ids))
                       .run(pair.flags, pair.carriedFlags);
  }
}
