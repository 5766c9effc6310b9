//===- SimplifyScalars.cpp - Computes each scalar once --------------------===//
//
// One walk folds what ranges decide, hoists what a loop does not change, and
// merges equal values. MLIR's own passes would lose the names of merged values,
// hoist out of sections, and take several times as long.
//
//===----------------------------------------------------------------------===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"
#include "pto/Analysis/FlowGraph.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Locations.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct SameComputation : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    auto hash = uintptr_t(op->getName().getAsOpaquePointer());
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      hash = uintptr_t(constant.getValue().getAsOpaquePointer());
    // A sum, so that the order of commutative operands does not matter.
    for (Value operand : op->getOperands())
      hash += uintptr_t(operand.getAsOpaquePointer());
    return DenseMapInfo<uint64_t>::getHashValue(hash);
  }
  static bool isEqual(Operation *a, Operation *b) {
    auto isKey = [](Operation *op) {
      return op == getEmptyKey() || op == getTombstoneKey();
    };
    if (a == b || isKey(a) || isKey(b))
      return a == b;
    return a->getName() == b->getName() &&
           OperationEquivalence::isEquivalentTo(
               a, b, OperationEquivalence::IgnoreLocations);
  }
};

class Simplifier {
public:
  explicit Simplifier(func::FuncOp function) : ranges(function) {}
  void run(func::FuncOp function);

private:
  /// A block around the op at hand.
  struct Scope {
    /// The op of this block that is being visited.
    Operation *current = nullptr;
    /// The outermost scope to which its ops may move.
    unsigned limit;
    SmallVector<Operation *, 0> made = {};
  };

  OpFoldResult fold(Operation *op) const;
  std::optional<bool> decide(arith::CmpIOp comparison) const;
  void replace(Operation *op, Value by);
  bool isHarmless(Operation *op) const;
  unsigned findHome(Operation *op) const;
  Operation *makeSigned(Operation *op);
  void simplify(Operation *op);
  void visit(Region &region, bool letsOpsOut);

  Ranges ranges;
  SmallVector<Scope> scopes;
  DenseMap<Block *, unsigned> depths;
  DenseSet<Operation *, SameComputation> available;
  /// The locations of the values that each value has replaced.
  llvm::MapVector<Value, SmallVector<Location, 2>> merged;
};
} // namespace

std::optional<bool> Simplifier::decide(arith::CmpIOp comparison) const {
  auto get = [&](Value value) {
    return ConstantIntRanges::fromSigned(
        APInt(64, ranges[value].low, /*isSigned=*/true),
        APInt(64, ranges[value].high, /*isSigned=*/true));
  };
  // Extending the sign keeps the unsigned order too.
  return intrange::evaluatePred(
      intrange::CmpPredicate(comparison.getPredicate()),
      get(comparison.getLhs()), get(comparison.getRhs()));
}

OpFoldResult Simplifier::fold(Operation *op) const {
  using namespace arith;
  if (auto select = dyn_cast<SelectOp>(op)) {
    std::optional<int64_t> holds = getConstant(select.getCondition());
    return holds ? op->getOperand(*holds ? 1 : 2) : OpFoldResult();
  }
  auto isHeld = [](Type type) {
    return type.isIntOrIndex() && getIntegerWidth(type) - 1 < 64;
  };
  Type type = op->getResult(0).getType();
  if (op->getNumOperands() != 2 || !isHeld(type) ||
      !isHeld(op->getOperand(0).getType()))
    return {};
  if (auto comparison = dyn_cast<CmpIOp>(op)) {
    std::optional<bool> holds = decide(comparison);
    return holds ? BoolAttr::get(op->getContext(), *holds) : OpFoldResult();
  }
  if (Interval range = ranges[op->getResult(0)]; range.low == range.high)
    return IntegerAttr::get(
        type, APInt(getIntegerWidth(type), range.low, /*isSigned=*/true));
  Value a = op->getOperand(0), b = op->getOperand(1);
  Interval x = ranges[a], y = ranges[b];
  if (isa<MaxSIOp, MinSIOp>(op) && (x.low >= y.high || y.low >= x.high))
    return (x.low >= y.high) == isa<MaxSIOp>(op) ? a : b;
  if (isa<RemSIOp, RemUIOp>(op) && x.low >= 0 && x.high < y.low)
    return a;
  if (!isa<AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp>(op))
    return {};
  int64_t neutral = isa<AddIOp, SubIOp>(op) ? 0 : 1;
  if (getConstant(b) == neutral)
    return a;
  return getConstant(a) == neutral && op->hasTrait<OpTrait::IsCommutative>()
             ? b
             : OpFoldResult();
}

void Simplifier::replace(Operation *op, Value by) {
  if (!getSpelling(op->getLoc()).empty())
    merged[by].push_back(op->getLoc());
  op->getResult(0).replaceAllUsesWith(by);
  op->erase();
}

/// Whether C++ can compute `op` on any operands, also where the source would
/// not have.
bool Simplifier::isHarmless(Operation *op) const {
  using namespace arith;
  if (isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, CeilDivSIOp, CeilDivUIOp,
          FloorDivSIOp>(op))
    return op->getResult(0).getType().isIntOrIndex() &&
           ranges[op->getOperand(1)].low > 0;
  return isSpeculatable(op) && !isa<FPToSIOp, FPToUIOp>(op);
}

