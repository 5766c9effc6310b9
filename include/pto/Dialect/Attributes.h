//===- Attributes.h - Attributes of modules and functions -------*- C++ -*-===//

#ifndef PTO_DIALECT_ATTRIBUTES_H
#define PTO_DIALECT_ATTRIBUTES_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

constexpr llvm::StringLiteral archAttrName = "pto.target_arch";
constexpr llvm::StringLiteral kindAttrName = "pto.kernel_kind";
/// The core that normalisation chose for a function that names none.
constexpr llvm::StringLiteral inferredKindAttrName = "pto.inferred_kind";
/// Marks a vector function or section that only the first vector core runs.
constexpr llvm::StringLiteral firstSubBlockAttrName = "pto.first_subblock_only";
/// A comment to print after the op's C++.
constexpr llvm::StringLiteral noteAttrName = "pto.note";

/// The chip that the module around `op` names; A3 if it names none.
const Chip &getChip(Operation *op);

/// The core that a section, function or module at or around `op` names.
std::optional<Core> getDeclaredCore(Operation *op);
/// The same, or else the core inferred for its function.
std::optional<Core> getCore(Operation *op);
/// The core of `op` if it is a section.
std::optional<Core> getSectionCore(Operation *op);

/// Whether the host launches this function.
bool isEntry(Operation *function);

/// How the .pto text spells `value`, such as `%x` or `%pair#1`; empty for a
/// value that a pass made.
StringRef getSpelling(Value value);

/// A place in the .pto text; `line` is 0 if it is not known.
struct TextPosition {
  StringRef file;
  unsigned line = 0, column = 0;
};
TextPosition getTextPosition(Location loc);

/// The front end's file position within `loc`, or null.
FileLineColLoc getFrontendPosition(Location loc);

} // namespace mlir::pto

#endif // PTO_DIALECT_ATTRIBUTES_H
