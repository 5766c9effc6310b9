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
  window = parser.getChecked<PartitionViewType>(
      parser.getContext(), ArrayRef(shape), getElementType(source));
  return success(bool(window));
}

void pto::printWindowType(AsmPrinter &printer, Operation *, Type, ValueRange,
                          Type window) {
  printer << "-> " << window;
}

ParseResult pto::parseEventId(OpAsmParser &parser, Attribute &fixed,
                              std::optional<ParsedOperand> &dynamic) {
  ParsedOperand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parser.parseAttribute(fixed, parser.getBuilder().getI32Type());
  dynamic = operand;
  return *parsed;
}

void pto::printEventId(OpAsmPrinter &printer, Operation *, Attribute fixed,
                       Value dynamic) {
  if (dynamic)
    printer << dynamic;
  else
    printer.printAttributeWithoutType(fixed);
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
