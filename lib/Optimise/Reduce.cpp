//===- Reduce.cpp - Does less work, and starts loads sooner ---------------===//
//
// A web that one op writes, and that is always written before it is read, is
// an SSA value. On those, these are the textbook passes: dead code elimination,
// copy propagation, value numbering and code motion. Each makes a web live
// longer only if its memory has room.
//
//===----------------------------------------------------------------------===//

#include "Reduce.h"

#include "Motion.h"
#include "Numbering.h"
#include "Occupancy.h"
#include "pto/Dialect/Locations.h"
#include "pto/Dialect/MoveOps.h"
#include "pto/Naming/Hints.h"

#include <set>

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// How many steps a load may move ahead.
static constexpr unsigned maxAdvance = 128;

namespace {
/// Steps in order.
struct Steps : std::multiset<unsigned> {
  /// Whether any lies after `from` and before `to`.
  bool anyBetween(unsigned from, unsigned to) const {
    auto next = upper_bound(from);
    return next != end() && *next < to;
  }
};

/// The state of a web, as its ops change.
struct Uses {
  Steps reads, writes;
};

class Reducer {
public:
  Reducer(Webs &all, const Room &room, MemorySet kept);

  Reduction run();

private:
  Uses &getUses(const TileAccess &access) {
    return uses[all.tiles[access.tile].web];
  }
  const TileAccess *getResult(unsigned step);
  bool isValue(const TileAccess &result);
  bool keepsInputs(unsigned step, unsigned from, unsigned to);
  unsigned getReach(unsigned from, unsigned to) const;
  bool extend(Web &web, Span span);
  bool merge(const TileAccess &written, const TileAccess &into, unsigned from);
  void forget(unsigned step);
  void drop(unsigned step, const Twine &reason);
  void relocate(unsigned step, unsigned to, Block *scope, const Twine &what);

  void dropIfUnused(unsigned step);
  bool dropCopy(unsigned step);
  bool writeInPlaceOfCopy(unsigned step, const TileAccess &source,
                          const TileAccess &target);
  Numbering::Key getKey(unsigned step);
  bool reuse(unsigned step, const Numbering::Key &key);
  bool hoist(unsigned step);
  void advance(unsigned step);

  Webs &all;
  const Room &room;
  MemorySet kept;
  Motion motion;
  Numbering numbering;
  Reduction result;
  std::vector<Uses> uses;
  std::array<std::optional<Occupancy>, numMemories> occupancies;
  Steps fences, loadFences;
  /// By kernel argument.
  std::map<unsigned, Steps> stores;
  /// The steps that hold up the loads behind them.
  Steps stalls;
  struct Place {
    /// The step that it now has, or lies before.
    unsigned step;
    /// Where its result is certainly there, from that step on; null once it is
    /// dropped.
    Block *scope;
  };
  std::vector<Place> places;
  std::map<Numbering::Key, unsigned> available;
  SmallVector<Operation *> dropped;
};
} // namespace

template <typename Visit>
static void forEachArgument(ArgumentSet arguments, Visit visit) {
  for (; arguments; arguments &= arguments - 1)
    visit(unsigned(llvm::countr_zero(arguments)));
}

Reducer::Reducer(Webs &all, const Room &room, MemorySet kept)
    : all(all), room(room), kept(kept), motion(all.function, all.handles),
      numbering(all.forms, all.handles), uses(all.webs.size()) {
  for (const Web &web : all.webs) {
    std::optional<Occupancy> &occupancy = occupancies[unsigned(web.memory)];
    if (!occupancy) {
      occupancy.emplace(2 * all.steps.size());
      for (ByteRange range : room.reserved[unsigned(web.memory)])
        occupancy->add({0, never}, range.end - range.begin);
    }
    occupancy->add(web.live, web.getSize());
  }
  for (const TileAccess &access : all.accesses) {
    if (access.reads)
      getUses(access).reads.insert(access.step);
    if (access.writes)
      getUses(access).writes.insert(access.step);
  }
  ArgumentSet stored = 0;
  for (auto [step, facts] : llvm::enumerate(all.facts)) {
    places.push_back({unsigned(step), all.steps[step].op->getBlock()});
    if (facts.fence != Fence::Nothing)
      (facts.fence == Fence::Loads ? loadFences : fences).insert(step);
    if ((facts.pipe == Pipe::S && facts.begin != facts.end) ||
        (facts.loads & stored))
      stalls.insert(step);
    stored |= facts.stores;
    forEachArgument(facts.stores, [&, step = step](unsigned argument) {
      stores[argument].insert(step);
    });
  }
}

