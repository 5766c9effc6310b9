//===- Ends.h - The ends of cross-core pipes --------------------*- C++ -*-===//

#ifndef PTO_TRANSFORMS_FIFO_ENDS_H
#define PTO_TRANSFORMS_FIFO_ENDS_H

#include "pto/Dialect/PipeOps.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Transforms/Reservations.h"

namespace mlir::pto {

/// One core's end of a pipe.
struct FifoEnd {
  /// An op of either `initialize_*_pipe` kind.
  Instruction init;
  /// The front end's id for it, if it came from one.
  std::optional<int64_t> id = {};
  /// Its `set_quant_*` ops.
  SmallVector<Operation *, 0> scales = {};

  int64_t operator[](StringRef attribute) const {
    return init.attr(attribute).value();
  }
  EpilogueAttr getEpilogue() const {
    return cast_if_present<EpilogueAttr>(init.attr("acc_push_epilogue").get());
  }
  /// Its pushes, pops and so on.
  SmallVector<Instruction> getTransfers() const;
};

/// Matches the two ends of each pipe, checks them against each other, and sets
/// their `flag_base` and `nosplit`.
LogicalResult pairFifos(ModuleOp module, ArrayRef<FifoEnd> ends, bool isStrict);

/// Checks the sizes and the counts of what passes through one pipe. Faults are
/// warnings unless `isStrict`.
LogicalResult checkTraffic(ArrayRef<const FifoEnd *> ends, bool isStrict,
                           Handles &handles);

/// Checks the ends of one pipe that converts what it pushes, and sets its scale
/// anew before each push.
LogicalResult prepareFixpipe(ArrayRef<const FifoEnd *> ends);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_FIFO_ENDS_H
