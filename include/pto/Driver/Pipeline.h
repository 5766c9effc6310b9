//===- Pipeline.h - The stages and their order ------------------*- C++ -*-===//
//
// A stage reads only the IR and its own options. Passes.td lists them.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DRIVER_PIPELINE_H
#define PTO_DRIVER_PIPELINE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "pto/Driver/Driver.h"
#include "pto/Estimate/Estimate.h"
#include "pto/Memory/MemoryPlan.h"

namespace mlir::pto {

class Report;
class Warnings;
struct HostInterface;
struct SourceMap;
struct SyncRecord;

#define GEN_PASS_DECL
#include "pto/Driver/Passes.h.inc"

/// Where the stages put what is not IR. What has no place is not made, except
/// that the C++ then goes to standard output.
struct Sinks {
  std::string *code = nullptr;
  SourceMap *sourceMap = nullptr;
  HostInterface *host = nullptr;
  MemoryPlan *memoryPlan = nullptr;
  SyncRecord *sync = nullptr;
  Report *report = nullptr;
  /// Those that were given before the lowering, which repeats them in the C++.
  Warnings *warnings = nullptr;
  /// Takes the functions that the lowering has replaced.
  Block *discarded = nullptr;
  /// Takes the kernels as they are lowered, to be estimated later.
  std::optional<Estimator> *estimator = nullptr;
};

/// Adds the stages that `options` ask for.
void buildPipeline(OpPassManager &passes, const Options &options,
                   const Sinks &sinks = {});

/// Runs those stages on a verified module, and does not verify between them.
LogicalResult runPipeline(ModuleOp module, const Options &options,
                          const Sinks &sinks);

/// Makes every pass known by its name. A pass that is created later takes the
/// defaults of its options from `defaults`, which must last until then.
void registerPasses(const Options &defaults, const Sinks &sinks = {});

} // namespace mlir::pto

#endif // PTO_DRIVER_PIPELINE_H
