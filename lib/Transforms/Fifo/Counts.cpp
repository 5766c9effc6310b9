//===- Counts.cpp - How often the ops of a pipe run -----------------------===//

#include "Counts.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::fifo;

void fifo::add(Count &sum, const Count &more, int64_t factor) {
  for (auto [unknown, times] : more)
    if ((sum[unknown] = int64_t(sum[unknown] + uint64_t(times) * factor)) == 0)
      sum.erase(unknown);
}

static Count multiply(const Count &count, size_t unknown) {
  Count product;
  for (auto [other, times] : count)
    product[other + unknown] = times;
  return product;
}

size_t Counter::identify(Operation *op, ValueRange inputs, unsigned depth) {
  llvm::hash_code code =
      llvm::hash_combine(op->getName(), op->hashProperties());
  for (Value input : inputs)
    code = llvm::hash_combine(code, identify(input, depth + 1));
  return code;
}

static constexpr unsigned maxDepth = 64;

static unsigned getLoopDepth(Operation *op) {
  unsigned depth = 0;
  while ((op = op->getParentOfType<scf::ForOp>()))
    ++depth;
  return depth;
}

size_t Counter::identifyParameter(BlockArgument parameter, unsigned depth) {
  SmallVector<Value> arguments = handles.getSources(parameter);
  if (arguments.empty() && parameter.getOwner()->isEntryBlock())
    return llvm::hash_value(parameter.getArgNumber());
  return !arguments.empty() && llvm::all_equal(arguments) && depth < maxDepth
             ? identify(arguments.front(), depth + 1)
             : size_t(hash_value(parameter));
}

size_t Counter::identify(Value value, unsigned depth) {
  if (size_t known = identities.lookup(value))
    return known;
  Operation *op = value.getDefiningOp();
  size_t identity = hash_value(value);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && loop.getInductionVar() == value && depth < maxDepth)
    identity = llvm::hash_combine(
        identify(loop, loop->getOperands().take_front(3), depth),
        getLoopDepth(loop));
  else if (!op && isa<func::FuncOp>(value.getParentBlock()->getParentOp()))
    identity = identifyParameter(cast<BlockArgument>(value), depth);
  else if (op && !op->getNumRegions() && depth < maxDepth)
    identity = identify(op, op->getOperands(), depth) +
               cast<OpResult>(value).getResultNumber();
  return identities[value] = identity;
}

Count Counter::getRuns(Block *block) {
  // Each `else` can double the terms.
  constexpr size_t maxTerms = 64;
  Operation *op = block->getParentOp();
  if (!block->isEntryBlock())
    return {{llvm::hash_value(block), 1}};
  if (isa<func::FuncOp>(op))
    return {{0, 1}};
  Count outer = getRuns(op->getBlock()), runs;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    if (!trips)
      return multiply(outer,
                      identify(loop, loop->getOperands().take_front(3), 0));
    add(runs, outer, int64_t(trips->getLimitedValue()));
  } else if (auto branch = dyn_cast<scf::IfOp>(op);
             branch && outer.size() < maxTerms) {
    std::optional<int64_t> known = getConstant(branch.getCondition());
    Count taken = !known   ? multiply(outer, identify(branch.getCondition()))
                  : *known ? outer
                           : Count();
    if (block == branch.thenBlock())
      return taken;
    add(runs = outer, taken, -1);
  } else {
    runs = op->getNumOperands() || op->getNumRegions() > 1
               ? multiply(outer, llvm::hash_value(block))
               : outer;
  }
  return runs;
}

Count Counter::count(ArrayRef<Operation *> ops) {
  Count sum;
  for (Operation *op : ops)
    add(sum, getRuns(op->getBlock()), 1);
  return sum;
}

/// `changes` holds 1 for each pop, -1 for each free, and 0 for what is round
/// them.
static Holding follow(Region &region,
                      const DenseMap<Operation *, int> &changes) {
  Holding all = {.isKnown = region.empty() || region.hasOneBlock()};
  for (Operation &op : region.getOps()) {
    auto change = changes.find(&op);
    if (change == changes.end())
      continue;
    int step = change->second;
    Holding own = {step, std::min(step, 0), std::max(step, 0)};
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      own = follow(loop.getRegion(), changes);
      std::optional<APInt> trips = loop.getStaticTripCount();
      int64_t count = trips ? int64_t(trips->getLimitedValue(1 << 20)) : 1;
      int64_t before = (count - 1) * std::clamp<int64_t>(own.net, -1024, 1024);
      own = count == 0 ? Holding()
                       : Holding{before + own.net,
                                 own.least + std::min<int64_t>(before, 0),
                                 own.most + std::max<int64_t>(before, 0),
                                 own.isKnown && (trips || own.net == 0)};
    } else if (op.getNumRegions()) {
      own = follow(op.getRegion(0), changes);
      own.isKnown &= own.net == 0 || !isa<LoopLikeOpInterface>(op);
      for (Region &arm : op.getRegions().drop_front()) {
        Holding other = follow(arm, changes);
        own = {own.net, std::min(own.least, other.least),
               std::max(own.most, other.most),
               own.isKnown && other.isKnown && own.net == other.net};
      }
    }
    all.append(own);
  }
  return all;
}

Holding fifo::followSlots(ArrayRef<Operation *> pops,
                          ArrayRef<Operation *> frees) {
  DenseMap<Operation *, int> changes;
  for (auto [ops, change] : {std::pair(pops, 1), std::pair(frees, -1)})
    for (Operation *op : ops) {
      changes[op] = change;
      while ((op = op->getParentOp()) && changes.try_emplace(op).second) {
      }
    }
  return follow(pops.front()->getParentOfType<func::FuncOp>().getBody(),
                changes);
}
