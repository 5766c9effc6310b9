//===- Traffic.cpp - Checks that what goes into a pipe fits and comes out -===//

#include "Counts.h"
#include "Ends.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::fifo;

namespace {

class TrafficCheck {
public:
  TrafficCheck(ArrayRef<const FifoEnd *> ends, bool isStrict, Handles &handles)
      : ends(ends), isStrict(isStrict), handles(handles),
        chip(ends.front()->init.chip()),
        info(*FifoInfo::get(ends.front()->init->getResult(0), chip)),
        counter(handles) {}

  LogicalResult run();

private:
  InFlightDiagnostic complain(Operation *op) {
    valid &= !isStrict;
    return isStrict ? emitError(op->getLoc()) : emitWarning(op->getLoc());
  }
  void checkBuffers(const FifoEnd &end);
  void checkSlot(const Instruction &transfer);
  void checkOrder(ArrayRef<Operation *> pops, ArrayRef<Operation *> frees);
  void checkUseAfterFree(Operation *pop, const DenseSet<Operation *> &frees);
  /// Compares the first ops with the second, which must run as often, and
  /// returns whether they do.
  bool checkCounts(ArrayRef<Operation *> first, ArrayRef<Operation *> second,
                   StringRef firstName, StringRef secondName);

  ArrayRef<const FifoEnd *> ends;
  bool isStrict, valid = true;
  Handles &handles;
  const Chip &chip;
  FifoInfo info;
  Counter counter;
};

} // namespace

bool TrafficCheck::checkCounts(ArrayRef<Operation *> first,
                               ArrayRef<Operation *> second,
                               StringRef firstName, StringRef secondName) {
  Count excess = counter.count(first);
  add(excess, counter.count(second), -1);
  if (excess.empty())
    return true;
  bool isMore = excess.begin()->second > 0;
  if (llvm::any_of(excess,
                   [&](auto term) { return term.second > 0 != isMore; })) {
    if (isStrict)
      emitWarning(first.empty() ? second.front()->getLoc()
                                : first.front()->getLoc())
          << "cannot tell that this pipe has as many " << firstName << " as "
          << secondName << "; their counts are not verified";
    return false;
  }
  InFlightDiagnostic message = complain((isMore ? first : second).front());
  message << "expected this pipe to have as many " << firstName << " as "
          << secondName << ", found ";
  if (excess.size() == 1 && excess.begin()->first == 0)
    message << std::abs(excess.begin()->second) << " ";
  message << "more " << (isMore ? firstName : secondName)
          << "; a core may wait for ever";
  return false;
}

void TrafficCheck::checkUseAfterFree(Operation *pop,
                                     const DenseSet<Operation *> &frees) {
  Operand entry = Instruction(pop, chip).operand("entry");
  Operation *free = pop;
  while (free && !frees.contains(free))
    free = free->getNextNode();
  if (!free || !entry.isTile())
    return;
  SmallVector<Operation *> later;
  SmallVector<Value> names = {entry.value()};
  while (!names.empty())
    for (Operation *user : names.pop_back_val().getUsers()) {
      Instruction use(user, chip);
      if (use && use.sync() == SyncKind::Pop && user != pop)
        return;
      if (user->getNumResults() == 1 &&
          handles.getDerivation(user->getResult(0)))
        names.push_back(user->getResult(0));
      Operation *outer = free->getBlock()->findAncestorOpInBlock(*user);
      if (outer && free->isBeforeInBlock(outer) &&
          (use ? !use.pipes().empty() && use.sync() != SyncKind::Free
               : isa<func::CallOp>(user)))
        later.push_back(user);
    }
  if (!later.empty())
    (complain(later.back()) << "expected this tile to be used before its slot "
                               "is freed; the producer may overwrite it")
            .attachNote(free->getLoc())
        << "it is freed here";
}