//===----------------------------------------------------------------------===//
// Questions
//===----------------------------------------------------------------------===//

/// The one result of a pure op whose scratch is its own; else null.
const TileAccess *Reducer::getResult(unsigned step) {
  const TileAccess *found = nullptr;
  if (!all.facts[step].isPure || !places[step].scope)
    return nullptr;
  for (const TileAccess &access : all.getAccesses(step)) {
    if (access.isScratch ? all.getWeb(access).accesses.size() != 1
                         : access.writes && (found || access.reads))
      return nullptr;
    if (access.writes && kept[unsigned(all.getWeb(access).memory)])
      return nullptr;
    if (access.writes && !access.isScratch)
      found = &access;
  }
  return found;
}

/// Whether all that is read from the web of `written` is what it has written,
/// further up in the text. A read above it would take an earlier trip's data.
bool Reducer::isValue(const TileAccess &written) {
  const Web &web = all.getWeb(written);
  return web.isDefined && written.getFixedOffset() && written.writesAllValid &&
         getUses(written).writes.size() == 1 &&
         !getUses(written).reads.anyBetween(0, written.step + 1) &&
         llvm::none_of(web.tiles,
                       [&](unsigned tile) { return all.tiles[tile].escapes; });
}

/// Whether nothing between two steps changes what the op of `step` gives.
bool Reducer::keepsInputs(unsigned step, unsigned from, unsigned to) {
  ArgumentSet loads = all.facts[step].loads;
  bool keeps = !fences.anyBetween(from, to) &&
               (!loads || !loadFences.anyBetween(from, to));
  forEachArgument(loads, [&](unsigned argument) {
    auto found = stores.find(argument);
    keeps &= found == stores.end() || !found->second.anyBetween(from, to);
  });
  return keeps && llvm::none_of(all.getAccesses(step), [&](const auto &access) {
           return access.reads && getUses(access).writes.anyBetween(from, to);
         });
}

/// The last step that may run after `from` and before `to` does, or `to`.
unsigned Reducer::getReach(unsigned from, unsigned to) const {
  unsigned reach = to;
  for (int loop = all.steps[to].loop; !all.contains(loop, from);
       loop = all.getOuterLoop(loop))
    reach = all.loops[loop].span.end / 2;
  return reach;
}

//===----------------------------------------------------------------------===//
// Changes
//===----------------------------------------------------------------------===//

/// Makes `web` live through `span` too, if there is room.
bool Reducer::extend(Web &web, Span span) {
  auto memory = unsigned(web.memory);
  Occupancy &occupancy = *occupancies[memory];
  span = {std::min(span.begin, web.live.begin),
          std::max(span.end, web.live.end)};
  occupancy.add(web.live, -web.getSize());
  bool fits =
      occupancy.getPeak(span) + web.getSize() <= room.capacities[memory];
  if (fits)
    web.live = span;
  occupancy.add(web.live, web.getSize());
  return fits;
}

