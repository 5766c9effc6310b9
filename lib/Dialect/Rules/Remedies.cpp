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
    return std::tuple(isInteger(each) == operand.elementType().isIntOrIndex(),
                      holdsAll, each == F32 || each == I32,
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
  if (!target || (!operand.isTile() && !operand.type().isIntOrIndexOrFloat()))
    return "";
  return keep(op, llvm::formatv(isInput(op, operand)
                                    ? "convert {0} to {1} first"
                                    : "give {0} the element type {1}",
                                getName(operand), getInfo(*target).spelling));
}

const char *pto::adviseElementOf(const Instruction &op, Operand operand,
                                 Operand model) {
  std::optional<Element> element = getElement(model.elementType());
  return element ? adviseElement(op, operand, {*element}) : "";
}

Operand pto::findElementSource(const Instruction &op, Operand operand,
                               ElementSet allowed) {
  std::optional<Element> target = findNearest(operand, allowed);
  // Where all types are of another kind, the op itself converts.
  if (isInput(op, operand) || !target ||
      isInteger(*target) != operand.elementType().isInteger())
    return operand;
  for (unsigned index = 0; index < op.numOperands(); ++index)
    if (Operand source = op.operand(index);
        source.isTile() && isInput(op, source) && sameElement(source, operand))
      return source;
  return operand;
}

const char *pto::adviseMemory(const Instruction &op, Operand operand,
                              const char *memories) {
  if (!operand.isTile())
    return "";
  return keep(op, llvm::formatv(isInput(op, operand)
                                    ? "move {0} to {1} memory first"
                                    : "allocate {0} in {1} memory",
                                getName(operand), memories));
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
  os << ": make the tile " << roundUp(tile->rows, rowStep) << 'x'
     << roundUp(tile->cols, colStep) << ", with a smaller valid shape";
  return StringAttr::get(tile.getContext(), text).data();
}
