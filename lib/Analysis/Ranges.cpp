//===- Ranges.cpp - Bounds on integer values ------------------------------===//

#include "pto/Analysis/Ranges.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::pto;

unsigned pto::getIntegerWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

std::optional<int64_t> pto::getConstant(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  auto number = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : nullptr;
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

Bounds Bounds::of(Type type) {
  unsigned width = std::clamp(getIntegerWidth(type), 1U, 64U);
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

/// The extremes of `apply` over the corners of two ranges, unless one
/// overflows.
static std::optional<Bounds>
overCorners(Bounds a, Bounds b, int64_t (*apply)(int64_t, int64_t, int64_t &)) {
  Bounds result{INT64_MAX, INT64_MIN};
  for (int64_t x : {a.min, a.max}) {
    for (int64_t y : {b.min, b.max}) {
      int64_t value = 0;
      if (apply(x, y, value))
        return std::nullopt;
      result = {std::min(result.min, value), std::max(result.max, value)};
    }
  }
  return result;
}

std::optional<Bounds> Ranges::compute(Operation *op) {
  using namespace arith;
  if (op->getNumOperands() == 0 || !op->getOperand(0).getType().isIntOrIndex())
    return std::nullopt;
  Bounds a = (*this)[op->getOperand(0)];
  if (isa<IndexCastOp, ExtSIOp, TruncIOp>(op) ||
      (isa<ExtUIOp, IndexCastUIOp>(op) && a.min >= 0))
    return a;
  if (op->getNumOperands() != 2 || !op->getOperand(1).getType().isIntOrIndex())
    return std::nullopt;
  Bounds b = (*this)[op->getOperand(1)];
  if (isa<AddIOp>(op))
    return overCorners(a, b, llvm::AddOverflow<int64_t>);
  if (isa<SubIOp>(op))
    return overCorners(a, b, llvm::SubOverflow<int64_t>);
  if (isa<MulIOp>(op))
    return overCorners(a, b, llvm::MulOverflow<int64_t>);
  if (isa<MaxSIOp>(op))
    return Bounds{std::max(a.min, b.min), std::max(a.max, b.max)};
  if (isa<MinSIOp>(op))
    return Bounds{std::min(a.min, b.min), std::min(a.max, b.max)};
  if (isa<AndIOp>(op) && b.min >= 0)
    return Bounds{0, b.max};
  if (b.min <= 0)
    return std::nullopt;
  if (isa<DivSIOp>(op) || (isa<DivUIOp>(op) && a.min >= 0))
    return Bounds{std::min(a.min / b.min, a.min / b.max),
                  std::max(a.max / b.min, a.max / b.max)};
  if (isa<RemSIOp, RemUIOp>(op))
    return Bounds{isa<RemSIOp>(op) && a.min < 0 ? 1 - b.max : 0, b.max - 1};
  return std::nullopt;
}

void Ranges::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && !loop.getUnsignedCmp()) {
    int64_t first = (*this)[loop.getLowerBound()].min;
    int64_t end = (*this)[loop.getUpperBound()].max;
    if (first < end)
      bounds[loop.getInductionVar()] = {first, end - 1};
  }
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      visit(&nested);
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex())
    return;
  std::optional<Bounds> range = compute(op);
  if (range && Bounds::of(op->getResult(0).getType()).contains(*range)) {
    bounds[op->getResult(0)] = *range;
    exact.insert(op);
  }
}

Ranges::Ranges(Operation *function) { visit(function); }

Bounds Ranges::operator[](Value value) const {
  if (std::optional<int64_t> constant = getConstant(value))
    return {*constant, *constant};
  auto found = bounds.find(value);
  return found != bounds.end() ? found->second : Bounds::of(value.getType());
}
