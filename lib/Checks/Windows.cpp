//===- Windows.cpp - Windows that leave their tensors ---------------------===//
//
// Only what is certain is reported: a constant dimension, a trip whose numbers
// can be worked out, or the last trip of a loop over the tensor's own extent.
//
//===----------------------------------------------------------------------===//

#include "pto/Checks/Checks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Analysis/FlowGraph.h"
#include "pto/Analysis/Linear.h"
#include "pto/Analysis/Ranges.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::pto;

static bool isWrittenThrough(Value view, const Chip &chip) {
  return llvm::any_of(view.getUsers(), [&](Operation *user) {
    Instruction op(user, chip);
    for (unsigned index = 0; op && index < op.numOperands(); ++index)
      if (writes(op.role(index)) &&
          llvm::is_contained(op.operand(index).values(), view))
        return true;
    return false;
  });
}

static StringRef getUnit(unsigned dim, size_t rank) {
  return dim + 1 == rank ? "columns" : dim + 2 == rank ? "rows" : "slices";
}

static std::string getName(Value tensor) {
  std::string name = describeValue(tensor);
  return name.empty() ? "the tensor" : name;
}

/// `rows 16..24 lie outside the 16 rows of %x`.
static std::string describe(Value tensor, unsigned dim, int64_t begin,
                            int64_t end, int64_t extent) {
  StringRef unit =
      getUnit(dim, cast<ViewType>(tensor.getType()).getShape().size());
  return (unit + " " + Twine(begin) + ".." + Twine(end) + " lie outside the " +
          Twine(extent) + " " + unit + " of " + getName(tensor))
      .str();
}

/// Whether the last element of a constant window lies beyond its tensor's.
static bool endsPastTensor(PartitionViewOp window, MakeTensorViewOp tensor) {
  double excess = 0;
  for (unsigned dim = 0; dim < window.getSizes().size(); ++dim) {
    auto offset = getConstant(window.getOffsets()[dim]);
    auto size = getConstant(window.getSizes()[dim]);
    auto extent = getConstant(tensor.getShape()[dim]);
    auto stride = getConstant(tensor.getStrides()[dim]);
    int64_t end = 0, beyond = 0;
    if (!offset || !size || !extent || !stride ||
        llvm::AddOverflow(*offset, *size, end) ||
        llvm::SubOverflow(end, *extent, beyond))
      return false;
    excess += double(beyond) * double(*stride);
  }
  return excess > 0;
}

/// What the constants of some dimension put outside the tensor; empty if
/// nothing. Front ends merge dimensions by letting a window of one slice run on
/// into the next, which counts only if it is `isPastEnd`.
static std::string findOutside(PartitionViewOp window, MakeTensorViewOp tensor,
                               bool isPastEnd) {
  std::string outside;
  size_t rank = window.getSizes().size();
  bool isOneSlice = !isPastEnd;
  for (unsigned dim = 0; dim < rank; ++dim) {
    auto size = getConstant(window.getSizes()[dim]);
    if (size && *size <= 0)
      return {};
    bool mayRunOn = dim && isOneSlice;
    isOneSlice &= size == 1;
    auto offset = getConstant(window.getOffsets()[dim]);
    if (!offset || !outside.empty())
      continue;
    auto extent = getConstant(tensor.getShape()[dim]);
    auto end = size ? llvm::checkedAdd(*offset, *size) : std::nullopt;
    if (end && extent && (*offset < 0 || (*end > *extent && !mayRunOn)))
      outside = describe(tensor, dim, *offset, *end, *extent);
    else if (*offset < 0)
      outside = ("its " + getUnit(dim, rank) + " start at " + Twine(*offset) +
                 " in " + getName(tensor))
                    .str();
  }
  return outside;
}

/// Front ends do read past the end to pad a tile, so only a store is refused.
static LogicalResult checkConstant(PartitionViewOp window,
                                   MakeTensorViewOp tensor, const Chip &chip) {
  bool isPastEnd = endsPastTensor(window, tensor);
  std::string outside = findOutside(window, tensor, isPastEnd);
  if (outside.empty())
    return success();
  outside += "; cut the window to the tensor";
  if (!isPastEnd)
    window.emitWarning("a window leaves its tensor: ") << outside;
  else if (!isWrittenThrough(window, chip))
    window.emitWarning("a window reaches past the end of its tensor: ")
        << outside;
  else
    return window.emitError("a store reaches past the end of its tensor: ")
           << outside;
  return success();
}

