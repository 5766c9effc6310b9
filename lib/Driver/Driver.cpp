//===- Driver.cpp - The translator as a library ---------------------------===//

#include "pto/Driver/Driver.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Parser/Parser.h"
#include "pto/Checks/Checks.h"
#include "pto/Conversion/Conversion.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Registration.h"
#include "pto/Driver/Diagnostics.h"
#include "pto/Driver/Input.h"
#include "pto/Driver/Pipeline.h"
#include "pto/Driver/Warnings.h"
#include "pto/Host/Host.h"
#include "pto/Naming/Origins.h"
#include "pto/Report/Report.h"
#include "pto/Transforms/Transforms.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/thread.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::pto;

namespace {

/// Sees every message of a context while it lives, so that the outputs can
/// repeat them.
class Compilation {
public:
  Compilation(MLIRContext &context, const Options &options)
      : options(options),
        handler(&context, [this](Diagnostic &each) { return take(each); }) {}

  /// `input` is the text of `module`, for a report.
  LogicalResult run(ModuleOp module, llvm::MemoryBufferRef input,
                    Outputs &outputs);

private:
  /// Fails if the message is to go on to the next handler.
  LogicalResult take(Diagnostic &diagnostic);
  LogicalResult estimate(const Estimator &estimator, const SourceMap &map,
                         Location loc, Outputs &outputs);

  const Options &options;
  ScopedDiagnosticHandler handler;
  Warnings warnings;
  Report report;
  bool refusedWarning = false;
};

} // namespace

LogicalResult Compilation::take(Diagnostic &diagnostic) {
  bool isWarning = diagnostic.getSeverity() == DiagnosticSeverity::Warning;
  if (isWarning)
    warnings.add(diagnostic);
  if (isWarning && options.warningsAreErrors) {
    InFlightDiagnostic error = emitError(diagnostic.getLocation());
    error << diagnostic.str() << " [--Werror]";
    for (const Diagnostic &note : diagnostic.getNotes())
      error.attachNote(note.getLocation()) << note.str();
    refusedWarning = true;
    return success();
  }
  if (options.report)
    report.addDiagnostic(diagnostic);
  return failure();
}

std::string
pto::findUnknownArgument(const Options &options,
                         ArrayRef<SmallVector<std::string, 4>> known) {
  for (const auto &[name, value] : options.arguments) {
    if (llvm::any_of(known, [&](const auto &names) {
          return llvm::is_contained(names, name);
        }))
      continue;
    SmallVector<std::string> list;
    for (const auto &names : known) {
      std::string entry = names.front();
      if (llvm::isDigit(names.back().front()))
        entry += " (" + names.back() + ")";
      if (!llvm::is_contained(list, entry))
        list.push_back(entry);
    }
    return "--arg names '" + name + "', which is no scalar of a kernel; " +
           (list.empty() ? "there are none"
                         : "the known ones are " + llvm::join(list, ", "));
  }
  return {};
}

LogicalResult Compilation::estimate(const Estimator &estimator,
                                    const SourceMap &map, Location loc,
                                    Outputs &outputs) {
  outputs.argumentNames = estimator.getArgumentNames(&map);
  if (std::string fault = findUnknownArgument(options, outputs.argumentNames);
      options.checksArguments && !fault.empty())
    return emitError(loc, fault);
  // If nobody asked for this run, a failure costs only that kernel's timeline.
  bool isAskedFor =
      options.estimate || options.trace || !options.arguments.empty();
  bool hasFailed = false;
  std::string reason;
  ScopedDiagnosticHandler listener(loc.getContext(), [&](Diagnostic &error) {
    loc = error.getLocation();
    reason = error.str();
    return failure(isAskedFor);
  });
  auto excuse = [&](ArrayRef<std::string> functions) {
    hasFailed = isAskedFor;
    report.excuseTimeline(functions, loc, reason);
  };
  constexpr unsigned eventsOfTrace = 50'000;
  FailureOr<std::vector<KernelEstimate>> kernels =
      estimator.run({.arguments = options.arguments,
                     .blocks = options.blocks,
                     .maxEvents = options.trace    ? eventsOfTrace
                                  : options.report ? Report::maxEvents
                                                   : 0,
                     .extrapolates = options.extrapolate,
                     .names = &map,
                     .onFailure = excuse});
  if (failed(kernels))
    return failure();
  if (options.report)
    for (const KernelEstimate &kernel : *kernels)
      report.addTimeline(kernel);
  if (options.trace)
    outputs.trace = formatTrace(*kernels);
  if (!options.estimate || (hasFailed && kernels->empty()))
    return failure(hasFailed);
  outputs.estimate = formatEstimates(*kernels);
  for (const KernelEstimate &kernel : *kernels) {
    const KernelEstimate::Load &busiest = kernel.getBusiest();
    outputs.kernels.push_back(
        {kernel.name, kernel.getCycles(),
         kernel.toMicroseconds(kernel.getCycles()),
         kernel.getName(busiest.track),
         double(busiest.cycles) /
             double(std::max<int64_t>(kernel.blockCycles, 1)),
         !kernel.assumptions.empty()});
  }
  return failure(hasFailed);
}

