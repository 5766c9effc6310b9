//===- Identifiers.h - Legal C++ names, and inert C++ text ------*- C++ -*-===//

#ifndef PTO_NAMING_IDENTIFIERS_H
#define PTO_NAMING_IDENTIFIERS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <string>
#include <string_view>

namespace mlir::pto {

/// Inline and by table, since the post-processor asks of every character.
inline bool isWordCharacter(char c) {
  static constexpr auto table = [] {
    std::array<bool, 256> table{};
    for (unsigned char each :
         std::string_view("0123456789_abcdefghijklmnopqrstuvwxyz"
                          "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
      table[each] = true;
    return table;
  }();
  return table[static_cast<unsigned char>(c)];
}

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
/// The same for a line of a program that has a `//` comment to itself, where
/// operators and quotes can stay.
void appendSourceText(std::string &out, StringRef text);

} // namespace mlir::pto

#endif // PTO_NAMING_IDENTIFIERS_H