namespace {
/// One dimension of a window into a tensor.
struct Slab {
  MakeTensorViewOp tensor;
  unsigned dim;
  Value offset, size, extent;
};

/// Looks for trips of the loops around an access on which a slab lies outside.
class TripSearch {
public:
  TripSearch(const Slab &slab, Operation *access);

  /// The trips and the numbers; empty if none was found.
  std::string findByTrial();
  /// The same for the last trip of a loop whose end follows from the extent.
  std::string findLastTrip();

private:
  std::optional<int64_t> evaluate(Value value, unsigned depth = 0);
  bool search(ArrayRef<Region *> ahead);
  bool searchLoop(scf::ForOp loop, ArrayRef<Region *> ahead);
  /// Whether the counters so far have no say in `value`.
  bool isInvariant(Value value) {
    return counters.empty() ||
           !counters.front().first.getParentRegion()->isAncestor(
               value.getParentRegion());
  }

  Slab slab;
  /// Those around the access, outermost first.
  SmallVector<Region *> regions;
  SmallVector<std::pair<Value, int64_t>> counters;
  llvm::SmallDenseMap<Value, std::optional<int64_t>, 16> known;
  unsigned trialsLeft = 64;
  std::string found;
};
} // namespace

TripSearch::TripSearch(const Slab &slab, Operation *access) : slab(slab) {
  for (Region *region = access->getParentRegion();
       !isa<ModuleOp>(region->getParentOp());
       region = region->getParentRegion())
    regions.push_back(region);
  std::reverse(regions.begin(), regions.end());
}

std::optional<int64_t> TripSearch::evaluate(Value value, unsigned depth) {
  if (std::optional<int64_t> constant = getConstant(value))
    return constant;
  if (auto entry = known.find(value); entry != known.end())
    return entry->second;
  for (auto [counter, number] : counters)
    if (counter == value)
      return number;
  Operation *op = value.getDefiningOp();
  constexpr unsigned maxDepth = 32;
  if (!op || !isa<arith::ArithDialect>(op->getDialect()) || depth > maxDepth)
    return std::nullopt;
  SmallVector<int64_t, 3> operands;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> number = evaluate(operand, depth + 1);
    if (!number)
      return known[value] = std::nullopt;
    operands.push_back(*number);
  }
  return known[value] = evaluateArithmetic(op, operands);
}

/// Tries the two trips at each end.
bool TripSearch::searchLoop(scf::ForOp loop, ArrayRef<Region *> ahead) {
  auto first = evaluate(loop.getLowerBound()),
       end = evaluate(loop.getUpperBound()), step = evaluate(loop.getStep());
  if (!first || !end || !step || *step <= 0 || !llvm::isInt<48>(*first) ||
      !llvm::isInt<48>(*end) ||
      (loop.getUnsignedCmp() && (*first < 0 || *end < 0)))
    return llvm::all_of(loop->getOperands().take_front(3),
                        [&](Value bound) { return isInvariant(bound); }) &&
           search(ahead);
  int64_t trips =
      *end > *first ? llvm::divideCeilSigned(*end - *first, *step) : 0;
  for (int64_t trip = 0; trip < trips && trialsLeft;
       trip = trip == 1 ? std::max<int64_t>(2, trips - 2) : trip + 1) {
    counters.push_back({loop.getInductionVar(), *first + trip * *step});
    known.clear();
    if (search(ahead))
      return true;
    counters.pop_back();
    trialsLeft -= trialsLeft != 0;
  }
  return false;
}

