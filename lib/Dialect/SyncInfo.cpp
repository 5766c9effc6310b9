//===- SyncInfo.cpp - Flags, barriers and FIFOs as plain data -------------===//

#include "pto/Dialect/SyncInfo.h"

#include "pto/Dialect/PipeOps.h"

using namespace mlir;
using namespace mlir::pto;

// Sync.td gives each of these ops its pipes first, and then its id.
FlagInfo::FlagInfo(const Instruction &op) {
  assert(isLocalSync(op.sync()) && "expected a flag, a barrier or a token");
  bool isFlag = op.sync() <= SyncKind::WaitFlag;
  from = op.attr(0U).as<Pipe>();
  to = isFlag ? op.attr(1U).as<Pipe>() : from;
  if (op->getNumOperands() != 0)
    dynamicId = op->getOperand(0);
  else if (op.sync() != SyncKind::Barrier)
    id = op.attr(isFlag ? 2U : 1U).value();
}

bool pto::isFullBarrier(const Instruction &op) {
  return op && op.sync() == SyncKind::Barrier && FlagInfo(op).from == Pipe::All;
}

std::optional<FifoInfo> FifoInfo::get(Value fifo, const Chip &chip) {
  Operation *maker = fifo.getDefiningOp();
  if (!isa_and_present<InitializeL2G2LPipeOp, InitializeL2LPipeOp>(maker))
    return std::nullopt;
  Instruction op(maker, chip);
  auto number = [&](StringRef name) { return op.attr(name).value(); };
  auto staged = dyn_cast<InitializeL2G2LPipeOp>(maker);
  std::optional<int64_t> stated;
  if (op.attr("local_slot_num"))
    stated = number("local_slot_num");
  int64_t slots = number("slot_num");
  // With direct FIFOs, the route of each direction decides which count holds.
  return FifoInfo{
      .directions = number("dir_mask"),
      .slotBytes = number("slot_size"),
      .slots = slots,
      .localSlots = chip.hasDirectFifos ? slots : stated.value_or(slots),
      .rotatesEvenly = !chip.hasDirectFifos || stated.value_or(slots) == slots,
      .statedLocalSlots = stated,
      .firstFlag = number("flag_base"),
      .isSplit = !number("nosplit"),
      .global = staged ? staged.getGmAddr() : Value(),
      .buffers = {op.operand("local_addr").value(),
                  op.operand("peer_local_addr").value()},
      .epilogue =
          cast_if_present<EpilogueAttr>(op.attr("acc_push_epilogue").get())};
}
