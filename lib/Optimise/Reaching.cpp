//===- Reaching.cpp - Which writes each read may see ----------------------===//
//
// Reaching definitions over ranges of bytes. Each block is summarised once: by
// the writes that reach its end, and the reads that may see what came before
// it. A write hides older ones from a read only if it certainly holds all that
// the read takes.
//
//===----------------------------------------------------------------------===//

#include "Reaching.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// Beyond so many writes to one byte, the oldest are joined.
static constexpr unsigned maxWrites = 64;
/// A write of more separate lines than this is known by its shape alone.
static constexpr int64_t maxLines = 128;

namespace {
/// The side of a branch that something is on; none if `condition` is null.
struct Guard {
  Value condition = {};
  bool holds = false;
  bool operator==(const Guard &) const = default;
};

struct Write {
  /// What it certainly writes, if its guard holds: nothing, its valid elements,
  /// or all the bytes of the cell that lists it.
  enum Reach : uint8_t { Nothing, Valid, Cell };
  const TileAccess *access;
  Reach reach;
  Guard guard = {};

  bool isCertain() const { return reach != Nothing && !guard.condition; }
};

struct Read {
  const TileAccess *access;
  ByteRange bytes;
  Guard guard = {};
};

/// The writes that may be seen in some bytes, oldest first.
using Cell = SmallVector<Write, 2>;

struct Summary {
  /// Each cell reaches from its address to that of the next.
  std::map<int64_t, Cell> cells = {{INT64_MIN, {}}};
  SmallVector<Read, 0> exposed = {};

  auto split(int64_t address) {
    auto next = cells.upper_bound(address);
    return cells.try_emplace(next, address, std::prev(next)->second);
  }
  /// Makes cells start at both ends of `bytes`, and gives those between.
  auto cut(ByteRange bytes) {
    auto end = split(bytes.end);
    return llvm::make_range(split(bytes.begin), end);
  }
  template <typename Visit>
  void forEachCell(Visit visit) {
    for (auto cell = cells.begin(); cell != cells.end(); ++cell)
      if (!cell->second.empty())
        visit(ByteRange{cell->first, std::next(cell)->first}, cell->second);
  }
};

class Tracer {
public:
  explicit Tracer(Accesses &accesses)
      : accesses(accesses), forms(accesses.forms) {
    flow.classes.grow(accesses.tiles.size());
  }

  DataFlow run();

private:
  int64_t getAddress(const TileAccess &access) const;
  bool covers(const TileAccess &write, const TileAccess &read, Lag lag);
  void append(Summary &summary, ByteRange bytes, ArrayRef<Write> writes);
  void write(Summary &summary, const TileAccess &access);
  using Holds = function_ref<bool(Guard)>;
  bool link(Summary &summary, const Read &read, Lag lag, Holds holds,
            SmallVectorImpl<Read> &unmet);
  void read(Summary &summary, const Read &read);

  Summary summarise(Region &region);
  void visitChoice(Operation *op, Summary &summary);
  void visitLoop(Operation *op, Summary &summary);
  std::optional<bool> evaluateOnFirstTrip(Value condition, Operation *loop);
  void sweep(scf::ForOp loop, Summary &summary);

  Accesses &accesses;
  LinearForms &forms;
  DataFlow flow;
};
} // namespace

/// All memories share one line of addresses.
int64_t Tracer::getAddress(const TileAccess &access) const {
  const Tile &tile = accesses.tiles[access.tile];
  return (int64_t(tile.memory) << 56) + tile.address;
}

//===----------------------------------------------------------------------===//
// Writes and reads
//===----------------------------------------------------------------------===//

