//===- Rotation.cpp - Values that repeat as a loop goes on ----------------===//
//
// Multi-buffering is written in many ways: a slot or an address computed from a
// remainder, a select on one, or tiles and indices that a loop passes round.
// All come down to a table that one linear form indexes.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/Footprints.h"
#include "pto/Dialect/Scalars.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Tabulator {
  LinearForms &forms;
  Handles &handles;

  /// While a loop is being run: the values that it carries, as far as needed.
  scf::ForOp running = {};
  /// The loop round it, or itself, at whose start those values start.
  scf::ForOp outermost = {};
  llvm::SmallMapVector<Value, int64_t, 4> carried = {};
  unsigned budget = 400;

  using Function = function_ref<std::optional<int64_t>(ArrayRef<int64_t>)>;
  std::optional<Choices> tabulate(Value value);
  std::optional<Choices> tabulateValues(Value value);
  std::optional<Choices> tabulate(Operation *op);
  std::optional<Choices> combine(ValueRange operands, Function function);
  std::optional<Choices> run(scf::ForOp loop, BlockArgument variable);
  std::optional<int64_t> getFixed(Value value);
};
} // namespace

static Choices fixed(int64_t value) { return {{Interval::of(value)}}; }

static int64_t choose(ArrayRef<int64_t> in) { return in[0] ? in[1] : in[2]; }

std::optional<int64_t> Tabulator::getFixed(Value value) {
  std::optional<Choices> table = tabulate(value);
  return table && !table->selector ? std::optional(table->values[0].low)
                                   : std::nullopt;
}

std::optional<Choices> Tabulator::combine(ValueRange operands,
                                          Function function) {
  SmallVector<Choices, 3> tables;
  Choices result = fixed(0);
  for (Value operand : operands) {
    std::optional<Choices> table = tabulate(operand);
    if (!table)
      return std::nullopt;
    if (table->values.size() > result.values.size())
      result = *table;
    tables.push_back(std::move(*table));
  }
  for (Choices &table : tables) {
    if (!table.selector)
      continue;
    int64_t period = table.values.size();
    Interval shift = forms.subtract(*table.selector, *result.selector,
                                    Lag::sameIteration(), period);
    if (!shift.isPoint() || result.values.size() % period != 0)
      return std::nullopt;
    std::rotate(table.values.begin(),
                table.values.begin() + llvm::mod(shift.low, period),
                table.values.end());
  }
  for (auto [phase, value] : llvm::enumerate(result.values)) {
    SmallVector<int64_t, 3> inputs;
    for (const Choices &table : tables)
      inputs.push_back(table.values[phase % table.values.size()].low);
    std::optional<int64_t> output = function(inputs);
    if (!output || !(value = Interval::of(*output)).isPoint())
      return std::nullopt;
  }
  return result;
}

/// Runs the loop until what `variable` depends on is as it was at the start.
std::optional<Choices> Tabulator::run(scf::ForOp loop, BlockArgument variable) {
  llvm::scope_exit stop(
      [&] { running = outermost = nullptr, carried.clear(); });
  running = loop;
  llvm::SmallMapVector<Value, int64_t, 4> first;
  if (!getFixed(variable))
    return std::nullopt;
  Choices table = {{}, forms.getRunningIteration(loop, outermost)};
  while (table.values.size() < maxPeriod) {
    table.values.push_back(Interval::of(carried[variable]));
    llvm::SmallMapVector<Value, int64_t, 4> next;
    // The first iteration finds the other values that matter, so the list
    // grows.
    for (unsigned index = 0; index < carried.size();
         ++index) { // NOLINT(*-loop-convert)
      auto argument = cast<BlockArgument>(carried.begin()[index].first);
      std::optional<int64_t> value =
          getFixed(loop.getTiedLoopYieldedValue(argument)->get());
      if (!value)
        return std::nullopt;
      next[argument] = *value;
    }
    if (first.empty())
      first = carried;
    if (llvm::equal(next, first))
      return table.values.size() == 1 ? Choices{table.values} : table;
    carried = next;
  }
  return std::nullopt;
}

