//===- NormaliseMoves.cpp - Rewrites copies, and adds scratch tiles -------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/IR/Builders.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/MatrixOps.h"
#include "pto/Dialect/MoveOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;

static bool isIdentity(TMovOp move, const Chip &chip, Handles &handles) {
  Value from = move.getSrc(), to = move.getDst();
  if (Instruction(move, chip).onlyTies())
    return handles.shareAddress(from, to);
  return from == to ||
         (from.getType() == to.getType() && handles.shareAddress(from, to) &&
          handles.getStorageType(from) == handles.getStorageType(to));
}

/// Where a copy works only along rows, a column-major one goes as its
/// transpose. So does a column that is copied to or from a row.
static void transposeColumnMajor(TMovOp move, const Chip &chip,
                                 Handles &handles) {
  auto needsIt = [&](Value tile) {
    auto type = cast<TileBufType>(tile.getType());
    return type->memory == Memory::Vec && !type->isRowMajor() &&
           !type->isBoxed() && handles.getStorageType(tile) == type;
  };
  if (!areColumnAndRow(move.getSrc().getType(), move.getDst().getType()) &&
      !(chip.copiesOnlyRows && llvm::all_of(move->getOperands(), needsIt)))
    return;
  OpBuilder builder(move);
  for (OpOperand &operand : move->getOpOperands()) {
    TileInfo info = cast<TileBufType>(operand.get().getType()).getInfo();
    if (info.isRowMajor())
      continue;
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

/// Puts the valid shape into the type of a tile, if it is a lasting constant.
static bool makeValidShapeStatic(Value tile, Handles &handles) {
  TileInfo info = cast<TileBufType>(tile.getType()).getInfo();
  if (info.validRows >= 0 && info.validCols >= 0)
    return true;
  auto alloc = tile.getDefiningOp<AllocTileOp>();
  auto [rows, cols] = handles.getValidShape(tile);
  // Any other user would have to change its type too.
  if (!alloc || rows <= 0 || cols <= 0 || handles.canMove(tile) ||
      !llvm::all_of(tile.getUsers(), [](Operation *user) {
        return isa<SpecOpInterface>(user) && !isa<CopyHandleOp>(user);
      }))
    return false;
  info.validRows = *rows;
  info.validCols = *cols;
  alloc.getValidRowMutable().clear();
  alloc.getValidColMutable().clear();
  tile.setType(TileBufType::get(tile.getContext(), info));
  return true;
}

/// The library may compare valid shapes as it compiles, and then takes a
/// dynamic extent for a huge one.
static void fixValidShapes(const Instruction &op, Handles &handles) {
  for (Value operand : op->getOperands()) {
    auto tile = dyn_cast<TileBufType>(operand.getType());
    if (tile && tile->memory == Memory::Vec &&
        !makeValidShapeStatic(operand, handles)) {
      emitWarning(op->getLoc())
          << "'" << op->getName()
          << "' op expects constant valid shapes for rows on " << op.chip().name
          << ", found " << Type(tile) << "; pto-isa may refuse the call";
      return;
    }
  }
}

void pto::normaliseMoves(ModuleOp module) {
  SmallVector<TMovOp> moves;
  SmallVector<TGetScaleAddrOp> placements;
  const Chip &chip = getChip(module);
  Handles handles(chip);
  module.walk([&](Operation *op) {
    if (auto move = dyn_cast<TMovOp>(op); move && op->getNumOperands() == 2)
      moves.push_back(move);
    else if (auto placement = dyn_cast<TGetScaleAddrOp>(op))
      placements.push_back(placement);
    else if (Instruction each(op, chip);
             each && each.spec().needsStaticValidShapes(each))
      fixValidShapes(each, handles);
  });
  llvm::for_each(placements, placeBeforeFilling);
  for (TMovOp move : moves) {
    if (isIdentity(move, chip, handles))
      move.erase();
    else
      transposeColumnMajor(move, chip, handles);
  }
}
