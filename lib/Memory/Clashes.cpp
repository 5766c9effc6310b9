//===- Clashes.cpp - Tiles that cannot be one buffer ----------------------===//
//
// The check takes the tiles to be apart, and the moves to copy. A tile then
// holds a live value if some path has filled it, and some op will read it for
// more than to update or move it. Any write to another tile in those bytes is a
// clash, unless a front end means it for the live one.
//
//===----------------------------------------------------------------------===//

#include "Clashes.h"

#include "pto/Analysis/FlowGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
using Indices = SmallVector<unsigned, 2>;

/// A run of one tile's bytes, which each access covers or leaves alone.
struct Cell {
  const JoinedTile *owner;
  /// Its first byte in the group.
  int64_t start;
  /// The places that may be this cell.
  Indices places;
};

/// What an operand names: a cell, or a merged value, which is any of several.
/// Each cell is the place with its own index.
struct Place {
  Value name;
  Indices cells;
};

/// What an op does to places.
struct Event {
  Indices allocated, read, written, replaced;
  /// Those from which an update or a move takes what it writes.
  Indices carried;
  /// Those that a callee may read after it has written others.
  Indices readLate;
  /// Those that a callee wants at one address.
  Indices tied;
  /// Merged values, each with what this op passes to it.
  SmallVector<std::pair<unsigned, Indices>, 0> merges;
  bool isMove = false;
};

class ClashCheck {
public:
  ClashCheck(func::FuncOp function, ArrayRef<JoinedTile> tiles,
             Handles &handles, const TiedParameters &tiedParameters);
  LogicalResult run();

private:
  /// The bytes of its group that `tile` names, if they are certain.
  std::optional<std::pair<int64_t, int64_t>> getExactBytes(Value tile);
  void makeCells(ArrayRef<JoinedTile> tiles);
  void addMerges(ArrayRef<JoinedTile> tiles);
  Indices getPlaces(Value tile);
  void add(Operation *op, Value tile, Indices Event::*list);
  void addCall(func::CallOp call);
  void addInstruction(const Instruction &op);

  Indices getCells(ArrayRef<unsigned> some) const;
  std::vector<BitVector> findFilled(const FlowGraph &graph) const;
  std::vector<BitVector> findUnfilled(const FlowGraph &graph) const;
  std::vector<BitVector> findNeeded(const FlowGraph &graph) const;
  bool isAcrossFromMove(Operation *op, unsigned group) const;
  /// A place whose value is lost if `op` writes `cell` as `place`.
  std::optional<std::pair<unsigned, unsigned>>
  findVictim(const Event &event, unsigned place, unsigned cell,
             const BitVector &filled, const BitVector &needed) const;
  LogicalResult report(Operation *writer, unsigned place, unsigned cell,
                       unsigned otherPlace, unsigned otherCell);

  func::FuncOp function;
  Handles &handles;
  const TiedParameters &tiedParameters;
  DenseMap<Value, const JoinedTile *> owners;
  std::vector<Cell> cells;
  std::vector<Place> places;
  /// Those of each allocation in order, and the one of each merged value.
  DenseMap<Value, Indices> placesByRoot;
  /// The cells in the same bytes, by group and start.
  DenseMap<std::pair<unsigned, int64_t>, Indices> rivals;
  DenseMap<Operation *, Event> events;
  /// The regions that hold a move, each with its group.
  DenseSet<std::pair<Region *, unsigned>> aroundMoves;
};
} // namespace

static bool isTile(Value value) { return isa<TileBufType>(value.getType()); }

static bool any(const BitVector &facts, ArrayRef<unsigned> some) {
  return llvm::any_of(some, [&](unsigned index) { return facts[index]; });
}

static void assign(BitVector &facts, ArrayRef<unsigned> some, bool value) {
  for (unsigned index : some)
    facts[index] = value;
}

//===----------------------------------------------------------------------===//
// Places and events
//===----------------------------------------------------------------------===//

std::optional<std::pair<int64_t, int64_t>>
ClashCheck::getExactBytes(Value tile) {
  Placement placement = handles.getPlacement(tile);
  const JoinedTile *owner = owners.lookup(placement.root);
  if (!owner || !placement.offset ||
      handles.getStorageType(tile) != tile.getType())
    return std::nullopt;
  int64_t begin = owner->offset + *placement.offset;
  return std::pair(begin, begin + cast<TileBufType>(tile.getType())->bytes());
}

