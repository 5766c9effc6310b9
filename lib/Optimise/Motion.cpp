//===- Motion.cpp - Moves ops up, with what they need ---------------------===//

#include "Motion.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// The most ops that may have to move with one.
static constexpr unsigned maxSlice = 64;

Motion::Motion(Operation *function, Handles &handles) : handles(handles) {
  function->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { positions.try_emplace(op, 2 * positions.size()); });
}

/// Whether `op` gives the same anywhere that its operands exist.
static bool canRunAnywhere(Operation *op, Handles &handles) {
  if (isScalarOp(op))
    return isSpeculatable(op) && !isa<arith::FPToSIOp, arith::FPToUIOp>(op);
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return false;
  auto isFixed = [&](Value value) {
    return !Handles::isHandle(value.getType()) ||
           (!handles.canMove(value) &&
            (!isa<TileBufType>(value.getType()) || !handles.canResize(value)));
  };
  return (isa<AllocTileOp>(op) ||
          (isa<SpecOpInterface>(op) && isSpeculatable(op))) &&
         isFixed(op->getResult(0)) && llvm::all_of(op->getOperands(), isFixed);
}

bool Motion::collect(Value value, Operation *point, Slice &slice,
                     unsigned &budget) {
  Operation *op = value.getDefiningOp();
  if (positions.at(op ? op : value.getParentBlock()->getParentOp()) <
          positions.at(point) ||
      slice.contains(op))
    return true;
  if (!op || budget == 0 || !canRunAnywhere(op, handles))
    return false;
  --budget;
  return llvm::all_of(op->getOperands(),
                      [&](Value operand) {
                        return collect(operand, point, slice, budget);
                      }) &&
         slice.insert(op);
}

bool Motion::canMakeBefore(ValueRange values, Operation *point) {
  Slice slice;
  unsigned budget = maxSlice;
  return llvm::all_of(values, [&](Value value) {
    // The shape that a resized tile has here may not be the one it has there.
    return (!isa<TileBufType>(value.getType()) || !handles.canResize(value)) &&
           !(isa<ViewType>(value.getType()) && handles.canMove(value)) &&
           collect(value, point, slice, budget);
  });
}

void Motion::place(Operation *op, Operation *point) {
  op->moveBefore(guards.contains(point) ? guards[point] : point);
  positions[op] = positions.at(point) - 1;
}

void Motion::makeBefore(ValueRange values, Operation *point) {
  Slice slice;
  unsigned budget = maxSlice;
  for (Value value : values)
    collect(value, point, slice, budget);
  for (Operation *op : slice)
    place(op, point);
}

void Motion::moveBefore(Operation *op, Operation *point) {
  makeBefore(op->getOperands(), point);
  place(op, point);
}

void Motion::moveUnderGuard(Operation *op, scf::ForOp loop) {
  if (!guards.contains(loop)) {
    OpBuilder builder(loop);
    Value runs = arith::CmpIOp::create(
        builder, deriveLocation(loop, loop.getInductionVar(), "runs"),
        loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                              : arith::CmpIPredicate::slt,
        loop.getLowerBound(), loop.getUpperBound());
    guards[loop] = scf::IfOp::create(builder, builder.getUnknownLoc(), runs);
  }
  moveBefore(op, loop);
  op->moveBefore(guards[loop].thenYield());
}

void optimise::eraseWithOperands(Operation *op) {
  llvm::SmallSetVector<Operation *, 8> unused;
  unused.insert(op);
  while (!unused.empty()) {
    Operation *next = unused.pop_back_val();
    SmallVector<Value> operands = next->getOperands();
    next->erase();
    for (Value operand : operands) {
      Operation *maker = operand.getDefiningOp();
      auto record = dyn_cast_if_present<SpecOpInterface>(maker);
      if (maker && maker->use_empty() &&
          (record ? record.getSpec().onlyComputes &&
                        isa<TileBufType, MultiTileBufType, ViewType>(
                            operand.getType())
                  : isScalarOp(maker)))
        unused.insert(maker);
    }
  }
}
