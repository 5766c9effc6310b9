//===- ParseErrors.h - Completes the messages of MLIR's parser --*- C++ -*-===//
//
// A text that does not parse leaves no IR to ask, so these read the text. `at`
// is the offset of the fault in it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DRIVER_PARSEERRORS_H
#define PTO_DRIVER_PARSEERRORS_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::pto {

/// The message of `diagnostic`, in our words where MLIR's name no cause.
std::string reword(const Diagnostic &diagnostic, StringRef text, size_t at);

/// `model.py:9:5`, from the `loc(...)` of the op at `at`; empty if it has none.
std::string readFrontendPosition(StringRef text, size_t at);

} // namespace mlir::pto

#endif // PTO_DRIVER_PARSEERRORS_H
