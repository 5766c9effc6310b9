//===- Registration.h - The dialects that PTO IR uses -----------*- C++ -*-===//

#ifndef PTO_DIALECT_REGISTRATION_H
#define PTO_DIALECT_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::pto {

/// Registers the dialects that input and output may use.
void registerDialects(DialectRegistry &registry);

/// Lets MLIR's inliner work on `func` ops, in place of that dialect's own
/// extension. It leaves the calls that mean more than their callee's body.
void registerInliner(DialectRegistry &registry);

} // namespace mlir::pto

#endif // PTO_DIALECT_REGISTRATION_H
