//===- Pipeline.cpp - The stages and their order --------------------------===//

#include "pto/Driver/Pipeline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "pto/Analysis/Printing.h"
#include "pto/Checks/Checks.h"
#include "pto/Conversion/Conversion.h"
#include "pto/Dialect/Locations.h"
#include "pto/Driver/Warnings.h"
#include "pto/Emit/Emit.h"
#include "pto/Host/Host.h"
#include "pto/Naming/AuthorNames.h"
#include "pto/Optimise/Optimise.h"
#include "pto/Report/Report.h"
#include "pto/Transforms/Transforms.h"

namespace mlir::pto {
#define GEN_PASS_DEF_ADAPTOPERANDSPASS
#define GEN_PASS_DEF_ADDSCRATCHPASS
#define GEN_PASS_DEF_CHECKADDRESSESPASS
#define GEN_PASS_DEF_CHECKATTRIBUTESPASS
#define GEN_PASS_DEF_CHECKLAYOUTSPASS
#define GEN_PASS_DEF_CHECKOPSPASS
#define GEN_PASS_DEF_CHECKPROGRAMPASS
#define GEN_PASS_DEF_CHECKREADSPASS
#define GEN_PASS_DEF_CHECKWINDOWSPASS
#define GEN_PASS_DEF_COPYHANDLESPASS
#define GEN_PASS_DEF_DESCRIBEKERNELSPASS
#define GEN_PASS_DEF_EMITCPPPASS
#define GEN_PASS_DEF_ESTIMATEPASS
#define GEN_PASS_DEF_FLUSHSCALARSTORESPASS
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#define GEN_PASS_DEF_INFERENTRYPASS
#define GEN_PASS_DEF_INFERLAYOUTSPASS
#define GEN_PASS_DEF_INFERNAMESPASS
#define GEN_PASS_DEF_INFERSECTIONSPASS
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#define GEN_PASS_DEF_INSERTSYNCPASS
#define GEN_PASS_DEF_LEGALISESCALARSPASS
#define GEN_PASS_DEF_LOWERTOEMITCPASS
#define GEN_PASS_DEF_NORMALISEMOVESPASS
#define GEN_PASS_DEF_NORMALISEPIPESPASS
#define GEN_PASS_DEF_OPTIMISEPASS
#define GEN_PASS_DEF_OUTLINEREPORTPASS
#define GEN_PASS_DEF_PLANMEMORYPASS
#define GEN_PASS_DEF_PRINTDISTANCESPASS
#define GEN_PASS_DEF_PRINTFOOTPRINTSPASS
#define GEN_PASS_DEF_PRINTHANDLESPASS
#define GEN_PASS_DEF_PRINTLIVENESSPASS
#define GEN_PASS_DEF_PRINTRANGESPASS
#define GEN_PASS_DEF_RESOLVEBUFFERSPASS
#define GEN_PASS_DEF_SELECTCHIPPASS
#define GEN_PASS_DEF_SIMPLIFYSCALARSPASS
#define GEN_PASS_DEF_SINKTILESPASS
#define GEN_PASS_DEF_VERIFYSYNCPASS
#include "pto/Driver/Passes.h.inc"
} // namespace mlir::pto

using namespace mlir;
using namespace mlir::pto;

namespace {

/// `Self` has a `run(ModuleOp)`, which returns nothing if it cannot fail, and a
/// `configure` if it has options.
template <typename Self, template <typename> class Base>
struct Stage : Base<Self> {
  using Base<Self>::Base;

  StringRef getName() const final { return this->getArgument(); }
  void configure(const Options &) {}
  /// Drops what a stage does for itself only when it runs alone.
  void joinPipeline() {}
  LogicalResult runOn(ModuleOp module) {
    if constexpr (requires { this->level; })
      if (this->level < 1 || this->level > 3)
        return emitError(module.getLoc(),
                         "expected level to be 1, 2 or 3, found ")
               << this->level.getValue();
    auto run = [&] { return static_cast<Self *>(this)->run(module); };
    if constexpr (std::is_void_v<decltype(run())>)
      return run(), success();
    else
      return run();
  }
  void runOnOperation() final {
    if (failed(runOn(this->getOperation())))
      this->signalPassFailure();
  }

