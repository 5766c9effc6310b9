//===- Insertion.cpp - Writes flags and barriers into functions -----------===//

#include "Schedule.h"
#include "Wording.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Analysis/Trips.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/SyncOps.h"
#include "pto/Sync/Sync.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

namespace {
/// Creates the ops for one function.
class Writer {
public:
  Writer(func::FuncOp function, const SyncOptions &options)
      : function(function), options(options), builder(function.getContext()),
        location(builder.getUnknownLoc()) {}

  void write(const Schedule &schedule, std::optional<Core> core);
  void writeBarriers(Hazards &hazards);
  /// Makes the function wait for its work before it returns.
  LogicalResult writeTails(const FunctionFacts &facts);

private:
  /// One op to create.
  struct Event {
    enum Kind : uint8_t { Set, Wait, Barrier };
    Scope *scope;
    Point point;
    Kind kind;
    Pipe from, to;
    unsigned id;
    /// A token that takes several ids in turn.
    const Token *ring;
    StringAttr note;
  };

  SmallVector<Event, 0> listEvents(const Schedule &schedule);
  void moveTo(const Scope &scope, Point point);
  void writeGuards(const Schedule &schedule);
  void writeFlag(const Event &event);
  void writeBarrier(Pipe pipe, StringAttr note);

  Value getRingId(const Token &token);
  /// Records an ordering, and returns its comment if one is wanted.
  StringAttr explain(Pipe from, Pipe to, ArrayRef<unsigned> ids,
                     unsigned distance, Hazard hazard, StringRef purpose = {});

  Attribute getMode(Pipe pipe) {
    Attribute &attr = pipeAttrs[unsigned(pipe)];
    return attr ? attr
                : attr = ModeAttr::get(builder.getContext(), modes::PipeMode,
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
  DenseMap<const Token *, Value> ringIds;
  /// By loop and period.
  DenseMap<std::pair<Operation *, unsigned>, Value> phases;
};
} // namespace

StringAttr Writer::explain(Pipe from, Pipe to, ArrayRef<unsigned> ids,
                           unsigned distance, Hazard hazard,
                           StringRef purpose) {
  if (!options.explain && !options.record)
    return {};
  std::string text;
  if (hazard.earlier) {
    text = (hazard.isAssumed ? "all older work"
                             : describe(*hazard.earlier, *hazard.later, "")) +
           ": " + describe(hazard.earlier->op) + " before " +
           describe(hazard.later->op);
    if (distance > 0)
      text += distance == 1
                  ? " of the next iteration"
                  : ", " + std::to_string(distance) + " iterations later";
  }
  text += purpose;
  if (options.record)
    options.record->orderings.push_back(
        {function.getName().str(), from, to, SmallVector<unsigned, 2>(ids),
         distance,
         hazard.earlier ? LocationAttr(hazard.earlier->op->getLoc())
                        : LocationAttr(),
         hazard.later ? LocationAttr(hazard.later->op->getLoc())
                      : LocationAttr(),
         text});
  return options.explain ? builder.getStringAttr(text) : StringAttr();
}

static void annotate(Operation *op, StringAttr note) {
  if (note)
    op->setDiscardableAttr(noteAttrName, note);
}

void Writer::writeBarrier(Pipe pipe, StringAttr note) {
  annotate(BarrierOp::create(builder, location, getMode(pipe)), note);
}

/// The id for this iteration, computed at the top of the loop.
Value Writer::getRingId(const Token &token) {
  if (Value known = ringIds.lookup(&token))
    return known;
  OpBuilder::InsertionGuard guard(builder);
  auto loop = cast<scf::ForOp>(token.loop);
  auto number = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, location, value);
  };
  Value &phase = phases[{loop, token.distance}];
  if (phase) {
    builder.setInsertionPointAfterValue(phase);
  } else {
    builder.setInsertionPointToStart(loop.getBody());
    phase = buildTripNumber(builder, loop, named("progress"), named("trip"));
    if (!phase.getType().isIndex())
      phase = arith::IndexCastUIOp::create(builder, named("trip"),
                                           builder.getIndexType(), phase);
    phase = arith::RemSIOp::create(builder, named("turn"), phase,
                                   number(token.distance));
  }

  ArrayRef<Flag *> lanes = ArrayRef(token.lanes).take_front(token.distance);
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
  return ringIds[&token] = id;
}

void Writer::writeFlag(const Event &event) {
  Attribute from = getMode(event.from), to = getMode(event.to);
  bool sets = event.kind == Event::Set;
  Operation *op = nullptr;
  if (event.ring) {
    Value id = getRingId(*event.ring);
    op = sets ? SetFlagDynOp::create(builder, location, id, from, to)
                    .getOperation()
              : WaitFlagDynOp::create(builder, location, id, from, to);
  } else {
    Attribute &id = eventAttrs[event.id];
    if (!id)
      id = ModeAttr::get(builder.getContext(), modes::EventMode, int(event.id));
    op = sets
             ? SetFlagOp::create(builder, location, from, to, id).getOperation()
             : WaitFlagOp::create(builder, location, from, to, id);
  }
  annotate(op, event.note);
}

