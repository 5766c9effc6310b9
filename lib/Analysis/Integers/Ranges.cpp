//===- Ranges.cpp - Bounds on integer values ------------------------------===//

#include "pto/Analysis/Ranges.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

/// The extremes of `apply` over the corners of two ranges, unless one
/// overflows.
static std::optional<Interval> overCorners(Interval a, Interval b,
                                           int64_t (*apply)(int64_t, int64_t,
                                                            int64_t &)) {
  Interval result{INT64_MAX, INT64_MIN};
  for (int64_t x : {a.low, a.high}) {
    for (int64_t y : {b.low, b.high}) {
      int64_t value = 0;
      if (apply(x, y, value))
        return std::nullopt;
      result = result.hull({value, value});
    }
  }
  return result;
}

std::optional<Interval> Ranges::compute(Operation *op) {
  using namespace arith;
  if (op->getNumOperands() == 0 || !op->getOperand(0).getType().isIntOrIndex())
    return std::nullopt;
  Interval a = (*this)[op->getOperand(0)];
  if (isa<IndexCastOp, ExtSIOp, TruncIOp>(op) ||
      (isa<ExtUIOp, IndexCastUIOp>(op) && a.low >= 0))
    return a;
  if (op->getNumOperands() != 2 || !op->getOperand(1).getType().isIntOrIndex())
    return std::nullopt;
  Interval b = (*this)[op->getOperand(1)];
  if (isa<AddIOp>(op))
    return overCorners(a, b, llvm::AddOverflow<int64_t>);
  if (isa<SubIOp>(op))
    return overCorners(a, b, llvm::SubOverflow<int64_t>);
  if (isa<MulIOp>(op))
    return overCorners(a, b, llvm::MulOverflow<int64_t>);
  if (isa<MaxSIOp>(op))
    return a.max(b);
  if (isa<MinSIOp>(op))
    return a.min(b);
  if (isa<AndIOp>(op) && b.low >= 0)
    return Interval{0, b.high};
  if (b.low <= 0)
    return std::nullopt;
  if (isa<DivSIOp>(op) || (isa<DivUIOp>(op) && a.low >= 0))
    return Interval{std::min(a.low / b.low, a.low / b.high),
                    std::max(a.high / b.low, a.high / b.high)};
  if (isa<RemSIOp, RemUIOp>(op))
    return Interval{isa<RemSIOp>(op) && a.low < 0 ? 1 - b.high : 0, b.high - 1};
  return std::nullopt;
}

void Ranges::update(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !loop.getUnsignedCmp()) {
    int64_t first = (*this)[loop.getLowerBound()].low;
    int64_t end = (*this)[loop.getUpperBound()].high;
    uint64_t step =
        getConstant(loop.getLowerBound())
            ? std::max<int64_t>(getConstant(loop.getStep()).value_or(1), 1)
            : 1;
    if (first < end)
      bounds[loop.getInductionVar()] = {
          first, end - 1 - int64_t((uint64_t(end - 1) - first) % step)};
  }
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      update(&nested);
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
    return;
  std::optional<Interval> range = compute(op);
  if (range && Interval::ofType(op->getResult(0).getType()).contains(*range)) {
    bounds[op->getResult(0)] = *range;
    exact.insert(op);
  } else if (!bounds.empty()) {
    // A new op may lie where an erased one did.
    bounds.erase(op->getResult(0));
  }
}

Ranges::Ranges(Operation *function) { update(function); }

Interval Ranges::operator[](Value value) const {
  if (std::optional<int64_t> constant = getConstant(value))
    return {*constant, *constant};
  auto found = bounds.find(value);
  return found != bounds.end() ? found->second
                               : Interval::ofType(value.getType());
}
