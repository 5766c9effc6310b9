//===- Report.h - Draws a translation as one HTML page ----------*- C++ -*-===//
//
// The page is lib/Report/page.html with its style, its scripts and the data
// below as JSON. docs/report.md describes it.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_REPORT_REPORT_H
#define PTO_REPORT_REPORT_H

#include "pto/Emit/SourceMap.h"
#include "pto/Memory/MemoryPlan.h"
#include "pto/Sync/Sync.h"
#include "llvm/Support/JSON.h"

namespace mlir::pto {

/// What the page shows that no other stage records.
class Report {
public:
  /// Notes the ops, loops and branches of each function, before any flag is
  /// inserted.
  void addProgram(ModuleOp module);

  void addDiagnostic(const Diagnostic &diagnostic);

  /// The page. After a failure, later inputs are empty or partial.
  std::string render(StringRef inputName, StringRef source, StringRef code,
                     const SourceMap &map, const MemoryPlan &plan,
                     const SyncRecord &sync) &&;

private:
  StringRef chip;
  llvm::json::Array functions, diagnostics;
  /// The front end's position for each line of the source.
  llvm::json::Object origins;
};

} // namespace mlir::pto

#endif // PTO_REPORT_REPORT_H
