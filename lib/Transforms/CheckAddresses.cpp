//===- CheckAddresses.cpp - Checks the addresses that the input gives -----===//

#include "pto/Transforms/Transforms.h"

#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/PipeOps.h"

using namespace mlir;
using namespace mlir::pto;

static LogicalResult checkFit(Operation *op, const Chip &chip, Memory memory,
                              int64_t address, int64_t bytes) {
  StringRef name = modes::MemoryMode[memory].spelling;
  if (address < 0 || address > chip[memory].bytes - bytes)
    return op->emitOpError("expects to lie within the ")
           << chip[memory].bytes << " bytes of " << name << " memory on "
           << chip.name << ", found " << bytes << " bytes at address "
           << address;
  if (address % blockBytes)
    return op->emitOpError("expects an address that is a multiple of ")
           << blockBytes << ", found " << address;
  return success();
}

static LogicalResult checkLevel(Operation *op, bool isGiven, unsigned level) {
  if (isGiven == (level == 3))
    return success();
  return op->emitOpError(
      isGiven ? "gives an address, which needs --pto-level=level3; at levels 1 "
                "and 2 the planner chooses them all"
              : "expects an address at --pto-level=level3, found none");
}

static LogicalResult checkReservation(const Instruction &op, unsigned level) {
  Setting base = op.setting("base");
  int64_t size = op.setting("size").value();
  auto memory = op.setting("location").as<Memory>();
  if (bool(base) == bool(op.setting("autoAlloc").value()))
    return op->emitOpError("expects either auto = true or a base");
  if (size <= 0 || (memory != Memory::Vec && memory != Memory::Mat))
    return op->emitOpError("expects a positive size in vec or mat memory");
  if (failed(checkLevel(op.getOperation(), bool(base), level)))
    return failure();
  return checkFit(op.getOperation(), op.chip(), memory, base.value(), size);
}

LogicalResult pto::checkAddresses(ModuleOp module, unsigned level,
                                  bool hasAutomaticSync) {
  const Chip &chip = getChip(module);
  auto check = [&](Operation *op) -> LogicalResult {
    if (isa<ReserveBufferOp>(op))
      return checkReservation({op, chip}, level);
    if (!isa<AllocTileOp, AllocMultiTileOp, TAssignOp>(op))
      return success();
    Value address = Instruction(op, chip).operand("addr").value();
    if (failed(checkLevel(op, bool(address), level)))
      return failure();
    if (isa<TAssignOp>(op) && hasAutomaticSync)
      return op->emitOpError("moves a tile under every name that it has, which "
                             "--enable-insert-sync does not follow; use "
                             "pto.alloc_tile for each address");
    std::optional<int64_t> constant =
        address ? getConstant(address) : std::nullopt;
    if (!constant)
      return success();
    Type type = op->getResult(0).getType();
    auto multi = dyn_cast<MultiTileBufType>(type);
    TileBufType tile = multi ? multi.getSlotType() : cast<TileBufType>(type);
    int64_t earlier =
        multi ? (multi.getCount() - 1) * multi.getSlotStride(chip) : 0;
    return checkFit(op, chip, tile->memory, *constant, earlier + tile->bytes());
  };
  bool valid = true;
  module.walk([&](Operation *op) { valid &= succeeded(check(op)); });
  return success(valid);
}
