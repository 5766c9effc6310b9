//===- Specs.cpp - The specs generated from the op records ----------------===//

#include "Rules.h"

/// The names that every expression in a record may use.
#define PTO_RECORD_SCOPE                                                       \
  using enum Element;                                                          \
  using enum Pipe;                                                             \
  using enum Memory;                                                           \
  using enum Role;                                                             \
  [[maybe_unused]] const Chip &chip = op.chip();                               \
  [[maybe_unused]] auto sharesAddress = [&](Operand a, Operand b) {            \
    return askHandles(op, &Handles::shareAddress, a, b);                       \
  };                                                                           \
  [[maybe_unused]] auto overlap = [&](Operand a, Operand b) {                  \
    return askHandles(op, &Handles::overlap, a, b);                            \
  };                                                                           \
  [[maybe_unused]] auto mayOverlap = [&](Operand a, Operand b) {               \
    return askHandles(op, &Handles::mayOverlap, a, b);                         \
  };                                                                           \
  [[maybe_unused]] auto stored = [&](Operand tile) {                           \
    return getStored(op, tile);                                                \
  };                                                                           \
  [[maybe_unused]] auto passed = [&](Operand tile) {                           \
    return getPassed(op, tile);                                                \
  };                                                                           \
  [[maybe_unused]] bool a3 = chip.library == Library::A3,                      \
                        a5 = chip.library == Library::A5

namespace mlir::pto {
static_assert(numLibraries == 2,
              "the records give types, rules and calls for a3 and a5 only");
#include "pto/Dialect/Specs.cpp.inc"
} // namespace mlir::pto
