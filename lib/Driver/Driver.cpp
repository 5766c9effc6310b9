//===- Driver.cpp - The translator as a library ---------------------------===//

#include "pto/Driver/Driver.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Driver/Diagnostics.h"
#include "pto/Driver/Input.h"
#include "pto/Driver/Pipeline.h"
#include "pto/Naming/Origins.h"
#include "pto/Transforms/Transforms.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace mlir::pto;

/// Verifies only after origins are attached, so that errors cite them.
static OwningOpRef<ModuleOp> parse(llvm::SourceMgr &sources,
                                   MLIRContext &context,
                                   DiagnosticPrinter &printer) {
  Block block;
  AsmParserState state;
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  if (failed(parseAsmSourceFile(sources, &block, config, &state)))
    return nullptr;
  if (block.empty()) {
    (void)printer.error(nullptr,
                        "expected a module or function, found an empty file");
    return nullptr;
  }
  attachOrigins(state, sources);
  for (const auto &definition : state.getOpDefs())
    if (*definition.loc.Start.getPointer() == '"')
      upgradeGenericForm(definition.op);
  OwningOpRef<ModuleOp> module =
      mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
          &block, &context, block.front().getLoc());
  if (module)
    castSignedness(*module);
  return module && succeeded(verify(*module)) ? std::move(module) : nullptr;
}

static LogicalResult run(llvm::SourceMgr &sources, MLIRContext &context,
                         const Options &options, Outputs &outputs,
                         DiagnosticPrinter &printer) {
  // The constructor's option leaves the locks of the uniquers on.
  context.disableMultithreading();
  DialectRegistry registry;
  registerDialects(registry, /*withAllOps=*/false);
  context.appendDialectRegistry(registry);
  context.loadDialect<arith::ArithDialect>();
  context.getOrLoadDialect<PTODialect>()->addOpsFor(
      sources.getMemoryBuffer(sources.getMainFileID())->getBuffer());
  context.printOpOnDiagnostic(false);

  Job job{.options = options, .outputs = {}};
  bool refusedWarning = false;
  auto take = [&](Diagnostic &diagnostic) {
    if (options.report)
      job.report.addDiagnostic(diagnostic);
    printer.print(diagnostic);
  };
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Warning)
      return take(diagnostic);
    job.warnings.add(diagnostic);
    if (!options.warningsAreErrors)
      return take(diagnostic);
    Diagnostic error(diagnostic.getLocation(), DiagnosticSeverity::Error);
    error << diagnostic.str() << " [--Werror]";
    for (const Diagnostic &note : diagnostic.getNotes())
      error.attachNote(note.getLocation()) << note.str();
    refusedWarning = true;
    take(error);
  });
  OwningOpRef<ModuleOp> module = parse(sources, context, printer);
  if (!module)
    return failure();

  PassManager passes(&context);
  passes.enableVerifier(false);
  for (const Stage &stage : getStages())
    if (stage.isEnabled(options))
      passes.addPass(createStagePass(stage, job));
  if (options.instrument && failed(options.instrument(passes)))
    return failure();
  LogicalResult result =
      success(succeeded(passes.run(*module)) && !refusedWarning);
  if (succeeded(result) && options.emitIR) {
    llvm::raw_string_ostream os(job.outputs.code);
    module->print(os);
  }
  if (options.report) {
    const llvm::MemoryBuffer *input =
        sources.getMemoryBuffer(sources.getMainFileID());
    job.outputs.report =
        std::move(job.report)
            .render(input->getBufferIdentifier(), input->getBuffer(),
                    job.outputs.code, job.sourceMap, job.memoryPlan, job.sync);
  }
  outputs = std::move(job.outputs);
  if (options.skipTeardown)
    module.release();
  return result;
}

LogicalResult pto::translate(llvm::MemoryBufferRef input, MLIRContext &context,
                             const Options &options, Outputs &outputs,
                             raw_ostream &diagnostics) {
  StringRef text = input.getBuffer();
  text.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, input.getBufferIdentifier()),
      SMLoc());
  DiagnosticPrinter printer(sources, diagnostics);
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