/// Whether the valid elements of `write` include those of `read`.
bool Tracer::covers(const TileAccess &write, const TileAccess &read, Lag lag) {
  if (!write.offset || !read.offset)
    return false;
  Interval distance = forms.subtract(*read.offset, *write.offset, lag);
  if (!distance.isPoint() ||
      distance.low != getAddress(write) - getAddress(read))
    return false;
  TileInfo outer = accesses.handles.getStorageType(write.handle).getInfo(),
           inner = accesses.handles.getStorageType(read.handle).getInfo();
  auto fits = [&](unsigned outerAxis, unsigned innerAxis, int64_t outerUnit,
                  int64_t innerUnit) {
    return forms.subtract(forms.add({}, read.valid[innerAxis], innerUnit),
                          forms.add({}, write.valid[outerAxis], outerUnit), lag)
                   .high <= 0 ||
           (write.valid[outerAxis].range.low * outerUnit >=
            (innerAxis ? inner.cols : inner.rows) * innerUnit);
  };
  if (outer.isBoxed() || inner.isBoxed()) {
    auto getLayout = [](const TileInfo &tile) {
      return std::tuple(tile.rows, tile.cols, tile.elementBits(), tile.blayout,
                        tile.slayout, tile.fractal, tile.compact);
    };
    return getLayout(outer) == getLayout(inner) && fits(0, 0, 1, 1) &&
           fits(1, 1, 1, 1);
  }
  unsigned outerLines = !outer.isRowMajor(), innerLines = !inner.isRowMajor();
  return ((innerLines ? inner.cols : inner.rows) == 1 ||
          outer.getBitStrides()[outerLines] ==
              inner.getBitStrides()[innerLines]) &&
         fits(outerLines, innerLines, 1, 1) &&
         fits(!outerLines, !innerLines, outer.elementBits(),
              inner.elementBits());
}

void Tracer::append(Summary &summary, ByteRange bytes, ArrayRef<Write> writes) {
  auto cells = summary.cut(bytes);
  if (writes.front().reach == Write::Cell && writes.front().isCertain()) {
    summary.cells.erase(std::next(cells.begin()), cells.end());
    cells.begin()->second.assign(writes.begin(), writes.end());
    return;
  }
  for (Cell &cell : llvm::make_second_range(cells)) {
    // An update in place adds nothing that a read would not find anyway.
    for (const Write &write : writes)
      if (write.reach != Write::Nothing || cell.empty() ||
          flow.classes.findLeader(write.access->tile) !=
              flow.classes.findLeader(cell.back().access->tile))
        cell.push_back(write);
    if (cell.size() <= maxWrites)
      continue;
    Write *kept = cell.end() - maxWrites / 2;
    for (const Write &old : llvm::make_range(cell.begin(), kept))
      flow.classes.join(old.access->tile, kept->access->tile);
    kept->reach = Write::Nothing;
    cell.erase(cell.begin(), kept);
  }
}

/// The runs of bytes that `access` certainly writes, from its start.
static SmallVector<ByteRange, 1> getSolidRuns(const TileAccess &access,
                                              Handles &handles) {
  if (!access.writesAllValid)
    return {};
  auto type = cast<TileBufType>(access.handle.getType());
  TileBufType storage = handles.getStorageType(access.handle);
  if (type->isBoxed() || type->compact == Compact::RowPlusOne) {
    if (storage == type && type->compact != Compact::RowPlusOne &&
        ValidShapes::isWhole(access.valid, type))
      return {{0, type->bytes()}};
    return {};
  }
  unsigned across = !type->isRowMajor();
  auto getLeast = [&](unsigned axis) {
    return std::clamp<int64_t>(access.valid[axis].range.low, 0,
                               axis ? type->cols : type->rows);
  };
  int64_t lines = getLeast(across), pitch = storage->getByteStrides()[across],
          length = getLeast(!across) * type->elementBits() / 8;
  if (lines == 0 || length == 0 || (length < pitch && lines > maxLines))
    return {};
  if (length == pitch)
    return {{0, lines * pitch}};
  return llvm::map_to_vector<1>(llvm::seq(lines), [&](int64_t line) {
    return ByteRange{line * pitch, line * pitch + length};
  });
}

void Tracer::write(Summary &summary, const TileAccess &access) {
  int64_t base = getAddress(access), next = base + access.bytes.begin;
  auto advance = [&](int64_t end, Write::Reach reach) {
    if (next < end)
      append(summary, {std::exchange(next, end), end}, {{&access, reach}});
  };
  Write::Reach rest = access.writesAllValid ? Write::Valid : Write::Nothing;
  if (std::optional<int64_t> offset = access.getFixedOffset())
    for (ByteRange run : getSolidRuns(access, accesses.handles)) {
      advance(base + *offset + run.begin, rest);
      advance(base + *offset + run.end, Write::Cell);
    }
  advance(base + access.bytes.end, rest);
}