  Sinks sinks;
};

template <template <typename> class Base, auto Function>
struct Plain : Stage<Plain<Base, Function>, Base> {
  auto run(ModuleOp module) { return Function(module); }
};

struct SelectChip : Stage<SelectChip, pto::impl::SelectChipPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    arch = options.chip ? options.chip->name.str() : "";
  }
  LogicalResult run(ModuleOp module) {
    const Chip *chip = Chip::find(arch);
    if (!chip && !arch.empty())
      return emitError(module.getLoc(), "expected arch to be ")
             << Chip::listNames() << ", found '" << arch.getValue() << "'";
    return selectChip(module, chip);
  }
};

struct InferEntry : Stage<InferEntry, pto::impl::InferEntryPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    isWanted = options.inferEntry.value_or(true);
  }
  void run(ModuleOp module) { inferEntry(module, isWanted); }
};

struct DescribeKernels
    : Stage<DescribeKernels, pto::impl::DescribeKernelsPassBase> {
  LogicalResult run(ModuleOp module) {
    HostInterface own;
    return describeKernels(module, sinks.host ? *sinks.host : own);
  }
};

struct CheckAddresses
    : Stage<CheckAddresses, pto::impl::CheckAddressesPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    level = options.level;
    automaticSync = options.insertSync;
  }
  LogicalResult run(ModuleOp module) {
    return checkAddresses(module, level, automaticSync);
  }
};

struct NormalisePipes
    : Stage<NormalisePipes, pto::impl::NormalisePipesPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { strict = options.verifySync; }
  LogicalResult run(ModuleOp module) { return normalisePipes(module, strict); }
};

struct CheckReads : Stage<CheckReads, pto::impl::CheckReadsPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { level = options.level; }
  void run(ModuleOp module) { checkReads(module, level); }
};

struct InferLayouts : Stage<InferLayouts, pto::impl::InferLayoutsPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { fromStrides = options.inferLayouts; }
  void run(ModuleOp module) { inferLayouts(module, fromStrides); }
};

struct AdaptOperands : Stage<AdaptOperands, pto::impl::AdaptOperandsPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { level = options.level; }
  void run(ModuleOp module) { adaptOperands(module, level); }
};

struct AddScratch : Stage<AddScratch, pto::impl::AddScratchPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { level = options.level; }
  LogicalResult run(ModuleOp module) { return addScratch(module, level); }
};

struct OutlineReport : Stage<OutlineReport, pto::impl::OutlineReportPassBase> {
  void run(ModuleOp module) {
    if (sinks.report)
      sinks.report->addProgram(module);
  }
};

struct PlanMemory : Stage<PlanMemory, pto::impl::PlanMemoryPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    level = options.level;
    doubleBuffer =
        options.doubleBuffer && options.insertSync && !options.barrierAllSync;
  }
  LogicalResult run(ModuleOp module) {
    if (level < 3)
      return planMemory(module, doubleBuffer, sinks.memoryPlan);
    if (sinks.memoryPlan)
      *sinks.memoryPlan = describeMemory(module);
    return success();
  }
};

struct Optimise : Stage<Optimise, pto::impl::OptimisePassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    level = options.level;
    eventIds = options.eventIds;
  }
  void run(ModuleOp module) {
    Remarks remarks = optimiseKernels(module, level, eventIds);
    if (sinks.report)
      sinks.report->addProgram(module);
    if (!sinks.memoryPlan)
      return;
    *sinks.memoryPlan = describeMemory(module);
    for (FunctionPlan &function : *sinks.memoryPlan)
      for (const Remark &remark :
           remarks.lookup(StringAttr::get(module.getContext(), function.name)))
        function.notes.push_back(remark.message + " (" + cite(remark.loc) +
                                 ")");
  }
};

