//===- UnknownOps.h - Explains an op name that no dialect has ---*- C++ -*-===//

#ifndef PTO_DIALECT_UNKNOWNOPS_H
#define PTO_DIALECT_UNKNOWNOPS_H

#include "mlir/IR/MLIRContext.h"

namespace mlir::pto {

/// Words to follow the name, such as "is unknown; did you mean 'pto.tadd'?".
std::string explainUnknownOp(StringRef name, MLIRContext *context);

} // namespace mlir::pto

#endif // PTO_DIALECT_UNKNOWNOPS_H
