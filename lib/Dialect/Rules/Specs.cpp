//===- Specs.cpp - The specs generated from the op records ----------------===//

#include "Rules.h"

/// The names that every expression in a record may use.
#define PTO_RECORD_SCOPE                                                       \
  using enum Element;                                                          \
  using enum Pipe;                                                             \
  using enum Memory;                                                           \
  using enum Role;                                                             \
  [[maybe_unused]] const Chip &chip = op.chip();                               \
  [[maybe_unused]] bool a3 = chip.isA3(), a5 = chip.isA5()

namespace mlir::pto {
#include "pto/Dialect/Specs.cpp.inc"
} // namespace mlir::pto
