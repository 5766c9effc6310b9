//===- Driver.cpp - The translator as a library ---------------------------===//

#include "pto/Driver/Driver.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Driver/Pipeline.h"
#include "pto/Naming/Origins.h"
#include "pto/Transforms/Transforms.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::pto;

/// Prints `file:line:column: error: message (from front.py:line:column)`, so
/// that the first line alone names both places, and then the line at fault.
static void print(const Diagnostic &diagnostic, llvm::SourceMgr &sources,
                  raw_ostream &os) {
  std::string message = diagnostic.str();
  if (FileLineColLoc from = getFrontendPosition(diagnostic.getLocation()))
    llvm::raw_string_ostream(message)
        << " (from " << from.getFilename().getValue() << ':' << from.getLine()
        << ':' << from.getColumn() << ')';
  // By `DiagnosticSeverity`.
  static constexpr llvm::SourceMgr::DiagKind kinds[] = {
      llvm::SourceMgr::DK_Note, llvm::SourceMgr::DK_Warning,
      llvm::SourceMgr::DK_Error, llvm::SourceMgr::DK_Remark};
  TextPosition position = getTextPosition(diagnostic.getLocation());
  SMLoc at = sources.FindLocForLineAndColumn(sources.getMainFileID(),
                                             position.line, position.column);
  sources.PrintMessage(
      os,
      at.isValid() ? at
                   : SMLoc::getFromPointer(
                         sources.getMemoryBuffer(sources.getMainFileID())
                             ->getBufferStart()),
      kinds[unsigned(diagnostic.getSeverity())], message);
  for (const Diagnostic &note : diagnostic.getNotes())
    print(note, sources, os);
}

/// Verifies only after origins are attached, so that errors cite them.
static OwningOpRef<ModuleOp> parse(llvm::SourceMgr &sources,
                                   MLIRContext &context) {
  Block block;
  AsmParserState state;
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  if (failed(parseAsmSourceFile(sources, &block, config, &state)))
    return nullptr;
  attachOrigins(state, sources);
  OwningOpRef<ModuleOp> module =
      mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
          &block, &context, UnknownLoc::get(&context));
  if (module)
    castSignedness(*module);
  return module && succeeded(verify(*module)) ? std::move(module) : nullptr;
}

LogicalResult pto::translate(std::unique_ptr<llvm::MemoryBuffer> input,
                             MLIRContext &context, const Options &options,
                             Outputs &outputs, raw_ostream &diagnostics) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<PTODialect, arith::ArithDialect>();
  context.printOpOnDiagnostic(false);

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(input), SMLoc());
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    print(diagnostic, sources, diagnostics);
  });
  OwningOpRef<ModuleOp> module = parse(sources, context);
  if (!module)
    return failure();

  Job job{.options = options, .outputs = {}};
  PassManager passes(&context);
  passes.enableVerifier(false);
  for (const Stage &stage : getStages())
    if (stage.isEnabled(options))
      passes.addPass(createStagePass(stage, job));
  if (options.instrument && failed(options.instrument(passes)))
    return failure();
  LogicalResult result = passes.run(*module);
  if (succeeded(result) && options.emitIR) {
    llvm::raw_string_ostream os(job.outputs.code);
    module->print(os);
  }
  outputs = std::move(job.outputs);
  return result;
}