LogicalResult Compilation::run(ModuleOp module, llvm::MemoryBufferRef input,
                               Outputs &outputs) {
  MLIRContext *context = module.getContext();
  context->loadDialect<arith::ArithDialect>();
  llvm::SaveAndRestore leaveRulesToStage(
      context->getOrLoadDialect<PTODialect>()->verifiesRules, false);
  if (options.report)
    report.addOrigins(module, /*readsFiles=*/options.sourceComments);
  legaliseScalars(module);
  if (failed(verifyInput(module)))
    return failure();

  outputs = {};
  SourceMap map;
  HostInterface host;
  if (options.host || options.python)
    host.digest = llvm::xxh3_64bits(input.getBuffer());
  MemoryPlan plan;
  SyncRecord sync;
  Block discarded;
  std::optional<Estimator> estimator;
  bool hasRun = succeeded(runPipeline(
      module, options,
      {.code = &outputs.code,
       .sourceMap = options.sourceMap || options.report || options.estimate ||
                            options.trace
                        ? &map
                        : nullptr,
       .host = &host,
       .memoryPlan =
           options.printMemoryPlan || options.report ? &plan : nullptr,
       .sync = options.report ? &sync : nullptr,
       .report = options.report ? &report : nullptr,
       .warnings = &warnings,
       .discarded = options.skipTeardown ? &discarded : nullptr,
       .estimator = &estimator}));
  while (!discarded.empty())
    discarded.back().remove();

  if (hasRun && estimator)
    hasRun = succeeded(estimate(*estimator, map, module.getLoc(), outputs));
  if (hasRun && !refusedWarning && options.emitIR) {
    llvm::raw_string_ostream os(outputs.code);
    module->print(os);
  }
  if (hasRun && options.sourceMap && !options.emitIR)
    outputs.sourceMap = map.toJSON(getTextPosition(module.getLoc()).file);
  if (hasRun && options.host && !options.emitIR)
    outputs.host = writeHostCpp(host, outputs.code, options.codePath);
  if (hasRun && options.python && !options.emitIR)
    outputs.python = writePython(host);
  if (options.printMemoryPlan)
    outputs.memoryPlan = formatMemoryPlan(plan);
  if (options.report)
    outputs.report =
        std::move(report).render(input.getBufferIdentifier(), input.getBuffer(),
                                 outputs.code, map, plan, sync);
  return success(hasRun && !refusedWarning);
}

LogicalResult pto::compile(ModuleOp module, const Options &options,
                           Outputs &outputs) {
  return Compilation(*module.getContext(), options)
      .run(module, {"", getTextPosition(module.getLoc()).file}, outputs);
}

/// Does not verify, so that the verifier's errors cite the origins.
static OwningOpRef<ModuleOp> parse(llvm::SourceMgr &sources,
                                   MLIRContext &context,
                                   DiagnosticPrinter &printer) {
  llvm::SaveAndRestore parsing(printer.isParsing, true);
  Block block;
  AsmParserState state;
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  bool needsState =
      !isPlain(sources.getMemoryBuffer(sources.getMainFileID())->getBuffer());
  if (failed(parseAsmSourceFile(sources, &block, config,
                                needsState ? &state : nullptr)))
    return nullptr;
  if (block.empty()) {
    (void)printer.error(nullptr,
                        "expected a module or function, found an empty file");
    return nullptr;
  }
  SmallVector<Operation *> generic = needsState ? attachOrigins(state, sources)
                                                : attachOrigins(block, sources);
  llvm::for_each(generic, upgradeGenericForm);
  return mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, &context, block.front().getLoc());
}

static LogicalResult run(llvm::SourceMgr &sources, MLIRContext &context,
                         const Options &options, Outputs &outputs,
                         DiagnosticPrinter &printer) {
  // The constructor's option leaves the locks of the uniquers on.
  context.disableMultithreading();
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  llvm::MemoryBufferRef input =
      *sources.getMemoryBuffer(sources.getMainFileID());
  context.loadDialect<arith::ArithDialect>();
  PTODialect::loadFor(input.getBuffer(), &context);
  context.printOpOnDiagnostic(false);

  ScopedDiagnosticHandler printing(
      &context, [&](Diagnostic &diagnostic) { printer.print(diagnostic); });
  Compilation compilation(context, options);
  ModuleOp module = parse(sources, context, printer).release();
  if (!module)
    return failure();
  LogicalResult result = compilation.run(module, input, outputs);
  if (!options.skipTeardown)
    eraseNested(module);
  return result;
}

LogicalResult pto::translate(llvm::MemoryBufferRef input, MLIRContext &context,
                             const Options &options, Outputs &outputs,
                             raw_ostream &diagnostics) {
  StringRef text = input.getBuffer();
  text.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  // LLVM counts lines by their line feeds alone.
  std::string withLineFeeds;
  if (!text.contains('\n') && text.contains('\r')) {
    llvm::replace(withLineFeeds = text, '\r', '\n');
    text = withLineFeeds;
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, input.getBufferIdentifier()),
      SMLoc());
  DiagnosticPrinter printer(sources, diagnostics);
  // Until the stages run, only the printer knows what went wrong.
  Report early;
  if (options.report)
    printer.listener = std::bind_front(&Report::addMessage, &early);
  outputs = {};
  llvm::scope_exit reportAnyway([&] {
    if (options.report && outputs.report.empty())
      outputs.report = std::move(early).render(input.getBufferIdentifier(),
                                               text, "", {}, {}, {});
  });
  FailureOr<size_t> stack = checkInput(text, printer);
  if (failed(stack))
    return failure();

  LogicalResult result = failure();
  auto work = [&] {
    result = run(sources, context, options, outputs, printer);
  };
  // Most kernels fit the caller's stack, and so need not pay for a thread.
  if (*stack <= callerStackBytes / 2)
    work();
  else
    llvm::thread(std::optional<unsigned>(callerStackBytes + *stack), work)
        .join();
  return result;
}
