//===- Markers.h - Binds emitted code to its source -------------*- C++ -*-===//
//
// A marker is a comment in the EmitC IR, on the line after the one that it
// describes:
//
//   /* PTOAS_NAME_HINTS:v7=12 */   variable v7 is mark 12
//   /* PTOAS_PROVENANCE:13 */      the line is mark 13
//
// The emitter itself prints the `v7`. Markers hold numbers only, so no text of
// the user's can forge or break one.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_NAMING_MARKERS_H
#define PTO_NAMING_MARKERS_H

#include "mlir/IR/Builders.h"

namespace mlir::pto {

constexpr llvm::StringLiteral nameMarker = "/* PTOAS_NAME_HINTS:";
constexpr llvm::StringLiteral lineMarker = "/* PTOAS_PROVENANCE:";

struct Mark {
  enum Kind : uint8_t {
    Parameter,
    Variable,
    /// A call to the tile library, whose comment gives its source line.
    TileCall,
    Statement
  };

  Kind kind;
  Location loc;
  /// The .pto value that a variable holds, as spelled there.
  StringRef spelling = {};
  /// The name that a variable would like, not yet legal or unique.
  std::string hint = {};
  StringRef note = {};
};

/// The name that `value` would like: a front end's hint, else its SSA name.
std::string getNameHint(Value value);

/// Whether `value` has no name other than a number.
bool isAnonymous(Value value);

/// The location for a value that a pass makes at `op` to serve `source`, which
/// gives it that value's name with a suffix.
Location deriveLocation(Operation *op, Value source, StringRef suffix);

/// Appends `mark` to `marks`, and inserts its marker. `variable` is null for a
/// line.
void insertMarker(OpBuilder &builder, Value variable, Mark mark,
                  std::vector<Mark> &marks);

} // namespace mlir::pto

#endif // PTO_NAMING_MARKERS_H
