//===- CommandLine.cpp - What the user asked for --------------------------===//
//
// A constant table stands in for llvm::cl, which registers every option at
// start-up, wants values in one letter case and lists LLVM's options as ours.
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"

#include "Fallback.h"
#include "MLIROptions.h"
#include "Version.h"
#include "pto/Driver/Diagnostics.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr llvm::StringLiteral help =
    R"(usage: ptoas [options] kernel.pto [-o kernel.cpp]
Translates PTO IR to C++ that calls pto-isa. '-' is standard input or output.

  --pto-arch=a3|a5           the chip (default: the module's, else a3)
  --pto-level=1|2|3          1, 2 (default): plan addresses; 3: they are given
  --enable-insert-sync       order the pipes with flags
  --enable-inject-barrier-all-sync   order them with full barriers: safe, slow
  --verify-sync, --explain-sync   fail on a race or hang; comment on each flag
  --optimize                 move tiles and drop work for speed; same results
  --print-memory-plan, --double-buffer=false   list the tiles; one slot each
  --estimate, --trace=FILE   print how long it takes and why; write the run
  --arg NAME=VALUE, --blocks=N   the scalars and the blocks of that run
  --name-hints=ssa|false     keep the SSA names; number the variables
  --provenance=false, --source-comments   do not cite the source; quote it
  --line-directives, --source-map=FILE   map the C++ to its source: #line; JSON
  --report=FILE              write a page that draws the kernel
  --emit-host=FILE, --emit-python=FILE   write C entries; a module to call them
  --Werror, --infer-entry    fail on a warning; make a lone function __global__
  --emit-pto-ir, --disable-infer-layout   print IR, not C++; infer no layouts
  --output-dir=DIR, -j N     translate several inputs into DIR, N at a time
  @FILE, --help, --version   read arguments from FILE; this text; the version
PTOAS_FLAGS holds more options. In paths, {out} is -o without its extension.

example: ptoas kernel.pto -o kernel.cpp --enable-insert-sync --pto-arch=a3
)";

namespace {
/// A request, and the switches that matter only once all have been read.
struct Settings : Request {
  bool graphSync = false, bufferIdSync = false, plansMemory = true;
  bool wantsHelp = false, wantsVersion = false;
  /// The options to pass on to MLIR.
  SmallVector<const char *> mlirWords;
};

enum class Kind {
  /// May be followed by `true`, `false` or the word that it expects, which is
  /// passed in lower case.
  Switch,
  Valued,
  /// Takes any value after `=`, and else only a truth value.
  Tuning,
  /// Tunes an optimisation that we lack: accepted with a warning.
  IdleSwitch,
  IdleValued,
};

struct Flag {
  llvm::StringLiteral name;
  Kind kind;
  /// Returns whether the value is one that it expects.
  bool (*set)(Settings &, StringRef value) = [](Settings &, StringRef) {
    return true;
  };
  llvm::StringLiteral expected = "";
};
} // namespace

template <bool Options::*Field, bool WhenOn = true>
static bool setOption(Settings &settings, StringRef value) {
  settings.options.*Field = (value == "true") == WhenOn;
  return true;
}

template <bool Settings::*Field>
static bool setSwitch(Settings &settings, StringRef value) {
  settings.*Field = value == "true";
  return true;
}

template <std::string Request::*Field>
static bool setPath(Settings &settings, StringRef value) {
  settings.*Field = value;
  return !value.empty();
}

static bool setArch(Settings &settings, StringRef value) {
  settings.options.chip = Chip::find(value);
  return settings.options.chip;
}

static bool readNumber(StringRef text, unsigned &number, unsigned most) {
  return !text.getAsInteger(10, number) && number >= 1 && number <= most;
}

static bool setLevel(Settings &settings, StringRef value) {
  value.consume_front_insensitive("level");
  return readNumber(value, settings.options.level, 3);
}

static bool setNameHints(Settings &settings, StringRef value) {
  settings.options.nameHints = value != "false";
  settings.options.authorNames = value != "ssa";
  return true;
}

