//===- Moves.cpp - Rewrites copies, and adds scratch tiles ----------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/IR/Builders.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/MatrixOps.h"
#include "pto/Dialect/MoveOps.h"
#include "pto/Naming/Markers.h"

using namespace mlir;
using namespace mlir::pto;

static std::optional<int64_t> getFixedAddress(Value tile) {
  auto alloc = tile.getDefiningOp<AllocTileOp>();
  return alloc && alloc.getAddr() ? getConstant(alloc.getAddr()) : std::nullopt;
}

static bool isIdentity(TMovOp move, bool tilesStayPut) {
  Value from = move.getSrc(), to = move.getDst();
  return from == to || (tilesStayPut && from.getType() == to.getType() &&
                        getFixedAddress(from) &&
                        getFixedAddress(from) == getFixedAddress(to));
}

/// A5 copies vec tiles row by row, so a column-major copy goes as its
/// transpose.
static void transposeColumnMajor(TMovOp move) {
  auto needsIt = [](Value tile) {
    auto type = cast<TileBufType>(tile.getType());
    return type->memory == Memory::Vec && !type->isRowMajor() &&
           !type->isBoxed();
  };
  if (!llvm::all_of(move->getOperands(), needsIt))
    return;
  OpBuilder builder(move);
  for (OpOperand &operand : move->getOpOperands()) {
    TileInfo info = cast<TileBufType>(operand.get().getType()).getInfo();
    std::swap(info.rows, info.cols);
    std::swap(info.validRows, info.validCols);
    info.blayout = BLayout::RowMajor;
    operand.set(TReshapeOp::create(
        builder, deriveLocation(move, operand.get(), "rows"),
        TileBufType::get(move.getContext(), info), operand.get()));
  }
}

/// Front ends fill a scale tile and then place it, so the placing moves ahead
/// of the copy.
static void placeBeforeFilling(TGetScaleAddrOp op) {
  Operation *previous = nullptr;
  for (Operation *user : op.getDst().getUsers())
    if (user->getBlock() == op->getBlock() && user->isBeforeInBlock(op) &&
        (!previous || previous->isBeforeInBlock(user)))
      previous = user;
  auto fill = dyn_cast_if_present<TMovOp>(previous);
  if (!fill || fill.getDst() != op.getDst())
    return;
  // The tile that it follows may not exist yet at the copy.
  Operation *source = op.getSrc().getDefiningOp();
  if (source && source->getBlock() == op->getBlock() &&
      fill->isBeforeInBlock(source))
    fill->moveAfter(op);
  else
    op->moveBefore(fill);
}

void pto::normaliseMoves(ModuleOp module) {
  SmallVector<TMovOp> moves;
  SmallVector<TGetScaleAddrOp> placements;
  bool tilesStayPut = true;
  module.walk([&](Operation *op) {
    tilesStayPut &= !isa<TAssignOp>(op);
    if (auto move = dyn_cast<TMovOp>(op); move && op->getNumOperands() == 2)
      moves.push_back(move);
    else if (auto placement = dyn_cast<TGetScaleAddrOp>(op))
      placements.push_back(placement);
  });
  llvm::for_each(placements, placeBeforeFilling);
  bool isA5 = getChip(module).isA5();
  for (TMovOp move : moves) {
    if (isIdentity(move, tilesStayPut))
      move.erase();
    else if (isA5)
      transposeColumnMajor(move);
  }
}

LogicalResult pto::addScratch(ModuleOp module, unsigned level) {
  const Chip &chip = getChip(module);
  auto complete = [&](Operation *operation) -> WalkResult {
    Instruction op(operation, chip);
    TileBufType type = op ? op.spec().getScratchType(op) : TileBufType();
    unsigned slot = type ? op.spec().findSlot("tmp").value_or(0) : 0;
    if (!type || op.operand(slot) ||
        (level == 3 && op.spec().mayOmitScratch(op)))
      return WalkResult::advance();
    if (level == 3 && op.role(slot) != Role::None)
      return op->emitOpError(
                 "expects a tmp operand at --pto-level=level3, such as ")
             << type;
    OpBuilder builder(operation);
    Location loc = deriveLocation(operation, op.operand("dst").value(), "tmp");
    // A tile that the library ignores needs no address.
    op.fill(slot, level == 3
                      ? DeclareTileOp::create(builder, loc, type).getResult()
                      : AllocTileOp::create(builder, loc, type, Value(),
                                            Value(), Value()));
    return WalkResult::advance();
  };
  return failure(module.walk(complete).wasInterrupted());
}
