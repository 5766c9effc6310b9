//===- Markers.h - Comments that carry names and origins through EmitC -*- C++
//-*-===//
//
// A marker is a comment in the EmitC IR, on the line after the one that it
// describes:
//
//   /* PTOAS_NAME_HINTS:variable v7 */
//   /* PTOAS_PROVENANCE:call */
//
// The emitter itself prints the `v7`. Names and positions are in the marker's
// location, so no text of the user's can forge or break one.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_EMIT_MARKERS_H
#define PTO_EMIT_MARKERS_H

#include "mlir/IR/Builders.h"

namespace mlir::pto {

constexpr llvm::StringLiteral markerOpening = "/* PTOAS_";

struct Mark {
  enum Kind : uint8_t {
    Parameter,
    Variable,
    /// A call to the tile library, or a branch, whose comment gives its source
    /// line.
    TileCall,
    Statement
  };

  Kind kind;
  /// Of a variable, it also gives the name hint and the spelling.
  Location loc;
  StringRef note = {};

  bool isVariable() const { return kind <= Variable; }
};

class Markers {
public:
  explicit Markers(MLIRContext *context);

  void insert(OpBuilder &builder, Mark mark, Value variable = {}) const;
  /// Appends the marks within `op`, in the order in which EmitC prints them.
  void collect(Operation *op, std::vector<Mark> &marks) const;

private:
  /// By kind.
  std::array<StringAttr, 4> texts;
};

} // namespace mlir::pto

#endif // PTO_EMIT_MARKERS_H
