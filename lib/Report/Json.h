//===- Json.h - Text and positions as the page reads them -------*- C++ -*-===//

#ifndef PTO_REPORT_JSON_H
#define PTO_REPORT_JSON_H

#include "pto/Dialect/Locations.h"
#include "llvm/Support/JSON.h"

namespace mlir::pto {

/// JSON holds valid UTF-8 alone.
inline std::string toText(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

template <typename Range, typename Function>
llvm::json::Array toArray(Range &&range, Function convert) {
  llvm::json::Array array;
  for (const auto &element : range)
    array.push_back(convert(element));
  return array;
}

/// A line and a column of the .pto text, or null.
inline llvm::json::Value toPosition(LocationAttr loc) {
  if (!loc)
    return nullptr;
  TextPosition position = getTextPosition(loc);
  return {position.line, position.column};
}

} // namespace mlir::pto

#endif // PTO_REPORT_JSON_H
