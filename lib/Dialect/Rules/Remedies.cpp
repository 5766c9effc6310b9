//===- Remedies.cpp - What an author can do about a broken rule -----------===//

#include "Rules.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::pto;

/// The text lives as long as the context.
static const char *keep(const Instruction &op, const Twine &text) {
  return StringAttr::get(op->getContext(), text).data();
}

static std::string getName(Operand operand) {
  std::string name = getSourceName(operand.value());
  return name.empty() ? operand.name().str() : name;
}

static bool isInput(const Instruction &op, Operand operand) {
  unsigned index = op.spec().findOperand(operand.name()).value_or(0);
  return op.spec().operands[index].clause != "outs" &&
         operand.name() != "tmp" && op.role(index) != Role::Scratch;
}

const char *pto::advise(const Instruction &op, const char *words,
                        Operand subject) {
  return keep(op, llvm::formatv(words, getName(subject)));
}

static bool isInteger(Element element) {
  return llvm::is_contained({'i', 'u'}, getInfo(element).spelling.front());
}

/// The type among `allowed` that loses least of what `operand` holds.
static std::optional<Element> findNearest(Operand operand, ElementSet allowed) {
  using enum Element;
  auto rank = [&](Element each) {
    bool holdsAll = getInfo(each).bytes >= width(operand);
    bool fromInteger = operand.elementType().isIntOrIndex();
    // For a short integer, the other sign at the same size loses half.
    return std::tuple(holdsAll,
                      fromInteger && width(operand) < 4 &&
                          getInfo(each).bytes > width(operand),
                      isInteger(each) == fromInteger,
                      each == F32 || each == I32,
                      holdsAll ? -getInfo(each).bytes : getInfo(each).bytes);
  };
  std::optional<Element> best;
  for (unsigned index = 0; index < numElements; ++index)
    if (auto each = Element(index);
        allowed.contains(each) && (!best || rank(each) > rank(*best)))
      best = each;
  return best;
}

const char *pto::adviseElement(const Instruction &op, Operand operand,
                               ElementSet allowed) {
  std::optional<Element> target = findNearest(operand, allowed);
  if (!target || !(operand.isTile() || operand.isView() ||
                   operand.type().isIntOrIndexOrFloat()))
    return "";
  const char *words = "convert {0} to {1} first";
  if (operand.isView())
    words = "use a tensor of {1} for {0}";
  else if (!isInput(op, operand))
    words = "give {0} the element type {1}";
  else if (operand.isTile() && !operand.in(Memory::Vec))
    words = "convert the data of {0} to {1} first, with tcvt in vec memory";
  return keep(
      op, llvm::formatv(words, getName(operand), getInfo(*target).spelling));
}

const char *pto::adviseElementOf(const Instruction &op, Operand operand,
                                 Operand model) {
  // A tensor keeps its type, and of two inputs the integer gives way.
  bool isTransfer = operand.isView() && model.isTile();
  if (isTransfer || (model.isTile() && operand.isTile() && isInput(op, model) &&
                     isInput(op, operand) && model.elementType().isInteger() &&
                     !operand.elementType().isInteger()))
    std::swap(operand, model);
  std::optional<Element> element = getElement(model.elementType());
  if (!element)
    return "";
  const char *advice = adviseElement(op, operand, {*element});
  if (!isTransfer || (isInput(op, operand) && !operand.in(Memory::Vec)))
    return advice;
  return keep(op,
              Twine(advice) + (isInput(op, operand)
                                   ? ", with tcvt"
                                   : ", and convert it with tcvt afterwards"));
}

/// The memories on a shortest way of copies from `from` to one of `targets`,
/// both ends included; empty if there is none.
static SmallVector<Memory> findRoute(const Chip &chip, Memory from,
                                     ArrayRef<Memory> targets) {
  using enum Memory;
  auto getNext = [&](Memory memory) -> SmallVector<Memory> {
    // The paths that FIFOs can take between the cores are open to copies too.
    bool isDirect = chip.hasDirectFifos;
    switch (memory) {
    case GM:
      return {Vec, Mat};
    case Vec:
      return {isDirect ? Mat : GM, GM};
    case Mat:
      if (isDirect)
        return {Left, Right, Bias, Scaling};
      return {Left, Right, Bias, Scaling, GM};
    case Acc:
      return {isDirect ? Vec : Mat, Mat, GM};
    default:
      return {};
    }
  };
  SmallVector<SmallVector<Memory>> routes = {{from}};
  for (size_t index = 0; index < routes.size(); ++index) {
    SmallVector<Memory> route = routes[index];
    if (index && llvm::is_contained(targets, route.back()))
      return route;
    for (Memory next : getNext(route.back()))
      if (!llvm::is_contained(route, next))
        routes.emplace_back(route).push_back(next);
  }
  return {};
}

