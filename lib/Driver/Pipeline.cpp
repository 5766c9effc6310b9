//===- Pipeline.cpp - The stages of a translation -------------------------===//

#include "pto/Driver/Pipeline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Conversion/Conversion.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::pto;

static bool always(const Options &) { return true; }

/// Adapts a function that needs no options, and perhaps cannot fail.
template <auto Function>
static LogicalResult plain(ModuleOp module, Job &) {
  if constexpr (std::is_void_v<decltype(Function(module))>)
    return Function(module), success();
  else
    return Function(module);
}

static bool showsMemory(const Options &options) {
  return options.printMemoryPlan || options.report;
}

static LogicalResult runMemoryStage(ModuleOp module, Job &job) {
  LogicalResult result = success();
  if (job.options.level == 3)
    job.memoryPlan = describeMemory(module);
  else
    result = planMemory(module,
                        job.options.doubleBuffer && job.options.insertSync &&
                            !job.options.barrierAllSync,
                        showsMemory(job.options) ? &job.memoryPlan : nullptr);
  if (job.options.printMemoryPlan)
    job.outputs.memoryPlan = formatMemoryPlan(job.memoryPlan);
  return result;
}

static SyncOptions getSyncOptions(Job &job) {
  return {job.options.eventIds, job.options.explainSync,
          job.options.report ? &job.sync : nullptr};
}

static bool emitsCpp(const Options &options) { return !options.emitIR; }

static bool needsMap(const Options &options) {
  return options.sourceMap || options.report;
}

static auto getDiscard(const Options &options) {
  return options.skipTeardown ? +[](Operation *op) { op->remove(); }
                              : eraseNested;
}

static LogicalResult lower(ModuleOp module, Job &job) {
  const Options &options = job.options;
  job.warnings.attachTo(module);
  return lowerToEmitC(
      module,
      {.markAllLines = needsMap(options) || options.lineDirectives,
       .hasAutomaticSync = options.insertSync || options.barrierAllSync},
      job.marks, getDiscard(options));
}

static LogicalResult emit(ModuleOp module, Job &job) {
  const Options &options = job.options;
  StringRef input = getTextPosition(module.getLoc()).file;
  if (failed(emitCpp(module, job.marks, input,
                     {options.nameHints, options.provenance,
                      options.lineDirectives,
                      needsMap(options) ? &job.sourceMap : nullptr},
                     job.outputs.code, getDiscard(options))))
    return failure();
  if (options.sourceMap)
    job.outputs.sourceMap = job.sourceMap.toJSON(input);
  return success();
}

static constexpr Stage stages[] = {
    {"pto-check-attributes", "Warn of attributes that nothing acts on", always,
     plain<checkAttributes>},
    {"pto-select-chip", "Flatten modules and fix the chip", always,
     [](ModuleOp module, Job &job) {
       return selectChip(module, job.options.arch);
     }},
    {"pto-fold-constants", "Fold scalar ops on constants", always,
     plain<foldConstants>},
    {"pto-verify-ops", "Check each op against its record", always,
     plain<verifyOps>},
    {"pto-check-program", "Check functions, loops and windows", always,
     plain<checkProgram>},
    {"pto-check-addresses", "Check addresses against the level and the chip",
     always,
     [](ModuleOp module, Job &job) {
       return checkAddresses(module, job.options.level, job.options.insertSync);
     }},
    {"pto-normalise-pipes", "Expand and pair cross-core pipes", always,
     plain<normalisePipes>},
    {"pto-infer-layouts", "Give views their layouts", always,
     [](ModuleOp module, Job &job) {
       inferLayouts(module, job.options.inferLayouts);
       return success();
     }},
    {"pto-check-layouts", "Warn of layouts that pto-isa refuses", always,
     plain<checkLayouts>},
    {"pto-normalise-moves", "Drop or rewrite copies", always,
     plain<normaliseMoves>},
    {"pto-infer-sections", "Choose a core for each op", always,
     plain<inferSections>},
    {"pto-add-scratch", "Add missing scratch tiles", always,
     [](ModuleOp module, Job &job) {
       return addScratch(module, job.options.level);
     }},
    {"pto-outline-report", "Note the ops that a report draws",
     [](const Options &options) { return options.report; },
     [](ModuleOp module, Job &job) {
       job.report.addProgram(module);
       return success();
     }},
    {"pto-plan-memory", "Give each tile an address",
     [](const Options &options) {
       return options.level < 3 || showsMemory(options);
     },
     runMemoryStage},
    {"pto-resolve-buffers", "Replace reserved buffers by addresses", always,
     plain<resolveBuffers>},
    {"pto-insert-sync", "Order the pipes by flags and barriers",
     [](const Options &options) {
       return options.insertSync && !options.barrierAllSync;
     },
     [](ModuleOp module, Job &job) {
       return insertSync(module, getSyncOptions(job));
     }},
    {"pto-insert-barriers", "Order the pipes by full barriers alone",
     [](const Options &options) { return options.barrierAllSync; },
     [](ModuleOp module, Job &job) {
       return insertBarriers(module, getSyncOptions(job));
     }},
    {"pto-verify-sync", "Look for races and misused flags",
     [](const Options &options) { return options.verifySync; },
     [](ModuleOp module, Job &job) {
       return verifySync(module, getSyncOptions(job).record);
     }},
    {"pto-lower-to-emitc", "Lower to EmitC, with markers", emitsCpp, lower},
    {"pto-emit-cpp", "Print and post-process the C++", emitsCpp, emit},
};

ArrayRef<Stage> pto::getStages() { return stages; }

namespace {
class StagePass : public PassWrapper<StagePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StagePass)

  StagePass(const Stage &stage, Job &job) : stage(stage), job(job) {}

  StringRef getName() const override { return stage.name; }
  StringRef getArgument() const override { return stage.name; }
  StringRef getDescription() const override { return stage.summary; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<PTODialect, arith::ArithDialect, emitc::EmitCDialect,
                    scf::SCFDialect>();
  }

  void runOnOperation() override {
    if (failed(stage.run(getOperation(), job)))
      signalPassFailure();
  }

private:
  const Stage &stage;
  Job &job;
};
} // namespace

std::unique_ptr<Pass> pto::createStagePass(const Stage &stage, Job &job) {
  return std::make_unique<StagePass>(stage, job);
}

void pto::registerDialects(DialectRegistry &registry, bool withAllOps) {
  if (withAllOps)
    registry.addExtension(
        +[](MLIRContext *, PTODialect *dialect) { dialect->addAllOps(); });
  registry.insert<PTODialect, arith::ArithDialect, cf::ControlFlowDialect,
                  emitc::EmitCDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect>();
}
