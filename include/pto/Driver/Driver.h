//===- Driver.h - The translator as a library -------------------*- C++ -*-===//

#ifndef PTO_DRIVER_DRIVER_H
#define PTO_DRIVER_DRIVER_H

#include "mlir/Support/LLVM.h"
#include "pto/Target/Chip.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <functional>
#include <optional>
#include <vector>

namespace mlir {
class MLIRContext;
class ModuleOp;
class PassManager;
} // namespace mlir

namespace mlir::pto {

struct Options {
  /// By default, the chip that the module names.
  const Chip *chip = nullptr;
  /// Addresses are planned at levels 1 and 2, and given at level 3.
  unsigned level = 2;
  bool inferLayouts = true;
  /// Print the IR that would be lowered, and not C++.
  bool emitIR = false;
  bool warningsAreErrors = false;

  bool insertSync = false;
  bool barrierAllSync = false;
  bool verifySync = false;
  bool explainSync = false;
  unsigned eventIds = numEventIds;

  /// Only with `insertSync`, at levels 1 and 2.
  bool doubleBuffer = true;
  bool printMemoryPlan = false;
  /// Only with `insertSync`.
  bool optimise = false;

  bool nameHints = true;
  /// Whether PyPTO's names lose what its passes added.
  bool authorNames = true;
  bool provenance = true;
  /// Reads the files that locations name.
  bool sourceComments = false;
  bool lineDirectives = false;
  bool sourceMap = false;

  /// Whether a lone function that is not marked is the entry. By default it is,
  /// unless it names a core.
  std::optional<bool> inferEntry;
  bool host = false, python = false;
  /// The path by which the host file includes the C++. Without one it holds a
  /// copy.
  std::string codePath;

  bool report = false;

  bool estimate = false;
  bool trace = false;
  /// For an estimate, a trace and a report's timeline: scalars by name, each
  /// with the text of its value, and the number of blocks, or 0 if it is not
  /// given.
  std::vector<std::pair<std::string, std::string>> arguments;
  unsigned blocks = 0;
  /// Whether it is an error that no kernel of the input has one of those names.
  bool checksArguments = true;
  bool extrapolate = true;

  /// Leave the IR in memory, for a process that is about to exit.
  bool skipTeardown = false;

  /// Called before the stages run, to add IR printing or timing.
  std::function<LogicalResult(PassManager &)> instrument;
};

/// What the options asked for; the rest stays empty.
struct Outputs {
  std::string code;
  std::string sourceMap;
  std::string host, python;
  std::string memoryPlan;
  std::string report;
  std::string estimate;
  std::string trace;

  struct Kernel {
    std::string name;
    int64_t cycles;
    double microseconds;
    /// The busiest pipe, and its part of the time.
    std::string bound;
    double busy;
    /// Whether a value was guessed.
    bool isGuessed;
  };
  /// The gist of `estimate`.
  std::vector<Kernel> kernels;
  /// For each scalar that an argument can set, all its names.
  std::vector<SmallVector<std::string, 4>> argumentNames;
};

/// The complaint about the first of `options.arguments` that is none of
/// `known`; empty if all are.
std::string findUnknownArgument(const Options &options,
                                ArrayRef<SmallVector<std::string, 4>> known);

/// The stack that a thread which calls `translate` must have: Linux's default.
constexpr unsigned callerStackBytes = 8 << 20;

/// Verifies and translates a module, which it leaves as EmitC, or as far as it
/// came. Messages go to the handlers of its context.
LogicalResult compile(ModuleOp module, const Options &options,
                      Outputs &outputs);

/// Parses and translates one input, which a NUL must follow. One `context` can
/// serve many inputs in turn.
LogicalResult translate(llvm::MemoryBufferRef input, MLIRContext &context,
                        const Options &options, Outputs &outputs,
                        raw_ostream &diagnostics);

} // namespace mlir::pto

#endif // PTO_DRIVER_DRIVER_H
