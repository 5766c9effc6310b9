//===- UnknownOps.cpp - Explains an op name that the dialect lacks --------===//

#include "pto/Dialect/Dialect.h"

using namespace mlir;
using namespace mlir::pto;

static bool isMicroOp(StringRef name) {
  static constexpr llvm::StringLiteral prefixes[] = {
      "v",       "simt",     "mte_",        "copy_",      "mad",  "pset",
      "pge",     "plt",      "pand",        "por",        "pnot", "pld",
      "pst",     "ub.",      "get_tid",     "strict_vec", "ldg",  "stg",
      "mem_bar", "set_loop", "section.simt"};
  return llvm::any_of(
      prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

/// The registered op whose name is nearest, if one is near.
static StringRef findNearest(OperationName unknown, MLIRContext *context) {
  StringRef name = unknown.stripDialect(), nearest;
  unsigned least = 3;
  for (RegisteredOperationName op :
       context->getRegisteredOperationsByDialect("pto")) {
    // A stray `t` in front is the commonest slip, as in `tmgather`.
    unsigned distance = name.substr(1) == op.stripDialect()
                            ? 0
                            : name.edit_distance(op.stripDialect(), true, 3);
    if (distance < least) {
      least = distance;
      nearest = op.getStringRef();
    }
  }
  return nearest;
}

static ParseResult refuse(OpAsmParser &parser, OperationState &state) {
  InFlightDiagnostic error = parser.emitError(parser.getNameLoc());
  if (isMicroOp(state.name.stripDialect()))
    return error << "belongs to the vector micro-op back end (vpto, SIMT), "
                    "which is not supported";
  error << "is unknown";
  if (StringRef nearest = findNearest(state.name, parser.getContext());
      !nearest.empty())
    error << "; did you mean '" << nearest << "'?";
  return error;
}

std::optional<Dialect::ParseOpHook>
PTODialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(refuse);
}
