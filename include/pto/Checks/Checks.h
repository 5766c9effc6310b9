//===- Checks.h - Stages that only report -----------------------*- C++ -*-===//
//
// In pipeline order. None changes the IR.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_CHECKS_CHECKS_H
#define PTO_CHECKS_CHECKS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto {

/// Runs MLIR's verifier, and names the values that its messages only number.
LogicalResult verifyInput(ModuleOp module);

/// Warns of each attribute that no stage acts on.
LogicalResult checkAttributes(ModuleOp module);

/// Checks every op against its record and the chip. Unlike MLIR's verifier, it
/// goes on after an error, and gives the warnings too.
LogicalResult checkOps(ModuleOp module);

/// Checks what no single op can: signatures, recursion, loop steps and escaping
/// objects.
LogicalResult checkProgram(ModuleOp module);

/// Reports windows that certainly leave their tensors.
LogicalResult checkWindows(ModuleOp module);

/// Checks that addresses are given exactly at level 3, and that they fit.
LogicalResult checkAddresses(ModuleOp module, unsigned level,
                             bool hasAutomaticSync);

/// Warns of reads of tiles that certainly nothing has written.
void checkReads(ModuleOp module, unsigned level);

/// Warns of views that do not suit their tiles, and of misshapen parameters.
LogicalResult checkLayouts(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_CHECKS_CHECKS_H