static bool setInferEntry(Settings &settings, StringRef value) {
  settings.options.inferEntry =
      value == "auto" ? std::nullopt : std::optional(value == "true");
  return true;
}

static bool setEventIds(Settings &settings, StringRef value) {
  return readNumber(value, settings.options.eventIds, numEventIds);
}

static bool addArgument(Settings &settings, StringRef value) {
  auto [name, number] = value.split('=');
  settings.options.arguments.emplace_back(name.trim(), number.trim());
  return !name.trim().empty() && !number.trim().empty();
}

static bool setBlocks(Settings &settings, StringRef value) {
  return readNumber(value, settings.options.blocks, UINT16_MAX);
}

static bool setJobs(Settings &settings, StringRef value) {
  return readNumber(value, settings.jobs, UINT_MAX);
}

static bool setBackend(Settings &settings, StringRef value) {
  settings.namesBackend = true;
  // The run has been handed over unless a later option overrules this one.
  return value.equals_insensitive("emitc") || value.equals_insensitive("vpto");
}

static bool isPlanner(Settings &, StringRef value) {
  return value.equals_insensitive("legacy") ||
         value.equals_insensitive("modern");
}

static constexpr Flag flags[] = {
    {"o", Kind::Valued, setPath<&Request::output>, "a path"},
    {"pto-arch", Kind::Valued, setArch},
    {"pto-level", Kind::Valued, setLevel, "level1, level2 or level3"},
    {"enable-insert-sync", Kind::Switch, setOption<&Options::insertSync>},
    {"enable-inject-barrier-all-sync", Kind::Switch,
     setOption<&Options::barrierAllSync>},
    {"verify-sync", Kind::Switch, setOption<&Options::verifySync>},
    {"explain-sync", Kind::Switch, setOption<&Options::explainSync>},
    {"print-memory-plan", Kind::Switch, setOption<&Options::printMemoryPlan>},
    {"double-buffer", Kind::Switch, setOption<&Options::doubleBuffer>},
    {"optimize", Kind::Switch, setOption<&Options::optimise>},
    {"name-hints", Kind::Switch, setNameHints, "ssa"},
    {"source-comments", Kind::Switch, setOption<&Options::sourceComments>},
    {"provenance", Kind::Switch, setOption<&Options::provenance>},
    {"line-directives", Kind::Switch, setOption<&Options::lineDirectives>},
    {"source-map", Kind::Valued, setPath<&Request::sourceMap>, "a path"},
    {"report", Kind::Valued, setPath<&Request::report>, "a path"},
    {"estimate", Kind::Switch, setOption<&Options::estimate>},
    {"arg", Kind::Valued, addArgument, "NAME=VALUE"},
    {"blocks", Kind::Valued, setBlocks, "a number from 1 to 65535"},
    {"extrapolate", Kind::Switch, setOption<&Options::extrapolate>},
    {"trace", Kind::Valued, setPath<&Request::trace>, "a path"},
    {"emit-host", Kind::Valued, setPath<&Request::host>, "a path"},
    {"emit-python", Kind::Valued, setPath<&Request::python>, "a path"},
    {"infer-entry", Kind::Switch, setInferEntry, "auto"},
    {"Werror", Kind::Switch, setOption<&Options::warningsAreErrors>},
    {"emit-pto-ir", Kind::Switch, setOption<&Options::emitIR>},
    {"disable-infer-layout", Kind::Switch,
     setOption<&Options::inferLayouts, false>},
    {"output-dir", Kind::Valued, setPath<&Request::outputDir>, "a path"},
    {"j", Kind::Valued, setJobs, "a positive number"},
    {"jobs", Kind::Valued, setJobs, "a positive number"},
    {"h", Kind::Switch, setSwitch<&Settings::wantsHelp>},
    {"help", Kind::Switch, setSwitch<&Settings::wantsHelp>},
    {"version", Kind::Switch, setSwitch<&Settings::wantsVersion>},

    // Choices among algorithms, all served by our one of each.
    {"pto-backend", Kind::Valued, setBackend, "emitc or vpto"},
    {"enable-graph-sync-solver", Kind::Switch, setSwitch<&Settings::graphSync>},
    {"graph-sync-solver-event-id-max", Kind::Valued, setEventIds,
     "a number from 1 to 8"},
    {"enable-bufid_sync", Kind::Switch, setSwitch<&Settings::bufferIdSync>},
    {"plan-memory-impl", Kind::Valued, isPlanner, "legacy or modern"},
    {"plan-memory-order-by-size", Kind::Switch},
    {"plan-memory-allocator", Kind::Valued},
    {"enable-plan-memory", Kind::Switch, setSwitch<&Settings::plansMemory>},

    // These tune the other back end, or nothing, and do not ask for it.
    {"enable-tile-op-expand", Kind::Switch},
    {"enable-vexpdif-fusion", Kind::Switch},
    {"simt-fastmath", Kind::Switch},
    {"enable-bisheng-vec-misched", Kind::Switch},
    {"enable-vecscope-mem-bar", Kind::Switch},
    {"enable-vecscope-mem-bar-all", Kind::Switch},
    {"bisheng-vf-auto-sync", Kind::Tuning},
    {"bisheng-vec-misched", Kind::Tuning},
    {"vmi-*", Kind::Tuning},

    {"enable-op-fusion", Kind::IdleSwitch},
    {"enable-unroll-after-loop-fusion", Kind::IdleSwitch},
    {"enable-vfsim-costmodel-optimization", Kind::IdleSwitch},
    {"dump-vfsim-unroll-test", Kind::IdleSwitch},
    {"enable-shape-inference", Kind::IdleSwitch},
    {"enable-multi-buffer-lowering", Kind::IdleSwitch},
    {"enable-bufid-sync-debug", Kind::IdleSwitch},
    {"emit-addptr-trace", Kind::IdleSwitch},
    {"pto-insert-sync-debug", Kind::IdleValued},
    {"cann-output-version", Kind::IdleValued},
};

