//===- Rules.h - What the expressions in op records may call ----*- C++ -*-===//
//
// A rule is true, or reports an error at the op and is false.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_RULES_RULES_H
#define PTO_DIALECT_RULES_RULES_H

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Instruction.h"

namespace mlir::pto {

bool sameElement(const Instruction &op, ArrayRef<Operand> operands);

/// Whether two tiles are known to start at one address.
bool sharesAddress(Operand a, Operand b);

} // namespace mlir::pto

#endif // PTO_DIALECT_RULES_RULES_H
