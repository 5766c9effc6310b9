//===- Trial.h - How one version of a module fares --------------*- C++ -*-===//

#ifndef PTO_OPTIMISE_TRIAL_H
#define PTO_OPTIMISE_TRIAL_H

#include "Arrangement.h"
#include "pto/Sync/Sync.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::pto::optimise {

/// Gives a copy of a module its flags, and estimates each kernel for large and
/// for small values of the scalars. Its work is linear in the module's size.
/// The caller must silence messages.
class Trial {
public:
  struct Kernel {
    SmallVector<std::string> functions;
    /// Absent where the estimate has failed, or would be the same as the first.
    std::array<std::optional<int64_t>, 2> cycles = {};
  };

  /// Adds to `waits` unless that is null.
  Trial(OwningOpRef<ModuleOp> copy, unsigned eventIds, Waits *waits);

  /// The cycles of a kernel over those that it has in `plain`; none if it is
  /// slower in either run, or if they have no run in common.
  std::optional<double> compare(StringAttr kernel, const Trial &plain) const;
  Verdict verify();

  /// Those that have an estimate, by name.
  llvm::MapVector<StringAttr, Kernel> kernels;

private:
  OwningOpRef<ModuleOp> module;
  int64_t numOps = 0;
  std::optional<Verdict> verdict;
};

} // namespace mlir::pto::optimise

#endif // PTO_OPTIMISE_TRIAL_H
