//===- Ops.cpp - Each op against its record -------------------------------===//

#include "pto/Checks/Checks.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"

using namespace mlir;
using namespace mlir::pto;

LogicalResult pto::checkOps(ModuleOp module) {
  const Chip &chip = getChip(module);
  Handles handles(chip);
  bool valid = true;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (Instruction instruction{op, chip, &handles})
      valid &= succeeded(instruction.verify());
  });
  return success(valid);
}
