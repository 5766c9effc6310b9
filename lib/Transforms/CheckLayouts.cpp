//===- CheckLayouts.cpp - Warns of layouts that pto-isa refuses -----------===//
//
// A record sees only its op's types. These checks need the layout of a view,
// which is settled later, or concern tiles that no op makes.
//
//===----------------------------------------------------------------------===//

#include "pto/Dialect/HandleOps.h"
#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/Handles.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Instruction.h"

using namespace mlir;
using namespace mlir::pto;

/// Whether pto-isa copies between such a tile and such a view.
static bool suits(const TileInfo &tile, Layout view, bool isLoad, bool isA5) {
  bool isND = view == Layout::ND, isDN = view == Layout::DN;
  if (tile.memory == Memory::Acc)
    return isND || view == Layout::NZ;
  if (!isLoad && (tile.rows == 1 || tile.cols == 1) &&
      (tile.isRowMajor() || !tile.isBoxed()))
    return true;
  bool rearranges = isLoad && tile.memory == Memory::Mat;
  if (!tile.isBoxed())
    return tile.isRowMajor() ? isND : isDN;
  if (tile.slayout == SLayout::ColMajor)
    return rearranges && (tile.isRowMajor() ? isDN : view == Layout::MxBNN);
  if (tile.isRowMajor())
    return rearranges && (view == Layout::MxAZZ || view == Layout::MxAND ||
                          (isND && tile.rows == 1));
  return view == Layout::NZ || (rearranges && (isND || (isDN && isA5)));
}

static InFlightDiagnostic warn(const Instruction &op) {
  return emitWarning(op->getLoc()) << "'" << op->getName() << "' op ";
}

static LogicalResult checkFp4(const Instruction &op, Operand view,
                              Layout layout) {
  std::optional<Fp4Unit> unit = findFp4Unit(view.value(), op);
  if (!unit)
    warn(op)
        << "cannot tell from its tile whether " << view.name()
        << " counts 4-bit floats singly or in pairs, and takes pairs; give "
           "the window the valid width of the tile";
  auto window = view.value().getDefiningOp<PartitionViewOp>();
  if (unit != Fp4Unit::Singles || !window)
    return success();
  ValueRange offsets = window.getOffsets();
  Value along =
      offsets.drop_back(layout == Layout::DN && offsets.size() > 1).back();
  if (int64_t offset = getConstant(along).value_or(0); offset % 2)
    return op->emitOpError("expects a window of 4-bit floats to start on a "
                           "byte, found offset ")
           << offset;
  return success();
}

/// Checks each view of an op that copies between views and its one tile, or
/// through staging tiles.
static LogicalResult checkTransfer(const Instruction &op, Handles &handles) {
  if (!op.spec().keepsLayout)
    return success();
  TileBufType tile;
  for (Type type : op->getOperandTypes())
    if ((tile = dyn_cast<TileBufType>(type)))
      break;
  for (unsigned slot = 0; slot < op.numSlots(); ++slot) {
    Operand view = op.operand(slot);
    if (!view.isView())
      continue;
    Layout layout = handles.getLayout(view.value());
    if (isFp4(view.elementType()) && failed(checkFp4(op, view, layout)))
      return failure();
    if (std::optional<unsigned> index = op.spec().findSetting("layout"))
      if (Setting own = op.setting(*index); own && own.as<Layout>() != layout)
        warn(op) << "ignores layout = " << own.choice()->spelling
                 << ", since its view has the layout "
                 << modes::LayoutMode[layout].spelling;
    // Rows and columns become boxes one matrix at a time.
    ArrayRef<int64_t> shape = cast<ViewType>(view.type()).getShape();
    bool isBatch = shape.size() > 2 &&
                   llvm::any_of(shape.drop_back(2),
                                [](int64_t extent) { return extent != 1; });
    bool needsMatrix =
        tile->memory == Memory::Mat && tile->isBoxed() && layout <= Layout::DN;
    if (!(isBatch && needsMatrix) &&
        suits(tile.getInfo(), layout, op.role(slot) == Role::Read,
              op.chip().isA5()))
      continue;
    warn(op) << "expects the layout of " << view.name()
             << " to suit its tile, found "
             << modes::LayoutMode[layout].spelling << " for " << view.type()
             << " and " << Type(tile) << "; pto-isa may refuse the call";
    break;
  }
  return success();
}

/// For the tiles that no allocation has checked: parameters and popped tiles.
static void checkShape(Type type, Location location) {
  if (auto tile = dyn_cast<TileBufType>(type); tile && !isWellShaped(tile))
    emitWarning(location)
        << "expected each row or column of a tile to fill whole 32-byte "
           "blocks, or the tile whole boxes, found "
        << type << "; pto-isa may refuse the type";
}

LogicalResult pto::checkLayouts(ModuleOp module) {
  bool valid = true;
  const Chip &chip = getChip(module);
  Handles handles;
  for (auto function : module.getOps<func::FuncOp>()) {
    for (Type type : function.getArgumentTypes())
      checkShape(type, function.getLoc());
    function.walk([&](Operation *operation) {
      if (auto declared = dyn_cast<DeclareTileOp>(operation))
        checkShape(declared.getType(), declared.getLoc());
      if (Instruction op{operation, chip})
        valid &= succeeded(checkTransfer(op, handles));
    });
  }
  return success(valid);
}
