//===- Diagnostics.cpp - Prints errors as compilers do --------------------===//

#include "pto/Driver/Diagnostics.h"

#include "ParseErrors.h"
#include "pto/Dialect/Attributes.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr unsigned maxPerSeverity = 50;
static constexpr size_t maxMessageBytes = 2000;
/// How much of a source line is shown on each side of the caret.
static constexpr size_t contextBytes = 100;

/// By `DiagnosticSeverity`.
static constexpr llvm::StringLiteral severityNames[] = {"note", "warning",
                                                        "error", "remark"};

void pto::printInert(raw_ostream &os, StringRef text) {
  while (!text.empty()) {
    const llvm::UTF8 *next = text.bytes_begin();
    llvm::UTF32 code = 0;
    size_t length = 1;
    if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                  llvm::strictConversion) ==
            llvm::conversionOK &&
        llvm::sys::unicode::isPrintable(int(code))) {
      length = next - text.bytes_begin();
      os << text.take_front(length);
    } else {
      os << "\\x" << llvm::toHex(text.take_front());
    }
    text = text.drop_front(length);
  }
}

/// Prints the part of the line that is around `at`, and a caret under `at`.
static void printExcerpt(raw_ostream &os, StringRef text, const char *at) {
  StringRef before = text.take_front(at - text.data());
  StringRef after = text.drop_front(before.size());
  before = before.substr(before.find_last_of("\r\n") + 1);
  after = after.substr(0, after.find_first_of("\r\n"));
  auto render = [](StringRef part) {
    std::string spaced = part.str(), shown;
    llvm::replace(spaced, '\t', ' ');
    llvm::raw_string_ostream stream(shown);
    printInert(stream, spaced);
    return shown;
  };
  std::string left = (before.size() > contextBytes ? "..." : "") +
                     render(before.take_back(contextBytes));
  os << left << render(after.take_front(contextBytes))
     << (after.size() > contextBytes ? "...\n" : "\n");
  os.indent(llvm::sys::unicode::columnWidthUTF8(left)) << "^\n";
}

void DiagnosticPrinter::printAt(const char *at, DiagnosticSeverity severity,
                                StringRef message) {
  const llvm::MemoryBuffer *input =
      sources.getMemoryBuffer(sources.getMainFileID());
  if (listener)
    listener(severity,
             at ? sources.FindLineNumber(SMLoc::getFromPointer(at)) : 0,
             message);
  printInert(os, input->getBufferIdentifier());
  if (at) {
    auto [line, column] = sources.getLineAndColumn(SMLoc::getFromPointer(at));
    os << ':' << line << ':' << column;
  }
  os << ": " << severityNames[unsigned(severity)] << ": ";
  // Both ends matter: what was expected, and the front end's position.
  if (message.size() > maxMessageBytes) {
    printInert(os, message.take_front(maxMessageBytes / 2));
    os << " ... ";
    message = message.take_back(maxMessageBytes / 2);
  }
  printInert(os, message);
  os << '\n';
  if (at)
    printExcerpt(os, input->getBuffer(), at);
}

void DiagnosticPrinter::printWithNotes(const Diagnostic &diagnostic) {
  Location loc = diagnostic.getLocation();
  TextPosition position = getTextPosition(loc);
  unsigned input = sources.getMainFileID();
  StringRef text = sources.getMemoryBuffer(input)->getBuffer();
  const char *at =
      sources.FindLocForLineAndColumn(input, position.line, position.column)
          .getPointer();
  size_t offset = at ? at - text.data() : 0;
  std::string message = reword(diagnostic, text, offset), source;
  if (FileLineColLoc from = getFrontendPosition(loc))
    llvm::raw_string_ostream(source)
        << from.getFilename().getValue() << ':' << from.getLine() << ':'
        << from.getColumn();
  else if (at && isParsing)
    source = readFrontendPosition(text, offset);
  if (!source.empty())
    message += " (from " + source + ")";
  printAt(text.data() + offset, diagnostic.getSeverity(), message);
  for (const Diagnostic &note : diagnostic.getNotes())
    printWithNotes(note);
}

void DiagnosticPrinter::print(const Diagnostic &diagnostic) {
  auto severity = unsigned(diagnostic.getSeverity());
  unsigned count = ++counts[severity];
  if (count <= maxPerSeverity)
    printWithNotes(diagnostic);
  else if (count == maxPerSeverity + 1)
    printAt(nullptr, DiagnosticSeverity::Note,
            ("further " + severityNames[severity] + "s are not shown").str());
}

LogicalResult DiagnosticPrinter::error(const char *at, const Twine &message) {
  printAt(at, DiagnosticSeverity::Error, message.str());
  return failure();
}
