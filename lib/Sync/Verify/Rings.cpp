//===- Rings.cpp - Ids and slots that a loop takes in turn ----------------===//

#include "Rings.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/SyncInfo.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

static bool isFlag(const Instruction &op) {
  return op &&
         (op.sync() == SyncKind::SetFlag || op.sync() == SyncKind::WaitFlag);
}

static Holder getHolder(const FlagInfo &flag, int64_t id) {
  return getFlagHolder(getPairIndex(flag.from, flag.to), unsigned(id));
}

/// The ring round `op` whose counter picks from `table`, modulo `period`.
std::optional<Rings::Member> Rings::join(Operation *op, const Choices &table,
                                         int64_t period,
                                         Hazards &hazards) const {
  if (!table.selector || table.values.size() % period != 0)
    return std::nullopt;
  for (Operation *loop = op; loop; loop = loop->getParentOp())
    for (unsigned ring : byLoop.lookup(loop))
      if (rings[ring].period % period == 0)
        if (Interval lead = hazards.getForms().subtract(
                *table.selector, rings[ring].counter, Lag::sameIteration(),
                period);
            lead.isPoint())
          return Member{ring, int(llvm::mod(lead.low, period)), int(period)};
  return std::nullopt;
}

bool Rings::addFlag(Operation *op, const Choices &table, Hazards &hazards) {
  auto period = int64_t(table.values.size());
  std::optional<Member> member = join(op, table, period, hazards);
  for (auto loop = op->getParentOfType<scf::ForOp>(); loop && !member;
       loop = loop->getParentOfType<scf::ForOp>()) {
    Interval advance = hazards.getForms().subtract(
        *table.selector, *table.selector,
        {hazards.getDepth(loop.getBody()), Interval::of(1)}, period);
    if (!advance.isPoint() || llvm::mod(advance.low, period) != 1)
      continue;
    byLoop[loop].push_back(rings.size());
    member = {unsigned(rings.size()), 0, int(period)};
    rings.push_back({loop, *table.selector, period, decltype(Ring::renamed)()});
  }
  FlagInfo flag({op, getChip(op)});
  if (!member || flag.from == Pipe::All || flag.to == Pipe::All ||
      !llvm::all_of(table.values, [](Interval id) {
        return Interval{0, numEventIds - 1}.contains(id);
      }))
    return false;
  ids[op] = table.values[member->slot].low;
  owners[op] = member->ring;
  return llvm::all_of(llvm::seq(period), [&](int64_t turn) {
    Holder now = getHolder(flag, table.values[(turn + 1) % period].low),
           next = getHolder(flag, table.values[turn].low);
    return rings[member->ring].renamed.try_emplace(now, next).first->second ==
           next;
  });
}

bool Rings::ownTheirIds(Operation *op, Hazards &hazards) const {
  Instruction instruction(op, getChip(op), &hazards.getHandles());
  SmallVector<Holder, 4> named;
  auto owner = owners.find(op);
  if (isFlag(instruction)) {
    FlagInfo flag(instruction);
    if (flag.id)
      named.push_back(getHolder(flag, *flag.id));
    else
      for (Holder each = getHolder(flag, ids.at(op));
           !llvm::is_contained(named, each);
           each = rings[owner->second].renamed.at(each))
        named.push_back(each);
  }
  for (FlagSet pairs = instruction ? instruction.ownFlags() : 0; pairs;
       pairs &= pairs - 1)
    for (unsigned id = 0; id < numEventIds; ++id)
      if (instruction.spec().getOwnEventIds(instruction) >> id & 1)
        named.push_back(getFlagHolder(llvm::countr_zero(pairs), id));
  func::FuncOp callee = hazards.getCallee(op);
  bool mayNameAny = callee && !callee.isExternal() && hazards.getEffects(op);
  if (callee && !callee.isExternal())
    callee.walk([&](Operation *inner) {
      mayNameAny |= isa<func::CallOp>(inner) || isFlag({inner, getChip(op)});
    });
  if (named.empty() && !mayNameAny)
    return true;
  for (Operation *loop = op; loop; loop = loop->getParentOp())
    for (unsigned ring : byLoop.lookup(loop))
      if (mayNameAny || ((owner == owners.end() || owner->second != ring) &&
                         llvm::any_of(named, [&](Holder each) {
                           return rings[ring].renamed.contains(each);
                         })))
        return false;
  return true;
}

