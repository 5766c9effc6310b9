//===- Moves.cpp - Rewrites copies, and adds scratch tiles ----------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/IR/Builders.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/GatherOps.h"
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

/// Puts the valid shape into the type of a tile, if it is a lasting constant.
static bool makeValidShapeStatic(Value tile) {
  TileInfo info = cast<TileBufType>(tile.getType()).getInfo();
  if (info.validRows >= 0 && info.validCols >= 0)
    return true;
  auto alloc = tile.getDefiningOp<AllocTileOp>();
  if (!alloc || !llvm::all_of(tile.getUsers(), [](Operation *user) {
        return isa<SpecOpInterface>(user) &&
               !isa<SetValidShapeOp, TAssignOp>(user);
      }))
    return false;
  for (auto [extent, given] : {std::pair(&info.validRows, alloc.getValidRow()),
                               std::pair(&info.validCols, alloc.getValidCol())})
    if (given && (*extent = getConstant(given).value_or(0)) <= 0)
      return false;
  alloc.getValidRowMutable().clear();
  alloc.getValidColMutable().clear();
  tile.setType(TileBufType::get(tile.getContext(), info));
  return true;
}

/// A5's library compares the valid shapes of a row gather or scatter as it
/// compiles, and takes a dynamic extent for a huge one.
static void fixRowIndexing(const Instruction &op) {
  if (op.setting("coalesce") == "elem")
    return;
  for (Value operand : op->getOperands()) {
    auto tile = dyn_cast<TileBufType>(operand.getType());
    if (tile && tile->memory == Memory::Vec && !makeValidShapeStatic(operand)) {
      emitWarning(op->getLoc())
          << "'" << op->getName()
          << "' op expects constant valid shapes for rows on a5, found "
          << Type(tile) << "; pto-isa may refuse the call";
      return;
    }
  }
}

void pto::normaliseMoves(ModuleOp module) {
  SmallVector<TMovOp> moves;
  SmallVector<TGetScaleAddrOp> placements;
  bool tilesStayPut = true, isA5 = getChip(module).isA5();
  module.walk([&](Operation *op) {
    tilesStayPut &= !isa<TAssignOp>(op);
    if (auto move = dyn_cast<TMovOp>(op); move && op->getNumOperands() == 2)
      moves.push_back(move);
    else if (auto placement = dyn_cast<TGetScaleAddrOp>(op))
      placements.push_back(placement);
    else if (isA5 && isa<MGatherOp, MScatterOp>(op))
      fixRowIndexing({op, Chip::get(Arch::A5)});
  });
  llvm::for_each(placements, placeBeforeFilling);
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
