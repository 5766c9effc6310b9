//===- SizeChecks.cpp - How far a kernel reaches into its arrays ----------===//
//
// Rewrites, as Python, the part of a kernel that its arguments decide: integer
// arithmetic, the branches and loops on it, and the views made there. Loops
// run only their first and last trips. So each line that runs states a fact
// about the launch, and no call is refused on a guess.
//
// Integers are held signed, so a true i1 is -1. runtime.py has the helpers.
//
//===----------------------------------------------------------------------===//

#include "Internal.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/ScalarOps.h"
#include "pto/Dialect/Scalars.h"
#include "pto/Dialect/SyncInfo.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::pto;
using llvm::formatv;

/// What lies deeper or later goes unchecked. Each loop doubles the time of a
/// check, and each call may double its length.
static constexpr unsigned maxLoops = 8, maxNesting = 32, maxOps = 1 << 18;

/// How the names of the variables start.
static constexpr llvm::StringLiteral variablePrefix = "_n";

/// An expression of the operands {0}, {1} and {2}; empty if there is none. {3}
/// and {4} are the first two, read as unsigned.
static StringRef getPattern(Operation *op) {
  using namespace arith;
  // By predicate.
  static constexpr llvm::StringLiteral comparisons[] = {
      "-({0} == {1})", "-({0} != {1})", "-({0} < {1})", "-({0} <= {1})",
      "-({0} > {1})",  "-({0} >= {1})", "-({3} < {4})", "-({3} <= {4})",
      "-({3} > {4})",  "-({3} >= {4})"};
  return llvm::TypeSwitch<Operation *, StringRef>(op)
      .Case([](AddIOp) { return "{0} + {1}"; })
      .Case([](SubIOp) { return "{0} - {1}"; })
      .Case([](MulIOp) { return "{0} * {1}"; })
      .Case([](DivSIOp) { return "_divide({0}, {1})"; })
      .Case([](DivUIOp) { return "{3} // {4}"; })
      .Case([](FloorDivSIOp) { return "{0} // {1}"; })
      .Case([](CeilDivSIOp) { return "-({0} // (0 - {1}))"; })
      .Case([](CeilDivUIOp) { return "-(-{3} // {4})"; })
      .Case([](RemSIOp) { return "{0} - _divide({0}, {1}) * {1}"; })
      .Case([](RemUIOp) { return "{3} % {4}"; })
      .Case([](MinSIOp) { return "_min({0}, {1})"; })
      .Case([](MaxSIOp) { return "_max({0}, {1})"; })
      .Case([](MinUIOp) { return "_min({3}, {4})"; })
      .Case([](MaxUIOp) { return "_max({3}, {4})"; })
      .Case([](AndIOp) { return "{0} & {1}"; })
      .Case([](OrIOp) { return "{0} | {1}"; })
      .Case([](XOrIOp) { return "{0} ^ {1}"; })
      .Case([](ShLIOp) { return "{0} << ({1} & 63)"; })
      .Case([](ShRSIOp) { return "{0} >> ({1} & 63)"; })
      .Case([](ShRUIOp) { return "{3} >> ({1} & 63)"; })
      .Case([](SelectOp) { return "{1} if {0} else {2}"; })
      .Case([](CmpIOp op) { return comparisons[unsigned(op.getPredicate())]; })
      .Case<ExtSIOp, TruncIOp, IndexCastOp, UnrealizedConversionCastOp>(
          [](auto) { return "{0}"; })
      .Case<ExtUIOp, IndexCastUIOp>([](auto) { return "{3}"; })
      .Default(StringRef());
}

namespace {
/// What the arguments decide of a value. Each text is a name or a number.
struct Known {
  /// An integer, or the bytes from the start of an array to a pointer or view.
  std::string number;
  /// The parameter that holds that array.
  unsigned array = 0;
  SmallVector<std::string, 2> shape = {}, strides = {};
};

struct Line {
  enum Kind : uint8_t {
    Definition,
    Check,
    /// Opens a branch or a loop.
    Opening,
    /// Opens a loop that certainly runs.
    EachCore
  };
  Kind kind;
  unsigned depth;
  std::string variable, text;
};

class Slicer {
public:
  Slicer(const Chip &chip, const SymbolTable &symbols)
      : chip(chip), symbols(symbols), handles(chip) {}

  void addCores(Core kind, unsigned count, const KernelFunction &function);
  /// The lines that lead to a check.
  std::vector<std::string> finish() const;

private:
  using Values = DenseMap<Value, Known>;

  std::string define(const Twine &expression);
  /// Visits `body` under the line `text`, in which {0} is a new variable.
  void open(Line::Kind kind, StringRef text,
            function_ref<void(StringRef variable)> body);
  void check(const Known &view, int64_t elementBytes);
  std::string advance(StringRef start, StringRef count, const Twine &bytes);

