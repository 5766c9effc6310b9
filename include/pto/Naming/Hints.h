//===- Hints.h - The names that values would like ---------------*- C++ -*-===//

#ifndef PTO_NAMING_HINTS_H
#define PTO_NAMING_HINTS_H

#include "mlir/IR/Operation.h"

namespace mlir::pto {

/// The name that `value` would like: a front end's hint, else an inferred name,
/// else its SSA name.
std::string getNameHint(Value value);
/// The same for the one value that a location describes.
std::string getNameHint(Location loc);
/// What a message calls `op`: `TLOAD`, or `call to scale`.
std::string getCallName(Operation *op);
/// Whether `value` has no name other than a number.
bool isAnonymous(Value value);
/// The same for the one value that a location describes.
bool hasOnlyNumber(Location loc);
/// Whether the input gives `value` no name, whatever has been inferred.
bool isNumbered(Value value);
/// The location for a value that a pass makes at `op` to serve `source`, which
/// gives it that value's name with a suffix.
Location deriveLocation(Operation *op, Value source, StringRef suffix);

} // namespace mlir::pto

#endif // PTO_NAMING_HINTS_H
