//===- Clashes.cpp - Tiles that cannot be one buffer ----------------------===//
//
// The check takes the tiles to be apart, and the moves to copy. A tile then
// holds a live value if some path has filled it, and some op will read it for
// more than to update or move it. Front ends write one buffer under one name
// and read it under another, so a tile that is never filled, or never read,
// clashes with nothing.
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
/// A run of one tile's bytes, which each access covers or leaves alone.
struct Cell {
  const JoinedTile *owner;
  /// Its first byte in the group.
  int64_t start;
};

/// What an op does to cells.
struct Event {
  SmallVector<unsigned, 2> allocated, read, written, replaced;
  /// The cells from which an update or a move takes what it writes.
  SmallVector<unsigned, 2> carried;
  bool isMove = false;
};

struct Access {
  Operation *op;
  const JoinedTile *owner;
  int64_t begin, end;
  SmallVector<unsigned, 2> Event::*list;
};

class ClashCheck {
public:
  ClashCheck(func::FuncOp function, ArrayRef<JoinedTile> tiles,
             Handles &handles);
  LogicalResult run(func::FuncOp function);

private:
  void addAccess(Operation *op, Value tile,
                 SmallVector<unsigned, 2> Event::*list);
  void addAccesses(Operation *op, const Chip &chip);
  void makeCells();
  LogicalResult report(Operation *writer, const Cell &written,
                       const Cell &other);

  Handles &handles;
  DenseMap<Value, const JoinedTile *> owners;
  std::vector<Access> accesses;
  std::vector<Cell> cells;
  /// The cells in the same bytes, by group and start.
  DenseMap<std::pair<unsigned, int64_t>, SmallVector<unsigned, 2>> rivals;
  DenseMap<Operation *, Event> events;
};
} // namespace

void ClashCheck::addAccess(Operation *op, Value tile,
                           SmallVector<unsigned, 2> Event::*list) {
  if (!isa<TileBufType>(tile.getType()))
    return;
  // A merged value or a computed window may be any part of any of its sources.
  Placement placement = handles.getPlacement(tile);
  bool isExact = placement.offset && owners.contains(placement.root) &&
                 handles.getStorageType(tile) == tile.getType();
  if (!isExact && list == &Event::replaced)
    return;
  llvm::SmallSetVector<Value, 4> roots;
  roots.insert(placement.root);
  for (unsigned next = 0; next < roots.size(); ++next) {
    for (Value source : getIncomingValues(roots[next]))
      roots.insert(handles.getPlacement(source).root);
    const JoinedTile *owner = owners.lookup(roots[next]);
    if (!owner)
      continue;
    int64_t begin = owner->offset + (isExact ? *placement.offset : 0);
    int64_t bytes = isExact ? cast<TileBufType>(tile.getType())->bytes()
                            : handles.getAllocation(owner->tile)->bytes;
    accesses.push_back({op, owner, begin, begin + bytes, list});
  }
}

void ClashCheck::addAccesses(Operation *op, const Chip &chip) {
  Instruction instruction(op, chip, &handles);
  if (isa<func::CallOp, func::ReturnOp>(op))
    for (Value operand : op->getOperands()) {
      addAccess(op, operand, &Event::read);
      if (isa<func::CallOp>(op))
        addAccess(op, operand, &Event::written);
    }
  if (!instruction)
    return;
  for (unsigned index = 0; index < instruction.numOperands(); ++index) {
    Operand operand = instruction.operand(index);
    Role role = operand.isTile() ? instruction.role(index) : Role::None;
    for (Value tile : operand.values()) {
      if (reads(role) || instruction.spec().holdsAddresses)
        addAccess(op, tile,
                  int(index) == instruction.getTied()[0] ? &Event::carried
                                                         : &Event::read);
      if (writes(role))
        addAccess(op, tile, &Event::written);
      if (role == Role::Write)
        addAccess(op, tile, &Event::replaced);
    }
  }
  if (instruction.onlyTies())
    events[op].isMove = true;
}

