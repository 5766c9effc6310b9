//===- Reuse.h - Tiles whose allocation runs again --------------*- C++ -*-===//

#ifndef PTO_MEMORY_REUSE_H
#define PTO_MEMORY_REUSE_H

#include "pto/Analysis/Liveness.h"

namespace mlir::pto {

/// A tile has one address, however often its allocation runs. This warns where
/// an older tile of that allocation is then still in use.
class ReuseCheck {
public:
  /// Callees must come before their callers.
  void run(func::FuncOp function, const Liveness &liveness);

private:
  using Functions = llvm::SmallDenseSet<StringAttr, 2>;
  /// The functions whose own tiles `root` may be, as the result of a call.
  Functions getOwners(const Root &root) const;
  void checkCarried(const Root &root, const Liveness &liveness) const;
  /// `calls` holds the steps that run a function which returns its own tiles.
  void checkResult(const Root &root, const Liveness &liveness,
                   ArrayRef<unsigned> calls) const;

  /// For each function, those that it returns tiles of, and those of that kind
  /// that a call of it runs.
  DenseMap<StringAttr, Functions> returned, reached;
};

} // namespace mlir::pto

#endif // PTO_MEMORY_REUSE_H
