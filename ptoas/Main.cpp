//===- Main.cpp - Runs the tasks of a command line, and exits -------------===//

#include "Fallback.h"
#include "Files.h"

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/thread.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::pto;

namespace {
/// What a task has to say, held back until the tasks before it have spoken.
struct Outcome {
  bool succeeded = false;
  /// `listing` is for standard output.
  std::string messages, listing;
  std::vector<Outputs::Kernel> kernels;
  std::vector<SmallVector<std::string, 4>> argumentNames;
};
} // namespace

static Outcome run(const Task &task, Options options, MLIRContext &context) {
  Outcome outcome;
  llvm::raw_string_ostream messages(outcome.messages);
  std::unique_ptr<llvm::MemoryBuffer> input = readInput(task.input, messages);
  if (!input)
    return outcome;
  options.host = !task.host.empty();
  options.python = !task.python.empty();
  if (options.host)
    options.codePath = task.getCodePath();
  Outputs outputs;
  if (succeeded(translate(*input, context, options, outputs, messages)))
    outcome.succeeded =
        succeeded(writeOutputs({{task.sourceMap, outputs.sourceMap},
                                {task.report, outputs.report},
                                {task.trace, outputs.trace},
                                {task.host, outputs.host},
                                {task.python, outputs.python},
                                {task.code, outputs.code}},
                               messages));
  else if (!outputs.report.empty()) // It shows where the translation failed.
    (void)writeOutputs({{task.report, outputs.report}}, messages);

  bool isTaken = llvm::any_of(task.getOutputs(), isStandardOutput);
  (isTaken ? outcome.messages : outcome.listing) +=
      outputs.memoryPlan + outputs.estimate;
  outcome.kernels = std::move(outputs.kernels);
  outcome.argumentNames = std::move(outputs.argumentNames);
  return outcome;
}

/// One table of the kernels of all inputs, slowest first.
static std::string tabulate(ArrayRef<Task> tasks,
                            ArrayRef<std::optional<Outcome>> outcomes) {
  std::vector<std::pair<const Outputs::Kernel *, StringRef>> rows;
  for (auto [task, outcome] : llvm::zip(tasks, outcomes))
    if (outcome)
      for (const Outputs::Kernel &kernel : outcome->kernels)
        rows.emplace_back(&kernel, task.input);
  llvm::sort(rows, [](auto a, auto b) {
    return std::tuple(-a.first->microseconds, a.second, a.first) <
           std::tuple(-b.first->microseconds, b.second, b.first);
  });
  std::string text;
  llvm::raw_string_ostream os(text);
  os << llvm::formatv(
      "\nall kernels, slowest first; ~ marks those that rest on guesses\n"
      "{0,14} {1,12}  {2,-19} {3}\n",
      "cycles", "us", "busiest pipe", "kernel");
  for (auto [kernel, input] : rows)
    os << llvm::formatv("{0,14} {1,12:F2}{2} {3,-14} {4,4:P0} @{5} in {6}\n",
                        kernel->cycles, kernel->microseconds,
                        kernel->isGuessed ? '~' : ' ', kernel->bound,
                        kernel->busy, kernel->name, input);
  return text;
}

/// Returns whether the task and its printing succeeded.
static bool print(const Outcome &outcome, StringRef heading = "") {
  llvm::errs() << outcome.messages;
  return (outcome.listing.empty() ||
          succeeded(writeOutputs({{"-", heading}, {"-", outcome.listing}},
                                 llvm::errs()))) &&
         outcome.succeeded;
}

