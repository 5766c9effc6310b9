//===- Pipes.h - The ends of cross-core pipes -------------------*- C++ -*-===//

#ifndef PTO_TRANSFORMS_PIPES_H
#define PTO_TRANSFORMS_PIPES_H

#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/PipeOps.h"

namespace mlir::pto {

/// The bits of `dir_mask`.
constexpr int64_t cubeToVector = 1, vectorToCube = 2;

/// One core's end of a pipe.
struct PipeEnd {
  /// An op of either `initialize_*_pipe` kind.
  Instruction init;
  /// The front end's id for it, if it came from one.
  std::optional<int64_t> id = {};
  /// Its `set_quant_*` ops.
  SmallVector<Operation *, 0> scales = {};

  int64_t operator[](StringRef setting) const {
    return init.setting(setting).value();
  }
  EpilogueAttr getEpilogue() const {
    return cast_if_present<EpilogueAttr>(
        init.setting("acc_push_epilogue").attr());
  }
  /// Its pushes, pops and so on.
  SmallVector<Instruction> getTransfers() const;
};

/// The `reserve_buffer` that `address` names, itself or by import; else null.
ReserveBufferOp findReservation(Value address, SymbolTableCollection &symbols);

/// Matches the two ends of each pipe, checks them against each other, and sets
/// their `flag_base` and `nosplit`.
LogicalResult pairPipes(ModuleOp module, ArrayRef<PipeEnd> ends);

/// Checks the ends of one pipe that converts what it pushes, and sets its scale
/// anew before each push.
LogicalResult prepareFixpipe(ArrayRef<const PipeEnd *> ends);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_PIPES_H
