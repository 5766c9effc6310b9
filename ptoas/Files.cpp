//===- Files.cpp - Reads inputs and writes outputs safely -----------------===//

#include "Files.h"

#include "pto/Driver/Input.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include <csignal>
#include <filesystem>

#include <unistd.h>

using namespace mlir;
using namespace mlir::pto;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static LogicalResult cannot(StringRef verb, StringRef file,
                            std::error_code cause, raw_ostream &errors) {
  return printError(errors,
                    "cannot " + verb + " '" + file + "': " + cause.message());
}

/// The status of `file`, or of the descriptor `standard` if it is `-`.
static fs::file_status getStatus(StringRef file, int standard) {
  fs::file_status status;
  // The status itself records a failure.
  std::ignore =
      file == "-" ? fs::status(standard, status) : fs::status(file, status);
  return status;
}

bool pto::isStandardOutput(StringRef file) {
  return file == "-" || file == "/dev/stdout" || file == "/dev/fd/1";
}

/// A text that is the same for all spellings of one file, whether or not it
/// exists. It is empty for a device such as /dev/null, which many may share.
static std::string identify(StringRef file, int standard) {
  fs::file_status status = getStatus(file, standard);
  if (fs::exists(status) && !fs::is_regular_file(status))
    return standard == STDOUT_FILENO && isStandardOutput(file) ? "-" : "";
  StringRef name;
  if (!fs::exists(status)) {
    name = path::filename(file);
    status = getStatus(path::parent_path(file).str() +
                           (path::has_parent_path(file) ? "/" : "."),
                       standard);
    if (!fs::exists(status))
      return "";
  }
  fs::UniqueID id = status.getUniqueID();
  return (Twine(id.getDevice()) + ":" + Twine(id.getFile()) + "/" + name).str();
}

static LogicalResult checkClashes(ArrayRef<Task> tasks) {
  llvm::StringMap<const Task *> readers, writers;
  for (const Task &task : tasks)
    readers[identify(task.input, STDIN_FILENO)] = &task;
  for (const Task &task : tasks) {
    for (StringRef output : task.getOutputs()) {
      std::string key = output.empty() ? "" : identify(output, STDOUT_FILENO);
      if (key.empty())
        continue;
      if (const Task *reader = readers.lookup(key))
        return printError(llvm::errs(), "the output '" + output +
                                            "' would overwrite the input '" +
                                            reader->input + "'");
      const Task *other = std::exchange(writers[key], &task);
      if (other == &task)
        return printError(llvm::errs(),
                          "two outputs would both be written to '" + output +
                              "'");
      if (other)
        return printError(llvm::errs(), "the inputs '" + other->input +
                                            "' and '" + task.input +
                                            "' would share the output '" +
                                            output + "'");
    }
  }
  return success();
}

/// Whether what is written to `output` can be read from there again.
static bool isFile(StringRef output) {
  fs::file_status status = getStatus(output, STDOUT_FILENO);
  return !output.empty() && !isStandardOutput(output) &&
         (!fs::exists(status) || fs::is_regular_file(status));
}

std::string Task::getCodePath() const {
  if (!isFile(code) || !isFile(host))
    return "";
  // A compiler starts from the folder in which it was told to find the host
  // file, so only the links among the folders count.
  auto getFolder = [](StringRef file) {
    return path::has_parent_path(file) ? path::parent_path(file).str() : ".";
  };
  std::error_code cause;
  std::filesystem::path way =
      std::filesystem::relative(getFolder(code), getFolder(host), cause);
  if (way.empty())
    return "";
  return (way / path::filename(code).str()).lexically_normal();
}

std::string pto::expandPlaceholder(StringRef file, StringRef code) {
  if (!file.contains(outPlaceholder))
    return file.str();
  if (!isFile(code)) {
    printWarning("'" + file + "' is not written, since " + outPlaceholder +
                 " needs -o to name a file");
    return "";
  }
  SmallVector<StringRef> parts;
  file.split(parts, outPlaceholder);
  return llvm::join(parts, code.drop_back(path::extension(code).size()));
}

FailureOr<std::vector<Task>> pto::planTasks(const Request &request) {
  auto refuse = [](const Twine &message) {
    return printError(llvm::errs(), message);
  };
  std::vector<std::string> inputs = request.inputs;
  if (inputs.empty() && llvm::sys::Process::StandardInIsUserInput())
    return refuse("expected an input file, found none; see --help");
  if (inputs.empty())
    inputs.emplace_back("-");

  StringRef folder = request.outputDir;
  for (StringRef code : {folder, StringRef(request.output)})
    if (code.contains(outPlaceholder))
      return refuse(outPlaceholder + " stands for the path of the code, so '" +
                    code + "' cannot hold it");
  if (folder.empty() && inputs.size() > 1)
    return refuse("several inputs need --output-dir; found '" + inputs[0] +
                  "' and '" + inputs[1] + "'");
  if (!folder.empty()) {
    if (!request.output.empty())
      return refuse("expected -o or --output-dir, found both");
    if (llvm::is_contained(inputs, "-"))
      return refuse("--output-dir expects named inputs, found standard input");
    if (std::error_code cause = fs::create_directories(folder))
      return cannot("create", folder, cause, llvm::errs());
  }

  std::vector<Task> tasks;
  for (const std::string &input : inputs) {
    SmallString<128> code(request.output.empty() ? "-" : request.output);
    if (!folder.empty()) {
      code = folder;
      path::append(code, path::stem(input) +
                             (request.options.emitIR ? ".pto" : ".cpp"));
    }
    tasks.push_back({input, std::string(code),
                     expandPlaceholder(request.sourceMap, code),
                     expandPlaceholder(request.report, code),
                     expandPlaceholder(request.trace, code),
                     expandPlaceholder(request.host, code),
                     expandPlaceholder(request.python, code)});
    if (request.options.emitIR &&
        !(tasks.back().host.empty() && tasks.back().python.empty()))
      return refuse("--emit-host and --emit-python need the C++, which "
                    "--emit-pto-ir does not write");
  }
  if (failed(checkClashes(tasks)))
    return failure();
  return tasks;
}