static bool runInParallel(ArrayRef<Task> tasks, const Request &request) {
  std::vector<std::optional<Outcome>> outcomes(tasks.size());
  std::atomic<size_t> started = 0;
  std::mutex printing;
  size_t finished = 0, printed = 0, failures = 0;
  bool showsProgress = llvm::sys::Process::StandardErrIsDisplayed();

  auto finish = [&](size_t index, Outcome outcome) {
    std::scoped_lock lock(printing);
    outcomes[index] = std::move(outcome);
    if (showsProgress)
      llvm::errs() << "\r\033[K";
    for (; printed < tasks.size() && outcomes[printed]; ++printed)
      failures += !print(*outcomes[printed], tasks[printed].input + ":\n");
    if (++finished < tasks.size() && showsProgress)
      llvm::errs() << ("[" + Twine(finished) + "/" + Twine(tasks.size()) +
                       "] translated")
                          .str();
  };
  auto work = [&] {
    // Loading the dialects into a context takes as long as a small kernel does.
    // But a context keeps every name and type, so it must not serve for ever.
    constexpr unsigned inputsPerContext = 64;
    std::optional<MLIRContext> context;
    for (size_t served = 0, index = 0; (index = started++) < tasks.size();
         ++served) {
      if (served % inputsPerContext == 0)
        context.emplace(MLIRContext::Threading::DISABLED);
      finish(index, run(tasks[index], request.options, *context));
    }
  };

  size_t jobs = std::min<size_t>(
      tasks.size(),
      llvm::ThreadPoolStrategy{.ThreadsRequested = request.jobs, .Limit = true}
          .compute_thread_count());
  std::vector<llvm::thread> workers;
  while (workers.size() < jobs)
    workers.emplace_back(std::optional(callerStackBytes), work);
  for (llvm::thread &worker : workers)
    worker.join();
  bool isComplete =
      !request.options.estimate ||
      succeeded(writeOutputs({{"-", tabulate(tasks, outcomes)}}, llvm::errs()));
  if (failures) {
    llvm::errs() << "ptoas: " << failures << " of " << tasks.size()
                 << " inputs failed\n";
    return false;
  }
  std::vector<SmallVector<std::string, 4>> names;
  for (const std::optional<Outcome> &outcome : outcomes)
    if (outcome)
      llvm::append_range(names, outcome->argumentNames);
  std::string fault = findUnknownArgument(request.options, names);
  if (!fault.empty() && (request.options.estimate || request.options.trace ||
                         request.options.report))
    return succeeded(printError(llvm::errs(), fault));
  return isComplete;
}

/// Must not allocate.
[[noreturn]] static void abandon(const char *cause) {
  llvm::sys::RunInterruptHandlers();
  llvm::errs() << "ptoas: error: " << cause << '\n';
  _exit(1);
}

/// Makes a closed pipe, a file past its quota and a lack of memory errors like
/// any other, which would else kill the process.
static void exitOnShortage() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler([] { abandon("out of memory"); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { abandon("out of memory"); });
  llvm::install_fatal_error_handler(
      [](void *, const char *cause, bool) { abandon(cause); });
}

/// A client that shows only standard error would else show nothing for a crash.
static void announceCrashes() {
  static char spareStack[1 << 16];
  stack_t stack = {
      .ss_sp = spareStack, .ss_flags = 0, .ss_size = sizeof spareStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_RESETHAND | SA_ONSTACK;
  action.sa_handler = [](int signal) {
    // MLIR does not test what `malloc` gives it, nor can a stack say that it
    // cannot grow.
    constexpr size_t probeBytes = 2 << 20;
    if (errno == ENOMEM ||
        mmap(nullptr, probeBytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
      abandon("out of memory");
    llvm::errs() << "ptoas: error: internal fault (signal " << signal
                 << "); please report it with the input\n";
    raise(signal);
  };
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
    sigaction(signal, &action, nullptr);
}

int main(int argc, char **argv) {
  exitOnShortage();
  announceCrashes();
  FailureOr<Request> request = parseCommandLine({argv + 1, argv + argc});
  if (failed(request))
    return 1;
  if (!request->microOpOption.empty())
    return failed(handOver(argv, "'" + request->microOpOption + "'"));
  if (!request->answer.empty())
    return failed(writeOutputs({{"-", request->answer}}, llvm::errs()));
  if (inputAsksForMicroOps(*request))
    return failed(handOver(argv, "pto.backend = \"vpto\""));
  FailureOr<std::vector<Task>> tasks = planTasks(*request);
  if (failed(tasks))
    return 1;
  if (tasks->size() > 1)
    return !runInParallel(*tasks, *request);

  // Freeing the IR and its context would only delay the exit.
  request->options.skipTeardown = true;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  _exit(!print(run(tasks->front(), request->options, context)));
}