/// Puts the web of `written` on that of `into`, which holds the same data from
/// the step `from` on.
bool Reducer::merge(const TileAccess &written, const TileAccess &into,
                    unsigned from) {
  Web &old = all.getWeb(written), &target = all.getWeb(into);
  int64_t shift = all.tiles[into.tile].address + *into.getFixedOffset() -
                  all.tiles[written.tile].address - *written.getFixedOffset();
  // What only the first trip writes must outlast the whole of the others.
  unsigned first = std::min(from, old.live.begin / 2),
           last = getReach(from, old.live.end / 2);
  if (&old == &target || shift % all.chip[old.memory].alignment != 0 ||
      old.bytes.begin + shift < target.bytes.begin ||
      old.bytes.end + shift > target.bytes.end ||
      getUses(into).writes.anyBetween(first, last + 1))
    return false;
  Occupancy &occupancy = *occupancies[unsigned(old.memory)];
  occupancy.add(old.live, -old.getSize());
  if (!extend(target, {2 * from + 1, 2 * last + 1})) {
    occupancy.add(old.live, old.getSize());
    return false;
  }
  forget(written.step);
  getUses(into).reads.merge(getUses(written).reads);
  for (unsigned tile : std::exchange(old.tiles, {})) {
    all.tiles[tile].address += shift;
    all.tiles[tile].web = all.tiles[into.tile].web;
    target.tiles.push_back(tile);
  }
  result.changed.set(unsigned(old.memory));
  return true;
}

void Reducer::forget(unsigned step) {
  for (const TileAccess &access : all.getAccesses(step)) {
    Uses &own = getUses(access);
    if (access.reads)
      own.reads.erase(own.reads.find(places[step].step));
    if (access.writes)
      own.writes.erase(own.writes.find(places[step].step));
  }
  places[step].scope = nullptr;
}

void Reducer::drop(unsigned step, const Twine &reason) {
  Operation *op = all.steps[step].op;
  if (places[step].scope)
    forget(step);
  dropped.push_back(op);
  result.remarks.push_back(
      {op->getLoc(),
       ("dropped " + getCallName(op) + ", since " + reason).str()});
}

void Reducer::relocate(unsigned step, unsigned to, Block *scope,
                       const Twine &what) {
  forget(step);
  places[step] = {to, scope};
  for (const TileAccess &access : all.getAccesses(step)) {
    if (access.reads)
      getUses(access).reads.insert(to);
    if (!access.writes)
      continue;
    getUses(access).writes.insert(to);
    result.changed.set(unsigned(all.getWeb(access).memory));
  }
  Operation *op = all.steps[step].op;
  result.remarks.push_back(
      {op->getLoc(), ("moved " + getCallName(op) + " " + what).str()});
}

//===----------------------------------------------------------------------===//
// Ops that go
//===----------------------------------------------------------------------===//

void Reducer::dropIfUnused(unsigned step) {
  if (!all.facts[step].isPure)
    return;
  ArrayRef<TileAccess> accesses = all.getAccesses(step);
  if (llvm::none_of(accesses, [&](const TileAccess &access) {
        const Steps &reads = getUses(access).reads;
        return access.writes && reads.size() > reads.count(step);
      }))
    drop(step, "nothing reads its result");
}

/// Whether a copy from one to the other changes nothing but the address.
static bool areAlike(Webs &all, const TileAccess &a, const TileAccess &b) {
  auto getForm = [&](const TileAccess &access) {
    TileInfo info = all.handles.getStorageType(access.handle).getInfo();
    info.validRows = info.validCols = 0;
    return info;
  };
  return getForm(a) == getForm(b) && all.shapes.areEqual(a.valid, b.valid) &&
         all.handles.getStorageType(a.handle) == a.handle.getType() &&
         all.handles.getStorageType(b.handle) == b.handle.getType();
}

