//===- Rules.cpp - Checks an op against its record ------------------------===//

#include "Rules.h"

#include "mlir/IR/Matchers.h"
#include "pto/Dialect/HandleOps.h"
#include "pto/Dialect/Scalars.h"

using namespace mlir;
using namespace mlir::pto;

static void describe(InFlightDiagnostic &message, Operand operand) {
  if (!operand) {
    message << "no " << operand.name();
    return;
  }
  message << operand.name();
  if (operand.values().size() > 1 && operand.type().isIntOrIndex()) {
    llvm::interleaveComma(operand.values(), message << " = [", [&](Value each) {
      std::optional<int64_t> number = getConstant(each);
      message << (number ? std::to_string(*number) : "?");
    });
    message << "]";
    return;
  }
  if (int64_t value = staticValue(operand); ShapedType::isStatic(value))
    message << " = " << value;
  else
    for (Value each : operand.values())
      if (std::string name = describeValue(each); !name.empty())
        message << " " << name;
  message << " : " << operand.values().getTypes();
}

static void describe(InFlightDiagnostic &message, AttrValue attribute) {
  if (!attribute.hasValue())
    message << "no " << attribute.name();
  else if (const EnumCase *choice = attribute.choice())
    message << attribute.name() << " = " << choice->spelling;
  else if (attribute.get())
    message << attribute.name() << " = " << attribute.get();
  else
    message << "the default " << attribute.name();
}

static bool reportBreach(const Instruction &op, Breach breach,
                         const Twine &opening) {
  if (op.getReporting() < (breach.warns ? Instruction::Report::Everything
                                        : Instruction::Report::Errors))
    return breach.warns;
  // A diagnostic made from the location alone does not print the op again.
  InFlightDiagnostic message =
      breach.warns ? emitWarning(op->getLoc()) : emitError(op->getLoc());
  message << "'" << op->getName() << "' op expects " << breach.expected;
  std::string separator = opening.str();
  auto next = [&]() -> InFlightDiagnostic & {
    return message << Twine(std::exchange(separator, " and "));
  };
  if (breach.subject >= 0)
    describe(next(), op.operand(breach.subject));
  for (unsigned index = 0; index < op.numOperands(); ++index)
    if (breach.operands >> index & 1 && int(index) != breach.subject)
      describe(next(), op.operand(index));
  for (unsigned index = 0; index < op.spec().attrs.size(); ++index)
    if (breach.attributes >> index & 1)
      describe(next(), op.attr(index));
  if (breach.operands >> 31) {
    std::string name = describeValue(op->getResult(0));
    next() << "the result " << name << (name.empty() ? "" : " : ")
           << resultType(op);
  }
  if (breach.warns)
    message << "; pto-isa may refuse the call or compute it wrongly";
  if (*breach.remedy)
    message << (breach.warns ? ", so " : "; ") << breach.remedy;
  return breach.warns;
}

bool pto::report(const Instruction &op, Breach breach) {
  return reportBreach(op, breach, ", found ");
}

bool pto::report(const Instruction &op, Breach breach, int64_t expected,
                 int64_t found) {
  return reportBreach(
      op, breach, " (" + Twine(expected) + "), found " + Twine(found) + " in ");
}

/// Warns of each attribute that has no effect on the form that `op` takes.
static void checkAttributes(const Instruction &op) {
  for (auto [index, spec] : llvm::enumerate(op.spec().attrs)) {
    if (spec.actsElsewhere || !op.attr(index))
      continue;
    StringRef call = op.spec().getCall(op);
    if (call.empty() || call.contains(("$" + spec.name).str()))
      continue;
    InFlightDiagnostic message = emitWarning(op->getLoc());
    describe(message << "'" << op->getName() << "' op ignores ",
             op.attr(index));
    message << ", since its call on " << op.chip().name << " has no such mode";
  }
}

