//===- Insertion.cpp - Writes flags and barriers into functions -----------===//

#include "../Wording.h"
#include "Schedule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/SyncOps.h"
#include "pto/Sync/Sync.h"
#include "pto/Transforms/Trips.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

namespace {
/// Creates the ops for one function.
class FlagWriter {
public:
  FlagWriter(func::FuncOp function, const SyncOptions &options)
      : function(function), options(options), builder(function.getContext()),
        location(builder.getUnknownLoc()) {}

  void write(const Schedule &schedule, std::optional<Core> core);
  void writeBarriers(Hazards &hazards);
  /// Makes the function wait for its work before it returns.
  LogicalResult writeTails(const FunctionFacts &facts);
  /// Tells the record between which ops each ordering has come to lie.
  void recordPlaces(const Hazards &hazards);

private:
  /// Why an op is inserted.
  struct Reason {
    /// Null unless one is wanted.
    StringAttr comment = {};
    /// Indices into the record, if there is one. Carried flags may share the
    /// ops that prime and drain them.
    SmallVector<unsigned, 1> orderings = {};
    bool primesOrDrains = false;
  };
  /// One op to create.
  struct Event {
    enum Kind : uint8_t { Set, Wait, Barrier };
    Scope *scope;
    Point point;
    Kind kind;
    Pipe from, to;
    unsigned id;
    /// A carried flag that takes several ids in turn.
    const CarriedFlag *rotating;
    Reason reason;
  };

  SmallVector<Event, 0> listEvents(const Schedule &schedule);
  void moveTo(const Scope &scope, Point point);
  void writeGuards(const Schedule &schedule);
  void writeFlag(const Event &event);
  void writeBarrier(Pipe pipe, const Reason &reason);
  void annotate(Operation *op, const Reason &reason, Event::Kind kind);

  Value getRotatingId(const CarriedFlag &carried);
  /// Records an ordering.
  Reason explain(Pipe from, Pipe to, ArrayRef<unsigned> ids, unsigned distance,
                 Hazard hazard, StringRef purpose = {});

  Attribute getPipeAttr(Pipe pipe) {
    Attribute &attr = pipeAttrs[unsigned(pipe)];
    return attr ? attr
                : attr = EnumAttr::get(builder.getContext(), enums::PipeMode,
                                       int(pipe));
  }
  /// The location that gives a new value its name in the C++.
  Location named(StringRef name) {
    return NameLoc::get(builder.getStringAttr(name));
  }

  func::FuncOp function;
  const SyncOptions &options;
  OpBuilder builder;
  Location location;
  std::array<Attribute, numPipes + 1> pipeAttrs;
  std::array<Attribute, numEventIds> eventAttrs;
  DenseMap<const CarriedFlag *, Value> rotatingIds;
  /// By loop and period.
  DenseMap<std::pair<Operation *, unsigned>, Value> phases;
  /// The ordering of each recorded set, wait and barrier.
  DenseMap<Operation *, std::pair<unsigned, Event::Kind>> recorded;
};
} // namespace

FlagWriter::Reason FlagWriter::explain(Pipe from, Pipe to,
                                       ArrayRef<unsigned> ids,
                                       unsigned distance, Hazard hazard,
                                       StringRef purpose) {
  if (!options.explain && !options.record)
    return {};
  std::string subject, text;
  if (hazard.earlier) {
    subject = hazard.isAssumed ? "all older work"
                               : describe(*hazard.earlier, *hazard.later, "");
    text = subject + ": " + describe(hazard.earlier->op) + " before " +
           describe(hazard.later->op);
    if (distance > 0)
      text += distance == 1
                  ? " of the next iteration"
                  : ", " + std::to_string(distance) + " iterations later";
  }
  text += purpose;
  Reason reason;
  if (options.explain)
    reason.comment = builder.getStringAttr(text);
  if (options.record) {
    reason.orderings = {unsigned(options.record->orderings.size())};
    options.record->orderings.push_back(
        {function.getName().str(), from, to, SmallVector<unsigned, 2>(ids),
         distance,
         hazard.earlier ? LocationAttr(hazard.earlier->op->getLoc())
                        : LocationAttr(),
         hazard.later ? LocationAttr(hazard.later->op->getLoc())
                      : LocationAttr(),
         subject, text});
  }
  return reason;
}

