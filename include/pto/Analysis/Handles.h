//===- Handles.h - What lies beneath a tile or a view -----------*- C++ -*-===//

#ifndef PTO_ANALYSIS_HANDLES_H
#define PTO_ANALYSIS_HANDLES_H

#include "pto/Dialect/Instruction.h"

namespace mlir::pto {

/// How a view of 4-bit floats counts its extents, strides and offsets.
enum class Fp4Unit : uint8_t { Pairs, Singles };

/// Tells the unit by the tile that `transfer` copies `view` to or from; none if
/// the two show neither.
std::optional<Fp4Unit> findFp4Unit(Value view, const Instruction &transfer);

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