/// The first option that asks for the vector micro-op back end, or an empty
/// one. The last `--pto-backend` overrules those before it.
static std::string findMicroOpOption(ArrayRef<const char *> words) {
  static constexpr llvm::StringLiteral marks[] = {"vpto", "seam-ir", "tilelang",
                                                  "tile-lib", "ptodsl"};
  std::string backend;
  for (auto [index, each] : llvm::enumerate(words)) {
    StringRef word = each;
    auto [spelling, value] = word.split('=');
    if (word == "--")
      break;
    if (!word.starts_with("-"))
      continue;
    if (spelling.ltrim('-') == "pto-backend") {
      if (spelling == word && index + 1 < words.size())
        value = words[index + 1];
      backend = value.equals_insensitive("vpto")
                    ? (spelling + "=" + value).str()
                    : "";
    } else if (llvm::any_of(marks, [name = spelling](StringRef mark) {
                 return name.contains(mark);
               })) {
      return spelling.str();
    }
  }
  return backend;
}

static void printMessage(raw_ostream &os, StringRef severity,
                         const Twine &message) {
  std::string line;
  llvm::raw_string_ostream stream(line);
  printInert(stream << "ptoas: " << severity << ": ", message.str());
  os << line + "\n";
}

LogicalResult pto::printError(raw_ostream &os, const Twine &message) {
  printMessage(os, "error", message);
  return failure();
}

void pto::printWarning(const Twine &message) {
  printMessage(llvm::errs(), "warning", message);
}

static llvm::Error refuse(const Twine &message) {
  return llvm::createStringError(message);
}

static llvm::Error refuseUnknown(StringRef spelling, StringRef name) {
  std::string lower = name.lower();
  auto getDistance = [&](const Flag &flag) {
    return flag.name.edit_distance(lower);
  };
  const Flag *nearest =
      llvm::min_element(flags, [&](const Flag &a, const Flag &b) {
        return getDistance(a) < getDistance(b);
      });
  if (getDistance(*nearest) > name.size() / 3)
    return refuse("unknown option '" + spelling + "'; see --help");
  return refuse("unknown option '" + spelling + "'; did you mean '--" +
                nearest->name + "'?");
}