void FlagWriter::annotate(Operation *op, const Reason &reason,
                          Event::Kind kind) {
  if (reason.comment)
    op->setDiscardableAttr(noteAttrName, reason.comment);
  if (reason.orderings.empty())
    return;
  op->setLoc(OpaqueLoc::get(options.record->numSites++,
                            TypeID::get<SyncRecord>(), location));
  for (unsigned index : reason.orderings)
    options.record->orderings[index].sites.push_back(op->getLoc());
  if (!reason.primesOrDrains)
    recorded[op] = {reason.orderings.front(), kind};
}

void FlagWriter::recordPlaces(const Hazards &hazards) {
  if (recorded.empty())
    return;
  SmallVector<LocationAttr *> pending;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto found = recorded.find(op); found != recorded.end()) {
      auto [index, kind] = found->second;
      SyncRecord::Ordering &ordering = options.record->orderings[index];
      if (kind != Event::Wait)
        pending.push_back(&ordering.afterSet);
      if (kind != Event::Set)
        pending.push_back(&ordering.afterWait);
    } else if (hazards.getEffects(op) && getTextPosition(op->getLoc()).line) {
      while (!pending.empty())
        *pending.pop_back_val() = op->getLoc();
    }
  });
}

void FlagWriter::writeBarrier(Pipe pipe, const Reason &reason) {
  annotate(BarrierOp::create(builder, location, getPipeAttr(pipe)), reason,
           Event::Barrier);
}

/// The id for this iteration, computed at the top of the loop.
Value FlagWriter::getRotatingId(const CarriedFlag &carried) {
  if (Value known = rotatingIds.lookup(&carried))
    return known;
  OpBuilder::InsertionGuard guard(builder);
  auto loop = cast<scf::ForOp>(carried.loop);
  auto number = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, location, value);
  };
  Value &phase = phases[{loop, carried.distance}];
  if (!phase)
    phase = getPhase(loop, carried.distance, /*isSigned=*/true,
                     {named("progress"), named("trip"), named("turn")});
  builder.setInsertionPointAfterValue(phase);
  ArrayRef<Flag *> lanes = ArrayRef(carried.lanes).take_front(carried.distance);
  Value id = phase;
  if (llvm::all_of(llvm::enumerate(lanes), [&](auto lane) {
        return lane.value()->id == lanes[0]->id + lane.index();
      })) {
    if (lanes[0]->id != 0)
      id = arith::AddIOp::create(builder, named("event_id"), phase,
                                 number(lanes[0]->id));
  } else {
    id = number(lanes[0]->id);
    for (unsigned turn = 1; turn < lanes.size(); ++turn) {
      Value isTurn =
          arith::CmpIOp::create(builder, named("is_turn"),
                                arith::CmpIPredicate::eq, phase, number(turn));
      id = arith::SelectOp::create(builder, named("event_id"), isTurn,
                                   number(lanes[turn]->id), id);
    }
  }
  return rotatingIds[&carried] = id;
}

void FlagWriter::writeFlag(const Event &event) {
  Attribute from = getPipeAttr(event.from), to = getPipeAttr(event.to);
  bool sets = event.kind == Event::Set;
  Operation *op = nullptr;
  if (event.rotating) {
    Value id = getRotatingId(*event.rotating);
    op = sets ? SetFlagDynOp::create(builder, location, id, from, to)
                    .getOperation()
              : WaitFlagDynOp::create(builder, location, id, from, to);
  } else {
    Attribute &id = eventAttrs[event.id];
    if (!id)
      id = EnumAttr::get(builder.getContext(), enums::EventMode, int(event.id));
    op = sets
             ? SetFlagOp::create(builder, location, from, to, id).getOperation()
             : WaitFlagOp::create(builder, location, from, to, id);
  }
  annotate(op, event.reason, event.kind);
}

