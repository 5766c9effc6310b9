//===- Estimate.cpp - Launches each kernel's blocks -----------------------===//

#include "Arguments.h"
#include "Explain.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

/// Of more blocks, only so many are run.
static constexpr unsigned maxBlocksRun = 72;

Estimator::Estimator(ModuleOp module)
    : program(std::make_unique<Program>(module)) {}
Estimator::~Estimator() = default;

static std::string getCoreName(const Kernel &kernel, unsigned bit) {
  if (bit == cubeBit)
    return "cube";
  return kernel.threads.size() == 1 ? "vector"
         : bit == firstVectorBit    ? "vector 0"
                                    : "vector 1";
}

static FailureOr<KernelEstimate> launchAll(const Program &program,
                                           const Kernel &kernel,
                                           const EstimateOptions &options) {
  const Timing &timing = program.chip.timing;
  KernelEstimate result;
  result.name = kernel.name;
  result.functions = kernel.functions;
  result.chip = &program.chip;
  result.blocks = std::max(options.blocks, 1U);
  for (Kernel::Thread thread : kernel.threads)
    result.cores.push_back(getCoreName(kernel, thread.coreBit));
  unsigned room = timing.cubeCores *
                  (result.cores.front() == "vector" ? vectorCoresPerCube : 1);
  result.rounds = llvm::divideCeil(result.blocks, room);

  Launch launch;
  Arguments arguments(program, kernel, options);
  if (failed(arguments.fill(launch)))
    return failure();
  launch.blocks = result.blocks;
  launch.sharedRate = timing.sharedBytesPerCycle /
                      std::min(result.blocks, room) /
                      std::max(kernel.globalCores, 1U);
  launch.extrapolates = options.extrapolates;

  Guesses needed = 0;
  std::set<std::string> assumptions;
  auto run = [&](Machine &machine) -> LogicalResult {
    std::optional<Machine::Fault> fault = machine.run();
    needed |= machine.needed;
    assumptions.merge(machine.assumptions);
    if (!fault)
      return success();
    InFlightDiagnostic error = emitError(program.sites[fault->site].loc)
                               << "cannot estimate @" << kernel.name << ": "
                               << fault->message;
    if (result.blocks > 1)
      error << ", in block " << launch.block;
    for (const std::string &guess : arguments.describe(machine.needed))
      error << "; assumed " << guess;
    return error;
  };

  unsigned count = std::min(result.blocks, maxBlocksRun);
  int64_t budget = options.extrapolates ? options.stepBudget : INT64_MAX / 8;
  int64_t sum = 0, slowest = -1;
  unsigned ran = 0;
  launch.limit = 4 * budget;
  // One block alone is run once, below.
  for (; count > 1 && ran < count && (!ran || needed & byBlock); ++ran) {
    launch.block = uint64_t(ran) * (result.blocks - 1) / (count - 1);
    launch.budget = std::max(budget / count, budget / 16);
    Machine machine(program, kernel, launch);
    if (failed(run(machine)))
      return failure();
    sum += machine.getCycles() / count;
    if (machine.getCycles() > slowest)
      std::tie(slowest, result.slowestBlock) =
          std::pair(machine.getCycles(), launch.block);
  }

  launch.block = result.slowestBlock;
  launch.budget = budget;
  launch.findsPath = options.explains;
  launch.maxEvents = options.maxEvents;
  Machine machine(program, kernel, launch);
  if (failed(run(machine)))
    return failure();
  result.blockCycles = machine.getCycles();
  if (result.blockCycles > INT64_MAX / result.rounds)
    return emitError(program.sites.front().loc)
           << "cannot estimate @" << kernel.name << ": it would run for years";
  result.assumptions = arguments.describe(needed);
  result.usesDefaults = !result.assumptions.empty();
  if (!options.blocks && needed & byBlock)
    result.assumptions.emplace_back(
        "one block; set their number with --blocks N");
  if (ran > 1 && count < result.blocks)
    result.assumptions.push_back("no block is slower than the slowest of " +
                                 std::to_string(count) + " that were run");
  llvm::append_range(result.assumptions, assumptions);
  for (unsigned core = 0; core < kernel.threads.size(); ++core)
    for (unsigned pipe = 0; pipe < numPipes; ++pipe)
      if (int64_t busy = machine.getBusy(core, Pipe(pipe));
          busy || result.loads.empty())
        result.loads.push_back({{core, Pipe(pipe)}, busy});
  if (options.listsWaits || options.explains)
    listWaits(program, kernel, machine, result);
  if (options.explains)
    explain(program, kernel, launch, machine, ran == count ? sum : 0, result);
  return result;
}

FailureOr<std::vector<KernelEstimate>>
Estimator::run(const EstimateOptions &options) const {
  std::vector<KernelEstimate> results;
  for (const Kernel &kernel : program->kernels) {
    FailureOr<KernelEstimate> result = launchAll(*program, kernel, options);
    if (succeeded(result))
      results.push_back(std::move(*result));
    else if (options.onFailure)
      options.onFailure(kernel.functions);
    else
      return failure();
  }
  return results;
}

std::vector<SmallVector<std::string, 4>>
Estimator::getArgumentNames(const SourceMap *names) const {
  std::vector<SmallVector<std::string, 4>> all;
  for (const Input &input : program->inputs)
    if (input.position >= 0 || input.isNeeded)
      all.push_back(getNames(input, names));
  return all;
}
