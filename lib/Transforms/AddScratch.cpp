//===- AddScratch.cpp - Scratch tiles that the input omits ----------------===//

#include "pto/Transforms/Transforms.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Naming/Hints.h"

using namespace mlir;
using namespace mlir::pto;

LogicalResult pto::addScratch(ModuleOp module, unsigned level) {
  const Chip &chip = getChip(module);
  Handles handles(chip);
  auto complete = [&](Operation *operation) -> WalkResult {
    Instruction op(operation, chip, &handles);
    TileBufType type = op ? op.spec().getScratchType(op) : TileBufType();
    int index = type ? op.spec().scratch : -1;
    if (!type || op.operand(index) ||
        (level == 3 && op.spec().mayOmitScratch(op)))
      return WalkResult::advance();
    if (level == 3 && op.role(index) != Role::None)
      return op->emitOpError(
                 "expects a tmp operand at --pto-level=level3, such as ")
             << type;
    OpBuilder builder(operation);
    Location loc = deriveLocation(operation, op.getDestination(), "tmp");
    // A tile that the library ignores needs no address.
    op.fill(index, level == 3
                       ? DeclareTileOp::create(builder, loc, type).getResult()
                       : AllocTileOp::create(builder, loc, type, Value(),
                                             Value(), Value()));
    return WalkResult::advance();
  };
  return failure(module.walk(complete).wasInterrupted());
}