  /// Null, or empty, unless all are known.
  const Known *find(Value value) const;
  std::optional<SmallVector<std::string, 2>> findAll(ValueRange range) const;
  void set(Value value, Known known) { (*values)[value] = std::move(known); }

  void visit(Region &region);
  void visitRegions(Operation *op);
  void visitCall(func::CallOp call);
  void visitInteger(Operation *op);
  void visitAddress(Operation *op);
  void visitAccess(const Instruction &op);

  const Chip &chip;
  const SymbolTable &symbols;
  Handles handles;
  std::vector<Line> lines;
  unsigned depth = 0, loops = 0, nesting = 0, ops = 0;
  /// Those of the call in progress.
  Values *values = nullptr;
  Core core = Core::Vector;
  std::string block, subBlock, subBlocks;
};
} // namespace

std::string Slicer::define(const Twine &expression) {
  std::string variable = (variablePrefix + Twine(lines.size())).str();
  lines.push_back({Line::Definition, depth, variable,
                   (variable + " = " + expression).str()});
  return variable;
}

void Slicer::open(Line::Kind kind, StringRef text,
                  function_ref<void(StringRef)> body) {
  std::string variable = (variablePrefix + Twine(lines.size())).str();
  lines.push_back(
      {kind, depth, variable, formatv(false, text.str().c_str(), variable)});
  llvm::SaveAndRestore inside(depth, depth + 1);
  body(variable);
}

void Slicer::check(const Known &view, int64_t elementBytes) {
  lines.push_back(
      {Line::Check, depth, "",
       formatv("_call.reach({0}, {1}, {2}, [{3}], [{4}])", view.array,
               view.number, elementBytes, llvm::join(view.shape, ", "),
               llvm::join(view.strides, ", "))});
}

std::string Slicer::advance(StringRef start, StringRef count,
                            const Twine &bytes) {
  if (count == "0")
    return start.str();
  return define((start == "0" ? "" : start.str() + " + ") + count + " * " +
                bytes);
}

const Known *Slicer::find(Value value) const {
  auto found = values->find(value);
  return found == values->end() ? nullptr : &found->second;
}

std::optional<SmallVector<std::string, 2>>
Slicer::findAll(ValueRange range) const {
  SmallVector<std::string, 2> numbers;
  for (Value value : range) {
    const Known *known = find(value);
    if (!known || !value.getType().isIntOrIndex())
      return std::nullopt;
    numbers.push_back(known->number);
  }
  return numbers;
}

void Slicer::visitInteger(Operation *op) {
  Value result = op->getResult(0);
  if (std::optional<int64_t> constant = getConstant(result))
    return set(result, {llvm::itostr(*constant)});
  std::string query = llvm::TypeSwitch<Operation *, std::string>(op)
                          .Case([&](GetBlockIdxOp) { return block; })
                          .Case([&](GetBlockNumOp) { return "_call.blocks"; })
                          .Case([&](GetSubBlockIdxOp) { return subBlock; })
                          .Case([&](GetSubBlockNumOp) { return subBlocks; })
                          .Default(std::string());
  if (!query.empty())
    return set(result, {query});

  StringRef pattern = getPattern(op);
  auto operands = findAll(op->getOperands());
  if (pattern.empty() || !operands || operands->empty())
    return;
  unsigned from = getIntegerWidth(op->getOperand(0).getType()),
           to = getIntegerWidth(result.getType());
  if (pattern == "{0}" && to >= from)
    return set(result, {operands->front()});
  operands->resize(3);
  auto asUnsigned = [&](unsigned index) {
    return formatv("_unsigned({0}, {1})", (*operands)[index], from).str();
  };
  std::string text =
      formatv(false, pattern.data(), (*operands)[0], (*operands)[1],
              (*operands)[2], asUnsigned(0), asUnsigned(1));
  set(result, {define(formatv("_wrap({0}, {1})", text, to))});
}

/// Zero where sizes and strides do not count plain elements.
static int64_t getElementBytes(Value address, Handles &handles) {
  Type type = getElementType(address.getType());
  std::optional<Element> element = getElement(type);
  if (!element || (isa<ViewType>(address.getType()) &&
                   (isFp4(type) || handles.getLayout(address) > Layout::NZ)))
    return 0;
  return getInfo(*element).bytes;
}

