//===- FlushScalarStores.cpp - Writing the data cache back before a return ===//

#include "pto/Transforms/Transforms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/SyncInfo.h"
#include "pto/Dialect/SyncOps.h"

using namespace mlir;
using namespace mlir::pto;

static bool storesGlobalScalar(const Instruction &op) {
  Value target =
      op && op.spec().elementOffset >= 0 ? op.getDestination() : Value();
  PtrType pointer = target ? asPointer(target.getType()) : PtrType();
  return pointer && pointer.getMemory() == Memory::GM;
}

void pto::flushScalarStores(ModuleOp module) {
  const Chip &chip = getChip(module);
  for (auto function : module.getOps<func::FuncOp>()) {
    WalkResult search = function.walk([&](Operation *op) {
      return storesGlobalScalar({op, chip}) ? WalkResult::interrupt()
                                            : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      continue;
    for (auto exit : function.getOps<func::ReturnOp>()) {
      Operation *last = exit->getPrevNode();
      if (isa_and_present<FlushScalarsOp>(last))
        continue;
      OpBuilder builder(exit);
      if (!last || !isFullBarrier({last, chip}))
        BarrierOp::create(
            builder, builder.getUnknownLoc(),
            EnumAttr::get(exit.getContext(), enums::PipeMode, int(Pipe::All)));
      FlushScalarsOp::create(builder, builder.getUnknownLoc());
    }
  }
}