void TrafficCheck::checkOrder(ArrayRef<Operation *> pops,
                              ArrayRef<Operation *> frees) {
  Holding held = followSlots(pops, frees);
  if (!held.isKnown) {
    if (isStrict)
      emitWarning(pops.front()->getLoc(),
                  "cannot tell how many slots are held at once; the order of "
                  "pops and frees is not verified");
  } else if (held.least < 0) {
    complain(frees.front()) << "expected each free to follow a pop";
  } else if (held.most > info.slots) {
    complain(pops.front()) << "expected at most " << info.slots
                           << " slots to be held at once, found " << held.most
                           << "; a core may wait for ever";
  } else if (held.most == 1 && !info.global) {
    DenseSet<Operation *> all(frees.begin(), frees.end());
    for (Operation *pop :
         all.size() < pops.size() ? ArrayRef<Operation *>() : pops)
      checkUseAfterFree(pop, all);
  }
}

/// Whether `op` runs on the first trip of the loops round it, if it ever does.
static bool runsAtOnce(Operation *op) {
  while (!isa<func::FuncOp>(op = op->getParentOp())) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop && !getSectionCore(op))
      return false;
    if (!loop)
      continue;
    std::optional<APInt> trips = loop.getStaticTripCount();
    if (trips ? trips->isZero() : bool(loop->getParentOfType<scf::ForOp>()))
      return false;
  }
  return true;
}

/// The first of `ops` in the text, or null.
static Operation *findFirst(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> wanted(ops.begin(), ops.end());
  Operation *first = nullptr;
  if (!ops.empty())
    ops.front()->getParentOfType<func::FuncOp>().walk([&](Operation *op) {
      first = op;
      return wanted.contains(op) ? WalkResult::interrupt()
                                 : WalkResult::advance();
    });
  return first;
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
  if (!tile.isTile() || (isPush && info.epilogue))
    return;
  bool isSplit = isPush && transfer.attr("split").value();
  auto measure = [&](int64_t rows, int64_t cols) {
    // On the chip, the rows of a slot keep their pitch.
    int64_t elements = !info.global && !isPush && tile->isRowMajor() &&
                               !tile->isBoxed() && rows && cols
                           ? (rows - 1) * tile->cols + cols
                           : rows * cols;
    int64_t bytes = elements * tile->elementBits() / 8;
    return !isSplit               ? bytes
           : tile.in(Memory::Vec) ? 2 * bytes
           : info.global          ? bytes
                                  : bytes / 2;
  };
  auto [rows, cols] = handles.getValidShape(tile.value());
  int64_t bytes = measure(rows.value_or(0), cols.value_or(0));
  int64_t most = measure(rows.value_or(tile->rows), cols.value_or(tile->cols));
  if (bytes <= info.slotBytes) {
    if (isStrict && most > info.slotBytes)
      emitWarning(transfer->getLoc())
          << "this tile may hold " << most << " valid bytes; that it "
          << "fits slot_size = " << info.slotBytes << " is not verified";
    return;
  }
  // With an epilogue, the tile is certain to fill its slot.
  valid &= !info.epilogue;
  (info.epilogue ? emitError(transfer->getLoc())
                 : complain(transfer.getOperation()))
      << "expected a slot to hold the " << bytes
      << " bytes of this tile, found slot_size = " << info.slotBytes;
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
    bool reuses = popped.size() > popped.contains(0) || popped[0] > info.slots;
    if (needsFrees && ends.size() <= 2 &&
        (!(reuses || pops[side].empty()) ||
         checkCounts(pops[side], frees[side], "pops", "frees")) &&
        !pops[side].empty() && (isPaired || ends.size() == 1))
      checkOrder(pops[side], frees[side]);
  }

  // Where data goes both ways, one core must begin by sending.
  auto findOpeningPop = [&](unsigned side) -> Operation * {
    Operation *first = findFirst(llvm::to_vector(
        llvm::concat<Operation *const>(pops[side], pushes[side])));
    return llvm::is_contained(pops[side], first) && runsAtOnce(first) ? first
                                                                      : nullptr;
  };
  if (isPaired && !pushes[0].empty() && !pushes[1].empty() && findOpeningPop(0))
    if (Operation *pop = findOpeningPop(1))
      complain(pop) << "expected one core to push before it pops, found that "
                       "both pop first; they wait for ever";
  return success(valid);
}

LogicalResult pto::checkTraffic(ArrayRef<const FifoEnd *> ends, bool isStrict,
                                Handles &handles) {
  return TrafficCheck(ends, isStrict, handles).run();
}