LogicalResult Instruction::verify(Report wanted) const {
  Instruction checked = *this;
  checked.reporting = wanted;
  if (opSpec->elements[unsigned(target->library)].empty()) {
    if (wanted == Report::Nothing)
      return failure();
    InFlightDiagnostic error = emitError(op->getLoc());
    error << "'" << op->getName() << "' op is not available on "
          << target->name;
    for (const Chip &other : Chip::all())
      if (!opSpec->elements[unsigned(other.library)].empty())
        return error << ", only on " << other.name;
    return error;
  }
  if (!opSpec->obeysRules(checked))
    return failure();
  if (wanted == Report::Everything)
    checkAttributes(*this);
  return success();
}

bool pto::checkElements(const Instruction &op, int source) {
  ElementSet allowed = op.spec().elements[unsigned(op.chip().library)];
  int blamed = op.spec().typed;
  if (blamed < 0 || holds(op.operand(blamed), allowed))
    return true;
  if (source >= 0 && op.operand(source) &&
      sameElement(op.operand(source), op.operand(blamed)))
    blamed = source;
  SmallVector<StringRef> spellings;
  for (unsigned index = 0; index < numElements; ++index)
    if (allowed.contains(Element(index)))
      spellings.push_back(getInfo(Element(index)).spelling);
  Operand operand = op.operand(blamed);
  std::string expected = (operand.name() + " to hold one of " +
                          llvm::join(spellings, ", ") + " on " + op.chip().name)
                             .str();
  return report(op, {expected.c_str(), 1U << blamed, 0, false,
                     adviseElement(op, operand, allowed)});
}

bool pto::isValidOnSomeChip(Operation *op) {
  return llvm::any_of(Chip::all(), [&](const Chip &chip) {
    return succeeded(
        Instruction(op, chip).verify(Instruction::Report::Nothing));
  });
}

bool pto::askHandles(const Instruction &op,
                     bool (Handles::*question)(Value, Value), Operand a,
                     Operand b) {
  if (!a.isTile() || !b.isTile())
    return false;
  if (op.handles())
    return (op.handles()->*question)(a.value(), b.value());
  Handles own(op.chip());
  return (own.*question)(a.value(), b.value());
}

Stored pto::getStored(const Instruction &op, Operand tile) {
  if (!tile.isTile())
    return {};
  std::optional<Handles> own;
  Handles &handles = op.handles() ? *op.handles() : own.emplace(op.chip());
  Stored stored = {handles.getStorageType(tile.value()).getInfo()};
  auto [rows, cols] = handles.getValidShape(tile.value());
  stored.info.validRows = rows.value_or(ShapedType::kDynamic);
  stored.info.validCols = cols.value_or(ShapedType::kDynamic);
  stored.hasGaps =
      stored.pitch() != Handles::getExtents(tile.value())[tile->isRowMajor()];
  stored.hasNeighbours =
      stored.hasGaps || (tile.value().getDefiningOp<SubViewOp>() && cols &&
                         *cols < stored.info.cols);
  stored.coversOthers =
      stored.hasGaps ||
      (tile.value().getDefiningOp<SubViewOp>() &&
       (rows != stored.info.rows || cols != stored.info.cols));
  return stored;
}

TileBufType pto::getPassed(const Instruction &op, Operand tile) {
  std::optional<Handles> own;
  Handles &handles = op.handles() ? *op.handles() : own.emplace(op.chip());
  return handles.getPassedType(op,
                               op.spec().findOperand(tile.name()).value_or(0));
}

bool pto::mayBePopped(const Instruction &op, Operand tile) {
  return op.handles() ? op.handles()->mayBePopped(tile.value())
                      : Handles(op.chip()).mayBePopped(tile.value());
}

