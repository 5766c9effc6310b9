//===- Effects.cpp - What an op leaves of the tiles that it writes --------===//

#include "Effects.h"

#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

using Extent = std::optional<int64_t>;

/// The valid rows and columns that `tile` is made with, where constant.
static std::array<Extent, 2> getValidShape(Value tile) {
  auto type = cast<TileBufType>(tile.getType());
  auto alloc = tile.getDefiningOp<AllocTileOp>();
  auto getExtent = [&](int64_t declared, Value given) -> Extent {
    if (declared != ShapedType::kDynamic)
      return declared;
    return given ? getConstant(given) : std::nullopt;
  };
  return {getExtent(type->validRows, alloc ? alloc.getValidRow() : Value()),
          getExtent(type->validCols, alloc ? alloc.getValidCol() : Value())};
}

static bool isAllValid(Value tile, const DenseSet<Value> &resized) {
  auto type = cast<TileBufType>(tile.getType());
  auto [rows, cols] = getValidShape(tile);
  return rows == type->rows && cols == type->cols && !resized.contains(tile);
}

bool pto::overwritesAll(const Instruction &op, Value written,
                        const DenseSet<Value> &resized) {
  if (!isAllValid(written, resized))
    return false;
  // Some calls take their extent from a source, and leave the rest of a larger
  // result alone.
  auto type = cast<TileBufType>(written.getType());
  bool hasSource = false, rowsCovered = false, colsCovered = false;
  for (unsigned slot = 0; slot < op.numSlots(); ++slot) {
    for (Value source : op.operand(slot).values()) {
      if (auto view = dyn_cast<ViewType>(source.getType()))
        return ShapedType::isStaticShape(view.getShape()) &&
               ShapedType::getNumElements(view.getShape()) >=
                   type->rows * type->cols;
      auto tile = dyn_cast<TileBufType>(source.getType());
      if (!tile || !reads(op.role(slot)))
        continue;
      if (!isAllValid(source, resized))
        return false;
      hasSource = true;
      rowsCovered |= tile->rows >= type->rows;
      colsCovered |= tile->cols >= type->cols;
    }
  }
  return !hasSource || (rowsCovered && colsCovered);
}

Value pto::getElementwiseResult(const Instruction &op) {
  Value result;
  for (unsigned slot = 0; slot < op.numSlots(); ++slot) {
    Operand operand = op.operand(slot);
    Role role = operand.isTile() ? op.role(slot) : Role::None;
    if (!writes(role) || role == Role::Scratch)
      continue;
    if (result || role != Role::Write || !operand.in(Memory::Vec) ||
        op.spec().apart >> slot & 1)
      return {};
    result = operand.value();
  }
  return result;
}

bool pto::haveSameElements(Value a, Value b) {
  auto getGeometry = [](Value tile) {
    auto type = cast<TileBufType>(tile.getType());
    return std::tuple(type->memory, type->rows, type->cols,
                      type->elementBytes(), type->blayout, type->slayout,
                      type->getByteStrides());
  };
  auto [rowsOfA, colsOfA] = getValidShape(a);
  auto [rowsOfB, colsOfB] = getValidShape(b);
  auto mayEqual = [](Extent x, Extent y) { return !x || !y || x == y; };
  return getGeometry(a) == getGeometry(b) && mayEqual(rowsOfA, rowsOfB) &&
         mayEqual(colsOfA, colsOfB);
}