void Slicer::visitAddress(Operation *op) {
  Value result = op->getResult(0);
  const Known *source =
      op->getNumOperands() ? find(op->getOperand(0)) : nullptr;
  int64_t bytes = getElementBytes(result, handles);
  if (!source || !bytes || op->getOperand(0).getType().isIntOrIndex())
    return;
  Known known = *source;
  auto setShape = [&](ValueRange sizes) {
    known.shape = findAll(sizes).value_or(SmallVector<std::string, 2>());
    // A static extent in the type overrides its operand.
    ArrayRef<int64_t> fixed = cast<ViewType>(result.getType()).getShape();
    if (fixed.size() == known.shape.size())
      for (auto [extent, size] : llvm::zip(fixed, known.shape))
        if (ShapedType::isStatic(extent))
          size = llvm::itostr(extent);
  };
  if (auto moved = dyn_cast<AddPtrOp>(op)) {
    const Known *count = find(moved.getOffset());
    if (!count)
      return;
    known.number = advance(known.number, count->number, Twine(bytes));
  } else if (auto view = dyn_cast<MakeTensorViewOp>(op)) {
    auto strides = findAll(view.getStrides());
    if (!strides)
      return;
    known.strides = *strides;
    setShape(view.getShape());
    if (!known.shape.empty())
      check(known, bytes);
  } else if (auto window = dyn_cast<PartitionViewOp>(op)) {
    auto offsets = findAll(window.getOffsets());
    if (!offsets)
      return;
    for (auto [offset, stride] : llvm::zip(*offsets, known.strides))
      known.number =
          advance(known.number, offset, stride + " * " + Twine(bytes));
    setShape(window.getSizes());
  } else if (!isa<CastPtrOp>(op)) {
    return;
  }
  set(result, std::move(known));
}

/// Whether `op` has a tile with just as many valid elements as `view`. Else it
/// may leave a part of the window alone.
static bool coversWindow(const Instruction &op, Value view, Handles &handles) {
  ArrayRef<int64_t> shape = cast<ViewType>(view.getType()).getShape();
  if (ShapedType::isDynamicShape(shape))
    return false;
  return llvm::any_of(op->getOperands(), [&](Value tile) {
    if (!isa<TileBufType>(tile.getType()))
      return false;
    auto [rows, cols] = handles.getValidShape(tile);
    return rows && cols &&
           uint64_t(*rows) * uint64_t(*cols) ==
               std::accumulate(shape.begin(), shape.end(), uint64_t(1),
                               std::multiplies<>());
  });
}

void Slicer::visitAccess(const Instruction &op) {
  if (std::optional<FifoInfo> fifo = op->getNumResults()
                                         ? FifoInfo::get(op->getResult(0), chip)
                                         : std::nullopt) {
    // Each direction has a ring of its own, where both must be staged.
    int64_t rings =
        fifo->directions == FifoInfo::bothWays && !chip.hasDirectFifos ? 2 : 1;
    if (const Known *ring = find(fifo->global))
      check({ring->number,
             ring->array,
             {llvm::itostr(rings * fifo->slots)},
             {"1"}},
            fifo->slotBytes);
    return;
  }
  for (unsigned index = 0; index < op.numOperands(); ++index) {
    Value address = op.operand(index).value();
    const Known *known = find(address);
    if (!known || op.role(index) == Role::None ||
        address.getType().isIntOrIndex())
      continue;
    int64_t bytes = getElementBytes(address, handles);
    if (isa<ViewType>(address.getType())) {
      if (!known->shape.empty() && !handles.canMove(address) &&
          coversWindow(op, address, handles))
        check(*known, bytes);
    } else if (op.spec().elementOffset >= 0) {
      if (const Known *at = find(op.operand(op.spec().elementOffset).value()))
        check({advance(known->number, at->number, Twine(bytes)), known->array},
              bytes);
    }
  }
}

void Slicer::visitCall(func::CallOp call) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  if (callee.isExternal() || getCore(callee).value_or(core) != core)
    return;
  Values inner;
  for (auto [parameter, operand] :
       llvm::zip(callee.getArguments(), call.getOperands()))
    if (const Known *known = find(operand))
      inner[parameter] = *known;
  {
    llvm::SaveAndRestore inside(values, &inner);
    visit(callee.getBody());
  }
  // What a body defines under a condition is not known after it.
  if (auto exit = dyn_cast<func::ReturnOp>(callee.front().back());
      exit && !callee->hasAttr(firstSubBlockAttrName))
    for (auto [result, operand] :
         llvm::zip(call.getResults(), exit.getOperands()))
      if (auto known = inner.find(operand); known != inner.end())
        set(result, known->second);
}