/// Lets the op that gives `source` write the copy's `target` itself.
bool Reducer::writeInPlaceOfCopy(unsigned step, const TileAccess &source,
                                 const TileAccess &target) {
  Web &old = all.getWeb(source), &web = all.getWeb(target);
  if (old.accesses.size() != 2 || getUses(source).reads.size() != 1)
    return false;
  const TileAccess &first = all.accesses[old.accesses[0]];
  unsigned from = first.step;
  Operation *producer = all.steps[from].op;
  if (getResult(from) != &first || !isValue(first) ||
      places[from].step != from || places[from].scope != places[step].scope ||
      all.facts[from].pipe != all.facts[step].pipe ||
      !areAlike(all, first, source) ||
      !ValidShapes::isWhole(first.valid,
                            cast<TileBufType>(first.handle.getType())) ||
      getUses(target).reads.anyBetween(from, step) ||
      getUses(target).writes.anyBetween(from, step) ||
      !motion.canMakeBefore(target.handle, producer))
    return false;
  for (const TileAccess &access : all.getAccesses(from))
    if (&all.getWeb(access) == &web &&
        (access.mayCoincideWith < 0 || !target.getFixedOffset() ||
         all.getBase(access) + *access.getFixedOffset() !=
             all.getBase(target) + *target.getFixedOffset()))
      return false;

  // The library must do the same with the new operand.
  Instruction op(producer, all.chip, &all.handles);
  if (op.spec().asksAddresses || op.spec().needsStaticValidShapes(op))
    return false;
  StringRef call = op.spec().getCall(op);
  producer->replaceUsesOfWith(first.handle, target.handle);
  if (op.spec().getCall(op) != call || isSuspect(op) ||
      !extend(web, {2 * from, 2 * step})) {
    for (unsigned index = 0; index < op.numOperands(); ++index)
      if (op.operand(index).isTile() && op.role(index) == Role::Write)
        producer->setOperand(op.operand(index).values().getBeginOperandIndex(),
                             first.handle);
    return false;
  }
  motion.makeBefore(target.handle, producer);
  forget(from);
  for (const TileAccess &access : all.getAccesses(from))
    if (access.reads)
      getUses(access).reads.insert(from);
  getUses(target).writes.insert(from);
  result.changed.set(unsigned(web.memory));
  drop(step, getCallName(producer) + " can write " +
                 getSourceName(target.handle) + " itself");
  return true;
}

bool Reducer::dropCopy(unsigned step) {
  auto copy = dyn_cast<TMovOp>(all.steps[step].op);
  if (!copy || copy->getNumOperands() != 2 || all.facts[step].pipe != Pipe::V)
    return false;
  const TileAccess &source = all.getAccesses(step)[0],
                   &target = all.getAccesses(step)[1];
  if (!areAlike(all, source, target))
    return false;
  if (!isValue(target) || !source.getFixedOffset() ||
      !merge(target, source, step))
    return writeInPlaceOfCopy(step, source, target);
  drop(step, getSourceName(source.handle) + " can stand for its copy");
  return true;
}

Numbering::Key Reducer::getKey(unsigned step) {
  Numbering::Key key;
  Operation *op = all.steps[step].op;
  Numbering::addKind(key, op);
  for (Value operand : op->getOperands())
    if (!isa<TileBufType>(operand.getType()))
      numbering.add(key, operand);
  for (const TileAccess &access : all.getAccesses(step)) {
    if (access.isScratch)
      continue;
    Numbering::add(key, access.handle.getType().getAsOpaquePointer());
    Numbering::add(
        key, all.handles.getStorageType(access.handle).getAsOpaquePointer());
    for (const Linear &extent : access.valid)
      Numbering::add(key, extent);
    if (access.reads) {
      key.append({all.tiles[access.tile].web, all.getBase(access)});
      Numbering::add(key, *access.offset);
    }
  }
  return key;
}

bool Reducer::reuse(unsigned step, const Numbering::Key &key) {
  auto found = available.find(key);
  const TileAccess *earlier =
      found == available.end() ? nullptr : getResult(found->second);
  if (!earlier || !isValue(*earlier))
    return false;
  auto [from, scope] = places[earlier->step];
  if (!scope->findAncestorOpInBlock(*all.steps[step].op) ||
      !keepsInputs(step, from, getReach(from, step) + 1) ||
      !merge(*getResult(step), *earlier, from))
    return false;
  drop(step, getSourceName(earlier->handle) + " still holds its result");
  return true;
}

