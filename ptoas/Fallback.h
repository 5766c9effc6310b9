//===- Fallback.h - Hands micro-op runs to another ptoas --------*- C++ -*-===//

#ifndef PTOAS_FALLBACK_H
#define PTOAS_FALLBACK_H

#include "CommandLine.h"

namespace mlir::pto {

constexpr llvm::StringLiteral fallbackVariable = "PTOAS_FALLBACK";

/// Whether a module of the one input names the vector micro-op back end, and
/// there is a fallback to take it.
bool inputAsksForMicroOps(const Request &request);

/// Replaces this process by the fallback, with the same arguments. Returns only
/// after an error, which cites `reason`.
LogicalResult handOver(char **argv, StringRef reason);

/// The path of this program.
std::string getOwnPath();

} // namespace mlir::pto

#endif // PTOAS_FALLBACK_H
