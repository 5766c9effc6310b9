//===- Pair.cpp - Pairs the ends of cross-core pipes ----------------------===//

#include "Ends.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/ScalarOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::pto;

/// The ends of one pipe. One may be in another file, and one consumer may serve
/// several kernels.
using Fifo = SmallVector<const FifoEnd *, 2>;

/// The function or section whose core holds this end.
static Operation *getHolder(const FifoEnd &end) {
  Operation *op = end.init->getParentOp();
  while (!isa<func::FuncOp>(op) && !getSectionCore(op))
    op = op->getParentOp();
  return op;
}

/// Ends belong together if they share a reserved buffer or, having none, an id.
static FailureOr<SmallVector<Fifo>> findFifos(ModuleOp module,
                                              ArrayRef<FifoEnd> ends) {
  SymbolTableCollection symbols;
  // A buffer, or else an id and a direction.
  using Key = std::pair<Operation *, std::pair<int64_t, int64_t>>;
  llvm::MapVector<Key, Fifo> fifos;
  DenseMap<Operation *, Key> keys;
  for (const FifoEnd &end : ends) {
    Key key = {nullptr, {end.id.value_or(0), end["dir_mask"]}};
    for (Value operand : end.init->getOperands()) {
      ReserveBufferOp buffer = findReservation(operand, symbols);
      if (!buffer)
        continue;
      auto known = keys.try_emplace(buffer, key.first ? key : Key(buffer, {}))
                       .first->second;
      if (key.first && known != key)
        return end.init->emitError("expected both ends of a pipe to name the "
                                   "same two buffers, found only ")
               << buffer.getNameAttr() << " at the other end";
      key = known;
    }
    if (!key.first && !end.id && !end.init.attr("flag_base"))
      return end.init->emitError("expected a pipe with a flag_base, or with a "
                                 "reserved buffer that leads to its peer");
    if (!key.first && !end.id)
      key = Key(end.init.getOperation(), {});
    if (end.getEpilogue() && !key.first)
      return end.init->emitError("expected a pipe with an epilogue to have a "
                                 "reserved buffer that leads to its peer");
    fifos[key].push_back(&end);
  }
  // An import that opens no pipe leaves the other end waiting for ever.
  WalkResult result =
      module.walk([&](ImportReservedBufferOp import) -> WalkResult {
        auto key = keys.find(findReservation(import, symbols));
        if (key == keys.end() || !import->use_empty() ||
            fifos[key->second].size() > 1)
          return WalkResult::advance();
        return fifos[key->second].front()->init->emitError(
                   "expected the peer that imports buffer ")
               << import.getNameAttr() << " to open its end of this pipe";
      });
  if (result.wasInterrupted())
    return failure();
  return llvm::to_vector(llvm::make_second_range(fifos));
}

static LogicalResult checkAgreement(const Fifo &fifo) {
  const FifoEnd &first = *fifo.front();
  SmallPtrSet<Operation *, 2> holders;
  for (const FifoEnd *end : fifo) {
    if (!holders.insert(getHolder(*end)).second)
      return end->init->emitError(
          "expected each pipe of a kernel to have a buffer of its own");
    for (StringRef name : {"dir_mask", "slot_size", "slot_num", "flag_base"}) {
      if ((*end)[name] == first[name] || !end->init.attr(name) ||
          !first.init.attr(name))
        continue;
      InFlightDiagnostic error =
          end->init->emitError("expected both ends of a pipe to have one ")
          << name << ", found " << first[name] << " and " << (*end)[name];
      error.attachNote(first.init->getLoc()) << "the other end";
      return error;
    }
  }
  return success();
}