SmallVector<FlagWriter::Event, 0>
FlagWriter::listEvents(const Schedule &schedule) {
  SmallVector<Event, 0> events;
  events.reserve(2 * (schedule.flags.size() + schedule.carriedFlags.size()) +
                 schedule.barriers.size());
  SmallVector<Reason, 0> carriedReasons;
  DenseMap<const Flag *, SmallVector<unsigned, 1>> primed;
  auto getIds = [](const CarriedFlag &carried) {
    return llvm::map_to_vector<maxDistance>(
        ArrayRef(carried.lanes).take_front(carried.distance),
        [](const Flag *lane) { return lane->id; });
  };
  for (const CarriedFlag &carried : schedule.carriedFlags) {
    Reason &reason = carriedReasons.emplace_back();
    if (carried.lanes.empty())
      continue;
    reason = explain(carried.from, carried.to, getIds(carried),
                     carried.distance, carried.hazard);
    if (options.record)
      for (const Flag *lane :
           ArrayRef(carried.lanes).take_front(carried.distance))
        primed[lane].append(reason.orderings);
  }
  for (const Flag &flag : schedule.flags) {
    if (flag.dropped)
      continue;
    Reason set = {{}, primed.lookup(&flag), /*primesOrDrains=*/true},
           wait = set;
    if (!flag.nest) {
      set = wait = explain(flag.from, flag.to, flag.id, 0, flag.hazard);
    } else if (options.explain) {
      std::string name = describe(*flag.hazard.earlier, *flag.hazard.later, "");
      set.comment =
          builder.getStringAttr(name + ": lets the first " +
                                describe(flag.hazard.later->op) + " start");
      wait.comment = builder.getStringAttr(name + ": awaits the last " +
                                           describe(flag.hazard.earlier->op));
    }
    events.push_back({flag.scope, flag.set, Event::Set, flag.from, flag.to,
                      flag.id, nullptr, set});
    events.push_back({flag.scope, flag.wait, Event::Wait, flag.from, flag.to,
                      flag.id, nullptr, wait});
  }
  for (auto [carried, reason] :
       llvm::zip(schedule.carriedFlags, carriedReasons)) {
    if (carried.lanes.empty())
      continue;
    unsigned id = carried.lanes[0]->id;
    const CarriedFlag *rotating = carried.distance > 1 ? &carried : nullptr;
    events.push_back({carried.scope, carried.wait, Event::Wait, carried.from,
                      carried.to, id, rotating, reason});
    events.push_back({carried.scope, carried.set, Event::Set, carried.from,
                      carried.to, id, rotating, reason});
  }
  // A full barrier makes the others of its gap needless.
  DenseMap<std::pair<Scope *, unsigned>, const Barrier *> full;
  for (const Barrier &barrier : schedule.barriers)
    if (barrier.pipe == Pipe::All)
      full.try_emplace({barrier.scope, barrier.gap}, &barrier);
  for (const Barrier &barrier : schedule.barriers)
    if (full.lookup_or({barrier.scope, barrier.gap}, &barrier) == &barrier)
      events.push_back(
          {barrier.scope,
           {barrier.gap, Point::Barrier},
           Event::Barrier,
           barrier.pipe,
           barrier.pipe,
           0,
           nullptr,
           explain(barrier.pipe, barrier.pipe, {}, barrier.distance,
                   barrier.hazard, barrier.purpose)});
  sortByPosition(events, [](const Event &event) {
    return event.scope->locate(event.point);
  });
  return events;
}

void FlagWriter::moveTo(const Scope &scope, Point point) {
  if (point.gap > 0 && point.phase <= Point::Set)
    builder.setInsertionPointAfter(scope.steps[point.gap - 1].op);
  else if (point.gap < scope.steps.size())
    builder.setInsertionPoint(scope.steps[point.gap].op);
  else if (scope.block->back().hasTrait<OpTrait::IsTerminator>())
    builder.setInsertionPoint(&scope.block->back());
  else
    builder.setInsertionPointToEnd(scope.block);
}

