//===- Describe.h - Buffers as plain data and as text -----------*- C++ -*-===//

#ifndef PTO_MEMORY_DESCRIBE_H
#define PTO_MEMORY_DESCRIBE_H

#include "pto/Memory/MemoryPlan.h"

namespace mlir::pto {

/// What messages call a buffer, such as `%x`.
std::string getName(const Buffer &buffer);
/// The same for a message, with the source's own name too.
std::string describe(const Buffer &buffer);

/// A plan without its memories.
FunctionPlan describeTiles(func::FuncOp function, const Liveness &liveness,
                           ArrayRef<Buffer> buffers);

} // namespace mlir::pto

#endif // PTO_MEMORY_DESCRIBE_H
