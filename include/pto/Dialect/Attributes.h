//===- Attributes.h - Attributes of modules and functions -------*- C++ -*-===//

#ifndef PTO_DIALECT_ATTRIBUTES_H
#define PTO_DIALECT_ATTRIBUTES_H

#include "pto/Dialect/Instruction.h"
#include "pto/Dialect/Locations.h"

namespace mlir::pto {

constexpr llvm::StringLiteral archAttrName = "pto.target_arch";
constexpr llvm::StringLiteral kindAttrName = "pto.kernel_kind";
/// The core that normalisation chose for a function that names none.
constexpr llvm::StringLiteral inferredKindAttrName = "pto.inferred_kind";
/// Marks a vector function or section that only the first vector core runs.
constexpr llvm::StringLiteral firstSubBlockAttrName = "pto.first_subblock_only";
/// The name of a function whose buffer this one has imported.
constexpr llvm::StringLiteral peerAttrName = "pto.peer";
/// A comment to print after the op's C++.
constexpr llvm::StringLiteral noteAttrName = "pto.note";

/// The warnings about an op, to print before its C++.
constexpr llvm::StringLiteral warningsAttrName = "pto.warnings";
/// Holds the layout of a view parameter, as its callers pass it.
constexpr llvm::StringLiteral layoutAttrName = "pto.layout";
constexpr llvm::StringLiteral deviceAttrName = "pto.device-spec";
constexpr llvm::StringLiteral backendAttrName = "pto.backend";
constexpr llvm::StringLiteral visibilityAttrName = "pto.visibility";
constexpr llvm::StringLiteral tailHintAttrName = "pto.auto_sync_tail_hint";
constexpr llvm::StringLiteral helperAttrName = "pto.ptodsl.subkernel_helper";
constexpr llvm::StringLiteral effectsAttrName = "pto.tileop.effects";
/// What follows the name of anything that asks for the other back end.
constexpr llvm::StringLiteral microOpRefusal =
    "belongs to the vector micro-op back end (vpto, SIMT), which is not "
    "supported; set PTOAS_FALLBACK to a ptoas that has it";
/// Each marks a function that the host launches.
constexpr std::array<llvm::StringLiteral, 4> entryAttrNames = {
    "pto.entry", "pto.kernel", "pto.aicore", "hacc.entry"};

/// Warns that an attribute is ignored. One that looks like a misspelt attribute
/// of `spec` is an error, since the default would give other results.
LogicalResult reportUnknownAttribute(Location loc, StringRef name,
                                     const OpSpec *spec);

/// The pipe on which a call of `function` is one op, if the function declares
/// its effects.
std::optional<Pipe> getHelperPipe(Operation *function);
/// What such a function does to one parameter; none if that is malformed.
std::optional<Role> getDeclaredEffect(Operation *function, unsigned parameter);

/// The chip that the module around `op` names; null if it names none.
const Chip *findChip(Operation *op);
/// The same, or else the default.
const Chip &getChip(Operation *op);

/// The core that a section, function or module at or around `op` names.
std::optional<Core> getDeclaredCore(Operation *op);
/// The same, or else the core inferred for its function.
std::optional<Core> getCore(Operation *op);
/// The core of `op` if it is a section.
std::optional<Core> getSectionCore(Operation *op);

/// Whether its signature would allow the host to launch a function.
bool canBeLaunched(Operation *function);
/// Whether it does: the function is marked so, or is alone and names no core.
bool isEntry(Operation *function);

} // namespace mlir::pto

#endif // PTO_DIALECT_ATTRIBUTES_H
