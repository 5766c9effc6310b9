//===- Directives.cpp - The custom directives of assembly formats ---------===//

#include "pto/Dialect/Syntax.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::pto;

ParseResult pto::parsePointer(AsmParser &parser, Type &type) {
  if (OptionalParseResult full = parser.parseOptionalType(type);
      full.has_value())
    return *full;
  type = PtrType::parse(parser);
  return success(bool(type));
}

void pto::printPointer(AsmPrinter &printer, Operation *, Type type) {
  printer << type;
}

ParseResult pto::parseOffsetType(AsmParser &parser, Type &type) {
  type = parser.getBuilder().getIndexType();
  return failure(succeeded(parser.parseOptionalComma()) &&
                 parser.parseType(type));
}

void pto::printOffsetType(AsmPrinter &printer, Operation *, Type type) {
  if (!type.isIndex())
    printer << ", " << type;
}

ParseResult pto::parseStoredTypes(AsmParser &parser, Type &offset,
                                  Type &value) {
  offset = parser.getBuilder().getIndexType();
  if (parser.parseType(value))
    return failure();
  if (failed(parser.parseOptionalComma()))
    return success();
  offset = value;
  return parser.parseType(value);
}

void pto::printStoredTypes(AsmPrinter &printer, Operation *, Type offset,
                           Type value) {
  if (!offset.isIndex())
    printer << offset << ", ";
  printer << value;
}

/// The type of the pointer beneath a view, unless the text gives another.
static Type getImpliedPointer(Type view) {
  return PtrType::get(view.getContext(), getElementType(view), Memory::GM);
}

ParseResult pto::parseViewOfPointer(OpAsmParser &parser, const ParsedOperand &,
                                    Type &pointer, Type &view) {
  if (parser.parseType(view))
    return failure();
  if (failed(parser.parseOptionalArrow())) {
    pointer = getImpliedPointer(view);
    return success();
  }
  pointer = view;
  return parser.parseType(view);
}

void pto::printViewOfPointer(AsmPrinter &printer, Operation *, Value,
                             Type pointer, Type view) {
  if (pointer != getImpliedPointer(view))
    printer << pointer << " -> ";
  printer << view;
}

ParseResult pto::parseWindowType(OpAsmParser &parser, Type source,
                                 ArrayRef<ParsedOperand> sizes, Type &window) {
  if (succeeded(parser.parseOptionalArrow()))
    return parser.parseType(window);
  SmallVector<Value> values;
  if (parser.resolveOperands(sizes, parser.getBuilder().getIndexType(), values))
    return failure();
  auto shape = llvm::map_to_vector(values, [](Value size) {
    return getConstantIntValue(size).value_or(ShapedType::kDynamic);
  });
  auto whole = dyn_cast<ViewType>(source);
  window = parser.getChecked<PartitionViewType>(
      parser.getContext(), ArrayRef(shape), getElementType(source),
      whole ? whole.getLayout() : Attribute());
  return success(bool(window));
}

void pto::printWindowType(AsmPrinter &printer, Operation *, Type, ValueRange,
                          Type window) {
  printer << "-> " << window;
}

ParseResult pto::parseSubviewType(OpAsmParser &parser, Type source,
                                  ArrayAttr sizes,
                                  const std::optional<ParsedOperand> &validRow,
                                  const std::optional<ParsedOperand> &validCol,
                                  Type &window) {
  if (succeeded(parser.parseOptionalArrow()))
    return parser.parseType(window);
  auto whole = dyn_cast<TileBufType>(source);
  auto getSize = [&](unsigned axis) {
    return getConstantIntValue(sizes[axis]).value_or(0);
  };
  if (!whole || sizes.size() != 2 || getSize(0) < 1 || getSize(1) < 1 ||
      getSize(0) > whole->rows || getSize(1) > whole->cols)
    return parser.emitError(parser.getNameLoc(),
                            "expects a tile and two sizes within it, found ")
           << source << " and " << sizes;
  TileInfo info = whole.getInfo();
  info.rows = info.validRows = getSize(0);
  info.cols = info.validCols = getSize(1);
  for (auto [given, extent] : {std::pair(&validRow, &info.validRows),
                               std::pair(&validCol, &info.validCols)}) {
    SmallVector<Value, 1> value;
    if (!*given)
      continue;
    if (parser.resolveOperand(**given, parser.getBuilder().getIndexType(),
                              value))
      return failure();
    std::optional<int64_t> constant = getConstantIntValue(value[0]);
    *extent = constant ? std::clamp<int64_t>(*constant, 0, *extent)
                       : ShapedType::kDynamic;
  }
  window = TileBufType::get(parser.getContext(), info);
  return success();
}

