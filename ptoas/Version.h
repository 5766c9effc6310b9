//===- Version.h - The answer to --version ----------------------*- C++ -*-===//

#ifndef PTOAS_VERSION_H
#define PTOAS_VERSION_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::pto {

/// Clients test the number after the name, which is the level of the interface.
/// They also key their caches on the whole text, so it holds all that can
/// change the output: this very build, and the `extraFlags` of the environment.
FailureOr<std::string> getVersionText(ArrayRef<const char *> extraFlags);

} // namespace mlir::pto

#endif // PTOAS_VERSION_H
