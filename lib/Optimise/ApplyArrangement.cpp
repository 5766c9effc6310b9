//===- ApplyArrangement.cpp - Writes new addresses into a function --------===//

#include "Arrangement.h"

#include "Motion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Locations.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"
#include "pto/Transforms/Trips.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// Adds the ops outside `loop` that make `handle` and its views, sources first.
/// Fails if they have other uses there.
static bool findMakersOutside(Value handle, Operation *loop, Handles &handles,
                              SmallVectorImpl<Operation *> &makers) {
  if (loop->isAncestor(handle.getDefiningOp()))
    return true;
  makers.push_back(handle.getDefiningOp());
  return !handle.use_empty() && !handles.canResize(handle) &&
         llvm::all_of(handle.getUsers(), [&](Operation *user) {
           return loop->isProperAncestor(user) ||
                  (user->getNumResults() == 1 &&
                   handles.getDerivation(user->getResult(0)) &&
                   findMakersOutside(user->getResult(0), loop, handles,
                                     makers));
         });
}

bool optimise::canRotate(Webs &webs, const Web &web) {
  auto loop = dyn_cast<scf::ForOp>(webs.getLoopOp(web.home));
  SmallVector<Operation *> makers;
  return loop && mayRepeat(loop) && !web.isRigid &&
         llvm::all_of(web.tiles, [&](unsigned index) {
           const Tile &tile = webs.tiles[index];
           return !tile.escapes && tile.value.getDefiningOp<AllocTileOp>() &&
                  findMakersOutside(tile.value, loop, webs.handles, makers);
         });
}

bool optimise::collapseSlots(Webs &webs) {
  SmallVector<MultiTileGetOp> choices;
  for (const Tile &tile : webs.tiles) {
    const Web &web = webs.webs[tile.web];
    auto choice = tile.value.hasOneUse()
                      ? dyn_cast<MultiTileGetOp>(*tile.value.user_begin())
                      : nullptr;
    if (choice && web.tiles.size() == 1 && !tile.escapes && web.home >= 0 &&
        !webs.accesses[web.accesses.front()].getFixedOffset() &&
        choice->getParentOfType<LoopLikeOpInterface>() ==
            webs.getLoopOp(web.home))
      choices.push_back(choice);
  }
  for (MultiTileGetOp choice : choices) {
    auto slots = choice.getSource().getDefiningOp<AllocMultiTileOp>();
    OpBuilder builder(choice);
    choice->replaceAllUsesWith(AllocTileOp::create(
        builder, choice.getLoc(), choice.getType(), slots.getAddr(),
        slots.getValidRow(), slots.getValidCol()));
    eraseWithOperands(choice);
  }
  return !choices.empty();
}

namespace {
class Rewriter {
public:
  Rewriter(func::FuncOp function, const Chip &chip)
      : function(function), handles(chip), builder(function.getContext()) {}

  void place(Value tile, int64_t address);
  void rotate(Value tile, scf::ForOp loop, int64_t address, unsigned slots,
              int64_t stride);
  /// Drops the tiles that nothing uses, which have no place any more.
  void finish(MemorySet moved);

private:
  Value getNumber(int64_t value, Type type);
  Value getIndex(int64_t value) {
    return getNumber(value, builder.getIndexType());
  }
  Value countTrips(scf::ForOp loop, unsigned period);
  Value getSlot(scf::ForOp loop, unsigned slots);
  void moveToTop(scf::ForOp loop);

  func::FuncOp function;
  Handles handles;
  OpBuilder builder;
  DenseMap<std::pair<int64_t, Type>, Value> numbers;
  /// The first op of each loop's body that is its own.
  DenseMap<Operation *, Operation *> tops;
  DenseMap<Operation *, Value> trips, runningTrips;
  DenseMap<std::pair<Operation *, unsigned>, Value> slotsOf;
  DenseMap<std::tuple<Value, int64_t, int64_t>, Value> addresses;
};
} // namespace

Value Rewriter::getNumber(int64_t value, Type type) {
  Value &number = numbers[{value, type}];
  if (!number) {
    OpBuilder top(function.getBody());
    number = arith::ConstantOp::create(top, top.getUnknownLoc(),
                                       top.getIntegerAttr(type, value));
  }
  return number;
}

/// Makes new ops follow the earlier ones at the top of the body of `loop`.
void Rewriter::moveToTop(scf::ForOp loop) {
  builder.setInsertionPoint(
      tops.try_emplace(loop, &loop.getBody()->front()).first->second);
}

static Location name(scf::ForOp loop, StringRef suffix) {
  return deriveLocation(loop, loop.getInductionVar(), suffix);
}

