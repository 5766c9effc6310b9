//===- Reservations.h - The buffers that two cores share --------*- C++ -*-===//

#ifndef PTO_TRANSFORMS_RESERVATIONS_H
#define PTO_TRANSFORMS_RESERVATIONS_H

#include "pto/Dialect/PipeOps.h"

namespace mlir::pto {

/// The `reserve_buffer` that `address` names, itself or by import; else null.
ReserveBufferOp findReservation(Value address, SymbolTableCollection &symbols);

} // namespace mlir::pto

#endif // PTO_TRANSFORMS_RESERVATIONS_H
