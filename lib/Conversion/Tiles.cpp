//===- Tiles.cpp - Lowers the ops that make and place tiles ---------------===//

#include "Lowering.h"

#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

static Code times(Code code, int64_t factor) {
  return factor == 1 ? code : code << " * " << factor;
}

/// Declares the object for a tile. Only its dynamic extents use `valid`.
Value Lowering::declareTile(Name name, TileBufType tile,
                            const std::array<Code, 2> &valid) {
  const CppType &type = *module.types.get(tile);
  SmallVector<Code, 2> arguments;
  for (auto [extent, given, factor] :
       llvm::zip(std::array{tile->validRows, tile->validCols}, valid,
                 tile->getPacking())) {
    if (ShapedType::isDynamic(extent))
      arguments.push_back(times(given, factor));
    else if (hasEmptyValidShape(tile.getInfo()))
      arguments.emplace_back() << extent * factor;
  }
  return writer.declareCall(name, type, type.name, arguments);
}

Value Lowering::makeTile(Value result, const std::array<Code, 2> &valid) {
  TileBufType tile = module.handles.getStorageType(result);
  Value object = declareTile(result, tile, valid);
  bind(result, object, *module.types.get(tile));
  return object;
}

/// Whether a variable that is named after `owner` may stand for `tile` too. Two
/// tiles that the author has named keep one each, and so do those of two
/// tensors.
static bool mayShare(Value owner, Value tile) {
  if (isAnonymous(owner) || isAnonymous(tile))
    return true;
  StringRef first = getTensorOf(owner), second = getTensorOf(tile);
  return isNumbered(tile) &&
         (first.empty() || second.empty() || first == second);
}

void Lowering::makeOrShareTile(Value result,
                               function_ref<void(Value)> placeIt) {
  Handles &handles = module.handles;
  std::array<ValidExtent, 2> valid = Handles::getInitialValidShape(result);
  std::optional<int64_t> address = handles.getFixedAddress(result);
  std::optional<Allocation> made = handles.getAllocation(result);
  if ((!address && !made) || handles.canMove(result) ||
      handles.canResize(result))
    return placeIt(makeTile(result, spellValidShape(valid)));
  auto getExtent = [&](ValidExtent extent) {
    return extent.constant ? integer(*extent.constant) : get(extent.value);
  };
  TileBufType type = handles.getStorageType(result);
  std::tuple key = {Type(type),
                    address ? integer(*address) : get(made->address),
                    getExtent(valid[0]), getExtent(valid[1])};
  constexpr unsigned maxTries = 8;
  auto equal = reusable.begin(key);
  for (unsigned tries = 0; tries < maxTries && equal != reusable.end();
       ++tries, ++equal) {
    if (!mayShare(writer.getSource(*equal), result))
      continue;
    writer.share(*equal, result);
    return bind(result, *equal, *module.types.get(type));
  }
  placeIt(makeTile(result, spellValidShape(valid)));
  reusable.insert(key, get(result));
}

std::pair<Value, const CppType *> Lowering::makeAlias(const Instruction &op,
                                                      unsigned index) {
  Value tile = op.operand(index).value();
  Adaptation::Kind kind = op.adaptation(index).kind;
  TileBufType type = module.handles.getPassedType(op, index);
  if (kind == Adaptation::Like &&
      module.types.get(type) == module.getType(tile))
    return {get(tile), module.types.get(type)};
  std::array valid = {readValidExtent(tile, true),
                      readValidExtent(tile, false)};
  if (kind == Adaptation::Transposed)
    std::swap(valid[0], valid[1]);
  Value object = declareTile({tile, "alias"}, type, valid);
  place(object, tile);
  return {object, module.types.get(type)};
}

std::array<Code, 2>
Lowering::spellValidShape(const std::array<ValidExtent, 2> &valid) {
  auto spell = [&](ValidExtent extent) {
    return extent.constant ? Code() << *extent.constant
                           : Code() << get(extent.value);
  };
  return {spell(valid[0]), spell(valid[1])};
}

Code Lowering::readValidExtent(Value tile, bool ofRows) {
  auto type = cast<TileBufType>(tile.getType());
  int64_t extent = ofRows ? type->validRows : type->validCols;
  if (ShapedType::isStatic(extent))
    return Code() << extent;
  return Code() << get(tile) << (ofRows ? ".GetValidRow()" : ".GetValidCol()")
                << (type->getPacking()[!ofRows] == 2 ? " / 2" : "");
}

