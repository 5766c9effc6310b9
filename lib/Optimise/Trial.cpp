//===- Trial.cpp - How one version of a module fares ----------------------===//

#include "Trial.h"

#include "pto/Estimate/Estimate.h"
#include "pto/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::optimise;

/// The values of sizes that the kernel does not fix, one for each run.
static constexpr std::array<int64_t, 2> trialSizes = {128, 3};
/// What a run may lose to setting up slots and flags: a part of its time, and
/// some cycles, which count only where its loops hardly run.
static constexpr double toleratedLoss = 0.01, toleratedCycles = 100;
/// The steps of an estimate before it samples its loops.
static constexpr int64_t baseSteps = 1'500, stepsPerOp = 8;
/// What the verifier may spend: about as much as a plain translation.
static constexpr int64_t baseAllowance = 10'000, allowancePerOp = 250;

Trial::Trial(OwningOpRef<ModuleOp> copy, unsigned eventIds, Waits *waits)
    : module(std::move(copy)) {
  module->walk([&](Operation *) { ++numOps; });
  if (failed(resolveBuffers(*module)) ||
      failed(insertSync(*module, {eventIds})))
    return;
  Estimator estimator(*module);
  bool dependsOnSize = true;
  for (auto [run, size] : llvm::enumerate(trialSizes)) {
    if (!std::exchange(dependsOnSize, false))
      break;
    auto noteFailure = [&](ArrayRef<std::string>) { dependsOnSize = true; };
    FailureOr<std::vector<KernelEstimate>> estimates =
        estimator.run({.listsWaits = waits != nullptr,
                       .explains = false,
                       .stepBudget = baseSteps + stepsPerOp * numOps,
                       .defaultSize = size,
                       .onFailure = noteFailure});
    for (const KernelEstimate &estimate : *estimates) {
      Kernel &kernel =
          kernels[StringAttr::get(module->getContext(), estimate.name)];
      kernel.functions = estimate.functions;
      kernel.cycles[run] = estimate.getCycles();
      dependsOnSize |= estimate.usesDefaults;
      for (const KernelEstimate::Wait &wait : estimate.waits)
        if (waits && wait.kind == KernelEstimate::Wait::Reuse)
          (*waits)[estimate.sites[wait.waiter].loc] += wait.cycles;
    }
  }
}

std::optional<double> Trial::compare(StringAttr kernel,
                                     const Trial &plain) const {
  double own = 0, before = 0;
  Kernel now = kernels.lookup(kernel), old = plain.kernels.lookup(kernel);
  for (auto [mine, theirs] : llvm::zip(now.cycles, old.cycles)) {
    if (!mine || !theirs)
      continue;
    if (double(*mine) > double(*theirs) * (1 + toleratedLoss) + toleratedCycles)
      return std::nullopt;
    own += double(*mine);
    before += double(*theirs);
  }
  return before > 0 ? std::optional(own / before) : std::nullopt;
}

Verdict Trial::verify() {
  if (!verdict)
    verdict = screenSync(*module, baseAllowance + allowancePerOp * numOps);
  return *verdict;
}
