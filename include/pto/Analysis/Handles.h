//===- Handles.h - What lies beneath a tile or a view -----------*- C++ -*-===//

#ifndef PTO_ANALYSIS_HANDLES_H
#define PTO_ANALYSIS_HANDLES_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

/// Holds the layout of a view parameter, as its callers pass it.
constexpr llvm::StringLiteral layoutAttrName = "pto.layout";

/// Facts that a value's type leaves out. A merged value takes them from its
/// first source; the lowering refuses sources that disagree.
class Handles {
public:
  /// The type of the C++ object for a tile. A subview that skips part of each
  /// line keeps its parent's rows and columns, and so its pitch; the valid
  /// shape alone makes it a window. It starts at its parent's address plus its
  /// offsets times `getStorageType(parent)->getByteStrides()`.
  TileBufType getStorageType(Value tile);

  Layout getLayout(Value view);

private:
  DenseMap<Value, TileBufType> storageTypes;
  DenseMap<Value, std::optional<Layout>> layouts;

  std::optional<Layout> findLayout(Value view);
};

} // namespace mlir::pto

#endif // PTO_ANALYSIS_HANDLES_H
