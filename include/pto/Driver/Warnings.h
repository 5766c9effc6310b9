//===- Warnings.h - Keeps warnings for the generated code -------*- C++ -*-===//

#ifndef PTO_DRIVER_WARNINGS_H
#define PTO_DRIVER_WARNINGS_H

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace mlir::pto {

/// Clients hide standard error, so the C++ repeats each warning.
class Warnings {
public:
  void add(const Diagnostic &warning);

  /// Hands each warning to the op at its position, or else to the module.
  void attachTo(ModuleOp module);

private:
  /// By line and column.
  std::map<std::pair<unsigned, unsigned>, SmallVector<Attribute, 1>> messages;
};

} // namespace mlir::pto

#endif // PTO_DRIVER_WARNINGS_H
