//===- Tiles.cpp - Lowers the ops that make and place tiles ---------------===//

#include "Lowering.h"

#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

static Code times(Code code, int64_t factor) {
  return factor == 1 ? code : code << " * " << factor;
}

/// Declares the object for a tile. Only its dynamic extents use `valid`.
Value Lowering::makeTile(Value result, const std::array<Code, 2> &valid) {
  TileBufType tile = module.handles.getStorageType(result);
  const CppType &type = *module.types.get(tile);
  Code code;
  code << type.name << "(";
  StringRef separator;
  for (auto [extent, given, factor] :
       llvm::zip(std::array{tile->validRows, tile->validCols}, valid,
                 tile->getPacking())) {
    if (ShapedType::isDynamic(extent))
      code << std::exchange(separator, ", ") << times(given, factor);
    else if (hasEmptyValidShape(tile.getInfo()))
      code << std::exchange(separator, ", ") << extent * factor;
  }
  Value object = writer.declare(result, type, code << ")");
  bind(result, object, type);
  return object;
}

/// The given extents, or else all of `tile`.
std::array<Code, 2> Lowering::getValidShape(Value tile, Value rows,
                                            Value cols) {
  auto type = cast<TileBufType>(tile.getType());
  std::array<Code, 2> valid;
  for (auto [code, given, whole] : llvm::zip(
           valid, std::array{rows, cols}, std::array{type->rows, type->cols})) {
    if (!given)
      code << whole;
    else if (std::optional<int64_t> constant = getConstant(given))
      code << *constant;
    else
      code << get(given);
  }
  return valid;
}

Code Lowering::readValidExtent(Value tile, bool ofRows) {
  auto type = cast<TileBufType>(tile.getType());
  int64_t extent = ofRows ? type->validRows : type->validCols;
  if (ShapedType::isStatic(extent))
    return Code() << extent;
  return Code() << get(tile) << (ofRows ? ".GetValidRow()" : ".GetValidCol()")
                << (type->getPacking()[!ofRows] == 2 ? " / 2" : "");
}

/// Puts `tile` at `base`, an address or another tile, plus the products in
/// `terms`.
void Lowering::place(Value tile, Value base,
                     ArrayRef<std::pair<Value, int64_t>> terms) {
  Code address;
  auto add = [&]() -> Code & {
    return address << (address.text.empty() ? "" : " + ");
  };
  uint64_t offset = 0;
  if (auto known = addresses.find(base); known != addresses.end())
    offset = known->second;
  else if (isa<TileBufType>(base.getType()))
    address << "(uint64_t) " << get(base) << ".data()";
  else if (std::optional<int64_t> constant = getConstant(base))
    offset = *constant;
  else
    address << get(base);
  for (auto [index, stride] : terms) {
    if (std::optional<int64_t> constant = getConstant(index))
      offset += uint64_t(*constant) * stride;
    else
      add() << get(index) << " * " << stride;
  }
  if (address.text.empty() && !movesTiles)
    addresses[tile] = int64_t(offset);
  if (address.text.empty() || offset)
    add() << int64_t(offset);
  writer.update(get(tile),
                Code() << "TASSIGN(" << get(tile) << ", " << address << ")");
}

