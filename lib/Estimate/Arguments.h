//===- Arguments.h - Given and guessed values of inputs ---------*- C++ -*-===//

#ifndef PTO_ESTIMATE_ARGUMENTS_H
#define PTO_ESTIMATE_ARGUMENTS_H

#include "Machine.h"

namespace mlir::pto::estimate {

/// All that `input` may be called. The first is the one to suggest.
SmallVector<std::string, 4> getNames(const Input &input, const SourceMap *map);

class Arguments {
public:
  Arguments(const Program &program, const Kernel &kernel,
            const EstimateOptions &options)
      : program(program), kernel(kernel), options(options) {}

  /// Sets the registers of `launch`. Reports a value that its type cannot hold.
  LogicalResult fill(Launch &launch);
  /// A phrase for each of these guesses, with the way to replace it.
  std::vector<std::string> describe(Guesses guesses) const;

private:
  const Program &program;
  const Kernel &kernel;
  const EstimateOptions &options;
  /// By bit, and beyond the last.
  std::vector<std::string> phrases;
};

} // namespace mlir::pto::estimate

#endif // PTO_ESTIMATE_ARGUMENTS_H