void ClashCheck::makeCells(ArrayRef<JoinedTile> tiles) {
  auto getEnd = [&](const JoinedTile &each) {
    return each.offset + handles.getAllocation(each.tile)->bytes;
  };
  DenseMap<unsigned, SmallVector<int64_t>> cuts;
  for (const JoinedTile &each : tiles)
    cuts[each.group].append({each.offset, getEnd(each)});
  function.walk([&](Operation *op) {
    for (Value tile : llvm::make_filter_range(op->getResults(), isTile))
      if (auto bytes = getExactBytes(tile))
        cuts[owners.at(handles.getPlacement(tile).root)->group].append(
            {bytes->first, bytes->second});
  });
  for (auto &[group, points] : cuts) {
    llvm::sort(points);
    points.erase(llvm::unique(points), points.end());
  }
  for (const JoinedTile &each : tiles) {
    for (int64_t *start = llvm::lower_bound(cuts[each.group], each.offset);
         *start < getEnd(each); ++start) {
      unsigned index = cells.size();
      cells.push_back({&each, *start, {index}});
      places.push_back({each.tile, {index}});
      placesByRoot[each.tile].push_back(index);
      rivals[{each.group, *start}].push_back(index);
    }
    events[each.tile.getDefiningOp()].allocated = placesByRoot[each.tile];
  }
}

/// Makes a place for each value that may be a joined tile.
void ClashCheck::addMerges(ArrayRef<JoinedTile> tiles) {
  SmallVector<std::pair<OpOperand *, Value>> edges;
  auto addEdges = [&](ValueRange values) {
    for (Value merged : llvm::make_filter_range(values, isTile)) {
      for (OpOperand *use : getIncomingUses(merged))
        edges.emplace_back(use, merged);
      // A callee may return what it was given.
      if (auto call = merged.getDefiningOp<func::CallOp>())
        for (OpOperand &use : call->getOpOperands())
          if (isTile(use.get()) && writes(handles.getRoleInCall(use)))
            edges.emplace_back(&use, merged);
    }
  };
  function.walk([&](Operation *op) {
    addEdges(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        addEdges(block.getArguments());
  });
  DenseMap<Value, SmallVector<Value, 2>> targets;
  for (auto [use, merged] : edges)
    targets[handles.getPlacement(use->get()).root].push_back(merged);
  for (const JoinedTile &each : tiles) {
    Indices own = placesByRoot[each.tile];
    llvm::SmallSetVector<Value, 4> reached;
    reached.insert(each.tile);
    for (unsigned next = 0; next < reached.size(); ++next)
      reached.insert_range(targets.lookup(reached[next]));
    for (Value merged : llvm::drop_begin(reached)) {
      auto [entry, isNew] =
          placesByRoot.try_emplace(merged, Indices{unsigned(places.size())});
      if (isNew)
        places.push_back({merged, {}});
      places[entry->second[0]].cells.append(own);
      for (unsigned cell : own)
        cells[cell].places.push_back(entry->second[0]);
    }
  }
  for (auto [use, merged] : edges)
    if (Indices place = getPlaces(merged); !place.empty())
      events[use->getOwner()].merges.emplace_back(place[0],
                                                  getPlaces(use->get()));
}

/// A window with gaps, or a computed one, may be any part of its root.
Indices ClashCheck::getPlaces(Value tile) {
  if (!isTile(tile))
    return {};
  Indices found = placesByRoot.lookup(handles.getPlacement(tile).root);
  if (auto bytes = getExactBytes(tile))
    llvm::erase_if(found, [&](unsigned cell) {
      return cells[cell].start < bytes->first ||
             cells[cell].start >= bytes->second;
    });
  return found;
}

void ClashCheck::add(Operation *op, Value tile, Indices Event::*list) {
  if (Indices found = getPlaces(tile); !found.empty())
    (events[op].*list).append(found);
}

void ClashCheck::addCall(func::CallOp call) {
  for (OpOperand &argument : call->getOpOperands()) {
    Value tile = argument.get();
    Role role = isTile(tile) ? handles.getRoleInCall(argument) : Role::None;
    if (reads(role)) {
      add(call, tile, &Event::read);
      add(call, tile, &Event::readLate);
    }
    if (writes(role))
      add(call, tile, &Event::written);
  }
  for (auto [a, b] : tiedParameters.lookup(call.getCalleeAttr().getAttr()))
    for (unsigned index : {a, b})
      add(call, call.getOperand(index), &Event::tied);
}

void ClashCheck::addInstruction(const Instruction &instruction) {
  Operation *op = instruction.getOperation();
  for (unsigned index = 0; index < instruction.numOperands(); ++index) {
    Operand operand = instruction.operand(index);
    if (!operand.isTile())
      continue;
    Role role = instruction.role(index);
    for (Value tile : operand.values()) {
      if (reads(role) || instruction.spec().holdsAddresses)
        add(op, tile,
            int(index) == instruction.getTied()[0] ? &Event::carried
                                                   : &Event::read);
      if (writes(role))
        add(op, tile, &Event::written);
      if (role == Role::Write &&
          (getExactBytes(tile) || handles.getPlacement(tile).root == tile))
        add(op, tile, &Event::replaced);
    }
  }
  if (!instruction.onlyTies())
    return;
  events[op].isMove = true;
  for (unsigned cell : getCells(events[op].written))
    for (Region *region = op->getParentRegion();
         region &&
         aroundMoves.insert({region, cells[cell].owner->group}).second;)
      region = region->getParentRegion();
}

ClashCheck::ClashCheck(func::FuncOp function, ArrayRef<JoinedTile> tiles,
                       Handles &handles, const TiedParameters &tiedParameters)
    : function(function), handles(handles), tiedParameters(tiedParameters) {
  for (const JoinedTile &each : tiles)
    owners[each.tile] = &each;
  makeCells(tiles);
  addMerges(tiles);
  const Chip &chip = getChip(function);
  function.walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      addCall(call);
    else if (Instruction instruction{op, chip, &handles})
      addInstruction(instruction);
    else if (isa<func::ReturnOp>(op))
      for (Value tile : op->getOperands())
        add(op, tile, &Event::read);
  });
}

