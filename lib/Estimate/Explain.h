//===- Explain.h - Where the time of a run went -----------------*- C++ -*-===//

#ifndef PTO_ESTIMATE_EXPLAIN_H
#define PTO_ESTIMATE_EXPLAIN_H

#include "Machine.h"

namespace mlir::pto::estimate {

/// Adds the waits, the critical path, the events and the advice to `result`,
/// which has the rest. `machine` has run `launch`. `meanCycles` is that of all
/// blocks, or 0 if they are alike.
void explain(const Program &program, const Kernel &kernel, const Launch &launch,
             Machine &machine, int64_t meanCycles, KernelEstimate &result);

} // namespace mlir::pto::estimate

#endif // PTO_ESTIMATE_EXPLAIN_H
