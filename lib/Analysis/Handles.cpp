//===- Handles.cpp - What lies beneath a tile or a view -------------------===//

#include "pto/Analysis/Handles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Analysis/ValueFlow.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

static TileBufType getWindowStorage(TileBufType window, TileBufType parent) {
  bool wholeLines = parent->isRowMajor() ? window->cols == parent->cols
                                         : window->rows == parent->rows;
  if (wholeLines)
    return window;
  TileInfo info = window.getInfo();
  info.rows = parent->rows;
  info.cols = parent->cols;
  return TileBufType::get(window.getContext(), info);
}

// Both searches enter a value as null first, which ends cycles through loops.

TileBufType Handles::getStorageType(Value tile) {
  auto type = cast<TileBufType>(tile.getType());
  if (tile.getDefiningOp<AllocTileOp>())
    return type;
  if (auto [entry, isNew] = storageTypes.try_emplace(tile); !isNew)
    return entry->second;
  SmallVector<Value> sources = getIncomingValues(tile);
  if (auto moved = tile.getDefiningOp<TAssignOp>())
    sources = {moved.getSource()};
  if (auto window = tile.getDefiningOp<SubViewOp>()) {
    TileBufType parent = getStorageType(window.getSource());
    type = parent ? getWindowStorage(type, parent) : parent;
  }
  for (Value source : sources)
    if ((type = getStorageType(source)))
      break;
  if (!type)
    storageTypes.erase(tile);
  return type ? storageTypes[tile] = type : type;
}

std::optional<Layout> Handles::findLayout(Value view) {
  Attribute given;
  SmallVector<Value> sources = getIncomingValues(view);
  if (Operation *op = view.getDefiningOp()) {
    given = op->getAttr("layout");
    if (auto window = dyn_cast<PartitionViewOp>(op))
      sources = {window.getSource()};
  } else if (auto function =
                 dyn_cast<func::FuncOp>(view.getParentBlock()->getParentOp());
             function && sources.empty()) {
    given = function.getArgAttr(cast<BlockArgument>(view).getArgNumber(),
                                layoutAttrName);
  }
  if (Attribute declared = cast<ViewType>(view.getType()).getLayout())
    given = declared;
  if (const ModeCase *layout = findCase(modes::LayoutMode, given))
    return Layout(layout->value);
  if (sources.empty())
    return Layout::ND;
  if (auto [entry, isNew] = layouts.try_emplace(view); !isNew)
    return entry->second;
  for (Value source : sources)
    if (std::optional<Layout> layout = findLayout(source))
      return layouts[view] = layout;
  layouts.erase(view);
  return std::nullopt;
}

Layout Handles::getLayout(Value view) {
  return findLayout(view).value_or(Layout::ND);
}

/// Whether `half` is computed from `whole`, or the other way round, so that
/// `whole` is twice as much.
static bool isTwice(Value whole, Value half) {
  Operation *quotient = half.getDefiningOp();
  if (isa_and_present<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(
          quotient))
    return quotient->getOperand(0) == whole &&
           getConstant(quotient->getOperand(1)) == 2;
  auto product = whole.getDefiningOp<arith::MulIOp>();
  return product && llvm::is_contained(product->getOperands(), half) &&
         llvm::any_of(product->getOperands(),
                      [](Value factor) { return getConstant(factor) == 2; });
}

std::optional<Fp4Unit> pto::findFp4Unit(Value view,
                                        const Instruction &transfer) {
  Value tile = *llvm::find_if(transfer->getOperands(), [](Value operand) {
    return isa<TileBufType>(operand.getType());
  });
  auto type = cast<TileBufType>(tile.getType());
  ArrayRef<int64_t> shape = cast<ViewType>(view.getType()).getShape();
  Layout layout = Handles().getLayout(view);
  // Staging tiles say nothing of the data, which is then copied as bytes.
  if (transfer.pipes().size() > 1)
    return Fp4Unit::Pairs;
  unsigned axis = layout != Layout::DN || shape.size() < 2;
  size_t dim = shape.size() - 2 + axis;
  auto window = view.getDefiningOp<PartitionViewOp>();
  Value size = window && window.getSizes().size() == shape.size()
                   ? window.getSizes()[dim]
                   : Value();
  auto alloc = tile.getDefiningOp<AllocTileOp>();
  Value valid = !alloc ? Value()
                : axis ? alloc.getValidCol()
                       : alloc.getValidRow();
  auto resolve = [](int64_t fixed, Value given) {
    return ShapedType::isStatic(fixed) ? std::optional(fixed)
           : given                     ? getConstant(given)
                                       : std::nullopt;
  };

  bool tileCountsPairs = type->elementBits() == 8;
  std::optional<int64_t> length = resolve(shape[dim], size);
  if (!length) {
    if (!size || !valid)
      return std::nullopt;
    if (tileCountsPairs ? size == valid : isTwice(valid, size))
      return Fp4Unit::Pairs;
    if (tileCountsPairs ? isTwice(size, valid) : size == valid)
      return Fp4Unit::Singles;
    return std::nullopt;
  }
  // The last extent of a boxed view is a line of one box.
  std::optional<int64_t> extents[] = {
      layout == Layout::NZ ? type->getBoxShape()[axis]
                           : std::optional<int64_t>(),
      resolve(axis ? type->validCols : type->validRows, valid),
      axis ? type->cols : type->rows};
  for (std::optional<int64_t> extent : extents) {
    int64_t values = extent.value_or(-1) * (tileCountsPairs ? 2 : 1);
    if (*length == values)
      return Fp4Unit::Singles;
    if (*length == values / 2)
      return Fp4Unit::Pairs;
  }
  return std::nullopt;
}