//===----------------------------------------------------------------------===//
// Facts
//===----------------------------------------------------------------------===//

Indices ClashCheck::getCells(ArrayRef<unsigned> some) const {
  Indices found;
  for (unsigned place : some)
    found.append(places[place].cells);
  return found;
}

/// The cells that some path has given a value before each op.
std::vector<BitVector> ClashCheck::findFilled(const FlowGraph &graph) const {
  return graph.solve(FlowGraph::Direction::Forward, places.size(),
                     [&](Operation *op, BitVector &facts) {
                       const Event &event = events.at(op);
                       assign(facts, event.allocated, false);
                       if (event.carried.empty() ||
                           any(facts, getCells(event.carried)))
                         assign(facts, getCells(event.written), true);
                       else
                         assign(facts, event.replaced, false);
                     });
}

/// Those that some path has given none.
std::vector<BitVector> ClashCheck::findUnfilled(const FlowGraph &graph) const {
  return graph.solve(FlowGraph::Direction::Forward, cells.size(),
                     [&](Operation *op, BitVector &facts) {
                       const Event &event = events.at(op);
                       assign(facts, event.allocated, true);
                       assign(facts, getCells(event.written),
                              any(facts, getCells(event.carried)));
                     });
}

/// The places that some path reads after each op.
std::vector<BitVector> ClashCheck::findNeeded(const FlowGraph &graph) const {
  return graph.solve(
      FlowGraph::Direction::Backward, places.size(),
      [&](Operation *op, BitVector &facts) {
        const Event &event = events.at(op);
        Indices sources = event.read;
        if (llvm::any_of(getCells(event.written), [&](unsigned cell) {
              return any(facts, cells[cell].places);
            }))
          sources.append(event.carried);
        for (const auto &[merged, passed] : event.merges)
          if (facts[merged])
            sources.append(passed);
        for (const auto &[merged, passed] : event.merges)
          facts.reset(merged);
        assign(facts, event.allocated, false);
        assign(facts, event.replaced, false);
        assign(facts, sources, true);
      });
}

//===----------------------------------------------------------------------===//
// Clashes
//===----------------------------------------------------------------------===//

