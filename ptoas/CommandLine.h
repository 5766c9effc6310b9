//===- CommandLine.h - What the user asked for ------------------*- C++ -*-===//

#ifndef PTOAS_COMMANDLINE_H
#define PTOAS_COMMANDLINE_H

#include "pto/Driver/Driver.h"

namespace mlir::pto {

/// Holds options that are read before the command line.
constexpr llvm::StringLiteral flagsVariable = "PTOAS_FLAGS";

/// In the path of an output, stands for that of the code without its extension.
constexpr llvm::StringLiteral outPlaceholder = "{out}";

struct Request {
  Options options;
  /// Paths, where `-` is standard input or output.
  std::vector<std::string> inputs;
  std::string output, outputDir, sourceMap, report, trace;
  std::string host, python;
  /// How many inputs are translated at once; 0 is one for each core.
  unsigned jobs = 0;
  /// Text to print instead of translating, for `--help` and `--version`.
  std::string answer;
  bool namesBackend = false;
  /// The option that asks for the vector micro-op back end, if any. Nothing
  /// else has then been read.
  std::string microOpOption;
};

/// Prints `ptoas: error: message` as one line.
LogicalResult printError(raw_ostream &os, const Twine &message);

void printWarning(const Twine &message);

/// Reads the arguments after the program's name, and prints what is wrong.
FailureOr<Request> parseCommandLine(ArrayRef<const char *> arguments);

} // namespace mlir::pto

#endif // PTOAS_COMMANDLINE_H