SmallVector<Writer::Event, 0> Writer::listEvents(const Schedule &schedule) {
  SmallVector<Event, 0> events;
  events.reserve(2 * (schedule.flags.size() + schedule.tokens.size()) +
                 schedule.barriers.size());
  for (const Flag &flag : schedule.flags) {
    if (flag.dropped)
      continue;
    StringAttr set, wait;
    if (!flag.nest) {
      set = wait = explain(flag.from, flag.to, flag.id, 0, flag.hazard);
    } else if (options.explain) {
      std::string name = describe(*flag.hazard.earlier, *flag.hazard.later, "");
      set = builder.getStringAttr(name + ": lets the first " +
                                  describe(flag.hazard.later->op) + " start");
      wait = builder.getStringAttr(name + ": awaits the last " +
                                   describe(flag.hazard.earlier->op));
    }
    events.push_back({flag.scope, flag.set, Event::Set, flag.from, flag.to,
                      flag.id, nullptr, set});
    events.push_back({flag.scope, flag.wait, Event::Wait, flag.from, flag.to,
                      flag.id, nullptr, wait});
  }
  for (const Token &token : schedule.tokens) {
    if (token.lanes.empty())
      continue;
    auto ids = llvm::map_to_vector<maxDistance>(
        ArrayRef(token.lanes).take_front(token.distance),
        [](const Flag *lane) { return lane->id; });
    StringAttr note =
        explain(token.from, token.to, ids, token.distance, token.hazard);
    const Token *ring = token.distance > 1 ? &token : nullptr;
    events.push_back({token.scope, token.wait, Event::Wait, token.from,
                      token.to, ids[0], ring, note});
    events.push_back({token.scope, token.set, Event::Set, token.from, token.to,
                      ids[0], ring, note});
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

void Writer::moveTo(const Scope &scope, Point point) {
  if (point.gap > 0 && point.slot <= Point::Set)
    builder.setInsertionPointAfter(scope.steps[point.gap - 1].op);
  else if (point.gap < scope.steps.size())
    builder.setInsertionPoint(scope.steps[point.gap].op);
  else if (scope.block->back().hasTrait<OpTrait::IsTerminator>())
    builder.setInsertionPoint(&scope.block->back());
  else
    builder.setInsertionPointToEnd(scope.block);
}

void Writer::writeGuards(const Schedule &schedule) {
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

void Writer::write(const Schedule &schedule, std::optional<Core> core) {
  // The events of each half of a gap are written at one place, in order.
  uint64_t place = ~uint64_t(0);
  for (const Event &event : listEvents(schedule)) {
    Point half = {event.point.gap,
                  event.point.slot <= Point::Set ? Point::Set : Point::Wait};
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
      writeBarrier(event.from, event.note);
    else
      writeFlag(event);
  }
  if (!schedule.guards.empty())
    writeGuards(schedule);
}

/// Whether no op between the last barrier on all pipes and `op` starts any
/// work.
static bool followsFullBarrier(Operation *op) {
  for (op = op->getPrevNode(); op; op = op->getPrevNode()) {
    if (Instruction instruction(op, getChip(op));
        instruction && instruction.sync() == SyncKind::Barrier)
      return instruction.setting(0U).as<Pipe>() == Pipe::All;
    if (op->getNumRegions() != 0 || !(isPure(op) || isa<AllocTileOp>(op)))
      return false;
  }
  return false;
}

void Writer::writeBarriers(Hazards &hazards) {
  function.walk([&](Operation *op) {
    const Effects *effects = hazards.getEffects(op);
    if (!effects || (effects->accesses.empty() && !effects->needsIdle))
      return;
    builder.setInsertionPoint(op);
    if (!followsFullBarrier(op))
      writeBarrier(
          Pipe::All,
          options.explain
              ? builder.getStringAttr("all earlier work before " + describe(op))
              : StringAttr());
    builder.setInsertionPointAfter(op);
    if (effects->isOpaque)
      writeBarrier(Pipe::All, explain(Pipe::All, Pipe::All, {}, 0, {},
                                      "the callee may leave work running"));
  });
}

LogicalResult Writer::writeTails(const FunctionFacts &facts) {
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
  if (facts.pipes.without(Pipe::S).empty())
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
      StringAttr note =
          explain(pipe, Pipe::S, {0}, 0, {}, "all stores before the return");
      for (Event::Kind kind : {Event::Set, Event::Wait})
        writeFlag({nullptr, {}, kind, pipe, Pipe::S, 0, nullptr, note});
    }
  }
  return success();
}

LogicalResult pto::insertSync(ModuleOp module, const SyncOptions &options) {
  Hazards hazards(module);
  // The ids that may be set and awaited while a called function runs.
  DenseMap<Operation *, EventIdSets> busyIds;
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    EventIdSets reserved = facts->ownIds;
    for (func::FuncOp callee : facts->callees)
      for (auto [ids, more] : llvm::zip(reserved, busyIds[callee]))
        ids |= more;
    EventIdSets used = reserved;
    if (!facts->hasFlags) {
      Writer writer(facts->function, options);
      SmallVector<std::optional<Core>, 2> cores = {std::nullopt};
      if (facts->hasSections)
        cores = {Core::Cube, Core::Vector};
      for (std::optional<Core> core : cores) {
        Schedule schedule;
        outline(schedule, facts->function, core, hazards);
        place(schedule, hazards);
        assignEventIds(schedule, std::min(options.eventIds, numEventIds),
                       reserved, used);
        writer.write(schedule, core);
      }
      if (failed(writer.writeTails(*facts)))
        return failure();
    }
    if (facts->isCalled)
      busyIds[facts->function] = used;
  }
  return success();
}

LogicalResult pto::insertBarriers(ModuleOp module, const SyncOptions &options) {
  Hazards hazards(module);
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    Writer writer(facts->function, options);
    writer.writeBarriers(hazards);
    if (failed(writer.writeTails(*facts)))
      return failure();
  }
  return success();
}