void Slicer::visitRegions(Operation *op) {
  auto visitIf = [&](const Twine &condition, Region &region) {
    open(Line::Opening, ("if " + condition + ":").str(),
         [&](StringRef) { visit(region); });
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto bounds = findAll(op->getOperands().take_front(3));
    if (!bounds || loop.getUnsignedCmp() || loops == maxLoops)
      return;
    llvm::SaveAndRestore inside(loops, loops + 1);
    open(Line::Opening, "for {0} in _ends(" + llvm::join(*bounds, ", ") + "):",
         [&](StringRef counter) {
           set(loop.getInductionVar(), {counter.str()});
           visit(loop.getRegion());
         });
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (auto holds = findAll(branch.getCondition())) {
      visitIf(holds->front(), branch.getThenRegion());
      visitIf("not " + holds->front(), branch.getElseRegion());
    }
  } else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op)) {
    if (auto key = findAll(choice.getArg())) {
      for (auto [label, region] :
           llvm::zip(choice.getCases(), choice.getCaseRegions()))
        visitIf(key->front() + " == " + Twine(label), region);
      visitIf(key->front() + " not in [" +
                  llvm::join(llvm::map_range(choice.getCases(), llvm::itostr),
                             ", ") +
                  "]",
              choice.getDefaultRegion());
    }
  } else if (getSectionCore(op).value_or(core) == core) {
    // The first region of any other op certainly runs.
    visit(op->getRegion(0));
  }
}

/// Only its first block certainly runs.
void Slicer::visit(Region &region) {
  if (region.empty() || nesting == maxNesting)
    return;
  llvm::SaveAndRestore inside(nesting, nesting + 1);
  auto visitBlock = [&](StringRef) {
    for (Operation &op : region.front()) {
      if (ops == maxOps)
        return;
      ++ops;
      Type type = op.getNumResults() == 1 ? op.getResult(0).getType() : Type();
      if (auto call = dyn_cast<func::CallOp>(op))
        visitCall(call);
      else if (op.getNumRegions())
        visitRegions(&op);
      else if (type && type.isIntOrIndex())
        visitInteger(&op);
      else if (type && (isPointer(type) || isa<ViewType>(type)))
        visitAddress(&op);
      if (Instruction access(&op, chip, &handles); access)
        visitAccess(access);
    }
  };
  if (region.getParentOp()->hasAttr(firstSubBlockAttrName))
    open(Line::Opening, "if " + subBlock + " == 0:", visitBlock);
  else
    visitBlock("");
}

void Slicer::addCores(Core kind, unsigned count,
                      const KernelFunction &function) {
  auto source = symbols.lookup<func::FuncOp>(function.name);
  Values own;
  auto visitCore = [&](StringRef index) {
    subBlock = index;
    for (auto [value, argument] :
         llvm::zip(source.getArguments(), function.arguments)) {
      Type type = value.getType();
      std::string number = "$" + llvm::utostr(argument.parameter);
      // By `Query`.
      std::array<StringRef, 4> given = {number, block, "_call.blocks", index};
      if (isPointer(type))
        own[value] = {"0", argument.parameter};
      else if (type.isUnsignedInteger() || type.isInteger(1))
        own[value] = {define(formatv("_wrap({0}, {1})", given[argument.query],
                                     getIntegerWidth(type)))};
      else if (type.isIntOrIndex())
        own[value] = {given[argument.query].str()};
    }
    llvm::SaveAndRestore inside(values, &own);
    visit(source.getBody());
  };
  if (!count)
    return;
  core = kind;
  subBlocks = llvm::utostr(count);
  open(Line::EachCore,
       "for {0} in _every(_call.blocks):", [&](StringRef index) {
         block = index;
         if (count == 1)
           return visitCore("0");
         open(Line::EachCore,
              "for {0} in _every(" + subBlocks + "):", visitCore);
       });
}

std::vector<std::string> Slicer::finish() const {
  // From the end, so that each line comes after all that use it.
  SmallVector<std::pair<unsigned, StringRef>> kept;
  llvm::StringSet<> used;
  for (const Line &line : llvm::reverse(lines)) {
    auto isInside = [&](auto each) { return each.first > line.depth; };
    bool isUsed = used.contains(line.variable);
    if (line.kind == Line::EachCore && !isUsed) {
      for (auto &each : llvm::reverse(kept)) {
        if (!isInside(each))
          break;
        --each.first;
      }
      continue;
    }
    if (line.kind == Line::Definition
            ? !isUsed
            : line.kind != Line::Check &&
                  (kept.empty() || !isInside(kept.back())))
      continue;
    kept.push_back({line.depth, line.text});
    for (StringRef rest = line.text;
         !(rest = rest.split(variablePrefix).second).empty();)
      used.insert((variablePrefix + rest.take_while(llvm::isDigit)).str());
  }
  std::vector<std::string> texts;
  for (auto [level, text] : llvm::reverse(kept))
    texts.push_back(std::string(size_t(4) * level, ' ') + text.str());
  return texts;
}

std::vector<std::string> pto::buildSizeChecks(const Kernel &kernel,
                                              const Chip &chip,
                                              const SymbolTable &symbols) {
  Slicer slicer(chip, symbols);
  slicer.addCores(Core::Cube, kernel.cubeCores, kernel.functions.front());
  slicer.addCores(Core::Vector, kernel.vectorCores, kernel.functions.back());
  return slicer.finish();
}