std::optional<Rings> Rings::find(ModuleOp module, Hazards &hazards) {
  const Chip &chip = getChip(module);
  SmallVector<std::pair<Operation *, Choices>, 0> flags;
  SmallVector<Operation *, 0> ops;
  DenseMap<Value, std::optional<Choices>> tables;
  WalkResult walk = module.walk([&](Operation *op) {
    Instruction instruction(op, chip);
    if (instruction || isa<func::CallOp>(op))
      ops.push_back(op);
    Value id = instruction && isLocalSync(instruction.sync())
                   ? FlagInfo(instruction).dynamicId
                   : Value();
    if (!id)
      return WalkResult::advance();
    auto [table, isNew] = tables.try_emplace(id);
    if (isNew)
      table->second =
          findRotation(id, hazards.getForms(), hazards.getHandles());
    if (!isFlag(instruction) || !table->second || !table->second->selector)
      return WalkResult::interrupt();
    flags.emplace_back(op, *table->second);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted() || flags.empty())
    return std::nullopt;

  // A long ring also serves the periods that divide its own.
  Rings result;
  for (size_t period = maxPeriod; period > 0; --period)
    for (auto &[op, table] : flags)
      if (table.values.size() == period && !result.addFlag(op, table, hazards))
        return std::nullopt;
  for (Operation *op : ops) {
    if (!result.ownTheirIds(op, hazards))
      return std::nullopt;
    if (const Effects *effects = hazards.getEffects(op))
      for (const Access &access : effects->accesses) {
        // For lack of ids, a ring may be shorter than the slots.
        const Choices &starts = access.bytes->starts;
        for (auto period = int64_t(starts.values.size()); period > 1; --period)
          if (auto member = result.join(op, starts, period, hazards)) {
            result.members[&access] = *member;
            break;
          }
      }
  }
  return result;
}

bool Rings::areApart(const PendingAccess &earlier, const Access &later) const {
  auto second = members.find(&later);
  const Footprint &a = *earlier.access->bytes, &b = *later.bytes;
  auto slots = int(a.starts.values.size());
  if (earlier.slot < 0 || second == members.end() ||
      slots != int(b.starts.values.size()))
    return false;
  const Member &first = members.at(earlier.access);
  if (first.ring != second->second.ring ||
      first.period != second->second.period)
    return false;
  for (int lead = 0; lead < slots; lead += first.period)
    if (a.collides(b, second->second.slot - earlier.slot + lead))
      return false;
  return true;
}

void Rings::rotate(unsigned ring, Path &path) const {
  const auto &renamed = rings[ring].renamed;
  for (Holder &flag : llvm::make_first_range(path.flags))
    flag = renamed.lookup_or(flag, flag);
  llvm::sort(path.flags, llvm::less_first());
  for (PendingAccess &each : path.pending) {
    std::bitset<numHolders> knew = each.knownTo;
    for (auto [now, next] : renamed)
      each.knownTo[next] = knew[now];
    if (each.slot < 0 || members.at(each.access).ring != ring)
      continue;
    int period = members.at(each.access).period;
    each.slot = (each.slot + period - 1) % period;
    // Its slot now tells what its age would.
    if (period == int(each.access->bytes->starts.values.size()))
      std::tie(each.loop, each.age) =
          std::pair(nullptr, PendingAccess::unrelated);
  }
  path.normalise();
}

void Rings::advance(Operation *loop, Path &path) const {
  for (unsigned ring : byLoop.lookup(loop))
    rotate(ring, path);
}

void Rings::blur(Operation *loop, Paths &paths) const {
  for (unsigned ring : byLoop.lookup(loop))
    for (Path path : Paths(paths))
      for (int64_t turn = 1; turn < rings[ring].period; ++turn) {
        rotate(ring, path);
        sync::join(paths, path);
      }
}
