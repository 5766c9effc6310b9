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

/// Renames the attributes of an op that the text gave in generic form, and
/// gives it the sizes of its operand groups if they can be told. If only an
/// older order of operands makes it valid, it takes that with a warning. Runs
/// before MLIR's verifier.
void upgradeGenericForm(Operation *op);

/// Warns of each attribute that no stage acts on.
LogicalResult checkAttributes(ModuleOp module);

/// Moves the functions of nested modules to the top, records the chip (`arch`,
/// else the module's own, else A3), and gives left tiles that chip's layout.
LogicalResult selectChip(ModuleOp module, std::optional<Arch> arch);

/// Replaces scalar ops on constants by constants, and drops unused ones.
void foldConstants(ModuleOp module);

/// Checks every op against its record and the chip.
LogicalResult verifyOps(ModuleOp module);

/// Checks what no single op can: signatures, recursion, loop steps, escaping
/// objects and windows. Orders functions so that callees come first.
LogicalResult checkProgram(ModuleOp module);

/// Checks that addresses are given exactly at level 3, and that they fit.
LogicalResult checkAddresses(ModuleOp module, unsigned level,
                             bool hasAutomaticSync);

/// Turns the pipe ops of front ends into those that name a pipe by value,
/// pairs the two ends of each pipe, and gives them their flags.
LogicalResult normalisePipes(ModuleOp module);

/// Gives a layout to each view parameter, and if `fromStrides` to each view
/// that names none.
void inferLayouts(ModuleOp module, bool fromStrides);

/// Warns of views that do not suit their tiles, and of misshapen parameters.
LogicalResult checkLayouts(ModuleOp module);

/// Chooses a core for the ops of functions that name none.
LogicalResult inferSections(ModuleOp module);

/// Drops copies onto themselves, and rewrites those that the chip cannot run as
/// they stand.
void normaliseMoves(ModuleOp module);

/// Adds the scratch tiles that ops need and the input omits.
LogicalResult addScratch(ModuleOp module, unsigned level);

/// Replaces reserved buffers by their addresses. Runs after planning.
LogicalResult resolveBuffers(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_TRANSFORMS_H
