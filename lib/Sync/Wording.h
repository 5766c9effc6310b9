//===- Wording.h - How messages name ops and their operands -----*- C++ -*-===//

#ifndef PTO_SYNC_WORDING_H
#define PTO_SYNC_WORDING_H

#include "pto/Analysis/Hazards.h"
#include "pto/Dialect/Attributes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::pto::sync {

/// `TLOAD (gate.py:250, line 13)`, or `call to scale (line 20)`.
inline std::string describe(Operation *op) {
  StringRef name = op->getName().stripDialect();
  std::string text = name.str();
  if (auto call = dyn_cast<func::CallOp>(op))
    text = ("call to " + call.getCallee()).str();
  else if (StringRef last = name.substr(name.rfind("comm.") == 0 ? 5 : 0);
           last.starts_with("t") || last.starts_with("m"))
    text = last.upper();
  std::string place = cite(op->getLoc());
  return place.empty() ? text : text + " (" + place + ")";
}

/// The tile or tensor that both touch, by both names if it has two.
inline std::string describe(const Access &earlier, const Access &later,
                            StringRef prefix) {
  auto spell = [](Value handle) {
    // A window is known by the tensor that it looks at.
    if (handle && isa<PartitionViewType>(handle.getType()))
      if (auto window = handle.getDefiningOp<ViewLikeOpInterface>())
        handle = window.getViewSource();
    return handle ? getSpelling(handle).substr(1) : StringRef();
  };
  StringRef first = spell(earlier.handle), second = spell(later.handle);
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
