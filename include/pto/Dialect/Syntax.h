//===- Syntax.h - Parsers and printers that op records use ------*- C++ -*-===//

#ifndef PTO_DIALECT_SYNTAX_H
#define PTO_DIALECT_SYNTAX_H

#include "pto/Dialect/Dialect.h"

namespace mlir::pto {

/// The syntax of ops that have no assembly format: operand lists such as
/// `ins(...) outs(...)`, with attribute dictionaries anywhere among them.
ParseResult parseBySpec(OpAsmParser &parser, OperationState &state,
                        const OpSpec &spec);
void printBySpec(OpAsmPrinter &printer, Operation *op);

/// Reads the ops that are other spellings of `arith` and `math` ops, such as
/// `pto.addi`, as those. Returns nothing for any other name.
OptionalParseResult parseScalarSpelling(OpAsmParser &parser,
                                        OperationState &state);

/// A case of `kind`, bare or quoted, or its number.
ParseResult parseCase(AsmParser &parser, const EnumKind &kind,
                      const EnumCase *&result);

// The custom directives of assembly formats.

using ParsedOperand = OpAsmParser::UnresolvedOperand;

/// `<CASE>`, `"CASE"`, or the attribute in full.
ParseResult parseEnum(AsmParser &parser, Attribute &attr, const EnumKind &kind);
void printEnum(AsmPrinter &printer, Operation *, Attribute attr,
               const EnumKind &kind);

/// A pointer type, with or without `!pto.ptr`.
ParseResult parsePointer(AsmParser &parser, Type &type);
void printPointer(AsmPrinter &printer, Operation *, Type type);

/// `, type`, or nothing for `index`.
ParseResult parseOffsetType(AsmParser &parser, Type &type);
void printOffsetType(AsmPrinter &printer, Operation *, Type type);

/// `offset, value`, or the type of the value alone beside an `index`.
ParseResult parseStoredTypes(AsmParser &parser, Type &offset, Type &value);
void printStoredTypes(AsmPrinter &printer, Operation *, Type offset,
                      Type value);

/// A view type, which implies the type of the pointer beneath it.
ParseResult parseViewOfPointer(OpAsmParser &parser, const ParsedOperand &,
                               Type &pointer, Type &view);
void printViewOfPointer(AsmPrinter &printer, Operation *, Value, Type pointer,
                        Type view);

/// `-> type`, by default a window whose extents are the constant sizes.
ParseResult parseWindowType(OpAsmParser &parser, Type source,
                            ArrayRef<ParsedOperand> sizes, Type &window);
void printWindowType(AsmPrinter &printer, Operation *, Type, ValueRange,
                     Type window);

/// `-> type`, by default the type of `source` with `sizes` as its shape.
ParseResult parseSubviewType(OpAsmParser &parser, Type source, ArrayAttr sizes,
                             const std::optional<ParsedOperand> &validRow,
                             const std::optional<ParsedOperand> &validCol,
                             Type &window);
void printSubviewType(AsmPrinter &printer, Operation *, Type, ArrayAttr, Value,
                      Value, Type window);

/// `overflow<...>`, `fastmath<...>` or nothing. They only allow shortcuts, and
/// none is taken.
ParseResult parseLicence(AsmParser &parser);
inline ParseResult parseLicence(AsmParser &parser, const ParsedOperand &) {
  return parseLicence(parser);
}
inline void printLicence(AsmPrinter &, Operation *, Value) {}

/// `round(case)`, or nothing.
ParseResult parseRounding(AsmParser &parser, Attribute &rounding);
void printRounding(AsmPrinter &printer, Operation *, Attribute rounding);

/// A number, or a value with `: type` unless that is `index`.
ParseResult parseEventId(OpAsmParser &parser, Attribute &fixed,
                         std::optional<ParsedOperand> &dynamic, Type &type);
void printEventId(OpAsmPrinter &printer, Operation *, Attribute fixed,
                  Value dynamic, Type type);

/// `[pipe, id]` or `pipe, id`, either with a mode after the id.
ParseResult parseBufferToken(OpAsmParser &parser, Attribute &pipe,
                             IntegerAttr &id, Attribute &mode);
ParseResult parseBufferToken(OpAsmParser &parser, Attribute &pipe,
                             ParsedOperand &id, Attribute &mode);
void printBufferToken(OpAsmPrinter &printer, Operation *op, Attribute pipe,
                      OpFoldResult id, Attribute mode);

/// Up to two operands, then their types.
ParseResult parseTypedOperands(OpAsmParser &parser,
                               std::optional<ParsedOperand> &first,
                               Type &firstType,
                               std::optional<ParsedOperand> &second,
                               Type &secondType);
void printTypedOperands(OpAsmPrinter &printer, Operation *op, Value, Type,
                        Value, Type);

/// A region that may be empty.
ParseResult parseSection(OpAsmParser &parser, Region &body);
void printSection(OpAsmPrinter &printer, Operation *, Region &body);

} // namespace mlir::pto

#endif // PTO_DIALECT_SYNTAX_H
