//===- Identifiers.h - Legal C++ names, and inert C++ text ------*- C++ -*-===//

#ifndef PTO_NAMING_IDENTIFIERS_H
#define PTO_NAMING_IDENTIFIERS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::pto {

/// Whether C++ lets a function have this name.
bool isValidFunctionName(StringRef name);

/// Whether a variable of this name could clash with C++, its library, pto-isa,
/// or the text that clients put around the output.
bool isReserved(StringRef name);

/// The nearest identifier to `hint`. It may still be reserved.
std::string makeIdentifier(StringRef hint);

/// Appends `text` so that it means nothing to a compiler, inside a comment or a
/// string literal, nor to clients that edit the output as text. Whatever could
/// becomes an octal escape.
void appendInert(std::string &out, StringRef text, bool inString);

} // namespace mlir::pto

#endif // PTO_NAMING_IDENTIFIERS_H