//===----------------------------------------------------------------------===//
// Ops that move
//===----------------------------------------------------------------------===//

bool Reducer::hoist(unsigned step) {
  Operation *op = all.steps[step].op;
  Web &web = all.getWeb(*getResult(step));
  int outermost = -1;
  bool mayNotRun = false;
  Operation *inner = op;
  for (int loop = all.steps[step].loop; loop >= 0 && !mayNotRun;
       loop = all.getOuterLoop(loop)) {
    Span span = all.loops[loop].span;
    Operation *around = all.getLoopOp(loop);
    if (!isa<scf::ForOp>(around) || inner->getParentOp() != around ||
        !keepsInputs(step, span.begin / 2, span.end / 2 + 1) ||
        !motion.canMakeBefore(op->getOperands(), around) || !extend(web, span))
      break;
    outermost = loop;
    inner = around;
    mayNotRun = all.forms.getTrips(around).low == 0;
  }
  if (outermost < 0)
    return false;
  auto loop = cast<scf::ForOp>(inner);
  if (mayNotRun)
    motion.moveUnderGuard(op, loop);
  else
    motion.moveBefore(op, loop);
  relocate(step, all.loops[outermost].span.begin / 2,
           mayNotRun ? loop.getBody() : loop->getBlock(),
           "out of the loop over " + getSourceName(loop.getInductionVar()) +
               ", which does not change it");
  return true;
}

/// Moves a load before the work that would hold it up for no reason of its own.
void Reducer::advance(unsigned step) {
  if (!all.facts[step].loads || stalls.contains(step))
    return;
  Operation *op = all.steps[step].op, *point = nullptr;
  unsigned to = step;
  for (auto stall = std::make_reverse_iterator(stalls.lower_bound(step));
       stall != stalls.rend() && step - *stall <= maxAdvance; ++stall) {
    if (!places[*stall].scope || places[*stall].step != *stall)
      continue;
    Operation *next =
        op->getBlock()->findAncestorOpInBlock(*all.steps[*stall].op);
    if (!next || next == point)
      continue;
    unsigned begin = all.stepsBefore.lookup_or(next, *stall);
    if (!keepsInputs(step, begin - 1, step) ||
        !motion.canMakeBefore(op->getOperands(), next) ||
        !extend(all.getWeb(*getResult(step)), {2 * begin - 1, 2 * step}))
      break;
    point = next;
    to = begin;
  }
  if (!point)
    return;
  motion.moveBefore(op, point);
  relocate(step, to, op->getBlock(), "ahead of work that it need not wait for");
}

Reduction Reducer::run() {
  // A function from which no tile leaves is run for the work itself.
  if (llvm::all_of(all.accesses, [&](const TileAccess &access) {
        return !access.reads || all.facts[access.step].isPure;
      }))
    return {};
  for (unsigned step : llvm::reverse(llvm::seq<unsigned>(all.steps.size())))
    dropIfUnused(step);
  for (unsigned step : llvm::seq<unsigned>(all.steps.size())) {
    const TileAccess *written = getResult(step);
    if (!written || dropCopy(step) || !isValue(*written))
      continue;
    Numbering::Key key = getKey(step);
    if (reuse(step, key))
      continue;
    available[key] = step;
    if (!hoist(step))
      advance(step);
  }
  constexpr int64_t spacing = int64_t(1) << 24;
  for (const Tile &tile : all.tiles)
    result.addresses[tile.value] = (tile.web + 1) * spacing + tile.address -
                                   all.webs[tile.web].bytes.begin;
  llvm::for_each(dropped, eraseWithOperands);
  return std::move(result);
}

Reduction optimise::reduce(Webs &webs, const Room &room, MemorySet kept) {
  return Reducer(webs, room, kept).run();
}
