//===- Trips.cpp - Which trip a loop is on --------------------------------===//

#include "pto/Transforms/Trips.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/Locations.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;

/// The result of such an op among those that stages put at the top of `body`.
template <typename... Ops>
static Value findLeading(Block *body, function_ref<bool(Operation &)> matches) {
  for (Operation &op : *body) {
    if (!isa<arith::ArithDialect>(op.getDialect()) ||
        !pto::getSpelling(op.getResult(0)).empty())
      break;
    if (isa<Ops...>(op) && matches(op))
      return op.getResult(0);
  }
  return {};
}

bool pto::mayRepeat(scf::ForOp loop) {
  std::optional<int64_t> from = getConstant(loop.getLowerBound()),
                         to = getConstant(loop.getUpperBound());
  int64_t step = getConstant(loop.getStep()).value_or(1);
  return step > 0 && loop.getInductionVar().getType().isIndex() &&
         (!from || !to ||
          (*from < *to && uint64_t(*to) - *from > uint64_t(step)));
}

Value pto::getPhase(scf::ForOp loop, int64_t period, bool isSigned,
                    const PhaseNames &names) {
  Block *body = loop.getBody();
  OpBuilder builder(loop.getContext());
  Value trip = loop.getInductionVar();
  auto apply = [&]<typename Op>(Op, Location loc, Value operand) {
    Value known = findLeading<Op>(body, [&](Operation &op) {
      return op.getOperand(0) == trip && op.getOperand(1) == operand;
    });
    builder.setInsertionPointAfterValue(trip);
    trip = known ? known : Op::create(builder, loc, trip, operand);
  };
  if (getConstant(loop.getLowerBound()) != 0)
    apply(arith::SubIOp(), names.difference, loop.getLowerBound());
  if (getConstant(loop.getStep()) != 1)
    apply(arith::DivUIOp(), names.trip, loop.getStep());
  builder.setInsertionPointAfterValue(trip);
  if (!trip.getType().isIndex())
    trip = arith::IndexCastUIOp::create(builder, names.trip,
                                        builder.getIndexType(), trip);
  if (Value known =
          findLeading<arith::RemUIOp, arith::RemSIOp>(body, [&](Operation &op) {
            return op.getOperand(0) == trip &&
                   getConstant(op.getOperand(1)) == period &&
                   (isSigned || isa<arith::RemUIOp>(op));
          }))
    return known;
  Value count =
      arith::ConstantIndexOp::create(builder, builder.getUnknownLoc(), period);
  if (isSigned)
    return arith::RemSIOp::create(builder, names.phase, trip, count);
  return arith::RemUIOp::create(builder, names.phase, trip, count);
}
