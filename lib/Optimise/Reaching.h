//===- Reaching.h - Which writes each read may see --------------*- C++ -*-===//

#ifndef PTO_OPTIMISE_REACHING_H
#define PTO_OPTIMISE_REACHING_H

#include "Accesses.h"
#include "llvm/ADT/IntEqClasses.h"

namespace mlir::pto::optimise {

/// All by the indices of `Accesses::tiles`.
struct DataFlow {
  /// Joins each tile that is read with those whose writes the read may see.
  llvm::IntEqClasses classes;
  /// Tiles, each with a loop round which data reaches it.
  SmallVector<std::pair<unsigned, int>> carried;
  /// Tiles of which a read may find bytes that nothing wrote.
  SmallVector<unsigned> undefined;
};

DataFlow findDataFlow(Accesses &accesses);

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_REACHING_H
