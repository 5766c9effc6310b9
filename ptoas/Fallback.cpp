//===- Fallback.cpp - Hands micro-op runs to another ptoas ----------------===//

#include "Fallback.h"

#include "pto/Dialect/Attributes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <csignal>
#include <unistd.h>

using namespace mlir;
using namespace mlir::pto;
using llvm::sys::Process;

/// Set for the fallback. A copy of this program, or a script around it, would
/// else hand the run on for ever.
static constexpr llvm::StringLiteral handedOverVariable = "PTOAS_HANDED_OVER";

std::string pto::getOwnPath() {
  return llvm::sys::fs::getMainExecutable("ptoas", nullptr);
}

bool pto::inputAsksForMicroOps(const Request &request) {
  // A stream cannot be read twice.
  if (request.namesBackend || request.inputs.size() != 1 ||
      !Process::GetEnv(fallbackVariable) ||
      !llvm::sys::fs::is_regular_file(request.inputs[0]))
    return false;
  auto input = llvm::MemoryBuffer::getFile(request.inputs[0]);
  return input && (*input)->getBuffer().contains(backendAttrName) &&
         llvm::Regex("^[^/]*pto\\.backend\"?[ \t]*=[ \t]*\"vpto\"",
                     llvm::Regex::Newline | llvm::Regex::IgnoreCase)
             .match((*input)->getBuffer());
}

LogicalResult pto::handOver(char **argv, StringRef reason) {
  std::string name = Process::GetEnv(fallbackVariable).value_or("");
  if (name.empty())
    return printError(llvm::errs(), reason + " " + microOpRefusal);
  llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  if (Process::GetEnv(handedOverVariable) ||
      (path && llvm::sys::fs::equivalent(*path, getOwnPath())))
    return printError(llvm::errs(),
                      reason + " needs the vector micro-op back end, but " +
                          fallbackVariable + " leads back to this ptoas: '" +
                          name + "'");
  std::error_code cause = path.getError();
  if (path) {
    setenv(handedOverVariable.data(), "1", /*overwrite=*/true);
    // Ignored signals would stay so.
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
    argv[0] = path->data();
    execv(argv[0], argv);
    cause = llvm::errnoAsErrorCode();
  }
  return printError(llvm::errs(), "cannot run " + fallbackVariable + " '" +
                                      name + "': " + cause.message());
}
