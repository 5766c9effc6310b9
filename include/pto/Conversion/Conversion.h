//===- Conversion.h - From pto to EmitC, and on to C++ ----------*- C++ -*-===//

#ifndef PTO_CONVERSION_CONVERSION_H
#define PTO_CONVERSION_CONVERSION_H

#include "mlir/IR/BuiltinOps.h"
#include "pto/Naming/PostProcessor.h"

namespace mlir::pto {

struct LoweringOptions {
  /// Mark every line, and not only those that get a comment.
  bool markAllLines = false;
  /// A full barrier before a return was inserted, and may serve twice.
  bool hasAutomaticSync = false;
};

/// Takes a function that has served out of its module.
using Discard = function_ref<void(Operation *)>;

/// Erases innermost first. `Operation::erase` takes time quadratic in the depth
/// of nesting.
void eraseNested(Operation *op);

/// Replaces every function by an `emitc.func` with markers that index `marks`.
LogicalResult lowerToEmitC(ModuleOp module, const LoweringOptions &options,
                           std::vector<Mark> &marks, Discard discard);

/// Prints a lowered module, one function at a time, through the post-processor,
/// and leaves it empty.
LogicalResult emitCpp(ModuleOp module, ArrayRef<Mark> marks,
                      StringRef inputName, const NamingOptions &options,
                      std::string &output, Discard discard);

} // namespace mlir::pto

#endif // PTO_CONVERSION_CONVERSION_H
