//===- Emit.h - From EmitC to C++ -------------------------------*- C++ -*-===//

#ifndef PTO_EMIT_EMIT_H
#define PTO_EMIT_EMIT_H

#include "mlir/IR/BuiltinOps.h"
#include "pto/Emit/PostProcessor.h"

namespace mlir::pto {

/// Appends the C++ of an EmitC module to `output`, one function at a time,
/// through the post-processor.
LogicalResult emitCpp(ModuleOp module, const NamingOptions &options,
                      std::string &output);

} // namespace mlir::pto

#endif // PTO_EMIT_EMIT_H
