//===- Trips.h - Which trip a loop is on ------------------------*- C++ -*-===//

#ifndef PTO_ANALYSIS_TRIPS_H
#define PTO_ANALYSIS_TRIPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::pto {

/// Builds `(counter - lowerBound) / step`, which counts trips from 0. The
/// subtraction and the division are left out where they would change nothing.
Value buildTripNumber(OpBuilder &builder, scf::ForOp loop,
                      Location ofDifference, Location ofQuotient);

} // namespace mlir::pto

#endif // PTO_ANALYSIS_TRIPS_H
