//===- Verification.cpp - Looks closer until no fault is left -------------===//
//
// Each attempt covers all runs, so a fault that a closer one misses cannot
// happen.
//
//===----------------------------------------------------------------------===//

#include "PathExplorer.h"

#include "mlir/IR/IRMapping.h"
#include "pto/Dialect/Attributes.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::sync;

namespace {

/// The verdict at one level of detail.
struct Attempt {
  Attempt(ModuleOp module, Hazards &hazards, Solver &solver, Detail detail,
          int64_t &allowance, std::optional<Rings> found = {});

  std::optional<Rings> rings;
  Slice slice;
  RaceChecker checker;
  bool isComplete = true;
};

} // namespace

Attempt::Attempt(ModuleOp module, Hazards &hazards, Solver &solver,
                 Detail detail, int64_t &allowance, std::optional<Rings> found)
    : rings(std::move(found)), slice(module, hazards, detail),
      checker(hazards, getChip(module), rings ? &*rings : nullptr) {
  DenseMap<Operation *, const FunctionFacts *> functions;
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    functions[facts->function] = facts;
    if (facts->isCalled)
      continue;
    llvm::SmallSetVector<const FunctionFacts *, 4> reached;
    reached.insert(facts);
    for (unsigned next = 0; next < reached.size(); ++next)
      for (func::FuncOp callee : reached[next]->callees)
        reached.insert(functions[callee]);
    bool hasSections = llvm::any_of(
        reached, [](const FunctionFacts *each) { return each->hasSections; });
    llvm::SmallSetVector<Core, 2> cores;
    for (const FunctionFacts *each : reached)
      if (std::optional<Core> core = getCore(each->function))
        cores.insert(*core);
    if (getCore(facts->function))
      cores.remove_if(
          [&](Core core) { return core != getCore(facts->function); });
    else if (hasSections)
      cores.insert_range(std::array{Core::Cube, Core::Vector});
    if (cores.empty())
      cores.insert(Core::Cube);
    for (Core core : cores) {
      for (const FunctionFacts *each : reached)
        checker.survey(slice.getNode(each->function));
      isComplete &= explorePaths(facts->function, core, slice, hazards, solver,
                                 checker, allowance);
    }
  }
}

static std::unique_ptr<Attempt> judge(ModuleOp module, Hazards &hazards,
                                      int64_t &allowance) {
  std::unique_ptr<Attempt> quick;
  if (std::optional<Rings> rings = Rings::find(module, hazards)) {
    Solver own;
    quick = std::make_unique<Attempt>(module, hazards, own, Detail::Rings,
                                      allowance, std::move(rings));
    if (quick->checker.isSilent() || allowance < 0)
      return quick;
  }
  Solver solver;
  // Only rings tell slots apart from one run of a loop to the next cheaply.
  auto look = [&](Detail detail) {
    auto attempt =
        std::make_unique<Attempt>(module, hazards, solver, detail, allowance);
    if (quick)
      attempt->checker.narrowBy(quick->checker);
    return attempt;
  };
  std::unique_ptr<Attempt> verdict = look(Detail::Flags);
  // The solver learns from each attempt what a loop must not forget.
  for (Detail detail :
       {Detail::Places, Detail::Places, Detail::Branches, Detail::Branches}) {
    if (!verdict->checker.hasFaults() || allowance < 0)
      break;
    std::unique_ptr<Attempt> closer = look(detail);
    // A fault that the closer look has not reached stands, unless the caller
    // has cut that look short.
    if (!closer->isComplete && allowance >= 0)
      break;
    verdict = std::move(closer);
    solver.exactSteps = 32;
  }
  return verdict;
}

/// Replaces the calls that mean just what their callee's body would, as far as
/// the growth stays small. Returns whether there were any.
static bool inlineCalls(ModuleOp module) {
  Hazards hazards(module);
  int64_t room = 20'000;
  llvm::SetVector<func::FuncOp> inlined;
  DenseSet<Operation *> kept;
  SmallVector<std::pair<func::CallOp, func::FuncOp>> calls;
  llvm::SmallSetVector<Core, 2> cores;
  for (const FunctionFacts *facts : hazards.getFunctions()) {
    if (facts->hasSections)
      cores.insert_range(std::array{Core::Cube, Core::Vector});
    if (std::optional<Core> core = getCore(facts->function))
      cores.insert(*core);
    facts->function->walk([&](func::CallOp call) {
      if (func::FuncOp callee = hazards.getCallee(call))
        calls.emplace_back(call, callee);
    });
  }
  for (auto [call, callee] : calls) {
    // One for another core does nothing, and a returned handle is a copy.
    std::optional<Core> core = getCore(callee);
    if (room < 0 || !callee.getBody().hasOneBlock() ||
        (core && cores.size() > 1 && core != getCore(call)) ||
        llvm::any_of(callee.getResultTypes(), Handles::isHandle)) {
      kept.insert(callee);
      continue;
    }
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    OpBuilder builder(call);
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, mapping)->walk([&](Operation *) { --room; });
    for (auto [result, value] :
         llvm::zip(call.getResults(), callee.front().back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(value));
    call.erase();
    inlined.insert(callee);
  }
  for (func::FuncOp callee : inlined)
    if (!kept.contains(callee))
      callee.erase();
  return !inlined.empty();
}

LogicalResult pto::verifySync(ModuleOp module, SyncRecord *record) {
  Hazards hazards(module);
  int64_t allowance = INT64_MAX;
  std::unique_ptr<Attempt> verdict = judge(module, hazards, allowance);
  // Windows that callers pass are told apart only where they are made.
  if (verdict->checker.hasFaults())
    if (OwningOpRef<ModuleOp> copy = module.clone(); inlineCalls(*copy))
      if (Hazards closer(*copy);
          judge(*copy, closer, allowance)->checker.isSilent())
        return success();
  return verdict->checker.report(record);
}

Verdict pto::screenSync(ModuleOp module, int64_t allowance) {
  Hazards hazards(module);
  std::unique_ptr<Attempt> verdict = judge(module, hazards, allowance);
  return verdict->checker.hasFaults()  ? Verdict::Faulty
         : verdict->checker.isSilent() ? Verdict::Sound
                                       : Verdict::Undecided;
}