/// A dynamic valid shape covers the same bytes as the source's. A line is a row
/// of a row-major tile, and a column of any other.
LogicalResult Lowering::lowerReshape(Value from, Value result) {
  auto before = cast<TileBufType>(from.getType());
  auto after = cast<TileBufType>(result.getType());
  TileBufType storage = module.handles.getStorageType(from);
  auto getLines = [](TileBufType t) {
    return t->isRowMajor() ? t->rows : t->cols;
  };
  if (storage != before && getLines(before) > 1)
    return result.getDefiningOp()->emitOpError(
        "expects a source whose bytes are consecutive, found a subview that "
        "keeps its parent's pitch");

  // Sizes count bytes, or halves of them where an element is one.
  int64_t unit =
      std::min({before->elementBits(), after->elementBits(), int64_t(8)});
  int64_t pitchBefore = before->bytes() * 8 / unit / getLines(before);
  int64_t pitch = after->bytes() * 8 / unit / getLines(after);
  int64_t sizeBefore = before->elementBits() / unit,
          size = after->elementBits() / unit;
  Code lines = readValidExtent(from, before->isRowMajor());
  Code length = readValidExtent(from, !before->isRowMajor());
  if ((pitchBefore != pitch || sizeBefore != size) &&
      (ShapedType::isDynamic(after->validRows) ||
       ShapedType::isDynamic(after->validCols))) {
    Value bytes = writer.declare(
        {result, "bytes"}, *module.types.get(writer.builder.getI64Type()),
        Code() << lines << " > 0 ? (" << lines << " - 1) * " << pitchBefore
               << " + " << length << " * " << sizeBefore << " : 0");
    lines = Code() << "(" << bytes << " + " << pitch - 1 << ") / " << pitch;
    length = Code() << "(" << bytes << " < " << pitch << " ? " << bytes << " : "
                    << pitch << ") / " << size;
  }
  Value object =
      makeTile(result, after->isRowMajor() ? std::array{lines, length}
                                           : std::array{length, lines});
  // TRESHAPE refuses to change the size, as pto-isa counts it, or the boxing.
  auto getSize = [](TileBufType t) {
    return t->rows * t->cols * t->elementBytes() *
           llvm::product_of(t->getPacking());
  };
  if (getSize(storage) != getSize(after) ||
      before->isBoxed() != after->isBoxed()) {
    place(result, from, {});
    return success();
  }
  writer.update(object,
                Code() << "TRESHAPE(" << object << ", " << get(from) << ")");
  if (auto known = addresses.find(from); known != addresses.end())
    addresses.insert({result, known->second});
  return success();
}

std::optional<LogicalResult> Lowering::lowerTileOp(Operation *op) {
  auto refuseUnplaced = [](Operation *alloc) {
    return alloc->emitOpError("has no address; plan memory first");
  };
  if (auto alloc = dyn_cast<AllocTileOp>(op)) {
    if (!alloc.getAddr())
      return refuseUnplaced(op);
    makeTile(alloc,
             getValidShape(alloc, alloc.getValidRow(), alloc.getValidCol()));
    place(alloc, alloc.getAddr(), {});
  } else if (auto declared = dyn_cast<DeclareTileOp>(op)) {
    makeTile(declared, getValidShape(declared, {}, {}));
  } else if (auto slot = dyn_cast<MultiTileGetOp>(op)) {
    auto multi = slot.getSource().getDefiningOp<AllocMultiTileOp>();
    if (!multi.getAddr())
      return refuseUnplaced(multi);
    makeTile(slot,
             getValidShape(slot, multi.getValidRow(), multi.getValidCol()));
    place(
        slot, multi.getAddr(),
        {{slot.getSlot(),
          cast<MultiTileBufType>(multi.getType()).getSlotStride(module.chip)}});
  } else if (auto window = dyn_cast<SubViewOp>(op)) {
    makeTile(window,
             getValidShape(window, window.getValidRow(), window.getValidCol()));
    auto strides =
        module.handles.getStorageType(window.getSource())->getByteStrides();
    place(window, window.getSource(),
          {{window.getOffsets()[0], strides[0]},
           {window.getOffsets()[1], strides[1]}});
  } else if (isa<TReshapeOp, BitcastOp>(op)) {
    return lowerReshape(op->getOperand(0), op->getResult(0));
  } else if (auto moved = dyn_cast<TAssignOp>(op)) {
    bind(moved, get(moved.getSource()), getTypeOf(moved.getSource()));
    place(moved, moved.getAddr(), {});
  } else if (auto resize = dyn_cast<SetValidShapeOp>(op)) {
    Value tile = resize.getSource();
    auto [rows, cols] =
        getValidShape(tile, resize.getValidRow(), resize.getValidCol());
    auto [perRow, perCol] = cast<TileBufType>(tile.getType())->getPacking();
    writer.statement(Code()
                     << get(tile) << ".SetValidShape(" << times(rows, perRow)
                     << ", " << times(cols, perCol) << ")");
  } else if (isa<GetValidShapeOp, TileValidRowsOp, TileValidColsOp>(op)) {
    for (OpResult result : op->getResults())
      values[result] = writer.declare(
          result, *module.types.get(result.getType()),
          readValidExtent(op->getOperand(0), result.getResultNumber() == 0 &&
                                                 !isa<TileValidColsOp>(op)));
  } else if (!isa<AllocMultiTileOp>(op)) {
    return std::nullopt;
  }
  return success();
}
