//===- Transforms.h - Checks and normalisation ------------------*- C++ -*-===//
//
// In pipeline order. Each takes the module as the earlier ones leave it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_TRANSFORMS_TRANSFORMS_H
#define PTO_TRANSFORMS_TRANSFORMS_H

#include "mlir/IR/BuiltinOps.h"
#include "pto/Target/Chip.h"

namespace mlir::pto {

/// Lets arith ops take `ui32` and the like, which MLIR's verifier refuses, by
/// casting to signless types around them. Runs before that verifier.
void castSignedness(ModuleOp module);

/// Moves the functions of nested modules to the top, records the chip (`arch`,
/// else the module's own, else A3), and gives left tiles that chip's layout.
LogicalResult selectChip(ModuleOp module, std::optional<Arch> arch);

/// Replaces scalar ops on constants by constants.
void foldConstants(ModuleOp module);

/// Checks every op against its record and the chip.
LogicalResult verifyOps(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_TRANSFORMS_H
