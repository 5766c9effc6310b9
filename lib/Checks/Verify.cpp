//===- Verify.cpp - MLIR's verifier, with the source's names --------------===//

#include "pto/Checks/Checks.h"

#include "mlir/IR/Verifier.h"
#include "pto/Dialect/Locations.h"

using namespace mlir;
using namespace mlir::pto;

/// Fails unless `diagnostic` says that a value does not dominate its use.
static LogicalResult explainDominance(ModuleOp module, Diagnostic &diagnostic) {
  std::string message = diagnostic.str();
  StringRef rest = message;
  unsigned index = 0;
  if (!rest.consume_front("operand #") || rest.consumeInteger(10, index) ||
      rest != " does not dominate this use")
    return failure();
  Value value;
  module.walk([&](Operation *op) {
    if (op->getLoc() == diagnostic.getLocation() &&
        index < op->getNumOperands())
      value = op->getOperand(index);
  });
  if (!value)
    return failure();
  std::string name = describeValue(value), place = cite(value.getLoc());
  InFlightDiagnostic error = emitError(diagnostic.getLocation(), "use of ");
  error << (name.empty() ? "operand #" + std::to_string(index) : name)
        << ", whose definition" << (place.empty() ? "" : " at ") << place
        << " does not dominate it; define it earlier, outside any branch or "
           "loop that the use is not in";
  error.attachNote(value.getLoc()) << "it is defined here";
  return success();
}

LogicalResult pto::verifyInput(ModuleOp module) {
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &each) {
    return explainDominance(module, each);
  });
  return verify(module);
}
