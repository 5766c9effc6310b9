//===- LibraryScratch.h - Memory that library calls use unasked -*- C++ -*-===//

#ifndef PTO_ANALYSIS_LIBRARYSCRATCH_H
#define PTO_ANALYSIS_LIBRARYSCRATCH_H

#include "pto/Dialect/Instruction.h"

namespace mlir::pto {

/// Whether the call may work in the part of vec that A3's library keeps. The
/// library falls back on it for scratch that A3 needs and A5 does not.
inline bool mayUseLibraryScratch(const Instruction &op) {
  std::optional<unsigned> slot = op.spec().findSlot("tmp");
  return slot && !op.operand(*slot) && op.role(*slot) == Role::Scratch &&
         Instruction(op.getOperation(), Chip::get(Arch::A5)).role(*slot) ==
             Role::None;
}

} // namespace mlir::pto

#endif // PTO_ANALYSIS_LIBRARYSCRATCH_H
