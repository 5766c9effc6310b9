//===- Trips.h - Which trip a loop is on ------------------------*- C++ -*-===//

#ifndef PTO_TRANSFORMS_TRIPS_H
#define PTO_TRANSFORMS_TRIPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::pto {

/// Whether `loop` counts up an index, and may run more than once.
bool mayRepeat(scf::ForOp loop);

/// The locations that name the steps of `getPhase`.
struct PhaseNames {
  Location difference, trip, phase;
};

/// The index `(counter - lowerBound) / step % period`, at the top of the body
/// of `loop`. Steps that would change nothing are left out, and those that an
/// earlier stage made are shared. `isSigned` chooses the op for a new
/// remainder.
Value getPhase(scf::ForOp loop, int64_t period, bool isSigned,
               const PhaseNames &names);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_TRIPS_H
