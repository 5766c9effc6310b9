//===- Main.cpp - MLIR's language server, with the errors of ptoas --------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Registration.h"
#include "pto/Driver/Driver.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::pto;

/// Translates a copy of `document`, for the diagnostics alone. An editor passes
/// no options, so the level is 3 if a tile has an address.
static void diagnose(ModuleOp document) {
  document.getContext()->loadAllAvailableDialects();
  auto inner = dyn_cast<ModuleOp>(document.getBody()->front());
  OwningOpRef<ModuleOp> copy =
      (inner && !inner->getNextNode() ? inner : document).clone();
  Options options;
  copy->walk([&](AllocTileOp alloc) {
    if (alloc.getAddr())
      options.level = 3;
  });
  Outputs outputs;
  (void)compile(*copy, options, outputs);
}

namespace {
/// The server only parses and verifies. The last step of verifying a document
/// is to ask each op at its top about symbols, which is where the stages hook
/// in.
template <typename TopOp>
struct Diagnoser
    : SymbolUserOpInterface::ExternalModel<Diagnoser<TopOp>, TopOp> {
  LogicalResult verifySymbolUses(Operation *op, SymbolTableCollection &) const;
};
} // namespace

static thread_local bool isDiagnosing = false;

template <typename TopOp>
LogicalResult
Diagnoser<TopOp>::verifySymbolUses(Operation *op,
                                   SymbolTableCollection &) const {
  auto document = dyn_cast<ModuleOp>(op->getParentOp());
  if (!isDiagnosing && document && !document->getParentOp() &&
      !op->getNextNode()) {
    llvm::SaveAndRestore guard(isDiagnosing, true);
    diagnose(document);
  }
  // After a failure the server would forget where everything is defined.
  return success();
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  // The verifier would stop at the first broken rule.
  registry.addExtension(+[](MLIRContext *, PTODialect *dialect) {
    dialect->verifiesRules = false;
  });
  registry.addExtension(+[](MLIRContext *context, func::FuncDialect *) {
    ModuleOp::attachInterface<Diagnoser<ModuleOp>>(*context);
    func::FuncOp::attachInterface<Diagnoser<func::FuncOp>>(*context);
  });
  return failed(MlirLspServerMain(argc, argv, registry));
}
