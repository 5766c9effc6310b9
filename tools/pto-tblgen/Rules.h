//===- Rules.h - Rules of a record, as code and prose -----------*- C++ -*-===//

#ifndef TOOLS_PTO_TBLGEN_RULES_H
#define TOOLS_PTO_TBLGEN_RULES_H

#include "llvm/TableGen/Record.h"

/// A C++ expression that reports what `op` breaks, and is false on an error.
std::string getRuleCode(const llvm::Record &op);

/// One phrase per rule of `op`, to follow the word "expects".
std::vector<std::string> getRulePhrases(const llvm::Record &op);

#endif // TOOLS_PTO_TBLGEN_RULES_H
