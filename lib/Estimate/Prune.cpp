//===- Prune.cpp - Drops the arithmetic that no time depends on -----------===//
//
// Addresses and data go. What stays decides branches, sizes and event ids, and
// is nearly always linear in the trips of its loops.
//
//===----------------------------------------------------------------------===//

#include "Program.h"

using namespace mlir;
using namespace mlir::pto;
using namespace mlir::pto::estimate;

namespace {
/// What a register goes into.
enum Use : uint8_t { Needed = 1, Start = 2, End = 4, Offset = 8, Stride = 16 };
} // namespace

void estimate::prune(Program &program, ArrayRef<Register> offsets,
                     ArrayRef<Register> extents) {
  std::vector<SmallVector<const Step *, 1>> writers(program.registers.size());
  std::vector<uint8_t> uses(program.registers.size());
  SmallVector<Register> pending;
  auto mark = [&](Register value, uint8_t use) {
    if (use & ~uses[value])
      pending.push_back(value);
    uses[value] |= use;
  };
  auto getResults = [](const Step &step) {
    return llvm::seq(step.result,
                     step.result + (step.code == Step::Store ? step.index : 1));
  };
  for (const Step &step : program.steps) {
    if (step.computes()) {
      for (Register result : getResults(step))
        writers[result].push_back(&step);
    } else if (step.code == Step::Enter) {
      mark(step.a, Start);
      mark(step.b, End);
    } else if (step.code != Step::Guard) {
      mark(step.a, Needed);
      if (step.code == Step::Repeat)
        mark(step.b, Needed | Stride);
    }
  }
  for (const Task &task : program.tasks)
    for (const Size &size : task.sizes)
      for (Size::Extent extent : size.extents)
        mark(extent.value, Needed);
  for (Register offset : offsets)
    mark(offset, Offset);

  DenseSet<Register> indices = {BlockIndex, SubBlockIndex};
  for (const Input &input : program.inputs)
    if (input.launched == BlockIndex || input.launched == SubBlockIndex)
      indices.insert(input.value);
  for (const Step &step : program.steps)
    if ((step.code == Step::Move || step.code == Step::ZeroExtend) &&
        writers[step.result].size() == 1 && indices.contains(step.a))
      indices.insert(step.result);

  while (!pending.empty()) {
    Register value = pending.pop_back_val();
    for (const Step *step : writers[value]) {
      // A counter's step, a divisor and one block's portion are no places.
      bool isPortion = step->code == Step::Multiply &&
                       (indices.contains(step->a) || indices.contains(step->b));
      bool isLikeResult =
          step->code <= Step::Multiply || step->code == Step::Max;
      uint8_t use = uses[value], plain = use & (Needed | End | Stride);
      use = isPortion ? plain : use;
      mark(step->a, use);
      mark(step->b, isLikeResult && step->a != step->result ? use : plain);
      if (step->code == Step::Select)
        mark(step->index, use & Needed);
      for (unsigned at = 1; step->code == Step::Load && at < step->index; ++at)
        mark(step->a + at, use);
      if (step->code == Step::Fold)
        for (Register operand : program.folds[step->index].second)
          mark(operand, plain);
    }
  }

  for (Step &step : program.steps)
    if (step.computes() && llvm::none_of(getResults(step), [&](Register each) {
          return uses[each] & Needed;
        }))
      step.code = Step::Nothing;
  DenseSet<Register> sizes(llvm::from_range, extents);
  for (Input &input : program.inputs) {
    uint8_t use = uses[input.value];
    input.isNeeded = use & Needed;
    input.isOffset = !sizes.contains(input.value) && !(use & Stride) &&
                     (use & Start || (use & (Offset | End)) == Offset);
  }
}
