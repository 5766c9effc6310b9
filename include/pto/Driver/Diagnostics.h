//===- Diagnostics.h - Prints errors as compilers do ------------*- C++ -*-===//

#ifndef PTO_DRIVER_DIAGNOSTICS_H
#define PTO_DRIVER_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::pto {

/// Prints `text` as part of one line of valid UTF-8: control characters and
/// stray bytes become `\xNN`.
void printInert(raw_ostream &os, StringRef text);

/// Prints `file:line:column: error: message (from front.py:line:column)`, so
/// that the first line alone names both places, and then the line at fault.
class DiagnosticPrinter {
public:
  DiagnosticPrinter(llvm::SourceMgr &sources, raw_ostream &os)
      : sources(sources), os(os) {}

  void print(const Diagnostic &diagnostic);
  /// An error at a character of the input, or about all of it if `at` is null.
  LogicalResult error(const char *at, const Twine &message);

  /// Whether messages come from the parser, whose locations know no front end.
  bool isParsing = false;
  /// If set, it hears each message as it is printed. Line 0 is no line.
  std::function<void(DiagnosticSeverity, unsigned line, StringRef)> listener;

private:
  void printWithNotes(const Diagnostic &diagnostic);
  void printAt(const char *at, DiagnosticSeverity severity, StringRef message);

  llvm::SourceMgr &sources;
  raw_ostream &os;
  /// How many were given, by severity.
  unsigned counts[4] = {};
};

} // namespace mlir::pto

#endif // PTO_DRIVER_DIAGNOSTICS_H
