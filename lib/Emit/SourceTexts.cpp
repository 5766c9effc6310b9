//===- SourceTexts.cpp - The lines of a front end's files -----------------===//

#include "pto/Emit/SourceTexts.h"

#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::pto;
namespace fs = llvm::sys::fs;

ArrayRef<StringRef> SourceTexts::getLines(StringRef path) {
  auto [entry, isNew] = files.try_emplace(path);
  File &file = entry->second;
  // Reading a pipe or a device might never end.
  constexpr uint64_t maxBytes = 16 << 20;
  fs::file_status status;
  if (!isNew || path.contains('\0') || fs::status(path, status) ||
      !fs::is_regular_file(status) || status.getSize() > maxBytes)
    return file.lines;
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return {};
  file.text = std::move(*buffer);
  StringRef rest = file.text->getBuffer();
  rest.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  // Python ends a line at LF, CRLF or CR.
  while (!rest.empty()) {
    file.lines.push_back(rest.take_front(rest.find_first_of("\r\n")));
    rest = rest.drop_front(file.lines.back().size());
    rest.consume_front("\r");
    rest.consume_front("\n");
  }
  return file.lines;
}
