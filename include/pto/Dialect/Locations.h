//===- Locations.h - Source names and positions in the IR -------*- C++ -*-===//

#ifndef PTO_DIALECT_LOCATIONS_H
#define PTO_DIALECT_LOCATIONS_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

/// The origin at the top of `loc`, or that of the first op that was fused or
/// inlined into it; null if there is none.
OriginLoc findOrigin(Location loc);

/// How the .pto text spells `value`, such as `%x` or `%pair#1`; empty for a
/// value that a pass made.
StringRef getSpelling(Value value);
/// The same for one result of the op at `loc`.
StringRef getSpelling(Location loc, unsigned result = 0);

/// The name that a `loc("name")` gives to one of the `count` results of the op
/// at `loc`, or to `value`; empty if there is none.
std::string getGivenName(Location loc, unsigned result, unsigned count);
std::string getGivenName(Value value);

/// A name that a stage has worked out, and what tells the value from others of
/// that name. Both may be empty.
struct InferredName {
  StringRef name, role;
};
InferredName getInferredName(Location loc, unsigned result = 0);
InferredName getInferredName(Value value);
/// `values` are one block argument, or some results of one op in order. Each
/// must have a spelling, and no name a blank or colon.
void setInferredNames(ArrayRef<std::pair<Value, InferredName>> values);

/// The locations that were fused into `loc`, or else just that.
ArrayRef<Location> getParts(const Location &loc);

/// How a message names `value`: by its given or inferred name, or else its
/// spelling.
std::string getSourceName(Value value);
/// The same with both, as in `x (%3)`, for the first mention.
std::string describeValue(Value value);

/// A place in the .pto text; `line` is 0 if it is not known.
struct TextPosition {
  StringRef file;
  unsigned line = 0, column = 0;
};
TextPosition getTextPosition(Location loc);

/// The front end's file position within `loc`, or null.
FileLineColLoc getFrontendPosition(Location loc);

/// `gate.py:250`, with as many folders as tell the file from the input's other
/// sources; empty if `loc` has no front-end position.
std::string citeFrontend(Location loc);
/// `line 13`, or `gate.py:250, line 13`; empty if neither is known.
std::string cite(Location loc);

/// The positions of `loc`, for one value that is spelled so and would like to
/// be called `hint`.
Location rename(Location loc, StringRef spelling, const Twine &hint);
/// The same with `hint` as an inferred name, which yields to a given one.
Location suggestName(Location loc, StringRef spelling, StringRef hint);

} // namespace mlir::pto

#endif // PTO_DIALECT_LOCATIONS_H
