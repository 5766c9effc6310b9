//===- Rules.td - Rules that op records share -----------------------------===//
//
// lib/Dialect/Rules/Rules.h declares the functions that these call.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_RULES_TD
#define PTO_DIALECT_RULES_TD

class Expect<code condition, string message>
    : Rule<"(" # condition # ") || op.fail(\"" # message # "\")">;

class SameElement<string operands> : Rule<"sameElement(op, {" # operands # "})">;

#endif // PTO_DIALECT_RULES_TD