/// Joins `read` with the writes of `summary` that it may see, and adds to
/// `unmet` the bytes in which it may see older ones. `holds` tells which guards
/// certainly held. Returns whether it found any write.
bool Tracer::link(Summary &summary, const Read &read, Lag lag, Holds holds,
                  SmallVectorImpl<Read> &unmet) {
  bool hasFound = false;
  size_t first = unmet.size();
  for (auto cell = std::prev(summary.cells.upper_bound(read.bytes.begin));
       cell != summary.cells.end() && cell->first < read.bytes.end; ++cell) {
    if (llvm::any_of(llvm::reverse(cell->second), [&](const Write &write) {
          flow.classes.join(write.access->tile, read.access->tile);
          hasFound = true;
          return write.reach != Write::Nothing && holds(write.guard) &&
                 (write.reach == Write::Cell ||
                  (read.access->readsOnlyValid &&
                   covers(*write.access, *read.access, lag)));
        }))
      continue;
    auto next = std::next(cell);
    ByteRange bytes = {std::max(cell->first, read.bytes.begin),
                       next == summary.cells.end()
                           ? read.bytes.end
                           : std::min(next->first, read.bytes.end)};
    if (unmet.size() > first && unmet.back().bytes.end == bytes.begin)
      unmet.back().bytes.end = bytes.end;
    else
      unmet.push_back({read.access, bytes, read.guard});
  }
  return hasFound;
}

void Tracer::read(Summary &summary, const Read &read) {
  link(
      summary, read, Lag::sameIteration(),
      [&](Guard guard) { return !guard.condition || guard == read.guard; },
      summary.exposed);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

static void makeUncertain(Cell &cell, Guard guard = {}) {
  for (Write &write : cell) {
    if (!write.isCertain() || !guard.condition)
      write.reach = Write::Nothing;
    write.guard = guard;
  }
}

/// Whether it runs its one region once, on each core that has the tiles.
static bool alwaysRuns(Operation *op, LinearForms &forms) {
  return isa<scf::ForOp>(op)
             ? forms.getTrips(op).low > 0
             : getSectionCore(op) && !op->hasAttr(firstSubBlockAttrName);
}

/// For an op that runs at most one of its regions, once.
void Tracer::visitChoice(Operation *op, Summary &summary) {
  auto branch = dyn_cast<scf::IfOp>(op);
  auto getGuard = [&](unsigned arm) {
    return branch ? Guard{branch.getCondition(), arm == 0} : Guard();
  };
  SmallVector<Summary, 2> arms;
  for (Region &region : op->getRegions()) {
    for (Read each : arms.emplace_back(summarise(region)).exposed) {
      each.guard = getGuard(region.getRegionNumber());
      read(summary, each);
    }
  }
  // What both sides write is written after the branch.
  if (branch)
    arms[0].forEachCell([&](ByteRange bytes, const Cell &first) {
      auto cells = arms[1].cut(bytes);
      for (auto cell = cells.begin(); cell != cells.end(); ++cell) {
        auto isCertain = std::mem_fn(&Write::isCertain);
        const Write *a = llvm::find_if(first, isCertain),
                    *b = llvm::find_if(cell->second, isCertain);
        if (a == first.end() || b == cell->second.end())
          continue;
        auto includes = [&](const Write *outer, const Write *inner) {
          return outer->reach == Write::Cell ||
                 (inner->reach == Write::Valid &&
                  covers(*outer->access, *inner->access, Lag::sameIteration()));
        };
        if (const Write *lesser = includes(a, b)   ? b
                                  : includes(b, a) ? a
                                                   : nullptr)
          append(summary, {cell->first, std::next(cell)->first}, *lesser);
      }
    });
  bool isCertain = alwaysRuns(op, forms);
  for (auto [index, arm] : llvm::enumerate(arms))
    arm.forEachCell([&, index = index](ByteRange bytes, Cell &cell) {
      if (!isCertain)
        makeUncertain(cell, getGuard(index));
      append(summary, bytes, cell);
    });
}

std::optional<bool> Tracer::evaluateOnFirstTrip(Value condition,
                                                Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  auto test = condition ? condition.getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!loop || !test || test.getPredicate() > arith::CmpIPredicate::sge ||
      !test.getLhs().getType().isIntOrIndex())
    return std::nullopt;
  Linear advance = forms.add(forms.get(loop.getInductionVar()),
                             forms.get(loop.getLowerBound()), -1);
  Linear difference =
      forms.add(forms.get(test.getLhs()), forms.get(test.getRhs()), -1);
  if (advance.terms.size() != 1 || advance.constant != 0 ||
      advance.range.low < 0 || difference.terms.size() != 1 ||
      difference.terms[0].unknown != advance.terms[0].unknown)
    return std::nullopt;
  return arith::applyCmpPredicate(
      test.getPredicate(), APInt(64, difference.constant, /*isSigned=*/true),
      APInt(64, 0));
}