/// Puts `object` at `base`, an address or another tile, plus the products in
/// `terms`.
void Lowering::place(Value object, Value base,
                     ArrayRef<Derivation::Term> terms) {
  Code address;
  auto add = [&]() -> Code & {
    return address << (address.text.empty() ? "" : " + ");
  };
  uint64_t offset = 0;
  bool isTile = isa<TileBufType>(base.getType());
  if (std::optional<int64_t> constant =
          isTile ? module.handles.getFixedAddress(base) : getConstant(base))
    offset = *constant;
  else if (isTile)
    address << "(uint64_t) " << get(base) << ".data()";
  else
    address << get(base);
  if (isTile && !address.text.empty() && module.handles.mayBePopped(base))
    module.overloads.insert("TASSIGN");
  for (auto [index, stride, limit] : terms) {
    if (std::optional<int64_t> constant = getConstant(index))
      offset += uint64_t(*constant) * stride;
    else
      add() << get(index) << " * " << stride;
  }
  if (address.text.empty() || offset)
    add() << int64_t(offset);
  writer.update(object,
                writer.callStatement("TASSIGN", {Code() << object, address}));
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
  // The simulator's also keeps the element type, except among integers.
  bool keepsElements =
      before->element == after->element ||
      (before->element.isInteger() && after->element.isInteger());
  auto getSize = [](TileBufType t) {
    return t->rows * t->cols * t->elementBytes() *
           llvm::product_of(t->getPacking());
  };
  if (!keepsElements || getSize(storage) != getSize(after) ||
      before->isBoxed() != after->isBoxed()) {
    place(object, from);
    return success();
  }
  writer.update(object,
                writer.callStatement("TRESHAPE",
                                     {Code() << object, Code() << get(from)}));
  return success();
}

std::optional<LogicalResult> Lowering::lowerTileOp(Operation *op) {
  Value result = op->getNumResults() ? op->getResult(0) : Value();
  if (auto made =
          result ? module.handles.getAllocation(result) : std::nullopt) {
    if (!made->address)
      return op->emitOpError("has no address; plan memory first");
    // A multi-buffer has no object; each slot has its own.
    if (isa<TileBufType>(result.getType()))
      makeOrShareTile(result,
                      [&](Value object) { place(object, made->address); });
  } else if (auto step =
                 result ? module.handles.getDerivation(result) : std::nullopt) {
    if (step->terms.empty())
      return lowerReshape(step->source, result);
    std::optional<Allocation> slots =
        module.handles.getAllocation(step->source);
    if (step->isSlot && !slots)
      return op->emitOpError("expects a source from pto.alloc_multi_tile");
    makeOrShareTile(result, [&](Value object) {
      place(object, step->isSlot ? slots->address : step->source, step->terms);
    });
  } else if (isa<DeclareTileOp>(op)) {
    makeTile(result, spellValidShape(Handles::getInitialValidShape(result)));
  } else if (auto moved = dyn_cast<TAssignOp>(op)) {
    bind(moved, get(moved.getSource()), getTypeOf(moved.getSource()));
    place(get(moved), moved.getAddr());
  } else if (auto resize = dyn_cast<SetValidShapeOp>(op)) {
    Value tile = resize.getSource();
    auto given = [](Value extent) {
      return ValidExtent{getConstant(extent), extent};
    };
    auto [rows, cols] = spellValidShape(
        {given(resize.getValidRow()), given(resize.getValidCol())});
    auto [perRow, perCol] = cast<TileBufType>(tile.getType())->getPacking();
    writer.update(get(tile),
                  writer.statement(Code() << get(tile) << ".SetValidShape("
                                          << times(rows, perRow) << ", "
                                          << times(cols, perCol) << ")"));
  } else if (isa<GetValidShapeOp, TileValidRowsOp, TileValidColsOp>(op)) {
    for (OpResult extent : op->getResults())
      values[extent] = writer.declare(
          extent, *module.types.get(extent.getType()),
          readValidExtent(op->getOperand(0), extent.getResultNumber() == 0 &&
                                                 !isa<TileValidColsOp>(op)));
  } else {
    return std::nullopt;
  }
  return success();
}
