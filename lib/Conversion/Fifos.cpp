//===- Fifos.cpp - Lowers the ops that make cross-core pipes --------------===//

#include "Lowering.h"

#include "pto/Dialect/SyncInfo.h"

using namespace mlir;
using namespace mlir::pto;

std::optional<LogicalResult> Lowering::lowerFifoOp(Operation *op) {
  std::optional<FifoInfo> fifo =
      op->getNumResults() ? FifoInfo::get(op->getResult(0), module.chip)
                          : std::nullopt;
  if (!fifo)
    return std::nullopt;
  if (fifo->directions < FifoInfo::cubeToVector ||
      fifo->directions > FifoInfo::bothWays)
    return op->emitOpError("must be normalised before it is lowered");
  static constexpr llvm::StringLiteral directions[] = {"C2V", "V2C", "BOTH"};
  StringRef direction = directions[fifo->directions - 1];
  // Slots that lie on chip alone are not staged, so that count is unused.
  int64_t localSlots =
      fifo->statedLocalSlots.value_or(fifo->global ? fifo->slots : 2);
  Code definition;
  definition << "TPipe<" << fifo->firstFlag << ", Direction::DIR_" << direction
             << (fifo->global && module.chip.hasDirectFifos ? "_GM, " : ", ")
             << fifo->slotBytes << ", " << fifo->slots << ", " << localSlots
             << (fifo->isSplit ? ", false>" : ", true>");
  const CppType &type =
      module.types.getAlias("Pipe" + direction, std::string(definition.text));

  SmallVector<Code, 3> arguments = {
      fifo->global ? Code() << getPointer(fifo->global) : Code() << "nullptr"};
  if (fifo->directions == FifoInfo::vectorToCube)
    std::swap(fifo->buffers[0], fifo->buffers[1]);
  for (Value buffer : fifo->buffers)
    arguments.emplace_back() << (buffer ? get(buffer) : integer(0));
  Value pipe = writer.declareCall(
      {op->getResult(0), getNameHint(op->getResult(0)).empty() ? "pipe" : ""},
      type, type.name, arguments);
  // Its constructor and destructor exchange credits with the other core.
  writer.keep(pipe);
  bind(op->getResult(0), pipe, type);
  return success();
}
