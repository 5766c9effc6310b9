//===- SourceTexts.h - The lines of a front end's files ---------*- C++ -*-===//

#ifndef PTO_EMIT_SOURCETEXTS_H
#define PTO_EMIT_SOURCETEXTS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::pto {

/// Reads each file once.
class SourceTexts {
public:
  /// Without their ends. None unless `path` names a regular file that can be
  /// read.
  ArrayRef<StringRef> getLines(StringRef path);

private:
  struct File {
    std::unique_ptr<llvm::MemoryBuffer> text;
    SmallVector<StringRef, 0> lines;
  };
  llvm::StringMap<File> files;
};

} // namespace mlir::pto

#endif // PTO_EMIT_SOURCETEXTS_H