struct InsertSync : Stage<InsertSync, pto::impl::InsertSyncPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    eventIds = options.eventIds;
    explain = options.explainSync;
  }
  LogicalResult run(ModuleOp module) {
    return insertSync(module, {eventIds, explain, sinks.sync});
  }
};

struct InsertBarriers
    : Stage<InsertBarriers, pto::impl::InsertBarriersPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { explain = options.explainSync; }
  LogicalResult run(ModuleOp module) {
    return insertBarriers(module, {.explain = explain, .record = sinks.sync});
  }
};

struct VerifySync : Stage<VerifySync, pto::impl::VerifySyncPassBase> {
  LogicalResult run(ModuleOp module) { return verifySync(module, sinks.sync); }
};

struct Estimate : Stage<Estimate, pto::impl::EstimatePassBase> {
  LogicalResult run(ModuleOp module) {
    if (sinks.estimator)
      return sinks.estimator->emplace(module), success();
    FailureOr<std::vector<KernelEstimate>> kernels = Estimator(module).run({});
    if (succeeded(kernels))
      llvm::outs() << formatEstimates(*kernels);
    return kernels;
  }
};

struct LowerToEmitC : Stage<LowerToEmitC, pto::impl::LowerToEmitCPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    markAllLines =
        sinks.sourceMap || options.lineDirectives || options.sourceComments;
  }
  LogicalResult run(ModuleOp module) {
    module.getContext()->loadDialect<emitc::EmitCDialect>();
    if (flush)
      flushScalarStores(module);
    if (sinks.warnings)
      sinks.warnings->attachTo(module);
    return lowerToEmitC(module, markAllLines, sinks.discarded);
  }
  void joinPipeline() { flush = false; }
};

struct EmitCpp : Stage<EmitCpp, pto::impl::EmitCppPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    nameHints = options.nameHints;
    provenance = options.provenance;
    lineDirectives = options.lineDirectives;
    sourceComments = options.sourceComments;
    keepsInlineNumbers = !options.authorNames;
  }
  LogicalResult run(ModuleOp module) {
    std::string own;
    LogicalResult result =
        emitCpp(module,
                {nameHints, provenance, lineDirectives, sinks.sourceMap,
                 sourceComments, keepsInlineNumbers},
                sinks.code ? *sinks.code : own);
    if (!sinks.code)
      llvm::outs() << own;
    return result;
  }

  bool keepsInlineNumbers = false;
};

struct Factory {
  std::unique_ptr<Pass> (*create)(const Options &, const Sinks &, bool isAlone);
  LogicalResult (*run)(Pass &, ModuleOp);
};

struct Entry {
  bool (*isEnabled)(const Options &);
  Factory factory;
};

} // namespace

template <typename Self>
static constexpr Factory stage = {[](const Options &options, const Sinks &sinks,
                                     bool isAlone) -> std::unique_ptr<Pass> {
                                    auto pass = std::make_unique<Self>();
                                    pass->sinks = sinks;
                                    pass->configure(options);
                                    if (!isAlone)
                                      pass->joinPipeline();
                                    return pass;
                                  },
                                  [](Pass &pass, ModuleOp module) {
                                    return static_cast<Self &>(pass).runOn(
                                        module);
                                  }};

template <template <typename> class Base, auto Function>
static constexpr auto plain = stage<Plain<Base, Function>>;

static bool always(const Options &) { return true; }
static bool onRequest(const Options &) { return false; }
static bool emitsCpp(const Options &options) { return !options.emitIR; }

