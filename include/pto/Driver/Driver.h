//===- Driver.h - The translator as a library -------------------*- C++ -*-===//

#ifndef PTO_DRIVER_DRIVER_H
#define PTO_DRIVER_DRIVER_H

#include "mlir/Support/LLVM.h"
#include "pto/Target/Chip.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <functional>
#include <optional>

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
};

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