void FlagWriter::writeGuards(const Schedule &schedule) {
  function.getContext()->loadDialect<scf::SCFDialect>();
  builder.setInsertionPointToStart(&function.front());
  Value isNegative;
  for (BlockArgument argument : function.getArguments().take_front(64)) {
    if (!(schedule.guardedArguments >> argument.getArgNumber() & 1))
      continue;
    Value zero = arith::ConstantOp::create(
        builder, location, builder.getIntegerAttr(argument.getType(), 0));
    Value test =
        arith::CmpIOp::create(builder, named("is_negative"),
                              arith::CmpIPredicate::slt, argument, zero);
    isNegative = isNegative
                     ? arith::OrIOp::create(builder, named("is_negative"),
                                            isNegative, test)
                     : test;
  }
  isNegative.setLoc(named("has_negative_argument"));
  for (const auto &[op, guard] : schedule.guards) {
    builder.setInsertionPoint(op);
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, location, isNegative).thenBlock());
    writeBarrier(guard.pipe,
                 explain(guard.pipe, guard.pipe, {}, 0, guard.hazard,
                         ", which meet only if an argument is negative"));
  }
}

static bool isInSection(Block *block) {
  Operation *op = block->getParentOp();
  while (op && !getSectionCore(op))
    op = op->getParentOp();
  return op;
}

void FlagWriter::write(const Schedule &schedule, std::optional<Core> core) {
  // The events of each half of a gap are written at one place, in order.
  uint64_t place = ~uint64_t(0);
  for (const Event &event : listEvents(schedule)) {
    Point half = {event.point.gap,
                  event.point.phase <= Point::Set ? Point::Set : Point::Wait};
    if (std::exchange(place, event.scope->locate(half)) !=
        event.scope->locate(half)) {
      moveTo(*event.scope, half);
      // Outside the sections, both cores would run it.
      if (core && !isInSection(event.scope->block)) {
        OperationState state(
            location, core == Core::Cube ? CubeSectionOp::getOperationName()
                                         : VectorSectionOp::getOperationName());
        Block &body = state.addRegion()->emplaceBlock();
        builder.create(state);
        builder.setInsertionPointToStart(&body);
      }
    }
    if (event.kind == Event::Barrier)
      writeBarrier(event.from, event.reason);
    else
      writeFlag(event);
  }
  if (!schedule.guards.empty())
    writeGuards(schedule);
}

/// Whether no op between the last barrier on all pipes and `op` starts any
/// work.
static bool followsFullBarrier(Operation *op) {
  const Chip &chip = getChip(op);
  for (op = op->getPrevNode(); op; op = op->getPrevNode()) {
    Instruction instruction(op, chip);
    if (isFullBarrier(instruction))
      return true;
    if (instruction
            ? !instruction.spec().onlyComputes || !instruction.pipes().empty()
            : op->getNumRegions() != 0 || !isPure(op))
      return false;
  }
  return false;
}

void FlagWriter::writeBarriers(Hazards &hazards) {
  function.walk([&](Operation *op) {
    const Effects *effects = hazards.getEffects(op);
    if (!effects || (effects->accesses.empty() && !effects->needsIdle))
      return;
    builder.setInsertionPoint(op);
    if (!followsFullBarrier(op))
      writeBarrier(Pipe::All,
                   options.explain || options.record
                       ? explain(Pipe::All, Pipe::All, {}, 0, {},
                                 "all earlier work before " + describe(op))
                       : Reason());
    builder.setInsertionPointAfter(op);
    if (effects->isOpaque)
      writeBarrier(Pipe::All, explain(Pipe::All, Pipe::All, {}, 0, {},
                                      "the callee may leave work running"));
  });
}