static constexpr Entry stages[] = {
    {[](const Options &o) { return o.authorNames; },
     plain<pto::impl::InferNamesPassBase, inferAuthorNames>},
    {always, plain<pto::impl::CheckAttributesPassBase, checkAttributes>},
    {always, stage<SelectChip>},
    {[](const Options &o) { return o.inferEntry.has_value(); },
     stage<InferEntry>},
    {always, plain<pto::impl::FoldConstantsPassBase, foldConstants>},
    {always, plain<pto::impl::CheckOpsPassBase, checkOps>},
    {always, plain<pto::impl::CheckProgramPassBase, checkProgram>},
    {always, plain<pto::impl::CheckWindowsPassBase, checkWindows>},
    {always, stage<CheckAddresses>},
    {always, stage<NormalisePipes>},
    {always, stage<CheckReads>},
    {always, stage<InferLayouts>},
    {always, plain<pto::impl::CheckLayoutsPassBase, checkLayouts>},
    {always, plain<pto::impl::NormaliseMovesPassBase, normaliseMoves>},
    {always, stage<AdaptOperands>},
    {always, plain<pto::impl::InferSectionsPassBase, inferSections>},
    {always, stage<AddScratch>},
    {[](const Options &o) { return o.host || o.python; },
     stage<DescribeKernels>},
    {[](const Options &o) { return o.report; }, stage<OutlineReport>},
    {[](const Options &o) {
       return o.level < 3 || o.printMemoryPlan || o.report;
     },
     stage<PlanMemory>},
    {[](const Options &o) {
       return o.optimise && o.insertSync && !o.barrierAllSync;
     },
     stage<Optimise>},
    {always, plain<pto::impl::ResolveBuffersPassBase, resolveBuffers>},
    {[](const Options &o) { return o.insertSync && !o.barrierAllSync; },
     stage<InsertSync>},
    {[](const Options &o) { return o.barrierAllSync; }, stage<InsertBarriers>},
    {emitsCpp, plain<pto::impl::FlushScalarStoresPassBase, flushScalarStores>},
    {[](const Options &o) { return o.verifySync; }, stage<VerifySync>},
    {emitsCpp, plain<pto::impl::SimplifyScalarsPassBase, simplifyScalars>},
    {[](const Options &o) { return o.estimate || o.trace || o.report; },
     stage<Estimate>},
    {emitsCpp, plain<pto::impl::SinkTilesPassBase, sinkTiles>},
    {emitsCpp, stage<LowerToEmitC>},
    {emitsCpp, stage<EmitCpp>},

    {onRequest, plain<pto::impl::LegaliseScalarsPassBase, legaliseScalars>},
    {onRequest, plain<pto::impl::CopyHandlesPassBase, copyHandles>},
    {onRequest, plain<pto::impl::PrintHandlesPassBase, printHandles>},
    {onRequest, plain<pto::impl::PrintRangesPassBase, printRanges>},
    {onRequest, plain<pto::impl::PrintFootprintsPassBase, printFootprints>},
    {onRequest, plain<pto::impl::PrintDistancesPassBase, printDistances>},
    {onRequest, plain<pto::impl::PrintLivenessPassBase, printLiveness>},
};

void pto::buildPipeline(OpPassManager &passes, const Options &options,
                        const Sinks &sinks) {
  for (const auto &[isEnabled, factory] : stages)
    if (isEnabled(options))
      passes.addPass(factory.create(options, sinks, /*isAlone=*/false));
}

LogicalResult pto::runPipeline(ModuleOp module, const Options &options,
                               const Sinks &sinks) {
  if (options.instrument) {
    PassManager passes(module.getContext());
    passes.enableVerifier(false);
    buildPipeline(passes, options, sinks);
    return failed(options.instrument(passes)) ? failure() : passes.run(module);
  }
  // With nothing to watch the passes, their manager would only add 4% to the
  // time.
  for (const auto &[isEnabled, factory] : stages)
    if (isEnabled(options) &&
        failed(factory.run(*factory.create(options, sinks, /*isAlone=*/false),
                           module)))
      return failure();
  return success();
}

void pto::registerPasses(const Options &defaults, const Sinks &sinks) {
  for (const Entry &entry : stages)
    registerPass([&, sinks] {
      return entry.factory.create(defaults, sinks, /*isAlone=*/true);
    });
}
