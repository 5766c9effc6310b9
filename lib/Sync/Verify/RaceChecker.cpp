//===- RaceChecker.cpp - What the chip demands of one op on one path ------===//

#include "RaceChecker.h"
#include "../Wording.h"
#include "pto/Dialect/SyncInfo.h"

#include "pto/Dialect/SyncOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;
using llvm::formatv;

/// Ages from this one on are not told apart, except those of rotating slots.
static constexpr unsigned oldAge = 4;

/// Kinds of fault; a race adds its pair of pipes.
enum : uint8_t { BadFlag, Unpaired, LeftSet, Overtakes, Race };

static std::string describeFlag(Holder flag) {
  unsigned pair = (flag - firstFlag) / numEventIds;
  return formatv("flag {0} -> {1} with event id {2}",
                 getName(Pipe(pair / numPipes)), getName(Pipe(pair % numPipes)),
                 (flag - firstFlag) % numEventIds);
}

/// Whether it tells the outside of data; a fence or a meeting of cores does
/// not.
static bool announces(const Node &node) {
  return node.effects && node.effects->needsIdle &&
         node.op->getNumOperands() != 0 && !isa<func::CallOp>(node.op);
}

void RaceChecker::fault(const Node &at, unsigned kind, const Node *other,
                        StringRef note,
                        function_ref<std::string()> getMessage) {
  auto distance = [&](const Node *node) {
    return node ? at.number - node->number - 1 : 0;
  };
  auto [entry, isNew] = faults.try_emplace({at.number, kind});
  if (isNew || distance(other) < distance(entry->second.other))
    entry->second = {&at, other, getMessage(), note};
}

void RaceChecker::skip(const Node &node, const Twine &what) {
  skipped.try_emplace(node.number, Fault{&node, nullptr, what.str(), {}});
}

void RaceChecker::narrowBy(const RaceChecker &other) {
  // A look has seen every race if it has followed all paths with sound flags.
  if (!other.skipped.empty())
    return;
  DenseSet<std::pair<Operation *, unsigned>> possible;
  for (const auto &[key, fault] : other.faults) {
    if (key.second < Overtakes)
      return;
    possible.insert({fault.at->op, key.second});
  }
  std::erase_if(faults, [&](const auto &entry) {
    unsigned kind = entry.first.second;
    return kind >= Race && !possible.contains({entry.second.at->op, kind});
  });
}

