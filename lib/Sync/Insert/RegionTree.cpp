//===- RegionTree.cpp - Finds the steps of a function ---------------------===//

#include "Schedule.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

/// Each access is looked at once per level around it, so ops that hold more
/// levels than this are fenced. That keeps the time linear.
static constexpr unsigned maxHeight = 16;

namespace {
struct TreeBuilder {
  Schedule &schedule;
  std::optional<Core> core;
  Hazards &hazards;

  Scope &buildRegionTree(Block &block, unsigned &height);
  Step buildRegionTree(Operation &op, unsigned &height);
};
} // namespace

Scope &TreeBuilder::buildRegionTree(Block &block, unsigned &height) {
  Scope &scope = schedule.scopes.emplace_back(Scope{&block});
  for (Operation &op : block) {
    if (op.getNumRegions() == 0) {
      if (const Effects *effects = hazards.getEffects(&op))
        scope.steps.push_back({.op = &op, .effects = effects});
    } else if (std::optional<Core> owner = getSectionCore(&op);
               !owner || owner == core) {
      if (Step step = buildRegionTree(op, height); !step.arms.empty())
        scope.steps.push_back(std::move(step));
    }
  }
  return scope;
}

Step TreeBuilder::buildRegionTree(Operation &op, unsigned &height) {
  Step step = {&op, Step::Choice};
  unsigned inner = 0;
  bool structured = true;
  for (Region &region : op.getRegions()) {
    step.maySkipArms |= region.empty();
    structured &= region.empty() || region.hasOneBlock();
    for (Block &block : region) {
      Scope &arm = buildRegionTree(block, inner);
      if (arm.steps.empty())
        step.maySkipArms = true;
      else
        step.arms.push_back(&arm);
    }
  }
  if (step.arms.empty())
    return step;

  if (isa<scf::ForOp, scf::WhileOp>(op)) {
    Interval trips = hazards.getTrips(&op);
    step.maySkipArms = trips.low == 0;
    step.kind = trips.high > 1 ? Step::Loop : Step::Choice;
    structured &= step.arms.size() == 1;
  }
  if (!structured || inner >= maxHeight) {
    step.kind = Step::Fenced;
    inner = maxHeight;
  }
  height = std::max(height, inner + 1);
  return step;
}

static void rankGaps(Scope &scope, unsigned &rank) {
  scope.ranks.reserve(scope.steps.size() + 1);
  for (Step &step : scope.steps) {
    scope.ranks.push_back(rank++);
    for (Scope *arm : step.arms)
      rankGaps(*arm, rank);
  }
  scope.ranks.push_back(rank++);
}

void sync::buildRegionTree(Schedule &schedule, func::FuncOp function,
                           std::optional<Core> core, Hazards &hazards) {
  unsigned height = 0, rank = 0;
  for (Block &block : function.getBody()) {
    schedule.roots.push_back(
        &TreeBuilder{schedule, core, hazards}.buildRegionTree(block, height));
    rankGaps(*schedule.roots.back(), rank);
  }
}
