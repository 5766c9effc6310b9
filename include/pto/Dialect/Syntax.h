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

/// A bare case of `kind`, or its number.
ParseResult parseCase(AsmParser &parser, const ModeKind &kind,
                      const ModeCase *&result);

// The custom directives of assembly formats.

using ParsedOperand = OpAsmParser::UnresolvedOperand;

/// `<CASE>`, or the attribute in full.
ParseResult parseMode(AsmParser &parser, Attribute &attr, const ModeKind &kind);
void printMode(AsmPrinter &printer, Operation *, Attribute attr,
               const ModeKind &kind);

/// A pointer type, with or without `!pto.ptr`.
ParseResult parsePointer(AsmParser &parser, Type &type);
void printPointer(AsmPrinter &printer, Operation *, Type type);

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

/// A number or a value.
ParseResult parseEventId(OpAsmParser &parser, Attribute &fixed,
                         std::optional<ParsedOperand> &dynamic);
void printEventId(OpAsmPrinter &printer, Operation *, Attribute fixed,
                  Value dynamic);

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
