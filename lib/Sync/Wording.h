//===- Wording.h - How messages name ops and their operands -----*- C++ -*-===//

#ifndef PTO_SYNC_WORDING_H
#define PTO_SYNC_WORDING_H

#include "pto/Analysis/Hazards.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Naming/Hints.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::pto::sync {

/// `TLOAD (gate.py:250, line 13)`, or `call to scale (line 20)`.
inline std::string describe(Operation *op) {
  std::string text = getCallName(op), place = cite(op->getLoc());
  return place.empty() ? text : text + " (" + place + ")";
}

/// The tile or tensor that both touch, by both names if it has two.
inline std::string describe(const Access &earlier, const Access &later,
                            StringRef prefix) {
  auto spell = [&](Value handle) -> std::string {
    // A window is known by the tensor that it looks at.
    if (handle && isa<PartitionViewType>(handle.getType()))
      if (auto window = handle.getDefiningOp<ViewLikeOpInterface>())
        handle = window.getViewSource();
    if (!handle)
      return {};
    // A report uses the author's names.
    if (StringRef name = getInferredName(handle).name;
        prefix.empty() && !name.empty())
      return isa<ViewType>(handle.getType()) ? name.str() : getNameHint(handle);
    return getSpelling(handle).substr(1).str();
  };
  std::array names = {spell(earlier.handle), spell(later.handle)};
  StringRef first = names[0], second = names[1];
  // A number says nothing to a reader who has a name.
  auto isNumber = [](StringRef name) {
    return !name.empty() && llvm::isDigit(name[0]);
  };
  if (isNumber(first) && !second.empty())
    first = {};
  if (isNumber(second) && !first.empty())
    second = {};
  if (isNumber(first) || isNumber(second))
    prefix = "%";
  if (first.empty() && second.empty())
    return later.bytes->memory == Memory::GM
               ? "global memory"
               : (enums::MemoryMode[later.bytes->memory].spelling + " memory")
                     .str();
  if (first.empty() || second.empty() || first == second)
    return (prefix + (first.empty() ? second : first)).str();
  return (prefix + first + " and " + prefix + second).str();
}

/// The same for a comment in the C++. The post-processor puts the name of its
/// variable for each `%x@line:column`.
inline std::string refer(const Access &earlier, const Access &later) {
  SmallVector<Value, 2> values;
  for (Value handle : {earlier.handle, later.handle}) {
    // A view is known by the pointer that it looks through.
    while (handle && !isa<TileBufType, MultiTileBufType>(handle.getType()) &&
           handle.getDefiningOp<ViewLikeOpInterface>())
      handle = handle.getDefiningOp<ViewLikeOpInterface>().getViewSource();
    if (handle && !getSpelling(handle).empty())
      values.push_back(handle);
  }
  if (values.empty())
    return describe(earlier, later, "");
  if (!llvm::all_of(values, isAnonymous))
    llvm::erase_if(values, isAnonymous);
  std::string text;
  for (Value value : values) {
    TextPosition at = getTextPosition(value.getLoc());
    text += ((text.empty() ? "" : " and ") + getSpelling(value) + "@" +
             Twine(at.line) + ":" + Twine(at.column))
                .str();
  }
  return text;
}

} // namespace mlir::pto::sync

#endif // PTO_SYNC_WORDING_H