/// A loop that writes one run of bytes after another leaves all of them
/// written.
void Tracer::sweep(scf::ForOp loop, Summary &body) {
  Interval trips = forms.getTrips(loop);
  if (!trips.isPoint())
    return;
  unsigned counter = forms.getIteration(loop).terms[0].unknown;
  for (Operation &op : *loop.getBody()) {
    auto step = accesses.stepOf.find(&op);
    if (step == accesses.stepOf.end())
      continue;
    for (const TileAccess &access : accesses.getAccesses(step->second)) {
      if (!access.writesAllValid || access.offset->terms.size() != 1 ||
          access.offset->terms[0].unknown != counter)
        continue;
      SmallVector<ByteRange, 1> runs = getSolidRuns(access, accesses.handles);
      int64_t first = access.offset->constant,
              stride = access.offset->terms[0].factor;
      if (runs.empty() || stride != runs[0].end || first < 0 ||
          trips.low > access.bytes.end)
        continue;
      for (ByteRange run : runs) {
        int64_t begin = first + run.begin,
                end = std::min(begin + trips.low * stride, access.bytes.end);
        if (begin >= end)
          continue;
        for (Cell &cell : llvm::make_second_range(body.cut(
                 {getAddress(access) + begin, getAddress(access) + end}))) {
          // Writes of earlier trips may lie on top of it.
          makeUncertain(cell);
          cell.insert(cell.begin(), {&access, Write::Cell});
        }
      }
    }
  }
}

void Tracer::visitLoop(Operation *op, Summary &summary) {
  Summary body;
  if (isa<scf::ForOp>(op))
    body = summarise(op->getRegion(0));
  else
    visitChoice(op, body);
  int loop = accesses.steps[accesses.stepOf.at(op) + 1].loop;
  Lag lag = {forms.getDepth(op->getBlock()) + 1, {1, Interval::unbounded}};
  auto holdsAtFirst = [&](Guard guard) {
    return !guard.condition ||
           evaluateOnFirstTrip(guard.condition, op) == guard.holds;
  };
  for (Read each : body.exposed) {
    SmallVector<Read, 2> unmet;
    if (link(body, each, lag, [](Guard) { return false; }, unmet))
      flow.carried.emplace_back(each.access->tile, loop);
    // `if k == 0: write else: read` sees nothing from before the loop.
    unmet.clear();
    if (evaluateOnFirstTrip(each.guard.condition, op) == !each.guard.holds)
      link(body, each, lag, holdsAtFirst, unmet);
    else
      unmet = {each};
    for (const Read &rest : unmet)
      read(summary, rest);
  }

  bool isCertain = alwaysRuns(op, forms);
  if (isCertain)
    sweep(cast<scf::ForOp>(op), body);
  body.forEachCell([&](ByteRange bytes, Cell &cell) {
    // Later trips may write on top of what only the first writes.
    auto *first = llvm::find_if(cell, [&](const Write &write) {
      return write.reach != Write::Nothing && write.guard.condition &&
             holdsAtFirst(write.guard) &&
             (write.reach == Write::Cell ||
              covers(*write.access, *write.access, lag));
    });
    if (isCertain && first != cell.end() && !cell.front().isCertain()) {
      Write certain = {first->access, first->reach};
      cell.insert(cell.begin(), certain);
    }
    if (!isCertain)
      makeUncertain(cell);
    append(summary, bytes, cell);
  });
}

Summary Tracer::summarise(Region &region) {
  Summary summary;
  for (Operation &op : region.getOps()) {
    auto step = accesses.stepOf.find(&op);
    bool isStep = step != accesses.stepOf.end();
    if (op.getNumRegions()) {
      isStep ? visitLoop(&op, summary) : visitChoice(&op, summary);
      continue;
    }
    ArrayRef<TileAccess> all =
        isStep ? accesses.getAccesses(step->second) : ArrayRef<TileAccess>();
    for (const TileAccess &access : all)
      if (int64_t base = getAddress(access); access.reads)
        read(summary,
             {&access, {base + access.bytes.begin, base + access.bytes.end}});
    for (const TileAccess &access : all)
      if (access.writes)
        write(summary, access);
  }
  return summary;
}

DataFlow Tracer::run() {
  for (const Read &read : summarise(accesses.function.getBody()).exposed)
    flow.undefined.push_back(read.access->tile);
  return std::move(flow);
}

DataFlow optimise::findDataFlow(Accesses &accesses) {
  return Tracer(accesses).run();
}
