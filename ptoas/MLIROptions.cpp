//===- MLIROptions.cpp - MLIR's printing and timing options ---------------===//

#include "MLIROptions.h"

#include "Files.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "pto/Driver/Pipeline.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using namespace mlir::pto;
namespace cl = llvm::cl;

static void registerOptions() {
  [[maybe_unused]] static const bool registered = [] {
    // `--mlir-print-ir-after=NAME` looks stages up here, and never runs them.
    static const Options defaults;
    registerPasses(defaults);
    registerAsmPrinterCLOptions();
    registerMLIRContextCLOptions();
    registerPassManagerCLOptions();
    registerDefaultTimingManagerCLOptions();
    return true;
  }();
}

static cl::Option *findOption(StringRef name) {
  registerOptions();
  return cl::getRegisteredOptions().lookup(name.ltrim('-'));
}

bool pto::isMLIROption(StringRef spelling) { return findOption(spelling); }

bool pto::takesNextWord(StringRef word) {
  cl::Option *option = findOption(word);
  // The lists of stages take a value, though MLIR calls it optional.
  return option && (option->getValueExpectedFlag() == cl::ValueRequired ||
                    word.ends_with("-before") || word.ends_with("-after"));
}

LogicalResult pto::applyMLIROptions(ArrayRef<const char *> words,
                                    Request &request, StringRef context) {
  cl::Option *treeDir = findOption("mlir-print-ir-tree-dir");
  SmallVector<const char *> argv = {"ptoas"};
  llvm::BumpPtrAllocator storage;
  for (StringRef word : words)
    if (std::string expanded = expandPlaceholder(word, request.output);
        !expanded.empty())
      argv.push_back(llvm::StringSaver(storage).save(expanded).data());
  std::string complaint;
  llvm::raw_string_ostream complaints(complaint);
  if (!cl::ParseCommandLineOptions(int(argv.size()), argv.data(), "",
                                   &complaints)) {
    StringRef cause = StringRef(complaint).split('\n').first;
    cause.consume_front("ptoas: ");
    return printError(
        llvm::errs(),
        context + (cause.empty() ? "expected valid values for MLIR's options"
                                 : cause));
  }
  if (treeDir->getNumOccurrences() && request.inputs.size() > 1)
    return printError(llvm::errs(),
                      "'--mlir-print-ir-tree-dir' expects one input, found " +
                          Twine(request.inputs.size()));
  // MLIR prints straight to standard error, where threads would mix their text.
  request.jobs = 1;
  request.options.instrument = [](PassManager &passes) {
    applyDefaultTimingPassManagerCLOptions(passes);
    return applyPassManagerCLOptions(passes);
  };
  return success();
}