LogicalResult RaceChecker::report(SyncRecord *record) const {
  for (const Fault &gap : llvm::make_second_range(skipped))
    emitWarning(gap.at->op->getLoc(), gap.message);
  for (const Fault &fault : llvm::make_second_range(faults)) {
    InFlightDiagnostic error = emitError(fault.at->op->getLoc(), fault.message);
    if (fault.other && fault.other != fault.at)
      error.attachNote(fault.other->op->getLoc()) << fault.note;
    if (record)
      record->findings.push_back({fault.at->op->getLoc(),
                                  fault.other
                                      ? LocationAttr(fault.other->op->getLoc())
                                      : LocationAttr(),
                                  fault.message});
  }
  return success(faults.empty());
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

void RaceChecker::survey(const Node &node) {
  if (announces(node))
    interests[unsigned(Pipe::S)].reads[unsigned(Memory::GM)] = ~ArgumentSet(0);
  if (node.effects)
    for (const Access &access : node.effects->accesses) {
      Interest &interest = interests[unsigned(access.pipe)];
      (access.writes ? interest.writes
                     : interest.reads)[unsigned(access.bytes->memory)] |=
          access.bytes->memory == Memory::GM ? access.bytes->roots
                                             : ~ArgumentSet(0);
    }
  for (const auto &region : node.regions)
    for (const SliceBlock &body : region)
      for (const Node &inner : body.nodes)
        survey(inner);
}

bool RaceChecker::mayShareBytes(const PendingAccess &earlier,
                                const Access &later,
                                std::optional<int64_t> place) {
  auto narrow = [&](const Access &access, std::optional<int64_t> known) {
    Footprint bytes = *access.bytes;
    if (known && bytes.memory == Memory::GM) {
      bytes.roots &= ArgumentSet(*known);
    } else if (known && isa<TileBufType>(access.handle.getType())) {
      bytes.starts = {{Interval::of(*known)}};
      bytes.bytes = Window::of(access.handle, hazards.getHandles()).getWidth();
    }
    return bytes;
  };
  Value first = earlier.access->handle, second = later.handle;
  if (earlier.place && place && isa<TileBufType>(first.getType()) &&
      isa<TileBufType>(second.getType()) &&
      !cast<TileBufType>(first.getType())->isBoxed() &&
      !cast<TileBufType>(second.getType())->isBoxed() &&
      !hazards.getHandles().meetAt(first, second, *place - *earlier.place))
    return false;
  return (!earlier.place && !place) || narrow(*earlier.access, earlier.place)
                                           .mayOverlap(narrow(later, place));
}

bool RaceChecker::mayOverlap(const PendingAccess &earlier, const Access &later,
                             const Path &path) {
  const Access &access = *earlier.access;
  if (!access.isComputed && !later.isComputed)
    return true;
  if (!earlier.loop)
    return hazards.mayOverlap(
        access, later, earlier.age ? Lag::unrelated() : Lag::sameIteration(),
        path.nonNegative);
  Operation *loop = earlier.loop->op;
  Lag lag = {hazards.getDepth(loop->getBlock()) + 1, Interval::of(earlier.age)};
  if (earlier.age == oldAge && hazards.getPeriod(access, access, loop) == 1)
    lag.iterations.high = Interval::unbounded;
  if (!hazards.mayOverlap(access, later, lag, path.nonNegative))
    return false;
  // That test is coarse: the lag may exceed the loop's trips, and accesses can
  // be apart at every single lag without being so over a range of lags.
  Distance distance = hazards.findDistance(access, later, loop);
  return distance.iterations || (distance.assumed & ~path.nonNegative);
}

static std::string describeRace(const Access &earlier, const Access &later,
                                bool isCarried) {
  std::string missing =
      earlier.pipe == later.pipe
          ? formatv("a barrier on {0}", getName(later.pipe)).str()
          : formatv("a flag {0} -> {1}", getName(earlier.pipe),
                    getName(later.pipe))
                .str();
  return formatv("race on {0}: {1} may {2} it before {3}{4} has {5} it; "
                 "expected {6} between them",
                 describe(earlier, later, "%"), describe(later.op),
                 later.writes ? "write" : "read", describe(earlier.op),
                 isCarried ? " of an earlier iteration" : "",
                 earlier.writes ? "written" : "read", missing);
}

void RaceChecker::checkLibraryFlags(const Node &node, const Path &path) {
  Instruction instruction(node.op, chip, &hazards.getHandles());
  FlagSet pairs = instruction ? instruction.ownFlags() : 0;
  for (auto [flag, setter] : path.flags)
    if ((pairs >> (flag - firstFlag) / numEventIds & 1) &&
        (instruction.spec().getOwnEventIds(instruction) >>
             (flag - firstFlag) % numEventIds &
         1))
      fault(node, Unpaired, setter, "it is set here",
            [&, flag = flag, setter = setter] {
              return formatv("{0} may set {1} itself, while {2} has it set; "
                             "expected another event id",
                             describe(node.op), describeFlag(flag),
                             describe(setter->op))
                  .str();
            });
}

/// Whether a tile has no gaps, and is touched whole.
static bool isSolid(const Access &access, const Chip &chip) {
  if (Instruction op(access.op, chip);
      op && op.spec().window[0] >= 0 && !access.writes)
    return false;
  auto tile =
      access.handle ? dyn_cast<TileBufType>(access.handle.getType()) : nullptr;
  return tile && tile->bytes() == access.bytes->bytes &&
         (access.pipe == Pipe::V ||
          (tile->validRows == tile->rows && tile->validCols == tile->cols));
}

void RaceChecker::access(const Node &node, Path &path,
                         ArrayRef<std::optional<int64_t>> places) {
  checkLibraryFlags(node, path);
  if (announces(node))
    for (const PendingAccess &earlier : path.pending)
      if (earlier.access->writes &&
          earlier.access->bytes->memory == Memory::GM &&
          earlier.access->pipe != Pipe::S)
        fault(node, Overtakes, earlier.node, "the data is written here", [&] {
          return formatv("{0} may overtake the data that {1} writes to {2}; "
                         "expected a barrier on "
                         "all pipes or a flag {3} -> S between them",
                         describe(node.op), describe(earlier.node->op),
                         describe(*earlier.access, *earlier.access, "%"),
                         getName(earlier.access->pipe))
              .str();
        });

  for (auto [later, place] : llvm::zip(node.effects->accesses, places)) {
    PipeSet conflicts = hazards.getConflictingPipes(later);
    for (const PendingAccess &earlier : path.pending) {
      const Access &access = *earlier.access;
      if ((access.writes || later.writes) && conflicts.contains(access.pipe) &&
          !earlier.knownTo[Holder(later.pipe)] &&
          Hazards::mayConflict(access, later) &&
          !(rings && rings->areApart(earlier, later)) &&
          mayShareBytes(earlier, later, place) &&
          mayOverlap(earlier, later, path))
        fault(node, Race + getPairIndex(access.pipe, later.pipe), earlier.node,
              "the other access is here", [&] {
                return describeRace(access, later,
                                    earlier.node->number >= node.number);
              });
    }
  }

  for (auto [access, place] : llvm::zip(node.effects->accesses, places)) {
    const Footprint &bytes = *access.bytes;
    // What waits for this access waits for an earlier one just like it.
    if (bytes.isFixed() && (!access.isComputed || isSolid(access, chip)))
      llvm::erase_if(path.pending, [&](const PendingAccess &old) {
        const Access &other = *old.access;
        return other.pipe == access.pipe && other.writes == access.writes &&
               other.style == access.style &&
               other.streamedBytes == access.streamedBytes &&
               other.bytes->isSameAs(bytes);
      });
    PendingAccess fresh = {.access = &access,
                           .node = &node,
                           .place = place,
                           .slot = rings ? rings->getSlot(access) : -1};
    for (Pipe pipe : PipeSet::all()) {
      const Interest &interest = interests[unsigned(pipe)];
      ArgumentSet touched =
          interest.writes[unsigned(bytes.memory)] |
          (access.writes ? interest.reads[unsigned(bytes.memory)] : 0);
      if (bytes.memory == Memory::GM)
        touched &= bytes.roots;
      if (touched && !(pipe == access.pipe && chip.keepsOrder(pipe)))
        fresh.conflicts |= pipe;
    }
    if (!fresh.conflicts.empty())
      path.add(fresh);
  }
  if (node.effects->barriers.contains(Pipe::All))
    path.pending.clear();
}

void RaceChecker::repeat(const Node &loop, Path &path) {
  if (rings)
    rings->advance(loop.op, path);
  int64_t trips = hazards.getTrips(loop.op).high;
  llvm::erase_if(path.pending, [&](PendingAccess &each) {
    bool isInside =
        each.node->number > loop.number && each.node->number < loop.end;
    if (!isInside || !each.access->isComputed ||
        (each.age != 0 && each.loop != &loop))
      return false;
    each.loop = &loop;
    unsigned period = hazards.getPeriod(*each.access, *each.access, loop.op);
    each.age = period == 1             ? std::min(each.age + 1, oldAge)
               : each.age < 2 * period ? each.age + 1
                                       : period + 1;
    return each.age >= trips;
  });
  path.normalise();
}

void RaceChecker::leave(const Node &node, Path &path, bool comparable) {
  for (PendingAccess &each : path.pending) {
    if (comparable && each.loop == &node)
      std::tie(each.loop, each.age) = std::pair(nullptr, 0);
    if (!comparable && each.node->number > node.number &&
        each.node->number < node.end)
      std::tie(each.loop, each.age) =
          std::pair(nullptr, PendingAccess::unrelated);
  }
  path.normalise();
}

//===----------------------------------------------------------------------===//
// Flags and barriers
//===----------------------------------------------------------------------===//

void RaceChecker::synchronise(const Node &node, Path &path, int64_t id) {
  FlagInfo named({node.op, chip});
  Pipe from = named.from, to = named.to;
  if (node.sync == SyncKind::Barrier) {
    if (from == Pipe::All)
      return path.pending.clear();
    path.signal(from, Holder(from));
    return path.receive(Holder(from), from, /*consumes=*/false);
  }
  if (node.sync >= SyncKind::GetToken) {
    if (id < 0 || id >= numBufferTokens)
      return fault(node, BadFlag, nullptr, {}, [&] {
        return formatv("expected a buffer id from 0 to {0}, found {1}",
                       numBufferTokens - 1, id)
            .str();
      });
    Holder token = numPipes + unsigned(id);
    return node.sync == SyncKind::GetToken
               ? path.receive(token, from, /*consumes=*/false)
               : path.signal(from, token);
  }

  if (from == Pipe::All || to == Pipe::All)
    return fault(node, BadFlag, nullptr, {}, [] {
      return "expected a flag between two single pipes, found PIPE_ALL";
    });
  if (id < 0 || id >= numEventIds)
    return fault(node, BadFlag, nullptr, {}, [&] {
      return formatv("expected an event id from 0 to {0}, found {1}",
                     numEventIds - 1, id)
          .str();
    });

  Holder flag = getFlagHolder(getPairIndex(from, to), unsigned(id));
  auto *place = llvm::partition_point(
      path.flags, [&](const auto &entry) { return entry.first < flag; });
  bool isSet = place != path.flags.end() && place->first == flag;
  if (node.sync == SyncKind::SetFlag) {
    if (isSet)
      fault(node, Unpaired, place->second, "it was set here", [&] {
        return formatv(
                   "{0} may be set twice; expected a wait between {1} and {2}",
                   describeFlag(flag), describe(place->second->op),
                   describe(node.op))
            .str();
      });
    else
      path.flags.insert(place, {flag, &node});
    path.signal(from, flag);
  } else if (isSet) {
    path.flags.erase(place);
    path.receive(flag, to, /*consumes=*/true);
  } else {
    fault(node, Unpaired, nullptr, {}, [&] {
      return formatv("{0} may hang; expected {1} to be set on every path to it",
                     describe(node.op), describeFlag(flag))
          .str();
    });
  }
}

void RaceChecker::finish(const Paths &paths) {
  for (const Path &path : paths)
    for (auto [flag, setter] : path.flags)
      fault(*setter, LeftSet, nullptr, {}, [flag = flag] {
        return describeFlag(flag) +
               " may be left set; expected a wait on every path to the return";
      });
  interests = {};
}
