//===- EventIds.cpp - Gives flags their event ids -------------------------===//
//
// Where a pair of pipes has too few, a set moves later or a wait earlier until
// the rest fit. Either only orders more, so what placement proved still holds.
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

namespace {
/// Works on one ordered pair of pipes.
class Allocator {
public:
  Allocator(Schedule &schedule, SmallVector<unsigned, numEventIds> ids)
      : schedule(schedule), ids(std::move(ids)), holders(this->ids.size()) {}

  /// Returns the ids that it gave.
  EventIdSet run(SmallVectorImpl<Flag *> &flags,
                 MutableArrayRef<Token *> tokens);

private:
  void assignLanes(MutableArrayRef<Token *> tokens, unsigned limit,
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
    flag.wait = {next.set.gap, Point::Slot(next.set.slot - 1)};
    return;
  }
  ArrayRef<unsigned> ranks = flag.scope->ranks;
  flag.wait = {
      unsigned(llvm::upper_bound(ranks, next.scope->ranks[next.set.gap]) -
               ranks.begin() - 1),
      Point::Wait};
}

void Allocator::reportShortage(const Hazard &hazard, StringRef remedy) {
  if (lastRemedy.empty() ||
      (remedy != lastRemedy && remedy.contains("barrier")))
    emitRemark(hazard.later->op->getLoc())
        << "more flags from " << getName(hazard.earlier->pipe) << " to "
        << getName(hazard.later->pipe) << " are pending here than their "
        << ids.size() << " event ids can hold; " << (lastRemedy = remedy);
}

/// A lane is a flag around the outermost loop: its set primes a token and its
/// wait drains it. Tokens that are never taken at the same time can share one.
void Allocator::assignLanes(MutableArrayRef<Token *> tokens, unsigned limit,
                            SmallVectorImpl<Flag *> &flags) {
  sortByPosition(tokens, [](const Token *token) {
    return token->scope->locate(token->wait);
  });
  unsigned wanted = 0;
  for (const Token *token : tokens)
    wanted += token->distance;

  SmallVector<std::pair<Flag *, Token *>, numEventIds> lanes;
  Token *previous = nullptr;
  for (Token *token : tokens) {
    auto join = [&](Flag *lane) {
      lane->set.gap = std::max(lane->set.gap, token->prime);
      lane->wait.gap = std::min(lane->wait.gap, token->drain);
    };
    auto findIdle = [&](bool evenOfSameBlock) {
      std::pair<Flag *, Token *> *best = nullptr;
      auto release = [](const Token *user) {
        return user->scope->locate(user->set);
      };
      for (auto &lane : lanes)
        if (release(lane.second) < token->scope->locate(token->wait) &&
            (evenOfSameBlock || lane.second->scope != token->scope) &&
            (!best || release(lane.second) < release(best->second)))
          best = &lane;
      return best;
    };
    if (wanted > limit && token->distance > 2)
      token->distance = token->distance % 2 == 0 ? 2 : 1;

    while (token->lanes.size() < token->distance) {
      std::pair<Flag *, Token *> *lane = nullptr;
      if (lanes.size() < limit) {
        flags.push_back(
            &schedule.flags.emplace_back(Flag{token->from,
                                              token->to,
                                              token->home,
                                              {token->prime, Point::Set},
                                              {token->drain, Point::Wait},
                                              token->hazard,
                                              token->nest}));
        lane = &lanes.emplace_back(flags.back(), token);
      } else if (!(lane = findIdle(!previous ||
                                   previous->scope != token->scope))) {
        break;
      }
      lane->second = token;
      token->lanes.push_back(lane->first);
      join(lane->first);
    }
    if (!token->lanes.empty()) {
      if (token->lanes.size() < token->distance)
        token->distance = 1;
      previous = token;
      continue;
    }

    if (previous && previous->scope == token->scope) {
      reportShortage(token->hazard, "neighbouring flags were merged");
      previous->set = std::max(previous->set, token->set);
      if (previous->distance != token->distance)
        previous->distance = 1;
      llvm::for_each(previous->lanes, join);
      continue;
    }
    reportShortage(token->hazard, "a full barrier stands in");
    schedule.barriers.push_back(
        {Pipe::All, token->scope, token->wait.gap, token->hazard});
    if (token->drain < token->home->steps.size())
      schedule.barriers.push_back(
          {Pipe::All, token->home, token->drain, token->hazard});
  }
}

void Allocator::take(Flag &flag, unsigned index) {
  holders[index] = &flag;
  flag.id = ids[index];
  given |= 1U << flag.id;
}

/// Takes the id that has been free longest, whose last wait has most likely
/// been passed at run time too.
bool Allocator::takeFreeId(Flag &flag) {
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
bool Allocator::takeIdOfLane(Flag &flag) {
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

void Allocator::assign(Flag &flag) {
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

EventIdSet Allocator::run(SmallVectorImpl<Flag *> &flags,
                          MutableArrayRef<Token *> tokens) {
  SmallVector<uint64_t> starts =
      llvm::map_to_vector(flags, [](Flag *flag) { return getStart(*flag); });
  llvm::sort(starts);
  while (!tokens.empty()) {
    const Token &first = *tokens.front();
    MutableArrayRef<Token *> nest = tokens.take_while([&](const Token *token) {
      return token->home == first.home && token->nest == first.nest;
    });
    // Flags within the loop need an id too.
    bool holdsFlags =
        llvm::upper_bound(starts,
                          first.home->locate({first.nest, Point::Barrier})) !=
        llvm::upper_bound(
            starts, first.home->locate({first.nest + 1, Point::EarlyWait}));
    assignLanes(nest, ids.size() - (holdsFlags && ids.size() > 1), flags);
    tokens = tokens.drop_front(nest.size());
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
    SmallVector<Token *> tokens;
  };
  llvm::SmallMapVector<unsigned, Pair, 8> pairs;
  for (Flag &flag : schedule.flags)
    pairs[getPairIndex(flag.from, flag.to)].flags.push_back(&flag);
  for (Token &token : schedule.tokens)
    pairs[getPairIndex(token.from, token.to)].tokens.push_back(&token);
  for (auto &[index, pair] : pairs) {
    SmallVector<unsigned, numEventIds> ids;
    for (unsigned id = 0; id < limit; ++id)
      if (!(reserved[index] >> id & 1))
        ids.push_back(id);
    used[index] |=
        Allocator(schedule, std::move(ids)).run(pair.flags, pair.tokens);
  }
}
