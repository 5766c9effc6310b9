//===- Handles.cpp - What lies beneath a tile or a view -------------------===//

#include "pto/Analysis/Handles.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Analysis/ValueFlow.h"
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
