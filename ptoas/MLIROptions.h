//===- MLIROptions.h - MLIR's printing and timing options -------*- C++ -*-===//
//
// They are registered only when one is given, since that slows start-up.
//
//===----------------------------------------------------------------------===//

#ifndef PTOAS_MLIROPTIONS_H
#define PTOAS_MLIROPTIONS_H

#include "CommandLine.h"

namespace mlir::pto {

bool isMLIROption(StringRef spelling);

/// Whether `word` is an option of MLIR's that lacks the value it needs.
bool takesNextWord(StringRef word);

/// Makes `request` honour the `--mlir-*` options in `words`. An error begins
/// with `context`.
LogicalResult applyMLIROptions(ArrayRef<const char *> words, Request &request,
                               StringRef context);

} // namespace mlir::pto

#endif // PTOAS_MLIROPTIONS_H