/// Whether every tile goes whole to one vector core. Both ends must agree,
/// since it decides how many signals the cube waits for.
static LogicalResult settleSplitting(const Fifo &fifo) {
  std::optional<bool> unsplit;
  auto agree = [&](Operation *op, bool value) {
    if (unsplit.value_or(value) == value)
      return unsplit = value, true;
    op->emitError(
        "expected a pipe to be split or unsplit throughout, found both");
    return false;
  };
  for (const FifoEnd *end : fifo)
    if (end->init.attr("nosplit") &&
        !agree(end->init.getOperation(), (*end)["nosplit"]))
      return failure();
  for (const FifoEnd *end : fifo)
    for (const Instruction &op : end->getTransfers())
      if (!agree(op.getOperation(), op.attr("split").value() == 0))
        return failure();

  for (const FifoEnd *end : fifo) {
    Builder builder(end->init.getOperation());
    end->init->setAttr("nosplit", builder.getBoolAttr(unsplit.value_or(false)));
    // A direct, unsplit pipe reaches only the first vector core. The second
    // must not wait on it, unless the kernel tells the two apart itself.
    Operation *holder = getHolder(*end);
    if (unsplit.value_or(false) && end->init.chip().hasDirectFifos &&
        getDeclaredCore(holder) == Core::Vector &&
        !end->init->getParentOfType<func::FuncOp>()
             ->walk([](GetSubBlockIdxOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      holder->setAttr(firstSubBlockAttrName, builder.getUnitAttr());
  }
  return success();
}

/// Each direction takes two flags, which no other pipe of either function may
/// use. `used` has a bit for each flag of a function.
static LogicalResult assignFlags(const Fifo &fifo,
                                 DenseMap<Operation *, unsigned> &used) {
  auto usedBy = [&](const FifoEnd *end) -> unsigned & {
    return used[getHolder(*end)];
  };
  unsigned taken = 0, count = (*fifo.front())["dir_mask"] == 3 ? 4 : 2;
  std::optional<int64_t> given;
  for (const FifoEnd *end : fifo) {
    taken |= usedBy(end);
    if (end->init.attr("flag_base"))
      given = (*end)["flag_base"];
  }
  auto getMask = [&](int64_t base) { return ((1U << count) - 1) << base; };
  auto fits = [&](int64_t base) {
    return base >= 0 && base <= numCrossCoreFlags - count;
  };
  int64_t base = given.value_or(0);
  while (!given && fits(base) && taken & getMask(base))
    base += 2;
  if (!fits(base) || taken & getMask(base))
    return fifo.front()->init->emitError("expected ")
           << count << " free cross-core flags for this pipe, among the "
           << numCrossCoreFlags << " that a kernel's pipes share";
  for (const FifoEnd *end : fifo) {
    usedBy(end) |= getMask(base);
    end->init->setAttr(
        "flag_base",
        Builder(end->init.getOperation()).getI32IntegerAttr(int32_t(base)));
  }
  return success();
}

LogicalResult pto::pairFifos(ModuleOp module, ArrayRef<FifoEnd> ends,
                             bool isStrict) {
  FailureOr<SmallVector<Fifo>> fifos = findFifos(module, ends);
  if (failed(fifos))
    return failure();
  // Given flags come first, and low-level pipes, which have no id, last. Pipes
  // without on-chip buffers are known to their peers only by id, so they go in
  // that order, and the rest in program order.
  auto getRank = [](const Fifo &fifo) {
    bool given = llvm::any_of(fifo, [](const FifoEnd *end) {
      return bool(end->init.attr("flag_base"));
    });
    const FifoEnd *end = fifo.front();
    return std::tuple(!given, !end->id,
                      end->init.operand("local_addr") ? std::nullopt : end->id,
                      end);
  };
  llvm::sort(*fifos, [&](const Fifo &a, const Fifo &b) {
    return getRank(a) < getRank(b);
  });
  DenseMap<Operation *, unsigned> used;
  Handles handles(getChip(module));
  for (const Fifo &fifo : *fifos)
    if (failed(checkAgreement(fifo)) || failed(settleSplitting(fifo)) ||
        failed(assignFlags(fifo, used)) || failed(prepareFixpipe(fifo)) ||
        failed(checkTraffic(fifo, isStrict, handles)))
      return failure();
  return success();
}
