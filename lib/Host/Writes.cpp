//===- Writes.cpp - The pointers that a kernel may write through ----------===//
//
// Goes backwards from each write to whatever its address may have come from.
// `Footprints` tells arguments apart only by position, within one function.
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/ValueFlow.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::pto;

static bool isAddress(Value value) {
  return isPointer(value.getType()) || isa<ViewType>(value.getType());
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

DenseSet<Value> pto::findWrittenValues(ModuleOp module,
                                       const SymbolTable &symbols) {
  const Chip &chip = getChip(module);
  llvm::SetVector<Value> written;
  DenseMap<Value, SmallVector<Value, 1>> sources;
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    for (auto [index, operand] : llvm::enumerate(call.getOperands())) {
      if (!callee.isExternal()) {
        sources[callee.getArgument(index)].push_back(operand);
      } else if (isAddress(operand)) {
        if (writes(getDeclaredEffect(callee, index).value_or(Role::Write)))
          written.insert(operand);
        for (Value result : call.getResults())
          sources[result].push_back(operand);
      }
    }
    for (auto exit : callee.getOps<func::ReturnOp>())
      for (auto [result, operand] :
           llvm::zip(call.getResults(), exit.getOperands()))
        sources[result].push_back(operand);
  });
  module.walk([&](SpecOpInterface each) {
    Instruction op(each, chip);
    for (unsigned index = 0; index < op.numOperands(); ++index) {
      // The ring of a pipe, and the workspace of a barrier, have no role.
      bool isShared = op.role(index) == Role::None &&
                      (op.spec().isFifoOp || op.sync() == SyncKind::Publish);
      for (Value value : op.operand(index).values())
        if (isAddress(value) && (isShared || writes(op.role(index))))
          written.insert(value);
    }
  });
  for (size_t next = 0; next < written.size(); ++next) {
    Value value = written[next];
    written.insert_range(sources.lookup(value));
    written.insert_range(getIncomingValues(value));
    written.insert_range(getAddressOperands(value, chip));
  }
  return {written.begin(), written.end()};
}
