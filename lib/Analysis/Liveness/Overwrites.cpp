//===- Overwrites.cpp - What an op leaves of the tiles that it writes -----===//

#include "pto/Analysis/Overwrites.h"

using namespace mlir;
using namespace mlir::pto;

static bool isAllValid(Value tile, Handles &handles) {
  auto type = cast<TileBufType>(tile.getType());
  auto [rows, cols] = handles.getValidShape(tile);
  return rows == type->rows && cols == type->cols;
}

bool pto::overwritesAll(const Instruction &op, Value written,
                        Handles &handles) {
  if (!isAllValid(written, handles))
    return false;
  // Some calls take their extent from a source, and leave the rest of a larger
  // result alone.
  auto type = cast<TileBufType>(written.getType());
  bool hasSource = false, rowsCovered = false, colsCovered = false;
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    for (Value source : op.operand(index).values()) {
      if (auto view = dyn_cast<ViewType>(source.getType()))
        return ShapedType::isStaticShape(view.getShape()) &&
               ShapedType::getNumElements(view.getShape()) >=
                   type->rows * type->cols;
      auto tile = dyn_cast<TileBufType>(source.getType());
      if (!tile || !reads(op.role(index)))
        continue;
      if (!isAllValid(source, handles))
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
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Operand operand = op.operand(index);
    Role role = operand.isTile() ? op.role(index) : Role::None;
    if (!writes(role) || role == Role::Scratch)
      continue;
    if (result || role != Role::Write || !operand.in(Memory::Vec) ||
        op.keepsApart(index))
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
  auto [rowsOfA, colsOfA] = Handles::getInitialValidShape(a);
  auto [rowsOfB, colsOfB] = Handles::getInitialValidShape(b);
  auto mayEqual = [](ValidExtent x, ValidExtent y) {
    return !x.constant || !y.constant || x.constant == y.constant;
  };
  return getGeometry(a) == getGeometry(b) && mayEqual(rowsOfA, rowsOfB) &&
         mayEqual(colsOfA, colsOfB);
}
