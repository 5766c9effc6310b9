//===- Pipes.cpp - Lowers the ops that make cross-core pipes --------------===//

#include "Lowering.h"

#include "pto/Dialect/PipeOps.h"

using namespace mlir;
using namespace mlir::pto;

std::optional<LogicalResult> Lowering::lowerPipeOp(Operation *op) {
  bool throughGlobal = isa<InitializeL2G2LPipeOp>(op);
  if (!throughGlobal && !isa<InitializeL2LPipeOp>(op))
    return std::nullopt;
  Instruction init(op, module.chip);
  auto number = [&](StringRef name) { return init.setting(name).value(); };
  int64_t direction = number("dir_mask");
  static constexpr llvm::StringLiteral directions[] = {"C2V", "V2C", "BOTH"};
  // Slots that lie on chip alone are not staged, so that count is unused.
  int64_t localSlots = init.setting("local_slot_num") ? number("local_slot_num")
                       : throughGlobal                ? number("slot_num")
                                                      : 2;
  Code definition;
  definition << "TPipe<" << number("flag_base") << ", Direction::DIR_"
             << directions[direction - 1]
             << (throughGlobal && module.chip.isA5() ? "_GM, " : ", ")
             << number("slot_size") << ", " << number("slot_num") << ", "
             << localSlots << (number("nosplit") ? ", true>" : ", false>");
  const CppType &type = module.types.getAlias(
      "Pipe" + directions[direction - 1], std::string(definition.text));

  std::array<Value, 2> buffers{init.operand("local_addr").value(),
                               init.operand("peer_local_addr").value()};
  if (direction == 2)
    std::swap(buffers[0], buffers[1]);
  Code code;
  code << type.name << "(";
  if (throughGlobal)
    code << getPointer(init.operand("gm_addr").value());
  else
    code << "nullptr";
  for (Value buffer : buffers)
    code << ", " << (buffer ? get(buffer) : integer(0));
  Value pipe = writer.declare(
      {op->getResult(0), getNameHint(op->getResult(0)).empty() ? "pipe" : ""},
      type, code << ")");
  // Its constructor and destructor exchange credits with the other core.
  writer.keep(pipe);
  bind(op->getResult(0), pipe, type);
  return success();
}
