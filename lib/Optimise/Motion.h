//===- Motion.h - Moves ops up, with what they need -------------*- C++ -*-===//

#ifndef PTO_OPTIMISE_MOTION_H
#define PTO_OPTIMISE_MOTION_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Handles.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::pto::optimise {

/// In all of these, `point` comes before the op that uses the values, in its
/// block or in one around it.
class Motion {
public:
  Motion(Operation *function, Handles &handles);

  /// Whether `values` exist before `point`, or only need scalars, views and
  /// handles to be made there.
  bool canMakeBefore(ValueRange values, Operation *point);
  void makeBefore(ValueRange values, Operation *point);
  void moveBefore(Operation *op, Operation *point);
  /// Moves `op` into a branch before `loop` that is taken if the loop runs.
  void moveUnderGuard(Operation *op, scf::ForOp loop);

private:
  using Slice = llvm::SmallSetVector<Operation *, 8>;
  bool collect(Value value, Operation *point, Slice &slice, unsigned &budget);
  /// Moves `op` alone, ahead of the guard of `point` if it has one.
  void place(Operation *op, Operation *point);

  Handles &handles;
  /// Even numbers in text order. An op that was moved before another has the
  /// odd number below that one's.
  DenseMap<Operation *, unsigned> positions;
  DenseMap<Operation *, scf::IfOp> guards;
};

/// Erases `op`, and the scalars, views and handles that only it used.
void eraseWithOperands(Operation *op);

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_MOTION_H
