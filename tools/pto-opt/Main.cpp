//===- Main.cpp - Runs any stage of the translator alone ------------------===//

#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "pto/Driver/Pipeline.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  pto::Job job;
  pto::Options &options = job.options;
  cl::opt<std::string> arch("pto-arch",
                            cl::desc("The chip, for --pto-select-chip"),
                            cl::callback([&](const std::string &name) {
                              options.arch = pto::parseArch(name);
                            }));
  cl::opt<unsigned, true> level("pto-level", cl::desc("1, 2 or 3"),
                                cl::location(options.level));
  cl::opt<bool, true> explain("explain-sync", cl::desc("Annotate each flag"),
                              cl::location(options.explainSync));

  for (const pto::Stage &stage : pto::getStages())
    registerPass([&] { return pto::createStagePass(stage, job); });
  PassPipelineRegistration<> pipeline(
      "pto-pipeline", "Every stage that ptoas runs by default",
      [&](OpPassManager &passes) {
        for (const pto::Stage &stage : pto::getStages())
          if (stage.isEnabled(options))
            passes.addPass(pto::createStagePass(stage, job));
      });

  DialectRegistry registry;
  pto::registerDialects(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "PTO optimiser", registry));
}
