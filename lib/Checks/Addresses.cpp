//===- Addresses.cpp - Checks the addresses that the input gives ----------===//

#include "pto/Checks/Checks.h"

#include "pto/Analysis/Liveness.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/PipeOps.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

static LogicalResult checkFit(Operation *op, const Chip &chip, Memory memory,
                              int64_t address, int64_t bytes) {
  StringRef name = enums::MemoryMode[memory].spelling;
  if (address < 0 || address > chip[memory].bytes - bytes)
    return op->emitOpError("expects ")
           << describeValue(op->getResult(0)) << " to lie within the "
           << chip[memory].bytes << " bytes of " << name << " memory on "
           << chip.name << ", found " << bytes << " bytes at address "
           << address
           << (bytes > chip[memory].bytes
                   ? "; make it smaller"
                   : "; make it smaller, or place it lower");
  if (address % blockBytes)
    return op->emitOpError("expects an address that is a multiple of ")
           << blockBytes << ", found " << address << " for "
           << describeValue(op->getResult(0));
  return success();
}

static LogicalResult checkLevel(Operation *op, bool isGiven, unsigned level) {
  if (isGiven == (level == 3))
    return success();
  return op->emitOpError(
      isGiven ? "gives an address, which needs --pto-level=level3; at levels 1 "
                "and 2 the planner chooses them all"
              : "expects an address at --pto-level=level3, found none; give "
                "one, or let --pto-level=level2 choose them all");
}

static LogicalResult checkReservation(const Instruction &op, unsigned level) {
  AttrValue base = op.attr("base");
  int64_t size = op.attr("size").value();
  auto memory = op.attr("location").as<Memory>();
  if (bool(base) == bool(op.attr("autoAlloc").value()))
    return op->emitOpError("expects either auto = true or a base");
  if (size <= 0 || (memory != Memory::Vec && memory != Memory::Mat))
    return op->emitOpError("expects a positive size in vec or mat memory");
  if (failed(checkLevel(op.getOperation(), bool(base), level)))
    return failure();
  return checkFit(op.getOperation(), op.chip(), memory, base.value(), size);
}

/// Where addresses are given, an op that only ties two tiles must find them at
/// one.
static LogicalResult checkTie(const Instruction &op, Handles &handles) {
  Value from = op.operand(0).value(), to = op.operand(1).value();
  if (handles.shareAddress(from, to))
    return success();
  InFlightDiagnostic error =
      op->emitOpError("expects ")
      << describeValue(from) << " and " << describeValue(to)
      << " at one address, since the chip cannot copy within "
      << enums::MemoryMode[op.operand(0).memory()].spelling << " memory";
  std::optional<int64_t> first = handles.getFixedAddress(from),
                         second = handles.getFixedAddress(to);
  if (first && second)
    error << ", found " << *first << " and " << *second;
  return error << "; give both one address, or fill each tile on its own";
}

/// An update works on its result alone, wherever its source lies.
static void checkUpdate(const Instruction &op, Handles &handles) {
  Value from = op.operand(op.getTied()[0]).value(),
        to = op.operand(op.getTied()[1]).value();
  std::optional<int64_t> first = handles.getFixedAddress(from),
                         second = handles.getFixedAddress(to);
  if (first && second && first != second)
    emitWarning(op->getLoc(), "'")
        << op->getName() << "' op updates " << describeValue(to) << " at "
        << *second << " in place, and never reads " << describeValue(from)
        << " at " << *first << "; give both one address";
}

/// Warns of tiles that are live while the library overwrites the start of vec.
static void checkFixedScratch(func::FuncOp function, Handles &handles) {
  Liveness liveness(function, handles);
  auto isScratch = [](const Buffer &buffer) {
    auto op = dyn_cast<SpecOpInterface>(buffer.op);
    return op && op.getSpec().fixedScratchBytes;
  };
  SmallVector<const Buffer *> scratches;
  for (const Buffer &buffer : liveness.buffers)
    if (isScratch(buffer))
      scratches.push_back(&buffer);
  for (const Buffer &tile : liveness.buffers) {
    if (tile.memory != Memory::Vec || !tile.address || isScratch(tile))
      continue;
    for (Span span : tile.live) {
      auto *first =
          llvm::partition_point(scratches, [&](const Buffer *scratch) {
            return scratch->live[0].end < span.begin;
          });
      if (first == scratches.end() || (*first)->live[0].begin > span.end ||
          *tile.address >= (*first)->bytes)
        continue;
      emitWarning((*first)->op->getLoc())
          << "'" << (*first)->op->getName() << "' op overwrites the first "
          << (*first)->bytes << " bytes of vec memory, where "
          << getSpelling(tile.op->getResult(0))
          << " is in use; place that tile above them";
      break;
    }
  }
}

LogicalResult pto::checkAddresses(ModuleOp module, unsigned level,
                                  bool hasAutomaticSync) {
  const Chip &chip = getChip(module);
  Handles handles(chip);
  auto check = [&](Operation *op) -> LogicalResult {
    if (isa<ReserveBufferOp>(op))
      return checkReservation({op, chip}, level);
    if (level == 3 && !op->getNumResults()) {
      Instruction instruction(op, chip);
      if (instruction && instruction.onlyTies())
        return checkTie(instruction, handles);
      if (instruction && instruction.spec().tied[0] >= 0)
        checkUpdate(instruction, handles);
    }
    std::optional<Allocation> place =
        op->getNumResults() ? handles.getAllocation(op->getResult(0))
                            : std::nullopt;
    auto moved = dyn_cast<TAssignOp>(op);
    if (moved) {
      auto tile = cast<TileBufType>(moved.getType());
      place = {tile, 1, tile->bytes(), moved.getAddr()};
    }
    if (!place)
      return success();
    if (failed(checkLevel(op, bool(place->address), level)))
      return failure();
    if (moved && hasAutomaticSync)
      return op->emitOpError("moves a tile under every name that it has, which "
                             "--enable-insert-sync does not follow; use "
                             "pto.alloc_tile for each address");
    std::optional<int64_t> address = getConstant(place->address);
    return address
               ? checkFit(op, chip, place->tile->memory, *address, place->bytes)
               : success();
  };
  bool valid = true;
  for (auto function : module.getOps<func::FuncOp>()) {
    bool hasFixedScratch = false;
    function.walk([&](Operation *op) {
      valid &= succeeded(check(op));
      if (auto record =
              op->getNumResults() ? dyn_cast<SpecOpInterface>(op) : nullptr)
        hasFixedScratch |= record.getSpec().fixedScratchBytes != 0;
    });
    if (hasFixedScratch && level == 3)
      checkFixedScratch(function, handles);
  }
  return success(valid);
}
