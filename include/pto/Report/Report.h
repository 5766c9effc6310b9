//===- Report.h - Draws a translation as one HTML page ----------*- C++ -*-===//
//
// The page is lib/Report/page/page.html with its style, its scripts and the
// data below as JSON. docs/report.md describes it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_REPORT_REPORT_H
#define PTO_REPORT_REPORT_H

#include "pto/Emit/SourceMap.h"
#include "pto/Memory/MemoryPlan.h"
#include "pto/Sync/Sync.h"
#include "llvm/Support/JSON.h"

namespace mlir::pto {

struct KernelEstimate;

/// What the page shows that no other stage records.
class Report {
public:
  /// Notes where the front end made each op, before any stage drops one. Only
  /// if `readsFiles` does the page hold the files that are named there.
  void addOrigins(ModuleOp module, bool readsFiles);

  /// Notes the ops, values, loops and branches of each function, before any
  /// flag is inserted. It replaces what an earlier call noted.
  void addProgram(ModuleOp module);

  /// A timeline shows so many calls of its kernel.
  static constexpr unsigned maxEvents = 4'000;
  void addTimeline(const KernelEstimate &kernel);
  /// The page gives `reason` in place of the timeline of the kernel that
  /// reaches the functions `reached`.
  void excuseTimeline(ArrayRef<std::string> reached, Location loc,
                      StringRef reason);

  void addDiagnostic(const Diagnostic &diagnostic);
  /// A note belongs to the message before it.
  void addMessage(DiagnosticSeverity severity, unsigned line, StringRef text);

  /// The page. After a failure, later inputs are empty or partial.
  std::string render(StringRef inputName, StringRef source, StringRef code,
                     const SourceMap &map, const MemoryPlan &plan,
                     const SyncRecord &sync) &&;

private:
  StringRef chip;
  llvm::json::Array functions, diagnostics, origins, files, timelines, excuses;
  /// The page knows a tile by a number for the location that declares it.
  DenseMap<Location, unsigned> tileIds;
};

} // namespace mlir::pto

#endif // PTO_REPORT_REPORT_H
