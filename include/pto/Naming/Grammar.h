//===- Grammar.h - How PyPTO spells the names of values ---------*- C++ -*-===//

#ifndef PTO_NAMING_GRAMMAR_H
#define PTO_NAMING_GRAMMAR_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace mlir::pto {

/// `BASE__[QUALIFIER_]ROLE[_vN][_TAIL]`.
struct PyPTOName {
  /// BASE, less each `_inlineN` at its end.
  StringRef author;
  StringRef qualifier, role, tail;

  /// `name` has no `%`.
  static std::optional<PyPTOName> parse(StringRef name);
  /// The same for a name that a pass of PyPTO made without a role, such as
  /// `matmul_0_l0_a`. Any other name is its own author.
  static PyPTOName parseBare(StringRef name);
};

/// `text` without the `_inlineN` parts, which PyPTO numbers anew at each run.
std::string dropInlineNumbers(StringRef text);

} // namespace mlir::pto

#endif // PTO_NAMING_GRAMMAR_H
