//===- Writes.cpp - The pointers that a kernel may write through ----------===//
//
// Goes backwards from each write to whatever its address may have come from.
// `Footprints` tells arguments apart only by position, within one function.
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include "pto/Analysis/CallGraph.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

static bool isAddress(Type type) {
  return isPointer(type) || isa<ViewType>(type);
}

/// The operands of its own op that the address in `value` may come from.
static ValueRange getAddressOperands(Value value, const Chip &chip) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return {};
  if (isa<ViewLikeOpInterface>(op))
    return op->getOperands().take_front();
  // An address may be worked on as an integer, between two casts.
  if (Instruction cast(op, chip); cast)
    return op->getNumOperands() == 1 && cast.pipes().empty() &&
                   (isPointer(value.getType()) ||
                    isPointer(op->getOperand(0).getType()))
               ? ValueRange(op->getOperands())
               : ValueRange();
  return isScalarOp(op) || isa<UnrealizedConversionCastOp>(op)
             ? ValueRange(op->getOperands())
             : ValueRange();
}

using Sources = DenseMap<Value, SmallVector<Value, 1>>;

/// Adds all that the addresses in `values` may come from.
static void addOrigins(llvm::SetVector<Value> &values, const Sources &sources,
                       const Chip &chip) {
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    values.insert_range(sources.lookup(value));
    values.insert_range(getIncomingValues(value));
    values.insert_range(getAddressOperands(value, chip));
  }
}

/// Gives each result of a call the operands of that call that it may come from.
/// A helper that returns a part of its argument thus keeps its callers apart.
static Sources findSourcesOfResults(ModuleOp module, const SymbolTable &symbols,
                                    const Chip &chip) {
  Sources sources;
  // For each function, pairs of a result and a parameter.
  DenseMap<Operation *, SmallVector<std::pair<unsigned, unsigned>>> forwards;
  for (func::FuncOp function : getCalleesFirst(module)) {
    function.walk([&](func::CallOp call) {
      for (auto [result, parameter] :
           forwards.lookup(symbols.lookup(call.getCallee())))
        sources[call.getResult(result)].push_back(call.getOperand(parameter));
    });
    for (unsigned result = 0; result < function.getNumResults(); ++result) {
      llvm::SetVector<Value> origins;
      for (auto exit : function.getOps<func::ReturnOp>())
        origins.insert(exit.getOperand(result));
      addOrigins(origins, sources, chip);
      for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
        if (function.isExternal()
                ? isAddress(type)
                : origins.contains(function.getArgument(index)))
          forwards[function].emplace_back(result, index);
    }
  }
  return sources;
}

DenseSet<Value> pto::findWrittenValues(ModuleOp module,
                                       const SymbolTable &symbols) {
  const Chip &chip = getChip(module);
  llvm::SetVector<Value> written;
  Sources sources = findSourcesOfResults(module, symbols, chip);
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    for (auto [index, operand] : llvm::enumerate(call.getOperands()))
      if (!callee.isExternal())
        sources[callee.getArgument(index)].push_back(operand);
      else if (isAddress(operand.getType()) &&
               writes(getDeclaredEffect(callee, index).value_or(Role::Write)))
        written.insert(operand);
  });
  module.walk([&](SpecOpInterface each) {
    Instruction op(each, chip);
    for (unsigned index = 0; index < op.numOperands(); ++index) {
      // The ring of a pipe, and the workspace of a barrier, have no role.
      bool isShared = op.role(index) == Role::None &&
                      (op.spec().isFifoOp || op.sync() == SyncKind::Publish);
      for (Value value : op.operand(index).values())
        if (isAddress(value.getType()) && (isShared || writes(op.role(index))))
          written.insert(value);
    }
  });
  addOrigins(written, sources, chip);
  return {written.begin(), written.end()};
}