/// `MemoryBuffer::getFileOrSTDIN` would read an endless stream to its end.
static std::error_code readBounded(int descriptor, size_t expected,
                                   SmallVectorImpl<char> &text) {
  size_t chunk = std::clamp<size_t>(expected + 1, 4096, maxInputBytes + 1);
  text.reserve(chunk + 1);
  while (text.size() <= maxInputBytes) {
    size_t size = text.size();
    text.resize_for_overwrite(
        std::min(std::max(text.capacity() - 1, size + 1), maxInputBytes + 1));
    llvm::Expected<size_t> count =
        fs::readNativeFile(descriptor, MutableArrayRef(text).drop_front(size));
    if (!count)
      return errorToErrorCode(count.takeError());
    text.truncate(size + *count);
    if (*count == 0)
      break;
  }
  return {};
}

std::unique_ptr<llvm::MemoryBuffer> pto::readInput(StringRef file,
                                                   raw_ostream &errors) {
  int descriptor = STDIN_FILENO;
  std::error_code cause;
  if (file != "-")
    cause = fs::openFileForRead(file, descriptor);
  SmallVector<char, 0> text;
  if (!cause) {
    cause = readBounded(descriptor, getStatus("-", descriptor).getSize(), text);
    if (file != "-")
      close(descriptor);
  }
  if (cause) {
    (void)cannot("read", file, cause, errors);
    return nullptr;
  }
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(text), file == "-" ? "<stdin>" : file);
}

static std::error_code writeAll(int descriptor, StringRef contents) {
  llvm::raw_fd_ostream os(descriptor, /*shouldClose=*/true,
                          /*unbuffered=*/true);
  os << contents;
  if (descriptor > STDERR_FILENO)
    os.close();
  std::error_code cause = os.error();
  os.clear_error();
  return cause;
}

namespace {
/// A file that is complete, and waits beside the one that it will replace.
struct Draft {
  StringRef spelling;
  SmallString<128> target, temporary;
};
} // namespace

/// `llvm::writeToOutput` would replace a pipe or a symbolic link, and mangles a
/// path that holds `%`.
static std::error_code writeOrDraft(const OutputFile &file,
                                    SmallVectorImpl<Draft> &drafts) {
  if (isStandardOutput(file.path))
    return writeAll(STDOUT_FILENO, file.contents);
  if (file.path == "/dev/stderr")
    return writeAll(STDERR_FILENO, file.contents);
  int descriptor = -1;
  fs::file_status old = getStatus(file.path, STDOUT_FILENO);
  Draft draft{file.path, file.path, {}};
  // A device, a pipe, or a link to what has no name yet or any more.
  if (fs::exists(old)
          ? !fs::is_regular_file(old) || fs::real_path(file.path, draft.target)
          : fs::is_symlink_file(file.path)) {
    std::error_code cause = fs::openFileForWrite(file.path, descriptor);
    return cause ? cause : writeAll(descriptor, file.contents);
  }
  draft.temporary = path::parent_path(draft.target);
  path::append(draft.temporary,
               ".ptoas-" + Twine(getpid()) + "-" +
                   Twine(llvm::sys::Process::GetRandomNumber()));
  llvm::sys::RemoveFileOnSignal(draft.temporary);
  // That has taken this signal too, which must stay an error of the write.
  std::signal(SIGXFSZ, SIG_IGN);
  if (std::error_code cause = fs::openFileForWrite(
          draft.temporary, descriptor, fs::CD_CreateNew, fs::OF_None,
          fs::exists(old) ? old.permissions() : fs::all_read | fs::all_write))
    return cause;
  drafts.push_back(std::move(draft));
  return writeAll(descriptor, file.contents);
}

LogicalResult pto::writeOutputs(ArrayRef<OutputFile> files,
                                raw_ostream &errors) {
  SmallVector<Draft, 3> drafts;
  llvm::scope_exit discard([&] {
    for (const Draft &draft : drafts)
      std::ignore = fs::remove(draft.temporary);
  });
  for (const OutputFile &file : files)
    if (!file.path.empty())
      if (std::error_code cause = writeOrDraft(file, drafts))
        return cannot("write", file.path, cause, errors);
  for (; !drafts.empty(); drafts.pop_back()) {
    const Draft &draft = drafts.back();
    if (std::error_code cause = fs::rename(draft.temporary, draft.target))
      return cannot("write", draft.spelling, cause, errors);
    llvm::sys::DontRemoveFileOnSignal(draft.temporary);
  }
  return success();
}
