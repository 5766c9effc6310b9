//===- Host.h - What a host needs to call the kernels -----------*- C++ -*-===//
//
// docs/calling-kernels.md describes the two files that are written from this.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_HOST_HOST_H
#define PTO_HOST_HOST_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

struct KernelParameter {
  /// A scalar, or a pointer into global memory.
  Type type;
  /// An identifier that no other has. A language may still reserve it.
  std::string name;
  /// Whether the kernel may write through it.
  bool isWritten = false;
};

/// One of the functions that a launch runs.
struct KernelFunction {
  struct Argument {
    /// The position among the kernel's parameters, unless a query gives it.
    unsigned parameter = 0;
    enum Query : uint8_t { None, Block, Blocks, SubBlock } query = None;
  };

  StringRef name;
  SmallVector<Argument> arguments = {};
};

/// What one launch runs: a function, or a pair `NAME_aic` and `NAME_aiv`.
struct Kernel {
  StringRef name;
  SmallVector<KernelParameter> parameters = {};
  /// One, or that of the cube core and then that of the vector cores.
  SmallVector<KernelFunction, 2> functions = {};
  /// Whether its one function is `__global__` already.
  bool isEntry = false;
  /// The cores of each block.
  unsigned cubeCores = 0, vectorCores = 0;
  /// An op that waits for other blocks, if there is one.
  std::optional<Location> meetsBlocksAt = {};
  /// Lines of Python, in which `$N` stands for the value of parameter N.
  std::vector<std::string> sizeChecks = {};
};

/// The kernels of a module. It outlives the lowering of their functions.
struct HostInterface {
  StringRef source;
  /// A hash of the input's text.
  uint64_t digest = 0;
  const Chip *chip = nullptr;
  std::vector<Kernel> kernels;
  /// The functions that clash if the C++ is included again in a namespace.
  SmallVector<StringRef> globalFunctions;
  bool usesBF16 = false;
};

/// Needs the cores of all functions to be known, and pipes to be normalised.
/// Fails if there is no kernel, or one that a host cannot call.
LogicalResult describeKernels(ModuleOp module, HostInterface &host);

/// The host file. It includes `code` as `codePath`, and holds a copy if that is
/// empty or no `#include` can spell it.
std::string writeHostCpp(const HostInterface &host, StringRef code,
                         StringRef codePath);

std::string writePython(const HostInterface &host);

} // namespace mlir::pto

#endif // PTO_HOST_HOST_H
