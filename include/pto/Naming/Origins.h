//===- Origins.h - Captures source names and positions ----------*- C++ -*-===//

#ifndef PTO_NAMING_ORIGINS_H
#define PTO_NAMING_ORIGINS_H

#include "mlir/Support/LLVM.h"

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace mlir {
class AsmParserState;

namespace pto {

/// Gives each parsed op and block argument an `OriginLoc`, so that its name and
/// its line go wherever a pass takes its location.
void attachOrigins(const AsmParserState &parsed, llvm::SourceMgr &sources);

} // namespace pto
} // namespace mlir

#endif // PTO_NAMING_ORIGINS_H
