//===- Pipeline.h - The stages of a translation -----------------*- C++ -*-===//

#ifndef PTO_DRIVER_PIPELINE_H
#define PTO_DRIVER_PIPELINE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "pto/Driver/Driver.h"
#include "pto/Driver/Warnings.h"
#include "pto/Memory/MemoryPlan.h"
#include "pto/Naming/Markers.h"
#include "pto/Naming/SourceMap.h"
#include "pto/Report/Report.h"
#include "pto/Sync/Sync.h"

namespace mlir::pto {

/// The state of one translation that is not in the IR.
struct Job {
  Options options;
  Outputs outputs;
  /// Filled only if it is printed or reported.
  MemoryPlan memoryPlan = {};
  Warnings warnings = {};
  /// What the markers in the EmitC IR stand for.
  std::vector<Mark> marks = {};
  /// Filled for a source map or a report.
  SourceMap sourceMap = {};
  /// Filled only for a report.
  SyncRecord sync = {};
  Report report = {};
};

struct Stage {
  /// Its option in pto-opt.
  llvm::StringLiteral name;
  llvm::StringLiteral summary;
  bool (*isEnabled)(const Options &);
  LogicalResult (*run)(ModuleOp, Job &);
};

/// In the order that they run.
ArrayRef<Stage> getStages();

/// A pass that runs `stage`; `job` must outlive it.
std::unique_ptr<Pass> createStagePass(const Stage &stage, Job &job);

/// Registers the dialects that input and output may use. Without all ops, the
/// caller adds those that it needs to the pto dialect.
void registerDialects(DialectRegistry &registry, bool withAllOps = true);

} // namespace mlir::pto

#endif // PTO_DRIVER_PIPELINE_H
