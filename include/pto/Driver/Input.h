//===- Input.h - Checks on the text before it is parsed ---------*- C++ -*-===//

#ifndef PTO_DRIVER_INPUT_H
#define PTO_DRIVER_INPUT_H

#include "mlir/Support/LLVM.h"

namespace mlir::pto {

class DiagnosticPrinter;

constexpr size_t maxInputBytes = size_t(128) << 20;
/// Levels of `{`, which open regions and attribute dictionaries.
constexpr unsigned maxRegionNesting = 1024;
/// Levels of `(`, `[` and `<`, which open types and attributes.
constexpr unsigned maxBracketNesting = 256;
/// The text of an alias, once the aliases that it uses are written out.
constexpr size_t maxAliasBytes = size_t(1) << 20;
constexpr size_t maxNumberLength = 1024;
/// Of the number in `%results#1`.
constexpr size_t maxResultDigits = 6;

/// Refuses `text` if it is not text, or is past a limit. Otherwise returns a
/// generous bound on the bytes of stack that its translation needs. MLIR's
/// parser and our stages recurse, and count on this check.
FailureOr<size_t> checkInput(StringRef text, DiagnosticPrinter &diagnostics);

} // namespace mlir::pto

#endif // PTO_DRIVER_INPUT_H
