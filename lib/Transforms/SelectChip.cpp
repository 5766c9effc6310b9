//===- SelectChip.cpp - Fixes the chip, and checks ops against it ---------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Instruction.h"

using namespace mlir;
using namespace mlir::pto;

/// Moves the contents of nested modules up. Functions inherit the core of the
/// module that they leave, and a definition replaces its declarations.
static LogicalResult flatten(ModuleOp module) {
  SmallVector<ModuleOp> nested(module.getOps<ModuleOp>());
  if (nested.empty())
    return success();
  for (ModuleOp inner : nested) {
    if (failed(flatten(inner)))
      return failure();
    if (Attribute arch = inner->getAttr(archAttrName)) {
      if (module->hasAttr(archAttrName) && &getChip(module) != &getChip(inner))
        return inner.emitError("expected one chip for the whole input, found ")
               << module->getAttr(archAttrName) << " and " << arch;
      module->setAttr(archAttrName, arch);
    }
    for (Operation &op : llvm::make_early_inc_range(inner.getOps())) {
      Attribute kind = inner->getAttr(kindAttrName);
      if (kind && !op.hasAttr(kindAttrName))
        op.setAttr(kindAttrName, kind);
      op.moveBefore(inner);
    }
    inner.erase();
  }
  llvm::StringMap<func::FuncOp> functions;
  for (func::FuncOp function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    func::FuncOp &known =
        functions.try_emplace(function.getName(), function).first->second;
    if (known == function)
      continue;
    if (known.isDeclaration())
      std::swap(known, function);
    if (!function.isDeclaration() ||
        function.getFunctionType() != known.getFunctionType())
      return function.emitError("expected one function named '")
             << function.getName() << "' among all modules, found two";
    function.erase();
  }
  return success();
}

/// Left tiles get the chip's layout whatever the text says, so that one input
/// serves all chips.
static Type withChipLayout(Type type, const Chip &chip) {
  if (auto multi = dyn_cast<MultiTileBufType>(type))
    return MultiTileBufType::get(
        type.getContext(),
        cast<TileBufType>(withChipLayout(multi.getSlotType(), chip)),
        multi.getCount());
  auto tile = dyn_cast<TileBufType>(type);
  if (!tile || tile->memory != Memory::Left ||
      tile->isRowMajor() == chip.hasRowMajorLeft)
    return type;
  TileInfo info = tile.getInfo();
  info.blayout = chip.hasRowMajorLeft ? BLayout::RowMajor : BLayout::ColMajor;
  return TileBufType::get(type.getContext(), info);
}

static void applyChipLayouts(ModuleOp module, const Chip &chip) {
  auto convert = [&](Type type) { return withChipLayout(type, chip); };
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      value.setType(convert(value.getType()));
  };
  module.walk([&](Operation *op) {
    retype(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        retype(block.getArguments());
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(FunctionType::get(
          op->getContext(),
          llvm::map_to_vector(function.getArgumentTypes(), convert),
          llvm::map_to_vector(function.getResultTypes(), convert)));
  });
}

LogicalResult pto::selectChip(ModuleOp module, const Chip *chip) {
  if (failed(flatten(module)))
    return failure();
  if (Attribute given = module->getAttr(archAttrName); given && !chip) {
    auto name = dyn_cast<StringAttr>(given);
    if (!name || !(chip = Chip::find(name)))
      return module.emitError("expected pto.target_arch to be ")
             << Chip::listNames() << ", found " << given;
  }
  if (auto device = module->getAttrOfType<StringAttr>(deviceAttrName);
      !chip && device)
    chip = Chip::findByDevice(device);
  if (!chip)
    chip = &Chip::getDefault();
  module->setAttr(archAttrName,
                  StringAttr::get(module.getContext(), chip->name));
  applyChipLayouts(module, *chip);
  return success();
}
