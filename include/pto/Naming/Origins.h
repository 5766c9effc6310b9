//===- Origins.h - Captures source names and positions ----------*- C++ -*-===//

#ifndef PTO_NAMING_ORIGINS_H
#define PTO_NAMING_ORIGINS_H

#include "mlir/Support/LLVM.h"

namespace llvm {
class SourceMgr;
} // namespace llvm

namespace mlir {
class AsmParserState;
class Block;
class Operation;

namespace pto {

/// Gives each parsed op and block argument an `OriginLoc`, so that its name and
/// its line go wherever a pass takes its location. Returns the ops that the
/// text gives in generic form.
SmallVector<Operation *> attachOrigins(const AsmParserState &parsed,
                                       llvm::SourceMgr &sources);

/// Whether `text` gives no locations, and has comments only at its top. The
/// locations that the parser makes then tell as much as its costly record.
bool isPlain(StringRef text);
/// The same as above, for such a text.
SmallVector<Operation *> attachOrigins(Block &parsed, llvm::SourceMgr &sources);

} // namespace pto
} // namespace mlir

#endif // PTO_NAMING_ORIGINS_H
