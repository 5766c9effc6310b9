//===- Pipeline.cpp - The stages and their order --------------------------===//

#include "pto/Driver/Pipeline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "pto/Analysis/Printing.h"
#include "pto/Checks/Checks.h"
#include "pto/Conversion/Conversion.h"
#include "pto/Dialect/Dialect.h"
#include "pto/Driver/Warnings.h"
#include "pto/Emit/Emit.h"
#include "pto/Report/Report.h"
#include "pto/Transforms/Transforms.h"

namespace mlir::pto {
#define GEN_PASS_DEF_ADDSCRATCHPASS
#define GEN_PASS_DEF_CHECKADDRESSESPASS
#define GEN_PASS_DEF_CHECKATTRIBUTESPASS
#define GEN_PASS_DEF_CHECKLAYOUTSPASS
#define GEN_PASS_DEF_CHECKOPSPASS
#define GEN_PASS_DEF_CHECKPROGRAMPASS
#define GEN_PASS_DEF_COPYHANDLESPASS
#define GEN_PASS_DEF_EMITCPPPASS
#define GEN_PASS_DEF_FLUSHSCALARSTORESPASS
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#define GEN_PASS_DEF_INFERLAYOUTSPASS
#define GEN_PASS_DEF_INFERSECTIONSPASS
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#define GEN_PASS_DEF_INSERTSYNCPASS
#define GEN_PASS_DEF_LEGALISESCALARSPASS
#define GEN_PASS_DEF_LOWERTOEMITCPASS
#define GEN_PASS_DEF_NORMALISEMOVESPASS
#define GEN_PASS_DEF_NORMALISEPIPESPASS
#define GEN_PASS_DEF_OUTLINEREPORTPASS
#define GEN_PASS_DEF_PLANMEMORYPASS
#define GEN_PASS_DEF_PRINTDISTANCESPASS
#define GEN_PASS_DEF_PRINTFOOTPRINTSPASS
#define GEN_PASS_DEF_PRINTHANDLESPASS
#define GEN_PASS_DEF_PRINTLIVENESSPASS
#define GEN_PASS_DEF_PRINTRANGESPASS
#define GEN_PASS_DEF_RESOLVEBUFFERSPASS
#define GEN_PASS_DEF_SELECTCHIPPASS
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
  using Generated = Base<Self>;
  using Generated::Generated;

  StringRef getName() const final { return this->getArgument(); }
  void configure(const Options &) {}
  void runOnOperation() final {
    auto run = [&] {
      return static_cast<Self *>(this)->run(this->getOperation());
    };
    if constexpr (std::is_void_v<decltype(run())>)
      run();
    else if (failed(run()))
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

struct InferLayouts : Stage<InferLayouts, pto::impl::InferLayoutsPassBase> {
  using Stage::Stage;
  void configure(const Options &options) { fromStrides = options.inferLayouts; }
  void run(ModuleOp module) { inferLayouts(module, fromStrides); }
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

struct LowerToEmitC : Stage<LowerToEmitC, pto::impl::LowerToEmitCPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    markAllLines = sinks.sourceMap || options.lineDirectives;
  }
  LogicalResult run(ModuleOp module) {
    if (flush)
      flushScalarStores(module);
    if (sinks.warnings)
      sinks.warnings->attachTo(module);
    return lowerToEmitC(module, markAllLines, sinks.discarded);
  }
  void skipFlush() { flush = false; }
};

struct EmitCpp : Stage<EmitCpp, pto::impl::EmitCppPassBase> {
  using Stage::Stage;
  void configure(const Options &options) {
    nameHints = options.nameHints;
    provenance = options.provenance;
    lineDirectives = options.lineDirectives;
  }
  LogicalResult run(ModuleOp module) {
    std::string own;
    LogicalResult result = emitCpp(
        module, {nameHints, provenance, lineDirectives, sinks.sourceMap},
        sinks.code ? *sinks.code : own);
    if (!sinks.code)
      llvm::outs() << own;
    return result;
  }
};

struct Entry {
  bool (*isEnabled)(const Options &);
  std::unique_ptr<Pass> (*create)(const Options &, const Sinks &);
};

} // namespace

template <typename Self>
static std::unique_ptr<Pass> create(const Options &options,
                                    const Sinks &sinks) {
  auto pass = std::make_unique<Self>();
  pass->sinks = sinks;
  pass->configure(options);
  return pass;
}

template <template <typename> class Base, auto Function>
static constexpr auto plain = create<Plain<Base, Function>>;

static bool always(const Options &) { return true; }
static bool onRequest(const Options &) { return false; }
static bool emitsCpp(const Options &options) { return !options.emitIR; }

static constexpr Entry stages[] = {
    {always, plain<pto::impl::CheckAttributesPassBase, checkAttributes>},
    {always, create<SelectChip>},
    {always, plain<pto::impl::FoldConstantsPassBase, foldConstants>},
    {always, plain<pto::impl::CheckOpsPassBase, checkOps>},
    {always, plain<pto::impl::CheckProgramPassBase, checkProgram>},
    {always, create<CheckAddresses>},
    {always, plain<pto::impl::NormalisePipesPassBase, normalisePipes>},
    {always, create<InferLayouts>},
    {always, plain<pto::impl::CheckLayoutsPassBase, checkLayouts>},
    {always, plain<pto::impl::NormaliseMovesPassBase, normaliseMoves>},
    {always, plain<pto::impl::InferSectionsPassBase, inferSections>},
    {always, create<AddScratch>},
    {[](const Options &o) { return o.report; }, create<OutlineReport>},
    {[](const Options &o) {
       return o.level < 3 || o.printMemoryPlan || o.report;
     },
     create<PlanMemory>},
    {always, plain<pto::impl::ResolveBuffersPassBase, resolveBuffers>},
    {[](const Options &o) { return o.insertSync && !o.barrierAllSync; },
     create<InsertSync>},
    {[](const Options &o) { return o.barrierAllSync; }, create<InsertBarriers>},
    {emitsCpp, plain<pto::impl::FlushScalarStoresPassBase, flushScalarStores>},
    {[](const Options &o) { return o.verifySync; }, create<VerifySync>},
    {emitsCpp, create<LowerToEmitC>},
    {emitsCpp, create<EmitCpp>},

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
  for (const Entry &stage : stages) {
    if (!stage.isEnabled(options))
      continue;
    std::unique_ptr<Pass> pass = stage.create(options, sinks);
    if (auto *lowering = dyn_cast<LowerToEmitC::Generated>(pass.get()))
      static_cast<LowerToEmitC *>(lowering)->skipFlush();
    passes.addPass(std::move(pass));
  }
}

void pto::registerPasses(const Options &defaults, const Sinks &sinks) {
  for (const Entry &stage : stages)
    registerPass([&, sinks] { return stage.create(defaults, sinks); });
}