bool TripSearch::search(ArrayRef<Region *> ahead) {
  while (!ahead.empty()) {
    Region *region = ahead.consume_front();
    Operation *op = region->getParentOp();
    if (!region->hasOneBlock() && !counters.empty())
      return false;
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return searchLoop(loop, ahead);
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      std::optional<int64_t> holds = evaluate(branch.getCondition());
      if (holds ? bool(*holds) != (region == &branch.getThenRegion())
                : !isInvariant(branch.getCondition()))
        return false;
    } else if (isa<scf::IndexSwitchOp, scf::WhileOp>(op) && !counters.empty()) {
      return false;
    }
  }
  auto offset = evaluate(slab.offset), size = evaluate(slab.size),
       extent = evaluate(slab.extent);
  if (!offset || !size || counters.empty())
    trialsLeft = 0;
  if (!trialsLeft || !offset || !size)
    return false;
  std::optional<int64_t> end = llvm::checkedAdd(*offset, *size);
  if (!end || *size <= 0 || (*offset >= 0 && *end <= extent.value_or(*end)))
    return false;
  llvm::raw_string_ostream os(found);
  llvm::interleave(
      counters, os << "when ",
      [&](auto counter) {
        os << getSourceName(counter.first) << " = " << counter.second;
      },
      " and ");
  if (extent)
    os << ", " << describe(slab.tensor, slab.dim, *offset, *end, *extent);
  else
    os << ", its " << getUnit(slab.dim, slab.tensor.getShape().size())
       << " start at " << *offset << " in " << getName(slab.tensor);
  return true;
}

std::string TripSearch::findByTrial() {
  search(regions);
  return found;
}

std::string TripSearch::findLastTrip() {
  auto loop = dyn_cast<scf::ForOp>(regions.back()->getParentOp());
  if (!loop || loop.getUnsignedCmp() || getConstant(slab.extent))
    return {};
  Value end = loop.getUpperBound();
  std::optional<int64_t> step = getConstant(loop.getStep());
  if (!step || !llvm::isUInt<32>(*step) ||
      (end != slab.extent &&
       (!end.getDefiningOp() ||
        !llvm::is_contained(end.getDefiningOp()->getOperands(), slab.extent))))
    return {};
  LinearForms forms(/*optimistic=*/false);
  // The counter ends at most one step short of `end`.
  Linear ahead =
      forms.add(forms.get(slab.offset), forms.get(loop.getInductionVar()), -1);
  Linear excess =
      forms.add(forms.add(forms.get(end), forms.get(slab.extent), -1),
                forms.add(forms.add(ahead, forms.get(slab.size)),
                          forms.constant(-*step)));
  if (!excess.terms.empty() || excess.constant <= 0 ||
      forms.get(slab.size).range.low <= 0)
    return {};
  return ("on the last trip of " + getSourceName(loop.getInductionVar()) +
          ", at least " + Twine(excess.constant) + " of its " +
          getUnit(slab.dim, slab.tensor.getShape().size()) + " lie beyond " +
          getName(slab.tensor))
      .str();
}

static void checkTrips(PartitionViewOp window, MakeTensorViewOp tensor,
                       const Ranges &ranges, const Chip &chip) {
  for (unsigned dim = 0; dim < window.getSizes().size(); ++dim) {
    Slab slab = {tensor, dim, window.getOffsets()[dim], window.getSizes()[dim],
                 tensor.getShape()[dim]};
    Interval offset = ranges[slab.offset];
    if ((getConstant(slab.offset) && getConstant(slab.size)) ||
        (offset.low >= 0 &&
         (offset + ranges[slab.size]).high <= ranges[slab.extent].low))
      continue;
    for (Operation *user : window->getUsers()) {
      if (Instruction access(user, chip); !access || access.pipes().empty())
        continue;
      TripSearch search(slab, user);
      std::string text = search.findByTrial();
      if (text.empty() && (text = search.findLastTrip()).empty())
        continue;
      emitWarning(user->getLoc())
          << "'" << user->getName() << "' op leaves its tensor: " << text
          << "; end the loop sooner, or cut the window to the tensor";
      return;
    }
  }
}

static bool isDead(Operation *op) {
  for (; !isa<func::FuncOp>(op); op = op->getParentOp())
    if (neverRuns(*op->getParentRegion()))
      return true;
  return false;
}

LogicalResult pto::checkWindows(ModuleOp module) {
  const Chip &chip = getChip(module);
  bool valid = true;
  for (auto function : module.getOps<func::FuncOp>()) {
    std::optional<Ranges> ranges;
    function.walk([&](PartitionViewOp window) {
      auto tensor = window.getSource().getDefiningOp<MakeTensorViewOp>();
      if (!tensor || isDead(window))
        return;
      valid &= succeeded(checkConstant(window, tensor, chip));
      if (window->getParentOp() == function)
        return;
      if (!ranges)
        ranges.emplace(function);
      checkTrips(window, tensor, *ranges, chip);
    });
  }
  return success(valid);
}
