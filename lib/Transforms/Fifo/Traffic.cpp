//===- Traffic.cpp - Checks that what goes into a pipe fits and comes out -===//

#include "Ends.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"

#include <map>

using namespace mlir;
using namespace mlir::pto;

namespace {

/// How often some ops run: a sum of multiples of unknowns, each a product of
/// trip counts and conditions. Unknown 0 stands for 1.
using Count = std::map<size_t, int64_t>;

/// Counts so that both ends of a pipe get the same unknowns where they compute
/// their bounds alike, from arguments in the same positions.
class Counter {
public:
  Count count(ArrayRef<Operation *> ops);

private:
  size_t identify(Value value, unsigned depth = 0);
  size_t identify(Operation *op, ValueRange inputs, unsigned depth);
  Count getRuns(Block *block);

  DenseMap<Value, size_t> identities;
};

class TrafficCheck {
public:
  TrafficCheck(ArrayRef<const FifoEnd *> ends, bool isStrict, Handles &handles)
      : ends(ends), isStrict(isStrict), handles(handles),
        chip(ends.front()->init.chip()),
        fifo(*FifoInfo::get(ends.front()->init->getResult(0), chip)) {}

  LogicalResult run();

private:
  InFlightDiagnostic complain(Operation *op) {
    valid &= !isStrict;
    return isStrict ? emitError(op->getLoc()) : emitWarning(op->getLoc());
  }
  void checkBuffers(const FifoEnd &end);
  void checkSlot(const Instruction &transfer);
  /// Compares the first ops with the second, which must run as often.
  void checkCounts(ArrayRef<Operation *> first, ArrayRef<Operation *> second,
                   StringRef firstName, StringRef secondName);

  ArrayRef<const FifoEnd *> ends;
  bool isStrict, valid = true;
  Handles &handles;
  const Chip &chip;
  FifoInfo fifo;
  Counter counter;
};

} // namespace

//===----------------------------------------------------------------------===//
// Counting
//===----------------------------------------------------------------------===//