LogicalResult FlagWriter::writeTails(const FunctionFacts &facts) {
  auto hint = function->getAttrOfType<StringAttr>(tailHintAttrName);
  std::string spelling = hint ? hint.getValue().trim().lower() : "";
  bool awaitsStores = llvm::is_contained(
      {"setwait_mte3_to_s_event0", "mte3-to-s-event0", "mte3_to_s_event0"},
      spelling);
  if (!awaitsStores &&
      !llvm::is_contained({"", "default", "barrier-all", "barrier_all"},
                          spelling))
    return function.emitError()
           << "expected " << tailHintAttrName
           << " to be \"barrier_all\" or \"setwait_mte3_to_s_event0\", found "
           << hint;
  if (facts.isOneOp || facts.pipes.without(Pipe::S).empty())
    return success();

  for (Block &block : function.getBody()) {
    if (!isa<func::ReturnOp>(block.back()) || followsFullBarrier(&block.back()))
      continue;
    builder.setInsertionPoint(&block.back());
    // A caller counts on all pipes being idle, and a vector core has no
    // fixpipe.
    if (!awaitsStores || facts.isCalled ||
        (facts.hasSections && facts.pipes.contains(Pipe::FIX))) {
      writeBarrier(Pipe::All, explain(Pipe::All, Pipe::All, {}, 0, {},
                                      "all work before the return"));
      continue;
    }
    for (Pipe pipe : {Pipe::MTE3, Pipe::FIX}) {
      if (pipe == Pipe::FIX && !facts.pipes.contains(pipe))
        continue;
      Reason reason =
          explain(pipe, Pipe::S, {0}, 0, {}, "all stores before the return");
      for (Event::Kind kind : {Event::Set, Event::Wait})
        writeFlag({nullptr, {}, kind, pipe, Pipe::S, 0, nullptr, reason});
    }
  }
  return success();
}

LogicalResult pto::insertSync(ModuleOp module, const SyncOptions &options) {
  Hazards hazards(module);
  // The ids that may be set and awaited while a called function runs.
  DenseMap<Operation *, EventIdSets> busyIds;
  auto unite = [](EventIdSets &all, EventIdSets more) {
    for (auto [ids, others] : llvm::zip(all, more))
      ids |= others;
  };
  // The ids that flags written by hand may hold while it does: those of its
  // callers, and of all that they call.
  DenseMap<Operation *, EventIdSets> heldIds;
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    EventIdSets held = facts->hasFlags ? facts->ownIds : EventIdSets();
    for (func::FuncOp callee : facts->callees)
      unite(held, heldIds.lookup(callee));
    heldIds[facts->function] = held;
  }
  for (const FunctionFacts *facts : llvm::reverse(hazards.getFunctions())) {
    EventIdSets held = heldIds.lookup(facts->function);
    for (func::FuncOp callee : facts->callees)
      unite(heldIds[callee], held);
  }
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    EventIdSets reserved = facts->ownIds;
    for (func::FuncOp callee : facts->callees)
      unite(reserved, busyIds[callee]);
    EventIdSets used = reserved;
    unite(reserved, heldIds.lookup(facts->function));
    if (!facts->hasFlags) {
      FlagWriter writer(facts->function, options);
      SmallVector<std::optional<Core>, 2> cores = {std::nullopt};
      if (facts->hasSections)
        cores = {Core::Cube, Core::Vector};
      for (std::optional<Core> core : cores) {
        Schedule schedule;
        buildRegionTree(schedule, facts->function, core, hazards);
        place(schedule, hazards);
        assignEventIds(schedule, std::min(options.eventIds, numEventIds),
                       reserved, used);
        writer.write(schedule, core);
      }
      if (failed(writer.writeTails(*facts)))
        return failure();
      writer.recordPlaces(hazards);
    }
    if (facts->isCalled)
      busyIds[facts->function] = used;
  }
  return success();
}

LogicalResult pto::insertBarriers(ModuleOp module, const SyncOptions &options) {
  Hazards hazards(module);
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    FlagWriter writer(facts->function, options);
    writer.writeBarriers(hazards);
    if (failed(writer.writeTails(*facts)))
      return failure();
    writer.recordPlaces(hazards);
  }
  return success();
}