std::optional<bool> pto::compactsAlike(const Instruction &op, Operand a,
                                       Operand b) {
  Stored first = getStored(op, a), second = getStored(op, b);
  bool haveOneMode = a->compact == b->compact;
  if (!a->isBoxed() || (haveOneMode && a->compact == Compact::Null))
    return first->bytes() == second->bytes();
  if (!haveOneMode &&
      llvm::is_contained({a->compact, b->compact}, Compact::RowPlusOne))
    return false;
  // A line of boxes gets shorter, which moves all lines but the first.
  auto [boxRows, boxCols] = a->getBoxShape();
  bool byRows = a->isRowMajor();
  if (byRows ? first->rows <= boxRows : first->cols <= boxCols)
    return true;
  int64_t box = byRows ? boxCols : boxRows;
  auto getLength = [&](const Stored &tile) -> std::optional<int64_t> {
    int64_t valid = byRows ? tile->validCols : tile->validRows;
    if (tile->compact == Compact::Null || tile.pitch() <= box)
      return roundUp(tile.pitch(), box);
    if (valid < 0)
      return std::nullopt;
    return roundUp(std::max<int64_t>(valid, 1), box);
  };
  std::optional<int64_t> x = getLength(first), y = getLength(second);
  if ((x && y) || !haveOneMode)
    return x == y;
  std::optional<Handles> own;
  Handles &handles = op.handles() ? *op.handles() : own.emplace(op.chip());
  auto getExtent = [&](Operand tile) {
    return handles.canResize(tile.value())
               ? Value()
               : Handles::getInitialValidShape(tile.value())[byRows].value;
  };
  if (a.value() == b.value() || (getExtent(a) && getExtent(a) == getExtent(b)))
    return true;
  return std::nullopt;
}

bool pto::areColumnAndRow(Type a, Type b) {
  auto column = cast<TileBufType>(a), row = cast<TileBufType>(b);
  if (column->isRowMajor())
    std::swap(column, row);
  auto isPlain = [](TileBufType tile) {
    return tile->memory == Memory::Vec && !tile->isBoxed();
  };
  return isPlain(column) && isPlain(row) && !column->isRowMajor() &&
         row->isRowMajor() && column->cols == 1 && row->rows == 1 &&
         column->rows == row->cols && column->element == row->element;
}

bool pto::sizesFit(AttrValue sizes, Operand source) {
  for (auto [size, room] : llvm::zip(cast<ArrayAttr>(sizes.get()),
                                     std::array{source->rows, source->cols}))
    if (cast<IntegerAttr>(size).getValue().ugt(room))
      return false;
  return true;
}

bool pto::mayFit(const Instruction &window, Operand source, Operand offsets) {
  for (auto [offset, valid, room] :
       llvm::zip(offsets.values(),
                 Handles::getInitialValidShape(window->getResult(0)),
                 std::array{source->rows, source->cols}))
    if (getConstant(offset).value_or(0) > room - valid.constant.value_or(0))
      return false;
  return true;
}

unsigned pto::getSessionIds(const Instruction &op, Operand session) {
  Operation *maker = session.value().getDefiningOp();
  Instruction made(maker ? maker : op.getOperation(), op.chip());
  if (!maker || !made)
    return ~0U;
  return made.spec().findAttr("sync_id") ? made.spec().getOwnEventIds(made) : 1;
}

bool pto::isSmallInteger(Operand scalar) {
  constexpr int64_t limit = 1 << 24;
  FloatAttr number;
  if (matchPattern(scalar.value(), m_Constant(&number)))
    return number.getValue().isInteger() &&
           std::abs(number.getValueAsDouble()) <= limit;
  return staticValue(scalar) >= -limit && staticValue(scalar) <= limit;
}

bool pto::sizesAgree(ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> shape) {
  return llvm::all_of(
      llvm::zip(llvm::reverse(sizes), llvm::reverse(shape)), [](auto pair) {
        auto [size, extent] = pair;
        return ShapedType::isDynamic(extent) ||
               getConstantIntValue(size).value_or(extent) == extent;
      });
}

static int64_t getStep(Operand view, unsigned fromEnd) {
  // A longer chain of windows is not worth following for a warning.
  Value source = view.value();
  for (int depth = 0; depth < 16 && source.getDefiningOp<PartitionViewOp>();
       ++depth)
    source = source.getDefiningOp()->getOperand(0);
  auto whole = source.getDefiningOp<MakeTensorViewOp>();
  if (!whole || whole.getStrides().size() <= fromEnd)
    return ShapedType::kDynamic;
  return getConstantIntValue(whole.getStrides().drop_back(fromEnd).back())
      .value_or(ShapedType::kDynamic);
}

