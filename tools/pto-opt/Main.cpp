//===- Main.cpp - Runs single stages, and MLIR's own passes ---------------===//

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "pto/Dialect/Dialect.h"
#include "pto/Dialect/Registration.h"
#include "pto/Driver/Pipeline.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
using namespace mlir::pto;
namespace cl = llvm::cl;

static constexpr llvm::StringLiteral checkOpsName = "pto-verify-ops";

namespace {

/// The verifier stops at the first broken rule, so it leaves them to the stage
/// that reports all, and takes over after it.
struct RulesAfterCheck : PassInstrumentation {
  void runAfterPass(Pass *pass, Operation *op) override {
    if (pass->getArgument() == checkOpsName)
      op->getContext()->getLoadedDialect<PTODialect>()->verifiesRules = true;
  }
};

/// Stands in for the verifier that follows parsing.
struct VerifyInput : PassWrapper<VerifyInput, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VerifyInput)
  void runOnOperation() override {
    if (failed(verify(getOperation())))
      signalPassFailure();
  }
};

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Options options;
  cl::opt<std::string> arch("pto-arch", cl::desc("The chip"));
  cl::opt<unsigned, true> level("pto-level", cl::desc("1, 2 or 3"),
                                cl::location(options.level));
  cl::opt<bool, true> explain("explain-sync", cl::desc("Annotate each flag"),
                              cl::location(options.explainSync));
  std::string code;
  Sinks sinks = {.code = &code};
  registerPasses(options, sinks);
  PassPipelineRegistration<> pipeline(
      "pto-pipeline", "Every stage that ptoas runs by default",
      [&](OpPassManager &passes) { buildPipeline(passes, options, sinks); });
  registerCanonicalizerPass();
  registerCSEPass();
  registerInlinerPass();
  registerLoopInvariantCodeMotionPass();

  DialectRegistry registry;
  registerDialects(registry);
  registerInliner(registry);
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, "PTO optimiser", registry);
  auto fail = [](const Twine &message) {
    llvm::errs() << "pto-opt: error: " << message << "\n";
    return 1;
  };
  options.chip = Chip::find(arch);
  if (arch.getNumOccurrences() && !options.chip)
    return fail("'--pto-arch' expects " + Chip::listNames() + ", found '" +
                arch + "'");
  if (options.level < 1 || options.level > 3)
    return fail("'--pto-level' expects 1, 2 or 3, found " +
                Twine(options.level));

  const MlirOptMainConfig given = MlirOptMainConfig::createFromCLOptions();
  if (given.shouldShowDialects() || given.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputName, outputName, registry));
  MLIRContext scratch(MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler silence(&scratch, [](Diagnostic &) {});
  auto asked =
      PassManager::on<ModuleOp>(&scratch, PassManager::Nesting::Implicit);
  (void)given.setupPassPipeline(asked);
  auto asks = [&](function_ref<bool(StringRef)> test) {
    return llvm::any_of(asked.getPasses(),
                        [&](Pass &pass) { return test(pass.getArgument()); });
  };
  bool checksOps = asks([](StringRef name) { return name == checkOpsName; });
  bool emitsCpp = asks([](StringRef name) { return name == "pto-emit-cpp"; });
  bool hasStockPasses =
      asks([](StringRef name) { return !name.starts_with("pto-"); });

  MlirOptMainConfig config = given;
  config.verifyOnParsing(false).setPassPipelineSetupFn(
      [&](PassManager &passes) {
        if (failed(given.setupPassPipeline(passes)))
          return failure();
        OpPassManager all(passes.getOpAnchorName(), passes.getNesting());
        all.addPass(createLegaliseScalarsPass());
        if (!config.shouldVerifyPasses())
          all.addPass(std::make_unique<VerifyInput>());
        if (hasStockPasses)
          all.addPass(createCopyHandlesPass());
        std::string text;
        llvm::raw_string_ostream os(text);
        llvm::interleaveComma(passes.getPasses(), os, [&](Pass &pass) {
          pass.printAsTextualPipeline(os);
        });
        if (failed(parsePassPipeline(text, all)))
          return failure();
        static_cast<OpPassManager &>(passes) = std::move(all);
        passes.getContext()->getOrLoadDialect<PTODialect>()->verifiesRules =
            !checksOps;
        passes.addInstrumentation(std::make_unique<RulesAfterCheck>());
        return success();
      });

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputName, &error);
  std::unique_ptr<llvm::ToolOutputFile> output =
      input ? openOutputFile(outputName, &error) : nullptr;
  if (!output)
    return fail(error);
  if (failed(MlirOptMain(emitsCpp ? llvm::nulls() : output->os(),
                         std::move(input), registry, config)))
    return 1;
  output->os() << code;
  output->keep();
}
