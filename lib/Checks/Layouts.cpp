//===- Layouts.cpp - Warns of layouts that pto-isa refuses ----------------===//
//
// A record sees only its op's types. These checks need the layout of a view,
// which is settled later, or concern tiles that no op makes.
//
//===----------------------------------------------------------------------===//

#include "pto/Checks/Checks.h"
#include "pto/Dialect/HandleOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

/// Whether pto-isa copies between such a tile and such a view.
static bool suits(const TileInfo &tile, Layout view, bool isLoad,
                  const Chip &chip) {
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
  return view == Layout::NZ ||
         (rearranges && (isND || (isDN && chip.loadsColumnsIntoBoxes)));
}

static InFlightDiagnostic warn(const Instruction &op) {
  return emitWarning(op->getLoc()) << "'" << op->getName() << "' op ";
}

/// Whether `view` may come from a window that has been merged, passed or
/// returned since. Its offset was then added before its unit was known.
static bool hasHiddenOffset(Value view) {
  while (auto window = view.getDefiningOp<PartitionViewOp>())
    view = window.getSource();
  llvm::SmallSetVector<Value, 8> sources;
  sources.insert(view);
  for (unsigned next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    if (source.getDefiningOp<func::CallOp>())
      return true;
    if (auto window = source.getDefiningOp<PartitionViewOp>()) {
      if (llvm::any_of(window.getOffsets(),
                       [](Value offset) { return getConstant(offset) != 0; }))
        return true;
      sources.insert(window.getSource());
    }
    sources.insert_range(getIncomingValues(source));
    auto parameter = dyn_cast<BlockArgument>(source);
    auto function =
        dyn_cast<func::FuncOp>(source.getParentBlock()->getParentOp());
    if (parameter && function && parameter.getOwner()->isEntryBlock())
      function->getParentOp()->walk([&](func::CallOp call) {
        if (call.getCallee() == function.getName())
          sources.insert(call.getOperand(parameter.getArgNumber()));
      });
  }
  return false;
}

static LogicalResult checkFp4(const Instruction &op, Operand view,
                              Layout layout, Handles &handles) {
  std::optional<Fp4Unit> unit = handles.findFp4Unit(view.value(), op);
  if (!unit)
    warn(op)
        << "cannot tell from its tile whether " << view.name()
        << " counts 4-bit floats singly or in pairs, and takes pairs; give "
           "the window the valid width of the tile";
  if (unit != Fp4Unit::Singles)
    return success();
  if (hasHiddenOffset(view.value()))
    return op->emitOpError(
        "expects a window that counts single 4-bit floats to "
        "be made where it is used, found one that is merged, "
        "passed or returned; pass the whole view, or count pairs");
  auto isOdd = [](Value number) { return getConstant(number).value_or(0) % 2; };
  auto getPacked = [&](ValueRange all) {
    return all.size() - 1 - (layout == Layout::DN && all.size() > 1);
  };
  Value whole = view.value();
  for (; auto window = whole.getDefiningOp<PartitionViewOp>();
       whole = window.getSource())
    if (Value offset = window.getOffsets()[getPacked(window.getOffsets())];
        isOdd(offset))
      return op->emitOpError("expects a window of 4-bit floats to start on a "
                             "byte, found offset ")
             << *getConstant(offset);
  if (auto made = whole.getDefiningOp<MakeTensorViewOp>())
    for (auto [dim, stride] : llvm::enumerate(made.getStrides()))
      if (dim != getPacked(made.getStrides()) && isOdd(stride) &&
          getConstant(made.getShape()[dim]) != 1)
        return op->emitOpError(
                   "expects each line of 4-bit floats to start on a "
                   "byte, found stride ")
               << *getConstant(stride);
  return success();
}

/// A window takes its strides from its source, whatever layout it names.
static void checkWindow(PartitionViewOp window, Handles &handles) {
  Value source = window.getSource();
  Layout own = handles.getLayout(window), given = handles.getLayout(source);
  auto made = source.getDefiningOp<MakeTensorViewOp>();
  bool isStated = given != Layout::ND || (made && made.getLayoutAttr()) ||
                  cast<ViewType>(source.getType()).getLayout();
  if (own != given && isStated && std::max(own, given) <= Layout::NZ)
    emitWarning(window.getLoc())
        << "a window with the layout " << enums::LayoutMode[own].spelling
        << " keeps the strides of its source, whose layout is "
        << enums::LayoutMode[given].spelling << "; pto-isa may misread it";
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
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Operand view = op.operand(index);
    if (!view.isView())
      continue;
    Layout layout = handles.getLayout(view.value());
    if (isFp4(view.elementType()) &&
        failed(checkFp4(op, view, layout, handles)))
      return failure();
    if (std::optional<unsigned> index = op.spec().findAttr("layout"))
      if (AttrValue own = op.attr(*index); own && own.as<Layout>() != layout)
        warn(op) << "ignores layout = " << own.choice()->spelling
                 << ", since its view has the layout "
                 << enums::LayoutMode[layout].spelling;
    // Rows and columns become boxes one matrix at a time.
    ArrayRef<int64_t> shape = cast<ViewType>(view.type()).getShape();
    bool isBatch = shape.size() > 2 &&
                   llvm::any_of(shape.drop_back(2),
                                [](int64_t extent) { return extent != 1; });
    bool needsMatrix =
        tile->memory == Memory::Mat && tile->isBoxed() && layout <= Layout::DN;
    if (!(isBatch && needsMatrix) &&
        suits(tile.getInfo(), layout, op.role(index) == Role::Read, op.chip()))
      continue;
    std::string name = describeValue(view.value());
    warn(op) << "expects the layout of " << view.name()
             << " to suit its tile, found "
             << enums::LayoutMode[layout].spelling << " for " << name
             << (name.empty() ? "" : " : ") << view.type() << " and "
             << Type(tile)
             << "; pto-isa may refuse the call, so move it in the view's "
                "layout and transpose the tile";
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
        << type << "; pto-isa may refuse the type, since " << adviseShape(tile);
}

LogicalResult pto::checkLayouts(ModuleOp module) {
  bool valid = true;
  const Chip &chip = getChip(module);
  Handles handles{chip};
  for (auto function : module.getOps<func::FuncOp>()) {
    for (Type type : function.getArgumentTypes())
      checkShape(type, function.getLoc());
    function.walk([&](Operation *operation) {
      if (auto declared = dyn_cast<DeclareTileOp>(operation))
        checkShape(declared.getType(), declared.getLoc());
      if (auto window = dyn_cast<PartitionViewOp>(operation))
        checkWindow(window, handles);
      if (Instruction op{operation, chip})
        valid &= succeeded(checkTransfer(op, handles));
    });
  }
  return success(valid);
}
