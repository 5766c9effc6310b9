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
/// casting to signless types around them, and turns a `pto.bitcast` of a scalar
/// into arith's. Runs before that verifier.
void legaliseScalars(ModuleOp module);

/// Renames the attributes of an op that the text gave in generic form, and
/// gives it the sizes of its operand groups if they can be told. If only an
/// older order of operands makes it valid, it takes that with a warning. Runs
/// before MLIR's verifier.
void upgradeGenericForm(Operation *op);

/// Moves the functions of nested modules to the top, records the chip (`chip`,
/// else the module's own, else the default), and gives left tiles that chip's
/// layout.
LogicalResult selectChip(ModuleOp module, const Chip *chip);

/// Marks a lone public function as the entry, or as none, unless it says which
/// it is or could not be launched.
void inferEntry(ModuleOp module, bool isWanted);

/// Replaces scalar ops on constants by constants, and drops unused ones.
void foldConstants(ModuleOp module);

/// Turns the pipe ops of front ends into those that name a pipe by value,
/// pairs the two ends of each pipe, and gives them their flags. Traffic that
/// does not add up is an error if `isStrict`, and else a warning.
LogicalResult normalisePipes(ModuleOp module, bool isStrict);

/// Gives a layout to each view parameter, and if `fromStrides` to each view
/// that names none.
void inferLayouts(ModuleOp module, bool fromStrides);

/// Chooses a core for the ops of functions that name none.
LogicalResult inferSections(ModuleOp module);

/// Drops copies onto themselves, and rewrites those that the chip cannot run as
/// they stand.
void normaliseMoves(ModuleOp module);

/// Gives an op a spare tile where the library would miscompute with the one
/// that it has. Level 3 has no room for those, and gets a warning.
void adaptOperands(ModuleOp module, unsigned level);

/// Adds the scratch tiles that ops need and the input omits.
LogicalResult addScratch(ModuleOp module, unsigned level);

/// Replaces reserved buffers by their addresses. Runs after planning.
LogicalResult resolveBuffers(ModuleOp module);

/// Scalar stores stay in the data cache, so a function that has any to global
/// memory writes the cache back before it returns.
void flushScalarStores(ModuleOp module);

/// Folds what ranges decide, hoists the scalars that a loop does not change,
/// and merges equal scalars and windows. What is left has the locations of all
/// that it stands for.
void simplifyScalars(ModuleOp module);

/// Moves the op that makes each tile down to its first use.
void sinkTiles(ModuleOp module);

/// Puts a `pto.copy_handle` wherever a merge, a return or a call copies a
/// handle that can change. Run it before MLIR's own passes.
void copyHandles(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_TRANSFORMS_H
