//===- Main.cpp - Options, files and exit codes ---------------------------===//

#include "mlir/IR/MLIRContext.h"
#include "pto/Driver/Driver.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  pto::Options options;
  cl::opt<std::string> input(cl::Positional, cl::Required);
  cl::opt<std::string> output("o", cl::init("-"));
  cl::opt<std::string> arch("pto-arch"), level("pto-level", cl::init("2"));
  auto addSwitch = [](StringRef name, bool &value) {
    return std::make_unique<cl::opt<bool, true>>(name, cl::location(value));
  };
  [[maybe_unused]] auto switches = {
      addSwitch("emit-pto-ir", options.emitIR),
      addSwitch("enable-insert-sync", options.insertSync),
      addSwitch("enable-inject-barrier-all-sync", options.barrierAllSync),
      addSwitch("verify-sync", options.verifySync),
      addSwitch("explain-sync", options.explainSync),
      addSwitch("print-memory-plan", options.printMemoryPlan),
      addSwitch("name-hints", options.nameHints),
      addSwitch("provenance", options.provenance),
      addSwitch("line-directives", options.lineDirectives)};
  cl::ParseCommandLineOptions(argc, argv);
  options.arch = pto::parseArch(arch);
  options.level = level.back() - '0';

  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(input);
  if (!buffer) {
    llvm::errs() << input << ": error: " << buffer.getError().message() << "\n";
    return 1;
  }
  MLIRContext context(MLIRContext::Threading::DISABLED);
  pto::Outputs outputs;
  if (failed(pto::translate(std::move(*buffer), context, options, outputs,
                            llvm::errs())))
    return 1;
  llvm::errs() << outputs.memoryPlan;
  if (llvm::Error error = llvm::writeToOutput(output, [&](raw_ostream &os) {
        os << outputs.code;
        return llvm::Error::success();
      })) {
    llvm::errs() << "error: " << toString(std::move(error)) << "\n";
    return 1;
  }
  return 0;
}
