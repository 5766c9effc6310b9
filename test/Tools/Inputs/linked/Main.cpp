//===- Main.cpp - Translates a module that was never text -----------------===//

#include "mlir/IR/Verifier.h"
#include "pto/Dialect/Dialect.h"
#include "pto/Driver/Driver.h"

using namespace mlir;

OwningOpRef<ModuleOp> buildSum(MLIRContext &context, pto::Memory place);

int main() {
  MLIRContext context;
  ScopedDiagnosticHandler handler(&context, [](Diagnostic &diagnostic) {
    llvm::outs() << "refused: " << diagnostic << "\n";
  });
  if (succeeded(verify(*buildSum(context, pto::Memory::Mat))))
    return 1;

  pto::Options options;
  options.chip = pto::Chip::find("a5");
  pto::Outputs outputs;
  if (failed(
          pto::compile(*buildSum(context, pto::Memory::Vec), options, outputs)))
    return 1;
  llvm::outs() << outputs.code;
}