/// Whether another side of a branch around `op` has a move within `group`.
bool ClashCheck::isAcrossFromMove(Operation *op, unsigned group) const {
  for (; op != function; op = op->getParentOp())
    if (isChoice(op->getParentOp()))
      for (Region &side : op->getParentOp()->getRegions())
        if (&side != op->getParentRegion() &&
            aroundMoves.contains({&side, group}))
          return true;
  return false;
}

std::optional<std::pair<unsigned, unsigned>>
ClashCheck::findVictim(const Event &event, unsigned place, unsigned cell,
                       const BitVector &filled, const BitVector &needed) const {
  for (unsigned rival :
       rivals.at({cells[cell].owner->group, cells[cell].start})) {
    // A merged value is one tile at a time, so it does not clash with itself.
    auto isOther = [&](unsigned other) { return other != place; };
    auto others = llvm::make_filter_range(cells[rival].places, isOther);
    auto isWritten = [&](unsigned other) {
      return llvm::is_contained(event.written, other);
    };
    if (rival == cell || (!filled[rival] && llvm::none_of(others, isWritten)))
      continue;
    for (unsigned other : others)
      if (llvm::is_contained(event.tied, place) &&
                  llvm::is_contained(event.tied, other)
              ? needed[other] && !isWritten(other)
              : needed[other] || llvm::is_contained(event.readLate, other))
        return std::pair(other, rival);
  }
  return std::nullopt;
}

LogicalResult ClashCheck::report(Operation *writer, unsigned place,
                                 unsigned cell, unsigned otherPlace,
                                 unsigned otherCell) {
  Operation *move = cells[cell].owner->move;
  Value first = cells[cell].owner->tile, second = cells[otherCell].owner->tile;
  auto getName = [&](unsigned index, Value tile) {
    Value name = places[index].name;
    return name == tile
               ? getSourceName(tile)
               : getSourceName(tile) + ", as " + getSourceName(name) + ",";
  };
  InFlightDiagnostic error =
      emitError(move->getLoc(), "'")
      << move->getName() << "' op makes " << describeValue(first) << " and "
      << describeValue(second)
      << " one buffer, since the chip cannot copy within "
      << enums::MemoryMode[handles.getAllocation(first)->tile->memory].spelling
      << " memory, but they hold different live values: "
      << getName(place, first) << " is written at " << cite(writer->getLoc())
      << " while " << getName(otherPlace, second)
      << " is still needed; finish with " << getSourceName(second)
      << " first, or fill each tile on its own";
  error.attachNote(writer->getLoc())
      << getSourceName(first) << " is written here";
  return error;
}

LogicalResult ClashCheck::run() {
  auto hasEvent = [&](Operation *op) { return events.contains(op); };
  FlowGraph graph(function, hasEvent);
  std::vector<BitVector> filled = findFilled(graph),
                         unfilled = findUnfilled(graph),
                         needed = findNeeded(graph);
  BitVector everNeeded(places.size());
  for (const BitVector &facts : needed)
    everNeeded |= facts;
  DenseSet<const JoinedTile *> everRead;
  for (const Cell &cell : cells)
    if (any(everNeeded, cell.places))
      everRead.insert(cell.owner);

  for (auto [index, op] : llvm::enumerate(graph.getNodes())) {
    // A move changes no byte.
    if (!op || events.at(op).isMove)
      continue;
    const Event &event = events.at(op);
    for (unsigned place : event.written) {
      for (unsigned cell : places[place].cells) {
        auto victim =
            findVictim(event, place, cell, filled[index], needed[index]);
        if (!victim)
          continue;
        // Front ends give the result of a branch a tile that nothing reads,
        // and write the other through it: on the side without the move, or to
        // update what they never put there.
        const JoinedTile *owner = cells[cell].owner;
        if (everRead.contains(owner) ||
            !(isAcrossFromMove(op, owner->group) ||
              any(unfilled[index], getCells(event.carried))))
          return report(op, place, cell, victim->first, victim->second);
      }
    }
  }
  return success();
}

LogicalResult pto::checkClashes(func::FuncOp function,
                                ArrayRef<JoinedTile> tiles, Handles &handles,
                                const TiedParameters &tiedParameters) {
  return ClashCheck(function, tiles, handles, tiedParameters).run();
}
