//===- CallGraph.h - The order of functions ---------------------*- C++ -*-===//

#ifndef PTO_ANALYSIS_CALLGRAPH_H
#define PTO_ANALYSIS_CALLGRAPH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto {

/// The functions of `module` in its order, except that each follows those that
/// it calls. A call that closes a cycle is left aside.
SmallVector<func::FuncOp> getCalleesFirst(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_CALLGRAPH_H