std::optional<Choices> Tabulator::tabulate(Operation *op) {
  if (std::optional<Allocation> made = handles.getAllocation(op->getResult(0)))
    return made->address ? tabulate(made->address) : std::nullopt;
  if (std::optional<Derivation> step =
          handles.getDerivation(op->getResult(0))) {
    SmallVector<Value, 3> inputs = {step->source};
    for (const Derivation::Term &term : step->terms)
      inputs.push_back(term.index);
    return combine(inputs, [&](ArrayRef<int64_t> in) {
      Interval address = Interval::of(in[0]);
      for (auto [index, term] : llvm::zip(in.drop_front(), step->terms))
        address = address + Interval::of(index) * term.strideBytes;
      return address.isPoint() ? std::optional(address.low) : std::nullopt;
    });
  }
  if (isa<arith::SelectOp>(op))
    return combine(op->getOperands(), choose);
  if (!isa<arith::ArithDialect>(op->getDialect()) || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isIntOrIndex())
    return std::nullopt;
  if (!running &&
      isa<arith::RemSIOp, arith::RemUIOp, arith::AndIOp, arith::SubIOp>(op)) {
    Linear form = forms.get(op->getResult(0));
    int64_t period = form.range.high + 1;
    // A remainder has a term that cancels all but one period.
    if (form.range.low == 0 && period > 1 && period <= maxPeriod &&
        llvm::any_of(form.terms, [&](Linear::Term term) {
          return term.factor == -period;
        })) {
      Choices table = {{}, form};
      for (int64_t value = 0; value < period; ++value)
        table.values.push_back(Interval::of(value));
      return table;
    }
  }
  return combine(op->getOperands(), [&](ArrayRef<int64_t> in) {
    return evaluateArithmetic(op, in);
  });
}

/// The first value of what a loop carries, and the loop that it enters. Outer
/// loops may hand the last value of each run on to the next.
static std::pair<Value, scf::ForOp> findFirstValue(scf::ForOp loop,
                                                   BlockArgument variable) {
  Value first = loop.getTiedLoopInit(variable)->get();
  auto outer = dyn_cast<scf::ForOp>(loop->getParentOp());
  auto handed = dyn_cast<BlockArgument>(first);
  OpOperand *last = outer && handed && handed.getOwner() == outer.getBody()
                        ? outer.getTiedLoopYieldedValue(handed)
                        : nullptr;
  return last && last->get() == loop.getTiedLoopResult(variable)
             ? findFirstValue(outer, handed)
             : std::pair(first, loop);
}

std::optional<Choices> Tabulator::tabulate(Value value) {
  std::optional<Choices> table = tabulateValues(value);
  if (!table || !table->selector || table->turn ||
      !value.getType().isIntOrIndex())
    return table;
  // A true i1 reads as -1.
  int64_t sign = value.getType().isInteger(1) ? -1 : 1;
  auto period = int64_t(table->values.size());
  if (llvm::all_of(llvm::seq(period), [&](int64_t phase) {
        return table->values[phase].low * sign ==
               llvm::mod(table->values[0].low * sign + phase, period);
      }))
    table->turn = value;
  return table;
}

std::optional<Choices> Tabulator::tabulateValues(Value value) {
  if (std::optional<int64_t> number = getConstant(value))
    return Interval::of(*number).isPoint() ? std::optional(fixed(*number))
                                           : std::nullopt;
  if (budget == 0 ||
      (isa<TileBufType>(value.getType()) && handles.canMove(value)))
    return std::nullopt;
  --budget;
  if (auto branch = value.getDefiningOp<scf::IfOp>()) {
    unsigned index = cast<OpResult>(value).getResultNumber();
    return combine({branch.getCondition(), branch.thenYield().getOperand(index),
                    branch.elseYield().getOperand(index)},
                   choose);
  }
  if (Operation *op = value.getDefiningOp())
    return tabulate(op);

  auto variable = cast<BlockArgument>(value);
  auto loop = dyn_cast<scf::ForOp>(variable.getOwner()->getParentOp());
  if (!loop || variable == loop.getInductionVar() ||
      (running && running != loop))
    return std::nullopt;
  if (!running)
    return run(loop, variable);
  if (!carried.contains(variable)) {
    auto [first, entered] = findFirstValue(loop, variable);
    std::optional<int64_t> initial = getFixed(first);
    if (!initial || (outermost && outermost != entered))
      return std::nullopt;
    outermost = entered;
    carried[variable] = *initial;
  }
  return fixed(carried[variable]);
}

std::optional<Choices> pto::findRotation(Value value, LinearForms &forms,
                                         Handles &handles) {
  return Tabulator{forms, handles}.tabulate(value);
}
