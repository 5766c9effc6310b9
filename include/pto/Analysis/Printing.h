//===- Printing.h - The printed form of each analysis -----------*- C++ -*-===//
//
// Each gives remarks at the ops that they concern; docs/architecture.md shows
// how to read them.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_ANALYSIS_PRINTING_H
#define PTO_ANALYSIS_PRINTING_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto {

/// Of each tile: its place, storage type and valid shape.
void printHandles(ModuleOp module);
/// Of each computed integer: its range, linear form and rotation.
void printRanges(ModuleOp module);
/// Of each access: its pipe and its bytes.
void printFootprints(ModuleOp module);
/// Of each pair of accesses that may conflict: how far apart they overlap.
void printDistances(ModuleOp module);
/// Of each buffer: the lines over which it is live.
void printLiveness(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_PRINTING_H