static StringRef normaliseTruth(StringRef value) {
  return llvm::StringSwitch<StringRef>(value)
      .CasesLower({"true", "1", "on", "yes"}, "true")
      .CasesLower({"false", "0", "off", "no"}, "false")
      .Default("");
}

/// Applies `word`, which takes its value from `rest` if it has none of its own.
static llvm::Error readOption(StringRef word, ArrayRef<const char *> &rest,
                              Settings &settings) {
  auto [spelling, value] = word.split('=');
  bool hasValue = spelling.size() < word.size();
  StringRef name = spelling.drop_front(spelling.starts_with("--") ? 2 : 1);
  if (word.starts_with("-j") && word.size() > 2 && llvm::isDigit(word[2])) {
    name = "j";
    value = word.drop_front(2);
    hasValue = true;
  }
  const Flag *flag = llvm::find_if(flags, [&](const Flag &known) {
    return known.name == name || (known.name.ends_with("*") &&
                                  name.starts_with(known.name.drop_back()));
  });
  if (flag == std::end(flags))
    return refuseUnknown(spelling, name);
  if (flag->kind == Kind::Tuning) {
    if (!hasValue && !rest.empty() && !normaliseTruth(rest.front()).empty())
      rest = rest.drop_front();
    return llvm::Error::success();
  }

  bool isSwitch = flag->kind == Kind::Switch || flag->kind == Kind::IdleSwitch;
  auto isOwnWord = [&](StringRef word) {
    return !word.empty() && word.equals_insensitive(flag->expected);
  };
  if (!hasValue && !rest.empty()) {
    StringRef next = rest.front();
    // A forgotten value must not swallow the next option.
    hasValue = isSwitch
                   ? next.equals_insensitive("true") ||
                         next.equals_insensitive("false") || isOwnWord(next)
                   : !next.starts_with("--");
    if (hasValue)
      value = rest.consume_front();
  }
  StringRef plain = !isSwitch          ? value
                    : isOwnWord(value) ? StringRef(flag->expected)
                    : hasValue         ? normaliseTruth(value)
                                       : "true";
  if (plain.empty() || !flag->set(settings, plain)) {
    std::string expected = isSwitch               ? "true or false"
                           : flag->set == setArch ? Chip::listNames()
                                                  : flag->expected.str();
    if (isSwitch && !flag->expected.empty())
      expected = (flag->expected + ", " + expected).str();
    return refuse("'" + spelling + "' expects " +
                  (expected.empty() ? "a value" : expected) + ", found " +
                  (value.empty() ? "nothing" : "'" + value.str() + "'"));
  }
  if (flag->kind == Kind::IdleValued ||
      (flag->kind == Kind::IdleSwitch && plain == "true"))
    printWarning("'" + spelling + "' is accepted but does nothing");
  return llvm::Error::success();
}

static llvm::Error expandResponseFiles(SmallVectorImpl<const char *> &words,
                                       llvm::BumpPtrAllocator &storage) {
  if (llvm::none_of(words, [](const char *word) { return *word == '@'; }))
    return llvm::Error::success();
  return llvm::cl::ExpansionContext(storage, llvm::cl::TokenizeGNUCommandLine)
      .expandResponseFiles(words);
}

static llvm::Error readWords(ArrayRef<const char *> rest, Settings &settings,
                             llvm::StringSaver &saver) {
  while (!rest.empty()) {
    StringRef word = rest.consume_front();
    if (word == "--") {
      llvm::append_range(settings.inputs, std::exchange(rest, {}));
    } else if (word == "-" || !word.starts_with("-")) {
      settings.inputs.emplace_back(word);
    } else if (word.ltrim('-').starts_with("mlir-")) {
      if (!rest.empty() && takesNextWord(word))
        word = saver.save(word + "=" + rest.consume_front());
      if (!isMLIROption(word.split('=').first))
        return refuseUnknown(word.split('=').first, word);
      settings.mlirWords.push_back(word.data());
    } else if (llvm::Error error = readOption(word, rest, settings)) {
      return error;
    }
  }
  return llvm::Error::success();
}

