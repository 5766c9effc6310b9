//===- PathExplorer.h - Follows every path of a kernel ----------*- C++ -*-===//

#ifndef PTO_SYNC_VERIFY_PATHEXPLORER_H
#define PTO_SYNC_VERIFY_PATHEXPLORER_H

#include "RaceChecker.h"

namespace mlir::pto::sync {

/// Shows `checker` each op on each path that `core` may take through `kernel`.
/// Returns whether it has followed them all. It takes its work from
/// `allowance`, and stops when that is spent.
bool explorePaths(func::FuncOp kernel, Core core, const Slice &slice,
                  Hazards &hazards, Solver &solver, RaceChecker &checker,
                  int64_t &allowance);

} // namespace mlir::pto::sync

#endif // PTO_SYNC_VERIFY_PATHEXPLORER_H
