//===- Overwrites.h - What an op leaves of a tile ---------------*- C++ -*-===//

#ifndef PTO_ANALYSIS_OVERWRITES_H
#define PTO_ANALYSIS_OVERWRITES_H

#include "pto/Dialect/Handles.h"

namespace mlir::pto {

/// Whether nothing survives of what the tile `written` held before `op`.
bool overwritesAll(const Instruction &op, Value written, Handles &handles);

/// The tile that `op` computes element by element, so that it may lie exactly
/// on operands that the record does not keep apart; null if there is none.
Value getElementwiseResult(const Instruction &op);

/// Whether two tiles have their elements at the same offsets, and no sign of
/// different valid shapes.
bool haveSameElements(Value a, Value b);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_OVERWRITES_H
