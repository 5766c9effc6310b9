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
    // A comment in the C++ uses the names there.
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

} // namespace mlir::pto::sync

#endif // PTO_SYNC_WORDING_H
