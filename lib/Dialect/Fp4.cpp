//===- Fp4.cpp - The unit of a view of 4-bit floats -----------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

/// Whether `half` is computed from `whole`, or the other way round, so that
/// `whole` is twice as much.
static bool isTwice(Value whole, Value half) {
  Operation *quotient = half.getDefiningOp();
  if (isa_and_present<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(
          quotient) &&
      quotient->getOperand(0) == whole)
    return getConstant(quotient->getOperand(1)) == 2;
  auto product = whole.getDefiningOp<arith::MulIOp>();
  return product && llvm::is_contained(product->getOperands(), half) &&
         llvm::any_of(product->getOperands(),
                      [](Value factor) { return getConstant(factor) == 2; });
}

/// The valid extent that `tile` was last given on the way to `op`.
static ValidExtent getExtentAt(Value tile, unsigned axis, Operation *op) {
  SetValidShapeOp last;
  for (; op && !last; op = op->getParentOp())
    for (Operation *user : tile.getUsers())
      if (isa<SetValidShapeOp>(user) && user->getBlock() == op->getBlock() &&
          user->isBeforeInBlock(op) && (!last || last->isBeforeInBlock(user)))
        last = cast<SetValidShapeOp>(user);
  if (!last)
    return Handles::getInitialValidShape(tile)[axis];
  Value extent = axis ? last.getValidCol() : last.getValidRow();
  return {getConstant(extent), extent};
}

std::optional<Fp4Unit> Handles::findFp4Unit(Value view,
                                            const Instruction &transfer) {
  // Staging tiles say nothing of the data, which is then copied as bytes.
  if (transfer.pipes().size() > 1)
    return Fp4Unit::Pairs;
  Value tile = *llvm::find_if(transfer->getOperands(), [](Value operand) {
    return isa<TileBufType>(operand.getType());
  });
  auto type = cast<TileBufType>(tile.getType());
  ArrayRef<int64_t> shape = cast<ViewType>(view.getType()).getShape();
  Layout layout = getLayout(view);
  unsigned axis = layout != Layout::DN || shape.size() < 2;
  size_t dim = shape.size() - 2 + axis;
  auto window = view.getDefiningOp<PartitionViewOp>();
  Value size = window && window.getSizes().size() == shape.size()
                   ? window.getSizes()[dim]
                   : Value();
  ValidExtent valid = canResize(tile)
                          ? getExtentAt(tile, axis, transfer.getOperation())
                          : getInitialValidShape(tile)[axis];

  bool tileCountsPairs = type->elementBits() == 8;
  std::optional<int64_t> length =
      ShapedType::isStatic(shape[dim]) ? shape[dim] : getConstant(size);
  if (!length) {
    if (!size || !valid.value)
      return std::nullopt;
    if (tileCountsPairs ? size == valid.value : isTwice(valid.value, size))
      return Fp4Unit::Pairs;
    if (tileCountsPairs ? isTwice(size, valid.value) : size == valid.value)
      return Fp4Unit::Singles;
    return std::nullopt;
  }
  // The last extent of a boxed view is a line of one box.
  std::optional<int64_t> extents[] = {
      layout == Layout::NZ ? type->getBoxShape()[axis]
                           : std::optional<int64_t>(),
      valid.constant, axis ? type->cols : type->rows};
  for (std::optional<int64_t> extent : extents) {
    int64_t values = extent.value_or(-1) * (tileCountsPairs ? 2 : 1);
    if (*length == values)
      return Fp4Unit::Singles;
    if (*length == values / 2)
      return Fp4Unit::Pairs;
  }
  return std::nullopt;
}