int64_t pto::staticColStep(Operand view) { return getStep(view, 0); }
int64_t pto::staticRowStep(Operand view) { return getStep(view, 1); }

bool pto::holds(Operand operand, ElementSet elements) {
  std::optional<Element> element = getElement(operand.elementType());
  return element && elements.contains(*element);
}

bool pto::sameElement(Operand a, Operand b) {
  Type first = a.elementType(), second = b.elementType();
  return first == second || getElement(first) == getElement(second);
}

int64_t pto::width(Operand operand) {
  // What is no element type is an index.
  return getInfo(getElement(operand.elementType()).value_or(Element::I64))
      .bytes;
}

int64_t pto::packing(Operand operand) {
  return llvm::product_of(operand->getPacking());
}

bool pto::isZero(Operand integer) { return staticValue(integer) == 0; }

bool pto::areRowsLike(Operand tiles, Operand like) {
  return llvm::all_of(tiles.values().getTypes(), [&](Type type) {
    auto tile = cast<TileBufType>(type);
    return tile->memory == Memory::Vec && tile->rows == 1 &&
           tile->isRowMajor() && tile->element == like.elementType();
  });
}

int64_t pto::totalCols(Operand tiles) {
  int64_t total = 0;
  for (Type type : tiles.values().getTypes())
    total += cast<TileBufType>(type)->cols;
  return total;
}

static ArrayRef<int64_t> getShape(Operand view) {
  static constexpr int64_t unknown[] = {ShapedType::kDynamic,
                                        ShapedType::kDynamic};
  return view.isView() ? cast<ViewType>(view.type()).getShape() : unknown;
}

static int64_t multiply(ArrayRef<int64_t> extents) {
  int64_t product = 1;
  for (int64_t extent : extents)
    if (ShapedType::isDynamic(extent) ||
        llvm::MulOverflow(product, extent, product))
      return ShapedType::kDynamic;
  return product;
}

int64_t pto::staticCols(Operand view) {
  return multiply(getShape(view).take_back());
}

int64_t pto::staticRows(Operand view) {
  return multiply(getShape(view).drop_back());
}

int64_t pto::staticElements(Operand view) { return multiply(getShape(view)); }

bool pto::hasStaticShape(Operand view) {
  return ShapedType::isStaticShape(getShape(view));
}

bool pto::isGlobal(Operand operand) {
  PtrType pointer = asPointer(operand.type());
  return pointer ? pointer.getMemory() <= Memory::GM : operand.isView();
}

bool pto::sameShape(Operand viewA, Operand viewB) {
  return getShape(viewA) == getShape(viewB);
}

bool pto::haveOneType(Operand values) {
  return llvm::all_equal(values.values().getTypes());
}

int64_t pto::staticValue(Operand integer) {
  return getConstantIntValue(integer.value()).value_or(ShapedType::kDynamic);
}

size_t pto::getRank(Type type) {
  auto array = dyn_cast<LocalArrayType>(type);
  return (array ? array.getShape() : cast<ViewType>(type).getShape()).size();
}

Type pto::getField(Operand object, AttrValue path) {
  Type type = object.type();
  for (int64_t index : cast<DenseI64ArrayAttr>(path.get()).asArrayRef()) {
    auto fields = dyn_cast<StructType>(type);
    if (!fields || uint64_t(index) >= fields.getFields().size())
      return {};
    type = fields.getFields()[index];
  }
  return type;
}

std::string pto::getConversions(AttrValue format) {
  std::string letters;
  StringRef text = cast<StringAttr>(format.get());
  while (text.contains('%')) {
    text = text.split('%').second;
    if (text.consume_front("%"))
      continue;
    text = text.ltrim("-+ #.0123456789hlz");
    letters += text.empty() ? '%' : text.front();
  }
  return letters;
}

TileBufType pto::resultTile(const Instruction &op) {
  auto multi = dyn_cast<MultiTileBufType>(resultType(op));
  return multi ? multi.getSlotType() : cast<TileBufType>(resultType(op));
}
