//===- Referee.cpp - What the chip demands of one op on one path ----------===//

#include "Referee.h"
#include "Wording.h"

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
static bool announces(const Line &line) {
  return line.effects && line.effects->needsIdle &&
         line.op->getNumOperands() != 0 && !isa<func::CallOp>(line.op);
}

void Referee::fault(const Line &at, unsigned kind, const Line *other,
                    StringRef note, function_ref<std::string()> getMessage) {
  auto distance = [&](const Line *line) {
    return line ? at.number - line->number - 1 : 0;
  };
  auto [entry, isNew] = faults.try_emplace({at.number, kind});
  if (isNew || distance(other) < distance(entry->second.other))
    entry->second = {&at, other, getMessage(), note};
}

LogicalResult Referee::report(SyncRecord *record) const {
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

void Referee::survey(const Line &line) {
  if (announces(line))
    interests[unsigned(Pipe::S)].reads[unsigned(Memory::GM)] = ~ArgumentSet(0);
  if (line.effects)
    for (const Access &access : line.effects->accesses) {
      Interest &interest = interests[unsigned(access.pipe)];
      (access.writes ? interest.writes
                     : interest.reads)[unsigned(access.bytes->memory)] |=
          access.bytes->memory == Memory::GM ? access.bytes->roots
                                             : ~ArgumentSet(0);
    }
  for (const auto &region : line.regions)
    for (const Passage &passage : region)
      for (const Line &inner : passage.lines)
        survey(inner);
}

bool Referee::mayMeet(const Unfinished &earlier, const Access &later,
                      const Path &path) {
  const Access &access = *earlier.access;
  if (!access.isComputed && !later.isComputed)
    return true;
  if (!earlier.loop)
    return hazards.mayMeet(
        access, later, earlier.age ? Lag::unrelated() : Lag::sameIteration(),
        path.natural);
  Operation *loop = earlier.loop->op;
  Lag lag = {hazards.getDepth(loop->getBlock()) + 1, Interval::of(earlier.age)};
  if (earlier.age == oldAge && hazards.getPeriod(access, access, loop) == 1)
    lag.iterations.high = Interval::unbounded;
  if (!hazards.mayMeet(access, later, lag, path.natural))
    return false;
  // One lag may lie beyond the loop's end, and a range of them hide that each
  // is apart.
  Meeting meeting = hazards.findMeeting(access, later, loop);
  return meeting.distance || (meeting.assumed & ~path.natural);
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

void Referee::checkLibraryFlags(const Line &line, const Path &path) {
  Instruction instruction(line.op, chip);
  FlagSet pairs = instruction ? instruction.ownFlags() : 0;
  for (auto [flag, setter] : path.flags)
    if ((pairs >> (flag - firstFlag) / numEventIds & 1) &&
        (flag - firstFlag) % numEventIds < instruction.spec().ownEventIds)
      fault(line, Unpaired, setter, "it is set here",
            [&, flag = flag, setter = setter] {
              return formatv("{0} may set {1} itself, while {2} has it set; "
                             "expected another event id",
                             describe(line.op), describeFlag(flag),
                             describe(setter->op))
                  .str();
            });
}

void Referee::access(const Line &line, Path &path) {
  checkLibraryFlags(line, path);
  if (announces(line))
    for (const Unfinished &earlier : path.unfinished)
      if (earlier.access->writes &&
          earlier.access->bytes->memory == Memory::GM &&
          earlier.access->pipe != Pipe::S)
        fault(line, Overtakes, earlier.line, "the data is written here", [&] {
          return formatv("{0} may overtake the data that {1} writes to {2}; "
                         "expected a barrier on "
                         "all pipes or a flag {3} -> S between them",
                         describe(line.op), describe(earlier.line->op),
                         describe(*earlier.access, *earlier.access, "%"),
                         getName(earlier.access->pipe))
              .str();
        });

  for (const Access &later : line.effects->accesses) {
    PipeSet rivals = hazards.getRivals(later);
    for (const Unfinished &earlier : path.unfinished) {
      const Access &access = *earlier.access;
      if ((access.writes || later.writes) && rivals.contains(access.pipe) &&
          !earlier.knownTo[Holder(later.pipe)] &&
          Hazards::mayConflict(access, later) && mayMeet(earlier, later, path))
        fault(line, Race + getPairIndex(access.pipe, later.pipe), earlier.line,
              "the other access is here", [&] {
                return describeRace(access, later,
                                    earlier.line->number >= line.number);
              });
    }
  }

  for (const Access &access : line.effects->accesses) {
    const Footprint &bytes = *access.bytes;
    // What waits for this access waits for an earlier one just like it.
    if (!access.isComputed && bytes.isFixed())
      llvm::erase_if(path.unfinished, [&](const Unfinished &old) {
        const Access &other = *old.access;
        return other.pipe == access.pipe && other.writes == access.writes &&
               other.style == access.style &&
               other.streamedBytes == access.streamedBytes &&
               other.bytes->isSameAs(bytes);
      });
    Unfinished fresh = {&access, &line};
    for (Pipe pipe : PipeSet::all()) {
      const Interest &interest = interests[unsigned(pipe)];
      ArgumentSet touched =
          interest.writes[unsigned(bytes.memory)] |
          (access.writes ? interest.reads[unsigned(bytes.memory)] : 0);
      if (bytes.memory == Memory::GM)
        touched &= bytes.roots;
      if (touched && !(pipe == access.pipe && chip.keepsOrder(pipe)))
        fresh.rivals |= pipe;
    }
    if (!fresh.rivals.empty())
      path.unfinished.push_back(fresh);
  }
  path.normalise();
  if (line.effects->barriers.contains(Pipe::All))
    path.unfinished.clear();
}

void Referee::repeat(const Line &loop, Path &path) {
  int64_t trips = hazards.getTrips(loop.op).high;
  llvm::erase_if(path.unfinished, [&](Unfinished &each) {
    bool isInside =
        each.line->number > loop.number && each.line->number < loop.end;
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

void Referee::leave(const Line &line, Path &path, bool comparable) {
  for (Unfinished &each : path.unfinished) {
    if (comparable && each.loop == &line)
      std::tie(each.loop, each.age) = std::pair(nullptr, 0);
    if (!comparable && each.line->number > line.number &&
        each.line->number < line.end)
      std::tie(each.loop, each.age) = std::pair(nullptr, Unfinished::unrelated);
  }
  path.normalise();
}

//===----------------------------------------------------------------------===//
// Flags and barriers
//===----------------------------------------------------------------------===//

void Referee::synchronise(const Line &line, Path &path) {
  Instruction instruction(line.op, chip);
  auto from = instruction.setting(0U).as<Pipe>();
  if (line.sync == SyncKind::Barrier) {
    if (from == Pipe::All)
      return path.unfinished.clear();
    path.signal(from, Holder(from));
    return path.receive(Holder(from), from, /*consumes=*/false);
  }
  if (line.sync >= SyncKind::GetToken) {
    std::optional<int64_t> id = line.op->getNumOperands()
                                    ? path.lookup(line.op->getOperand(0))
                                    : instruction.setting(1U).value();
    if (!id || *id < 0 || *id >= numBufferTokens)
      return fault(line, BadFlag, nullptr, {}, [&] {
        return formatv("expected a buffer id from 0 to {0}, found {1}",
                       numBufferTokens - 1,
                       id ? std::to_string(*id) : "one that cannot be traced")
            .str();
      });
    Holder token = numPipes + unsigned(*id);
    return line.sync == SyncKind::GetToken
               ? path.receive(token, from, /*consumes=*/false)
               : path.signal(from, token);
  }

  auto to = instruction.setting(1U).as<Pipe>();
  std::optional<int64_t> id = line.op->getNumOperands()
                                  ? path.lookup(line.op->getOperand(0))
                                  : instruction.setting(2U).value();
  if (from == Pipe::All || to == Pipe::All)
    return fault(line, BadFlag, nullptr, {}, [] {
      return "expected a flag between two single pipes, found PIPE_ALL";
    });
  if (!id || *id < 0 || *id >= numEventIds)
    return fault(line, BadFlag, nullptr, {}, [&] {
      return formatv("expected an event id from 0 to {0}, found {1}",
                     numEventIds - 1,
                     id ? std::to_string(*id) : "one that cannot be traced")
          .str();
    });

  Holder flag =
      firstFlag + getPairIndex(from, to) * numEventIds + unsigned(*id);
  auto *place = llvm::partition_point(
      path.flags, [&](const auto &entry) { return entry.first < flag; });
  bool isSet = place != path.flags.end() && place->first == flag;
  if (line.sync == SyncKind::SetFlag) {
    if (isSet)
      fault(line, Unpaired, place->second, "it was set here", [&] {
        return formatv(
                   "{0} may be set twice; expected a wait between {1} and {2}",
                   describeFlag(flag), describe(place->second->op),
                   describe(line.op))
            .str();
      });
    else
      path.flags.insert(place, {flag, &line});
    path.signal(from, flag);
  } else if (isSet) {
    path.flags.erase(place);
    path.receive(flag, to, /*consumes=*/true);
  } else {
    fault(line, Unpaired, nullptr, {}, [&] {
      return formatv("{0} may hang; expected {1} to be set on every path to it",
                     describe(line.op), describeFlag(flag))
          .str();
    });
  }
}

void Referee::finish(const Paths &paths) {
  for (const Path &path : paths)
    for (auto [flag, setter] : path.flags)
      fault(*setter, LeftSet, nullptr, {}, [flag = flag] {
        return describeFlag(flag) +
               " may be left set; expected a wait on every path to the return";
      });
  interests = {};
}
