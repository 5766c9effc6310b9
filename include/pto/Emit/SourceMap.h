//===- SourceMap.h - Where the output came from -----------------*- C++ -*-===//

#ifndef PTO_EMIT_SOURCEMAP_H
#define PTO_EMIT_SOURCEMAP_H

#include "mlir/IR/Location.h"

#include <vector>

namespace mlir::pto {

/// Lines count from 1. `getTextPosition` and `getFrontendPosition` read the
/// locations.
struct SourceMap {
  struct Line {
    unsigned line;
    Location loc;
  };
  struct Identifier {
    StringRef function;
    std::string name;
    /// The line that declares it.
    unsigned line;
    /// The .pto value that it holds or serves, as spelled there.
    StringRef spelling;
    Location loc;
  };

  std::vector<Line> lines;
  std::vector<Identifier> identifiers;

  /// In the format of docs/names.md.
  std::string toJSON(StringRef input) const;
};

} // namespace mlir::pto

#endif // PTO_EMIT_SOURCEMAP_H
