//===- AuthorNames.h - The names in a PyPTO program -------------*- C++ -*-===//

#ifndef PTO_NAMING_AUTHORNAMES_H
#define PTO_NAMING_AUTHORNAMES_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::pto {

/// In each function whose names follow PyPTO's grammar, records what the author
/// called each value, or what it can be called after. docs/names.md has the
/// rules.
void inferAuthorNames(ModuleOp module);

} // namespace mlir::pto

#endif // PTO_NAMING_AUTHORNAMES_H