/// The scope before the outermost loop that does not change `op`.
unsigned Simplifier::findHome(Operation *op) const {
  unsigned own = scopes.size() - 1, depth = scopes.back().limit;
  if (depth == own || !op->getResult(0).getType().isIntOrIndexOrFloat() ||
      !isHarmless(op))
    return own;
  for (Value operand : op->getOperands())
    depth = std::max(depth, depths.lookup(operand.getParentBlock()));
  while (depth < own && !isa<scf::ForOp, scf::WhileOp>(scopes[depth].current))
    ++depth;
  return depth;
}

/// Stages divide unsigned and front ends signed, which is the same where
/// nothing is negative.
Operation *Simplifier::makeSigned(Operation *op) {
  if (!isa<arith::DivUIOp, arith::RemUIOp>(op) ||
      !op->getResult(0).getType().isIndex() ||
      ranges[op->getOperand(0)].low < 0 || ranges[op->getOperand(1)].low <= 0)
    return op;
  OpBuilder builder(op);
  Operation *made =
      isa<arith::DivUIOp>(op)
          ? arith::DivSIOp::create(builder, op->getLoc(), op->getOperand(0),
                                   op->getOperand(1))
          : arith::RemSIOp::create(builder, op->getLoc(), op->getOperand(0),
                                   op->getOperand(1))
                .getOperation();
  ranges.update(made);
  op->replaceAllUsesWith(made);
  op->erase();
  return made;
}

void Simplifier::simplify(Operation *op) {
  op = makeSigned(op);
  Value result = op->getResult(0);
  OpFoldResult folded = isScalarOp(op) ? fold(op) : OpFoldResult();
  if (auto constant = dyn_cast_if_present<Attribute>(folded)) {
    OpBuilder builder(op);
    auto literal = arith::ConstantOp::create(builder, builder.getUnknownLoc(),
                                             cast<TypedAttr>(constant));
    result.replaceAllUsesWith(literal);
    op->erase();
    return simplify(literal);
  }
  // A name is worth a copy, unless the other value can take it.
  if (auto same = dyn_cast_if_present<Value>(folded);
      same &&
      (isa<BlockArgument>(same) ||
       same.getDefiningOp()->getNumResults() == 1) &&
      (isAnonymous(result) || (isa<OpResult>(same) && isAnonymous(same))))
    return replace(op, same);
  if (auto [equal, isNew] = available.insert(op); !isNew)
    return replace(op, (*equal)->getResult(0));
  Scope &home = scopes[findHome(op)];
  if (&home != &scopes.back())
    op->moveBefore(home.current);
  home.made.push_back(op);
}

/// Whether `op` gives one scalar, or one window, that its operands decide.
static bool isComputation(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumRegions())
    return false;
  if (auto window = dyn_cast<PartitionViewOp>(op))
    return window.getSource().getDefiningOp<MakeTensorViewOp>();
  return op->getResult(0).getType().isIntOrIndexOrFloat() &&
         (isScalarOp(op) || isMemoryEffectFree(op));
}

void Simplifier::visit(Region &region, bool letsOpsOut) {
  auto leave = [&] {
    for (Operation *op : scopes.pop_back_val().made)
      available.erase(op);
  };
  size_t outside = scopes.size();
  // The first block dominates the others, so its values stay available. Theirs
  // are left alone, since a use may come before its value in the text.
  for (Block &block : region) {
    unsigned depth = depths[&block] = scopes.size();
    scopes.push_back({.limit = letsOpsOut && region.hasOneBlock()
                                   ? scopes.back().limit
                                   : depth});
    for (Operation &op : llvm::make_early_inc_range(block)) {
      scopes[depth].current = &op;
      for (Region &nested : op.getRegions())
        visit(nested, isChoice(&op) || isa<scf::ForOp, scf::WhileOp>(op));
      if (block.isEntryBlock() && isComputation(&op))
        simplify(&op);
    }
    if (!block.isEntryBlock())
      leave();
  }
  if (scopes.size() > outside)
    leave();
}

void Simplifier::run(func::FuncOp function) {
  visit(function.getBody(), /*letsOpsOut=*/false);
  for (auto &[value, locations] : merged) {
    // The first location places the variable, and names it: as the source
    // demands, else as it spells it, else by a stage, else by a number.
    Location own = value.getLoc();
    locations.insert(locations.begin(), own);
    Location best = *llvm::max_element(locations, [](Location a, Location b) {
      auto rank = [](Location loc) {
        return std::tuple(hasExplicitName(loc), !hasOnlyNumber(loc),
                          !getSpelling(loc).empty());
      };
      return rank(a) < rank(b);
    });
    if (best != own && isa<OpResult>(value))
      locations.front() = suggestName(own, getSpelling(own), getNameHint(best));
    if (!getConstant(value))
      value.setLoc(FusedLoc::get(function.getContext(), locations));
  }
}

void pto::simplifyScalars(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    Simplifier(function).run(function);
}