static void add(Count &sum, const Count &more, int64_t factor) {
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

size_t Counter::identify(Value value, unsigned depth) {
  constexpr unsigned maxDepth = 64;
  if (size_t known = identities.lookup(value))
    return known;
  Operation *op = value.getDefiningOp();
  size_t identity = hash_value(value);
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && loop.getInductionVar() == value && depth < maxDepth)
    identity = identify(loop, loop->getOperands().take_front(3), depth) + 1;
  else if (!op && isa<func::FuncOp>(value.getParentBlock()->getParentOp()))
    identity = llvm::hash_value(cast<BlockArgument>(value).getArgNumber());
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

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

void TrafficCheck::checkCounts(ArrayRef<Operation *> first,
                               ArrayRef<Operation *> second,
                               StringRef firstName, StringRef secondName) {
  Count excess = counter.count(first);
  add(excess, counter.count(second), -1);
  if (excess.empty())
    return;
  bool isMore = excess.begin()->second > 0;
  if (llvm::any_of(excess,
                   [&](auto term) { return term.second > 0 != isMore; })) {
    if (isStrict)
      emitWarning(first.empty() ? second.front()->getLoc()
                                : first.front()->getLoc())
          << "cannot tell that this pipe has as many " << firstName << " as "
          << secondName << "; their counts are not verified";
    return;
  }
  InFlightDiagnostic message = complain((isMore ? first : second).front());
  message << "expected this pipe to have as many " << firstName << " as "
          << secondName << ", found ";
  if (excess.size() == 1 && excess.begin()->first == 0)
    message << std::abs(excess.begin()->second) << " ";
  message << "more " << (isMore ? firstName : secondName)
          << "; a core may wait for ever";
}

void TrafficCheck::checkBuffers(const FifoEnd &end) {
  FifoInfo own = *FifoInfo::get(end.init->getResult(0), chip);
  for (Value address : own.buffers) {
    auto buffer = address ? address.getDefiningOp<ReserveBufferOp>() : nullptr;
    int64_t slots =
        own.global ? own.statedLocalSlots.value_or(own.slots) : own.slots;
    int64_t reserved =
        buffer ? Instruction(buffer, chip).attr("size").value() : 0;
    if (buffer && slots * own.slotBytes > reserved)
      complain(end.init.getOperation())
          << "expected the ring to fit in the " << reserved
          << " bytes of buffer " << buffer.getNameAttr() << ", found " << slots
          << " slots of " << own.slotBytes << " bytes";
  }
}

/// A slot in global memory holds all that is pushed; one on the chip, what one
/// core pops.
void TrafficCheck::checkSlot(const Instruction &transfer) {
  Operand tile = transfer.operand("entry");
  bool isPush = transfer.sync() == SyncKind::Push;
  if (!tile.isTile() || (isPush && (!fifo.global || fifo.epilogue)))
    return;
  auto [rows, cols] = handles.getValidShape(tile.value());
  int64_t bytes = rows.value_or(0) * cols.value_or(0) * tile->elementBits() / 8;
  int64_t most = rows.value_or(tile->rows) * cols.value_or(tile->cols) *
                 tile->elementBits() / 8;
  int64_t cores =
      isPush && tile.in(Memory::Vec) && transfer.attr("split").value() ? 2 : 1;
  bytes *= cores;
  if (bytes <= fifo.slotBytes) {
    if (isStrict && most * cores > fifo.slotBytes)
      emitWarning(transfer->getLoc())
          << "this tile may hold " << most * cores << " valid bytes; that it "
          << "fits slot_size = " << fifo.slotBytes << " is not verified";
    return;
  }
  // With an epilogue, the tile is certain to fill its slot.
  valid &= !fifo.epilogue;
  (fifo.epilogue ? emitError(transfer->getLoc())
                 : complain(transfer.getOperation()))
      << "expected a slot to hold the " << bytes
      << " bytes of this tile, found slot_size = " << fifo.slotBytes;
}

LogicalResult TrafficCheck::run() {
  // By the core that runs them.
  std::array<SmallVector<Operation *>, 2> pushes, pops, frees;
  bool hasCore[2] = {}, needsFrees = chip.hasDirectFifos;
  for (const FifoEnd *end : ends) {
    checkBuffers(*end);
    std::optional<Core> core = getDeclaredCore(end->init.getOperation());
    unsigned side = unsigned(core.value_or(Core::Cube));
    // A consumer that serves several kernels cannot be counted against them.
    if (!core || std::exchange(hasCore[side], true))
      hasCore[!side] = false;
    SmallVector<Instruction> transfers = end->getTransfers();
    for (const Instruction &op : llvm::reverse(transfers)) {
      if (op.sync() == SyncKind::Push || op.sync() == SyncKind::Pop)
        checkSlot(op);
      needsFrees |= op.operand("entry").isView();
      if (op.sync() >= SyncKind::Push)
        (op.sync() == SyncKind::Push  ? pushes
         : op.sync() == SyncKind::Pop ? pops
                                      : frees)[side]
            .push_back(op.getOperation());
    }
  }
  bool isPaired = ends.size() == 2 && hasCore[0] && hasCore[1];
  if (isStrict && !isPaired)
    emitWarning(ends.front()->init->getLoc())
        << "this pipe does not join one cube and one vector function of this "
           "file, so its pushes are not verified against its pops";
  for (unsigned side : {0, 1}) {
    if (isPaired)
      checkCounts(pushes[!side], pops[side], "pushes", "pops");
    // Slots that are never reused need not be freed.
    Count popped = counter.count(pops[side]);
    bool reuses = popped.size() > popped.contains(0) || popped[0] > fifo.slots;
    if (needsFrees && ends.size() <= 2 &&
        (reuses || frees[side].size() > pops[side].size()))
      checkCounts(pops[side], frees[side], "pops", "frees");
  }
  return success(valid);
}

LogicalResult pto::checkTraffic(ArrayRef<const FifoEnd *> ends, bool isStrict,
                                Handles &handles) {
  return TrafficCheck(ends, isStrict, handles).run();
}
