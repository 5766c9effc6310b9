//===- Files.h - Reads inputs and writes outputs safely ---------*- C++ -*-===//

#ifndef PTOAS_FILES_H
#define PTOAS_FILES_H

#include "CommandLine.h"

namespace mlir::pto {

/// The files of one translation. An empty path is an output that is not wanted.
struct Task {
  std::string input, code, sourceMap, report, trace, host, python;

  std::array<StringRef, 6> getOutputs() const {
    return {code, sourceMap, report, trace, host, python};
  }
  /// The way from the host file to the code; empty unless both go to files.
  std::string getCodePath() const;
};

/// `path` with `outPlaceholder` replaced. Empty, after a warning, if `code`
/// goes to no file: a client's probes must work whatever the environment asks
/// for.
std::string expandPlaceholder(StringRef path, StringRef code);

/// A task for each input. Refuses outputs that would overwrite an input or each
/// other, and creates the output folder.
FailureOr<std::vector<Task>> planTasks(const Request &request);

/// Reads a file, or enough of it to show that it is past the size limit.
std::unique_ptr<llvm::MemoryBuffer> readInput(StringRef path,
                                              raw_ostream &errors);

bool isStandardOutput(StringRef path);

struct OutputFile {
  StringRef path, contents;
};

/// Writes each file that has a path. Regular files are replaced atomically, and
/// only once all the contents have been written.
LogicalResult writeOutputs(ArrayRef<OutputFile> files, raw_ostream &errors);

} // namespace mlir::pto

#endif // PTOAS_FILES_H