/// Fills `words` from the environment, and applies them.
static llvm::Error readEnvironment(SmallVectorImpl<const char *> &words,
                                   Settings &settings,
                                   llvm::StringSaver &saver) {
  std::optional<std::string> text = llvm::sys::Process::GetEnv(flagsVariable);
  if (!text)
    return llvm::Error::success();
  llvm::cl::TokenizeGNUCommandLine(*text, saver, words);
  if (llvm::Error error = expandResponseFiles(words, saver.getAllocator()))
    return error;
  if (std::string option = findMicroOpOption(words); !option.empty())
    return refuse("'" + option +
                  "' asks for the vector micro-op back end, "
                  "which only the command line can");
  if (llvm::Error error = readWords(words, settings, saver))
    return error;
  if (!settings.inputs.empty())
    return refuse("expected only options, found '" + settings.inputs[0] + "'");
  // Each run would succeed, and translate nothing.
  if (std::exchange(settings.wantsHelp, false) ||
      std::exchange(settings.wantsVersion, false))
    return refuse("expected no --help or --version");
  return llvm::Error::success();
}

FailureOr<Request> pto::parseCommandLine(ArrayRef<const char *> arguments) {
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  SmallVector<const char *> words(arguments), extra;
  Settings settings;
  if (llvm::Error error = expandResponseFiles(words, storage))
    return printError(llvm::errs(), toString(std::move(error)));
  settings.microOpOption = findMicroOpOption(words);
  if (!settings.microOpOption.empty())
    return Request(std::move(settings));

  std::string fault = toString(readEnvironment(extra, settings, saver));
  bool hasMLIRWords = !settings.mlirWords.empty(),
       skipsPlan = !settings.plansMemory;
  if (llvm::Error error = readWords(words, settings, saver)) {
    std::string message = toString(std::move(error));
    // The other back end has options that are unknown here.
    settings.inputs.clear();
    for (StringRef word : words)
      if (word.ends_with(".pto") && !word.starts_with("-"))
        settings.inputs.emplace_back(word);
    if (inputAsksForMicroOps(settings))
      return Request(std::move(settings));
    return printError(llvm::errs(), message);
  }
  auto blame = [](bool isInVariable) {
    return isInVariable ? ("in " + flagsVariable + ": ").str() : "";
  };
  // A client shows the errors of a translation, and not those of this question.
  if (settings.wantsHelp || settings.wantsVersion) {
    FailureOr<std::string> text =
        settings.wantsHelp ? help.str() : getVersionText(extra);
    if (failed(text))
      return failure();
    settings.answer = *text;
    return Request(std::move(settings));
  }
  if (!fault.empty())
    return printError(llvm::errs(), blame(true) + fault);
  if (!settings.plansMemory && settings.options.level != 3)
    return printError(
        llvm::errs(),
        blame(skipsPlan) +
            "'--enable-plan-memory=false' expects "
            "--pto-level=level3, where the input gives the addresses");
  if (!settings.mlirWords.empty() &&
      failed(applyMLIROptions(
          settings.mlirWords, settings,
          hasMLIRWords ? ("with " + flagsVariable + ": ").str() : "")))
    return failure();
  settings.options.insertSync |= settings.graphSync || settings.bufferIdSync;
  if (settings.options.optimise &&
      (!settings.options.insertSync || settings.options.barrierAllSync))
    printWarning("'--optimize' does nothing without the flags that "
                 "--enable-insert-sync places");
  settings.options.sourceMap = !settings.sourceMap.empty();
  settings.options.report = !settings.report.empty();
  settings.options.trace = !settings.trace.empty();
  // With several inputs, one that has the name is enough.
  settings.options.checksArguments = settings.inputs.size() <= 1;
  if ((!settings.options.arguments.empty() || settings.options.blocks) &&
      !settings.options.estimate && !settings.options.trace &&
      !settings.options.report)
    printWarning("'--arg' and '--blocks' do nothing without --estimate, "
                 "--trace or --report");
  return Request(std::move(settings));
}
