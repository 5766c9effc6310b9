//===- Examples.h - An example of each op, made from its record -*- C++ -*-===//

#ifndef TOOLS_PTO_TBLGEN_EXAMPLES_H
#define TOOLS_PTO_TBLGEN_EXAMPLES_H

#include "llvm/TableGen/Record.h"

/// The records of all ops, in the order of their files.
std::vector<const llvm::Record *> getOps(const llvm::RecordKeeper &records);

/// The text of a function `name` that uses `op`, with `element` for `$T`.
std::string getExample(const llvm::Record &op, llvm::StringRef name,
                       llvm::StringRef element);

/// The spellings of the element types that `op` takes on `chip`.
std::vector<llvm::StringRef> getElements(const llvm::Record &op,
                                         llvm::StringRef chip);

/// The operand lists of an op without a syntax of its own. `describe` gives
/// the text of an operand and of its type, or nothing to leave it out.
using OperandText = std::optional<std::pair<std::string, std::string>>;
std::string
getOperandLists(const llvm::Record &op,
                llvm::function_ref<OperandText(const llvm::Record &)> describe);

std::string replaceAll(llvm::StringRef text, llvm::StringRef from,
                       llvm::StringRef to);

#endif // TOOLS_PTO_TBLGEN_EXAMPLES_H