static StringRef spell(Memory memory) {
  return memory == Memory::GM ? "global memory"
                              : StringRef(enums::MemoryMode[memory].spelling);
}

/// `bring x there by tload into mat, then tmov into left`.
static const char *adviseMoving(const Instruction &op, Operand operand,
                                ArrayRef<Memory> targets) {
  Memory from = operand.isTile() ? operand.memory() : Memory::GM;
  SmallVector<Memory> route = findRoute(op.chip(), from, targets);
  std::string text;
  llvm::raw_string_ostream os(text);
  if (route.empty()) {
    os << "no copy on " << op.chip().name << " leads from " << spell(from)
       << " to " << spell(targets.front())
       << (targets.front() == Memory::Acc
               ? ", which only a matrix product fills"
               : ", so start from where " + getName(operand) + " came from");
    return keep(op, text);
  }
  os << "bring " << getName(operand) << " there by ";
  for (auto [index, to] : llvm::enumerate(llvm::drop_begin(route)))
    os << (index ? ", then " : "")
       << (to == Memory::GM             ? "tstore to "
           : route[index] == Memory::GM ? "tload into "
                                        : "tmov into ")
       << spell(to);
  return keep(op, text);
}

const char *pto::adviseMemory(const Instruction &op, Operand operand,
                              ArrayRef<Memory> allowed) {
  if (!operand.isTile())
    return "";
  if (isInput(op, operand))
    return adviseMoving(op, operand, allowed);
  return keep(op, "allocate " + getName(operand) + " in " +
                      llvm::join(llvm::map_range(allowed, spell), " or ") +
                      " memory");
}

const char *pto::adviseRoute(const Instruction &op, Operand from, Operand to) {
  return adviseMoving(op, from, to.memory());
}

const char *pto::adviseRowMajor(const Instruction &op, Operand tile) {
  return advise(op,
                isDN(tile) && tile->cols == 1
                    ? "reshape {0} to one row"
                    : "declare {0} with blayout=row_major",
                tile);
}

const char *pto::adviseScratch(const Instruction &op, Operand scratch) {
  return advise(op,
                op.spec().scratch < 0
                    ? "enlarge {0}"
                    : "enlarge {0}, or omit it below --pto-level=level3",
                scratch);
}

/// What the rows and the columns of `tile` must be multiples of.
static std::array<int64_t, 2> getShapeSteps(TileBufType tile) {
  // pto-isa counts 4-bit floats one by one, and checks them as if they were
  // bytes.
  TileInfo info = tile.getInfo();
  std::array<int64_t, 2> packing = info.getPacking(), steps = {1, 1};
  if (!info.isBoxed()) {
    steps[info.isRowMajor()] = blockBytes / info.elementBytes();
  } else {
    if (isFp4(info.element))
      info.element = IntegerType::get(tile.getContext(), 8);
    steps = info.getBoxShape();
    if (info.memory == Memory::Vec || info.fractal == 32 ||
        info.rows * packing[0] == 1)
      steps[0] = 1;
  }
  for (auto [step, factor] : llvm::zip(steps, packing))
    step = ceilDiv(step, factor);
  return steps;
}

bool pto::isWellShaped(TileBufType tile) {
  auto [rowStep, colStep] = getShapeSteps(tile);
  return tile->rows % rowStep == 0 && tile->cols % colStep == 0;
}

const char *pto::adviseShape(TileBufType tile) {
  auto [rowStep, colStep] = getShapeSteps(tile);
  std::string text;
  llvm::raw_string_ostream os(text);
  if (tile->rows % rowStep)
    os << "rows must be a multiple of " << rowStep << ", not " << tile->rows;
  if (tile->cols % colStep)
    os << (text.empty() ? "columns must be" : ", and columns")
       << " a multiple of " << colStep << ", not " << tile->cols;
  if (tile->cols == 1 && tile->isRowMajor() && !tile->isBoxed() &&
      tile->rows > 1) {
    os << ": declare a column with blayout=col_major";
    if (tile->rows % colStep)
      os << " and " << roundUp(tile->rows, colStep) << " rows";
    return StringAttr::get(tile.getContext(), text).data();
  }
  os << ": make the tile " << roundUp(tile->rows, rowStep) << 'x'
     << roundUp(tile->cols, colStep) << ", with a smaller valid shape";
  return StringAttr::get(tile.getContext(), text).data();
}
