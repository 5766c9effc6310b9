//===- Version.cpp - The answer to --version ------------------------------===//

#include "Version.h"

#include "Fallback.h"
#include "pto/Driver/Diagnostics.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::pto;
using llvm::sys::Process;

static constexpr llvm::StringLiteral interfaceLevel = "0.79";

FailureOr<std::string> pto::getVersionText(ArrayRef<const char *> extraFlags) {
  std::string given = Process::GetEnv("PTOAS_INTERFACE_LEVEL").value_or("");
  StringRef level = StringRef(given).trim();
  if (level.empty())
    level = interfaceLevel;
  level.consume_front_insensitive("v");
  if (!llvm::Regex("^[0-9]+(\\.[0-9]+)+$").match(level))
    return printError(llvm::errs(),
                      "PTOAS_INTERFACE_LEVEL expects a number such as " +
                          interfaceLevel + ", found '" + given + "'");
  auto program = llvm::MemoryBuffer::getFile(getOwnPath());
  if (!program)
    return printError(llvm::errs(),
                      "cannot read this program to identify it: " +
                          program.getError().message());

  std::string text;
  llvm::raw_string_ostream os(text);
  os << "ptoas " << level
     << " (interface level; release " PTOAS_VERSION
        ", LLVM " LLVM_VERSION_STRING ")\nbuild "
     << llvm::format_hex_no_prefix(llvm::xxh3_64bits((*program)->getBuffer()),
                                   16)
     << "\n";
  if (!extraFlags.empty()) {
    os << flagsVariable << ":";
    for (StringRef flag : extraFlags)
      printInert(os << " ", flag);
    os << "\n";
  }
  if (std::string name = Process::GetEnv(fallbackVariable).value_or("");
      !name.empty()) {
    printInert(os << fallbackVariable << ": ", name);
    os << "\n";
  }
  return text;
}