void pto::printSubviewType(AsmPrinter &printer, Operation *, Type, ArrayAttr,
                           Value, Value, Type window) {
  printer << "-> " << window;
}

ParseResult pto::parseRounding(AsmParser &parser, Attribute &rounding) {
  if (failed(parser.parseOptionalKeyword("round")))
    return success();
  const EnumCase *choice = nullptr;
  if (parser.parseLParen() || parseCase(parser, enums::ScalarRoundMode, choice))
    return failure();
  rounding =
      EnumAttr::get(parser.getContext(), &enums::ScalarRoundMode, choice);
  return parser.parseRParen();
}

void pto::printRounding(AsmPrinter &printer, Operation *, Attribute rounding) {
  if (const EnumCase *choice = findCase(enums::ScalarRoundMode, rounding))
    printer << "round(" << choice->spelling << ")";
}

ParseResult pto::parseEventId(OpAsmParser &parser, Attribute &fixed,
                              std::optional<ParsedOperand> &dynamic,
                              Type &type) {
  ParsedOperand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parser.parseAttribute(fixed, parser.getBuilder().getI32Type());
  dynamic = operand;
  type = parser.getBuilder().getIndexType();
  return failure(failed(*parsed) || (succeeded(parser.parseOptionalColon()) &&
                                     parser.parseType(type)));
}

void pto::printEventId(OpAsmPrinter &printer, Operation *, Attribute fixed,
                       Value dynamic, Type type) {
  if (!dynamic)
    return printer.printAttributeWithoutType(fixed);
  printer << dynamic;
  if (!type.isIndex())
    printer << " : " << type;
}

static ParseResult parseTokenAround(OpAsmParser &parser, Attribute &pipe,
                                    function_ref<ParseResult()> parseId,
                                    Attribute &mode) {
  bool isBracketed = succeeded(parser.parseOptionalLSquare());
  return failure(
      parseEnum(parser, pipe, enums::SyncOpMode) || parser.parseComma() ||
      parseId() ||
      (succeeded(parser.parseOptionalComma()) &&
       parser.parseAttribute(mode, parser.getBuilder().getI32Type())) ||
      (isBracketed && parser.parseRSquare()));
}

ParseResult pto::parseBufferToken(OpAsmParser &parser, Attribute &pipe,
                                  IntegerAttr &id, Attribute &mode) {
  Type i32 = parser.getBuilder().getI32Type();
  return parseTokenAround(
      parser, pipe, [&] { return parser.parseAttribute(id, i32); }, mode);
}

ParseResult pto::parseBufferToken(OpAsmParser &parser, Attribute &pipe,
                                  ParsedOperand &id, Attribute &mode) {
  return parseTokenAround(
      parser, pipe, [&] { return parser.parseOperand(id); }, mode);
}

void pto::printBufferToken(OpAsmPrinter &printer, Operation *op, Attribute pipe,
                           OpFoldResult id, Attribute mode) {
  printEnum(printer << "[", op, pipe, enums::SyncOpMode);
  printer << ", ";
  if (auto value = dyn_cast<Value>(id))
    printer << value;
  else
    printer.printAttributeWithoutType(cast<Attribute>(id));
  if (mode)
    (printer << ", ").printAttributeWithoutType(mode);
  printer << "]";
}

ParseResult pto::parseTypedOperands(OpAsmParser &parser,
                                    std::optional<ParsedOperand> &first,
                                    Type &firstType,
                                    std::optional<ParsedOperand> &second,
                                    Type &secondType) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<ParsedOperand> operands;
  SmallVector<Type> types;
  if (parser.parseOperandList(operands) ||
      parser.parseOptionalColonTypeList(types))
    return failure();
  if (operands.size() > 2 || operands.size() != types.size())
    return parser.emitError(loc, "expects up to two typed operands, found ")
           << operands.size() << " operands and " << types.size() << " types";
  if (!operands.empty())
    std::tie(first, firstType) = std::pair(operands[0], types[0]);
  if (operands.size() == 2)
    std::tie(second, secondType) = std::pair(operands[1], types[1]);
  return success();
}

void pto::printTypedOperands(OpAsmPrinter &printer, Operation *op, Value, Type,
                             Value, Type) {
  if (op->getNumOperands())
    printer << op->getOperands() << " : " << op->getOperandTypes();
}

ParseResult pto::parseSection(OpAsmParser &parser, Region &body) {
  if (parser.parseRegion(body))
    return failure();
  if (body.empty())
    body.emplaceBlock();
  return success();
}

void pto::printSection(OpAsmPrinter &printer, Operation *, Region &body) {
  printer.printRegion(body);
}