/// The number of the trip, which goes on counting from one run of `loop` to the
/// next unless that changes nothing modulo `period`. It only has to grow by one
/// with each trip, so it need not be exact where runs differ in length.
Value Rewriter::countTrips(scf::ForOp loop, unsigned period) {
  Value from = loop.getLowerBound(), step = loop.getStep();
  if (!trips.contains(loop)) {
    moveToTop(loop);
    Value trip = loop.getInductionVar();
    if (getConstant(from) != 0)
      trip = arith::SubIOp::create(builder, name(loop, "offset"), trip, from);
    if (getConstant(step) != 1)
      trip = arith::DivUIOp::create(builder, name(loop, "trip"), trip, step);
    trips[loop] = trip;
  }
  auto outer = loop->getParentOfType<scf::ForOp>();
  while (outer && !mayRepeat(outer))
    outer = outer->getParentOfType<scf::ForOp>();
  std::optional<APInt> count = loop.getStaticTripCount();
  if (!outer || (count && count->urem(period) == 0))
    return trips[loop];
  if (Value known = runningTrips.lookup(loop))
    return known;

  // The outer count must serve every period: 2, 3 and 4 slots.
  constexpr unsigned commonPeriod = 12;
  Value runs = countTrips(outer, commonPeriod);
  builder.setInsertionPoint(loop);
  Value length;
  if (count) {
    length = getIndex(int64_t(count->urem(commonPeriod)));
  } else {
    length = loop.getUpperBound();
    if (getConstant(from) != 0)
      length =
          arith::SubIOp::create(builder, name(loop, "range"), length, from);
    if (getConstant(step) != 1) {
      // The step of a loop that never runs may be 0.
      Value unit = builder.createOrFold<arith::MaxSIOp>(name(loop, "step"),
                                                        step, getIndex(1));
      Value slack = builder.createOrFold<arith::SubIOp>(name(loop, "slack"),
                                                        unit, getIndex(1));
      length =
          arith::AddIOp::create(builder, name(loop, "reach"), length, slack);
      length =
          arith::DivSIOp::create(builder, name(loop, "trips"), length, unit);
    }
    length = arith::MaxSIOp::create(builder, name(loop, "count"), length,
                                    getIndex(0));
  }
  Value earlier =
      arith::MulIOp::create(builder, name(loop, "earlier"), runs, length);
  moveToTop(loop);
  return runningTrips[loop] = arith::AddIOp::create(builder, name(loop, "turn"),
                                                    earlier, trips[loop]);
}

Value Rewriter::getSlot(scf::ForOp loop, unsigned slots) {
  if (Value known = slotsOf.lookup({loop, slots}))
    return known;
  Value trip = countTrips(loop, slots);
  moveToTop(loop);
  return slotsOf[{loop, slots}] = arith::RemUIOp::create(
             builder, name(loop, "slot"), trip, getIndex(slots));
}

void Rewriter::place(Value tile, int64_t address) {
  tile.getDefiningOp()->setOperand(0, getNumber(address, builder.getI64Type()));
}

void Rewriter::rotate(Value tile, scf::ForOp loop, int64_t address,
                      unsigned slots, int64_t stride) {
  Value slot = getSlot(loop, slots);
  moveToTop(loop);
  Value &own = addresses[{slot, stride, address}];
  if (!own) {
    Location loc = deriveLocation(tile.getDefiningOp(), tile, "address");
    own = arith::MulIOp::create(
        builder,
        address ? deriveLocation(tile.getDefiningOp(), tile, "offset") : loc,
        slot, getIndex(stride));
    if (address)
      own = arith::AddIOp::create(builder, loc, own, getIndex(address));
    own = arith::IndexCastOp::create(builder, builder.getUnknownLoc(),
                                     builder.getI64Type(), own);
  }
  tile.getDefiningOp()->setOperand(0, own);
  SmallVector<Operation *> makers;
  findMakersOutside(tile, loop, handles, makers);
  for (Operation *maker : makers) {
    if (auto top = tops.find(maker->getParentOp());
        top != tops.end() && top->second == maker)
      top->second = maker->getNextNode();
    maker->moveBefore(&*builder.getInsertionPoint());
  }
}

void Rewriter::finish(MemorySet moved) {
  function.walk([&](AllocTileOp op) {
    if (op->use_empty() &&
        moved[unsigned(cast<TileBufType>(op.getType())->memory)])
      op.erase();
  });
}

void optimise::applyArrangement(Webs &webs, const Arrangement &arrangement,
                                const IRMapping &clones) {
  Rewriter rewriter(
      cast<func::FuncOp>(clones.lookupOrDefault(webs.function.getOperation())),
      webs.chip);
  MemorySet moved;
  for (const Tile &tile : webs.tiles) {
    const Web &web = webs.webs[tile.web];
    auto [base, slots] = arrangement.places[tile.web];
    if (!base)
      continue;
    moved.set(unsigned(web.memory));
    int64_t address = *base + tile.address - web.bytes.begin;
    Value value = clones.lookupOrDefault(tile.value);
    if (slots == 1)
      rewriter.place(value, address);
    else
      rewriter.rotate(
          value,
          cast<scf::ForOp>(clones.lookupOrDefault(webs.getLoopOp(web.home))),
          address, slots, getStride(web, webs.chip));
  }
  rewriter.finish(moved);
}

SmallVector<Remark, 0>
optimise::describeArrangement(Webs &webs, const Arrangement &arrangement) {
  SmallVector<Remark, 0> remarks;
  std::array<unsigned, numMemories> counts = {};
  for (auto [web, place] : llvm::zip(webs.webs, arrangement.places)) {
    if (place.slots > 1) {
      const TileAccess &first = webs.accesses[web.accesses.front()];
      remarks.push_back(
          {webs.steps[first.step].op->getLoc(),
           "gave " + getSourceName(webs.tiles[first.tile].value) + " " +
               std::to_string(place.slots) + " slots of " +
               std::to_string(getStride(web, webs.chip)) +
               " bytes, which the trips over " +
               getSourceName(cast<scf::ForOp>(webs.getLoopOp(web.home))
                                 .getInductionVar()) +
               " take in turn"});
    }
    for (unsigned index : web.tiles) {
      const Tile &tile = webs.tiles[index];
      counts[unsigned(web.memory)] +=
          place.address &&
          *place.address + tile.address - web.bytes.begin !=
              getConstant(webs.handles.getAllocation(tile.value)->address);
    }
  }
  for (auto [memory, count] : llvm::enumerate(counts))
    if (count)
      remarks.push_back(
          {webs.function.getLoc(), ("moved " + Twine(count) + " " +
                                    enums::MemoryMode[Memory(memory)].spelling +
                                    (count == 1 ? " tile" : " tiles"))
                                       .str()});
  return remarks;
}
