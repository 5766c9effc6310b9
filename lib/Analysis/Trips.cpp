//===- Trips.cpp - Which trip a loop is on --------------------------------===//

#include "pto/Analysis/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Analysis/Ranges.h"

using namespace mlir;

Value pto::buildTripNumber(OpBuilder &builder, scf::ForOp loop,
                           Location ofDifference, Location ofQuotient) {
  Value trip = loop.getInductionVar();
  if (getConstant(loop.getLowerBound()) != 0)
    trip = arith::SubIOp::create(builder, ofDifference, trip,
                                 loop.getLowerBound());
  if (getConstant(loop.getStep()) != 1)
    trip = arith::DivUIOp::create(builder, ofQuotient, trip, loop.getStep());
  return trip;
}