void ClashCheck::makeCells() {
  DenseMap<unsigned, SmallVector<int64_t>> cuts;
  for (const Access &access : accesses)
    cuts[access.owner->group].append({access.begin, access.end});
  for (auto &[group, points] : cuts) {
    llvm::sort(points);
    points.erase(llvm::unique(points), points.end());
  }
  DenseMap<std::pair<const JoinedTile *, int64_t>, unsigned> indices;
  for (auto [op, owner, begin, end, list] : accesses) {
    for (int64_t *start = llvm::lower_bound(cuts[owner->group], begin);
         *start < end; ++start) {
      auto [entry, isNew] = indices.try_emplace({owner, *start}, cells.size());
      if (isNew) {
        rivals[{owner->group, *start}].push_back(cells.size());
        cells.push_back({owner, *start});
      }
      (events[op].*list).push_back(entry->second);
    }
  }
}

ClashCheck::ClashCheck(func::FuncOp function, ArrayRef<JoinedTile> tiles,
                       Handles &handles)
    : handles(handles) {
  for (const JoinedTile &each : tiles) {
    owners[each.tile] = &each;
    accesses.push_back({each.tile.getDefiningOp(), &each, each.offset,
                        each.offset + handles.getAllocation(each.tile)->bytes,
                        &Event::allocated});
  }
  const Chip &chip = getChip(function);
  function.walk([&](Operation *op) { addAccesses(op, chip); });
  makeCells();
}

LogicalResult ClashCheck::report(Operation *writer, const Cell &written,
                                 const Cell &other) {
  Operation *move = written.owner->move;
  Value first = written.owner->tile, second = other.owner->tile;
  InFlightDiagnostic error =
      emitError(move->getLoc(), "'")
      << move->getName() << "' op makes " << describeValue(first) << " and "
      << describeValue(second)
      << " one buffer, since the chip cannot copy within "
      << enums::MemoryMode[handles.getAllocation(first)->tile->memory].spelling
      << " memory, but they hold different live values: "
      << getSourceName(first) << " is written at " << cite(writer->getLoc())
      << " while " << getSourceName(second) << " is still needed; finish with "
      << getSourceName(second) << " first, or fill each tile on its own";
  error.attachNote(writer->getLoc())
      << getSourceName(first) << " is written here";
  return error;
}

LogicalResult ClashCheck::run(func::FuncOp function) {
  auto hasEvent = [&](Operation *op) { return events.contains(op); };
  FlowGraph graph(function, hasEvent);
  auto any = [](const BitVector &facts, ArrayRef<unsigned> some) {
    return llvm::any_of(some, [&](unsigned cell) { return facts[cell]; });
  };
  auto assign = [](BitVector &facts, ArrayRef<unsigned> some, bool value) {
    for (unsigned cell : some)
      facts[cell] = value;
  };
  std::vector<BitVector> filled = graph.solve(
      FlowGraph::Direction::Forward, cells.size(),
      [&](Operation *op, BitVector &facts) {
        const Event &event = events.at(op);
        bool hasValue = event.carried.empty() || any(facts, event.carried);
        assign(facts, event.allocated, false);
        assign(facts, hasValue ? event.written : event.replaced, hasValue);
      });
  std::vector<BitVector> needed =
      graph.solve(FlowGraph::Direction::Backward, cells.size(),
                  [&](Operation *op, BitVector &facts) {
                    const Event &event = events.at(op);
                    bool isUsed = any(facts, event.written);
                    assign(facts, event.allocated, false);
                    assign(facts, event.replaced, false);
                    assign(facts, event.read, true);
                    if (isUsed)
                      assign(facts, event.carried, true);
                  });

  for (auto [op, before, after] : llvm::zip(graph.getNodes(), filled, needed)) {
    // A move changes no byte.
    if (!op || events.at(op).isMove)
      continue;
    ArrayRef<unsigned> written = events.at(op).written;
    for (unsigned cell : written)
      for (unsigned other :
           rivals[{cells[cell].owner->group, cells[cell].start}])
        if (after[cell] && after[other] && before[other] &&
            !llvm::is_contained(written, other))
          return report(op, cells[cell], cells[other]);
  }
  return success();
}

LogicalResult pto::checkClashes(func::FuncOp function,
                                ArrayRef<JoinedTile> tiles, Handles &handles) {
  return ClashCheck(function, tiles, handles).run(function);
}
