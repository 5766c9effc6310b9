//===- UnknownOps.cpp - Explains an op name that the dialect lacks --------===//

#include "pto/Dialect/UnknownOps.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Syntax.h"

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
static StringRef findNearest(StringRef name, MLIRContext *context) {
  context->loadAllAvailableDialects();
  context->getOrLoadDialect<PTODialect>()->addAllOps();
  std::string lower = name.take_front(100).lower();
  StringRef nearest, bare = lower;
  bare = bare.substr(bare.find('.') + 1);
  unsigned least = 3;
  for (RegisteredOperationName op : context->getRegisteredOperations()) {
    if (op.getDialectNamespace() == "emitc")
      continue;
    unsigned distance = op.getStringRef().edit_distance(lower, true, least);
    // The commonest slips are a stray `t` in front, as in `tmgather`, and a
    // missing or wrong dialect.
    if (bare.substr(1) == op.stripDialect() && bare.starts_with("t"))
      distance = 0;
    else if (bare == op.stripDialect())
      distance = std::min(distance, 2u);
    if (distance < least) {
      least = distance;
      nearest = op.getStringRef();
    }
  }
  return nearest;
}

std::string pto::explainUnknownOp(StringRef name, MLIRContext *context) {
  if (name.starts_with("pto.") && isMicroOp(name.split('.').second))
    return microOpRefusal.str();
  StringRef nearest = findNearest(name, context);
  if (nearest.empty())
    return "is unknown";
  return "is unknown; did you mean '" + nearest.str() + "'?";
}

static ParseResult parseUnregistered(OpAsmParser &parser,
                                     OperationState &state) {
  if (OptionalParseResult parsed = parseScalarSpelling(parser, state);
      parsed.has_value())
    return *parsed;
  return parser.emitError(parser.getNameLoc())
         << explainUnknownOp(state.name.getStringRef(), parser.getContext());
}

std::optional<Dialect::ParseOpHook>
PTODialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(parseUnregistered);
}
