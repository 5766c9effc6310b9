//===- ValidShapes.cpp - The elements that an op reads and writes ---------===//

#include "ValidShapes.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// A tile with more uses than this has an unknown shape once it is resized.
static constexpr unsigned maxUses = 256;

Shape ValidShapes::getUnknown(TileBufType tile) {
  return {forms.unknown(Lag::sameIteration().depth - 1, {0, tile->rows}),
          forms.unknown(Lag::sameIteration().depth - 1, {0, tile->cols})};
}

Shape ValidShapes::getInitial(Value tile) {
  if (auto known = initial.find(tile); known != initial.end())
    return known->second;
  auto type = cast<TileBufType>(tile.getType());
  auto [rows, cols] = Handles::getInitialValidShape(tile);
  auto getForm = [&](ValidExtent extent) {
    return extent.constant ? forms.constant(*extent.constant)
                           : forms.get(extent.value);
  };
  if ((rows.constant || rows.value) && (cols.constant || cols.value))
    return initial[tile] = {getForm(rows), getForm(cols)};
  // Another view of all the bytes of a tile is valid if that tile is.
  std::optional<Derivation> step = handles.getDerivation(tile);
  auto source = step && step->terms.empty() && !handles.canResize(step->source)
                    ? cast<TileBufType>(step->source.getType())
                    : TileBufType();
  Shape shape =
      source && ShapedType::isDynamic(type->validRows) &&
              ShapedType::isDynamic(type->validCols) &&
              source->bytes() == type->bytes() &&
              isWhole(getInitial(step->source), source)
          ? Shape{forms.constant(type->rows), forms.constant(type->cols)}
          : getUnknown(type);
  return initial[tile] = shape;
}

void ValidShapes::noteResize(Operation *op) {
  lastResizes[op->getOperand(0)] = op;
}

Shape ValidShapes::get(Value tile, Operation *op) {
  if (!handles.canResize(tile))
    return getInitial(tile);
  auto type = cast<TileBufType>(tile.getType());
  Operation *last = lastResizes.lookup(tile);
  Operation *around = (last ? last->getBlock() : tile.getParentBlock())
                          ->findAncestorOpInBlock(*op);
  if (!around || tile.hasNUsesOrMore(maxUses))
    return getUnknown(type);
  // A resize later in a loop counts on the next trip, and a callee may resize.
  Operation *loop = nullptr;
  for (Operation *each = op; each != around;)
    if (each = each->getParentOp(); isa<LoopLikeOpInterface>(each))
      loop = each;
  for (Operation *user : tile.getUsers())
    if (isa<CallOpInterface>(user) ||
        (loop && isa<SetValidShapeOp>(user) && loop->isAncestor(user)))
      return getUnknown(type);
  if (!last)
    return getInitial(tile);
  auto resize = cast<SetValidShapeOp>(last);
  return {forms.get(resize.getValidRow()), forms.get(resize.getValidCol())};
}

/// All dimensions but the last count as rows.
Shape ValidShapes::getViewShape(Value view) {
  ArrayRef<int64_t> sizes = cast<ViewType>(view.getType()).getShape();
  auto window = view.getDefiningOp<PartitionViewOp>();
  Shape shape = {forms.constant(1), forms.constant(1)};
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    Linear extent = ShapedType::isStatic(size) ? forms.constant(size)
                    : window && window.getSizes().size() == sizes.size()
                        ? forms.get(window.getSizes()[axis])
                        : forms.unknown(Lag::sameIteration().depth - 1);
    Linear &side = shape[axis + 1 == sizes.size()];
    side = forms.multiply(side, extent);
  }
  return shape;
}

Shape ValidShapes::getOperandShape(Value operand, Operation *op) {
  return isa<ViewType>(operand.getType()) ? getViewShape(operand)
                                          : get(operand, op);
}

bool ValidShapes::startsAtZero(const Instruction &op, unsigned axis) {
  int offset = op.spec().window[axis + 1];
  return offset < 0 || getConstant(op.operand(offset).value()) == 0;
}

static bool isOne(const Linear &extent) {
  return extent.terms.empty() && extent.constant == 1;
}

/// The tiles and views whose data `op` reads or writes, other than `except`.
static SmallVector<Value, 4> getOthers(const Instruction &op, Value except,
                                       bool onlySources) {
  SmallVector<Value, 4> others;
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Operand operand = op.operand(index);
    if (!operand.isTile() && !operand.isView())
      continue;
    if (Role role = op.role(index);
        onlySources ? reads(role) : role != Role::None && role != Role::Scratch)
      for (Value value : operand.values())
        if (value != except)
          others.push_back(value);
  }
  return others;
}

/// The factors of a product, or nulls.
static std::array<Value, 2> getFactors(const Instruction &op) {
  std::array<Value, 2> factors;
  if (op.pipes() == Pipes{Pipe::M})
    for (Value operand : op->getOperands())
      if (auto tile = dyn_cast<TileBufType>(operand.getType());
          tile &&
          (tile->memory == Memory::Left || tile->memory == Memory::Right))
        factors[tile->memory == Memory::Right] = operand;
  return factors;
}

bool ValidShapes::writesAllValid(const Instruction &op, Value tile) {
  Fill fill = op.spec().getFill(op);
  if (fill != Fill::FromSources)
    return fill == Fill::Always;
  Operation *at = op.getOperation();
  Shape own = get(tile, at);
  if (auto [left, right] = getFactors(op); left && right)
    return isAtMost(own[0], get(left, at)[0]) &&
           isAtMost(own[1], get(right, at)[1]);

  // Some calls take an extent from a source. One of length 1 is broadcast, and
  // rows are reduced to one column. A source without rows may end the call.
  std::array<bool, 2> isReached = {false, isOne(own[1])};
  for (Value source : getOthers(op, Value(), /*onlySources=*/true)) {
    Shape shape = getOperandShape(source, at);
    auto type = dyn_cast<TileBufType>(source.getType());
    for (unsigned axis : {0, 1}) {
      bool isFull = type && isWhole(shape, type, axis);
      bool reaches = isAtMost(own[axis], shape[axis]) &&
                     (isFull || startsAtZero(op, axis));
      isReached[axis] |= reaches;
      if (!reaches && !isFull &&
          (!type || (!isOne(shape[axis]) && !isOne(own[axis]))))
        return false;
    }
  }
  return isReached[0] && isReached[1];
}

bool ValidShapes::readsOnlyValid(const Instruction &op, Value tile) {
  Operation *at = op.getOperation();
  auto type = cast<TileBufType>(tile.getType());
  Shape own = get(tile, at);
  if (op.spec().readsOnlyValid || isWhole(own, type))
    return true;
  if (auto [left, right] = getFactors(op); left && right)
    return tile == left ||
           (tile == right ? isAtMost(get(left, at)[1], own[0])
                          : isAtMost(get(left, at)[0], own[0]) &&
                                isAtMost(get(right, at)[1], own[1]));

  // A call may take its extent from any other operand. One that has no other
  // tile and no view goes by an offset or a slot.
  SmallVector<Value, 4> others = getOthers(op, tile, /*onlySources=*/false);
  if (others.empty())
    return op.getDestination() == tile;
  return llvm::all_of(others, [&](Value other) {
    Shape shape = getOperandShape(other, at);
    return llvm::all_of(llvm::seq(2U), [&](unsigned axis) {
      return isWhole(own, type, axis) ||
             (startsAtZero(op, axis) &&
              (isAtMost(shape[axis], own[axis]) ||
               (isOne(shape[axis]) && other == op.getDestination())));
    });
  });
}
