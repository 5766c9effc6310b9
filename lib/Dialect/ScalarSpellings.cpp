//===- ScalarSpellings.cpp - The dialect's names for arith and math ops ---===//
//
// `pto.addi` and its like mean exactly what an `arith` or `math` op does, so
// they are read as that op, and no stage has to know them.
//
//===----------------------------------------------------------------------===//

#include "pto/Dialect/Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Spelling {
  enum Form : uint8_t { Unary, Binary, Cast, Compare, TwoResults, LikeTwin };
  llvm::StringLiteral name;
  Form form;
  /// The op that it means; with `unsignedTwin`, the one for `signed`.
  llvm::StringLiteral twin, unsignedTwin = "";
};
} // namespace

static constexpr Spelling spellings[] = {
    {"constant", Spelling::LikeTwin, "arith.constant"},
    {"select", Spelling::LikeTwin, "arith.select"},
    {"addui_extended", Spelling::LikeTwin, "arith.addui_extended"},
    {"addi", Spelling::Binary, "arith.addi"},
    {"subi", Spelling::Binary, "arith.subi"},
    {"muli", Spelling::Binary, "arith.muli"},
    {"shl", Spelling::Binary, "arith.shli"},
    {"and", Spelling::Binary, "arith.andi"},
    {"or", Spelling::Binary, "arith.ori"},
    {"xor", Spelling::Binary, "arith.xori"},
    {"addf", Spelling::Binary, "arith.addf"},
    {"subf", Spelling::Binary, "arith.subf"},
    {"mulf", Spelling::Binary, "arith.mulf"},
    {"divf", Spelling::Binary, "arith.divf"},
    {"remf", Spelling::Binary, "arith.remf"},
    {"maxf", Spelling::Binary, "arith.maxnumf"},
    {"minf", Spelling::Binary, "arith.minnumf"},
    {"maximum", Spelling::Binary, "arith.maximumf"},
    {"minimum", Spelling::Binary, "arith.minimumf"},
    {"divi", Spelling::Binary, "arith.divsi", "arith.divui"},
    {"floordiv", Spelling::Binary, "arith.floordivsi", "arith.divui"},
    {"ceildiv", Spelling::Binary, "arith.ceildivsi", "arith.ceildivui"},
    {"remi", Spelling::Binary, "arith.remsi", "arith.remui"},
    {"shr", Spelling::Binary, "arith.shrsi", "arith.shrui"},
    {"maxi", Spelling::Binary, "arith.maxsi", "arith.maxui"},
    {"mini", Spelling::Binary, "arith.minsi", "arith.minui"},
    {"mul_extended", Spelling::TwoResults, "arith.mulsi_extended",
     "arith.mului_extended"},
    {"negf", Spelling::Unary, "arith.negf"},
    {"absf", Spelling::Unary, "math.absf"},
    // An unsigned value is its own magnitude, as `x | x` is.
    {"absi", Spelling::Unary, "math.absi", "arith.ori"},
    {"cmpi", Spelling::Compare, "arith.cmpi", "arith.cmpi"},
    {"cmpf", Spelling::Compare, "arith.cmpf"},
    {"exti", Spelling::Cast, "arith.extsi", "arith.extui"},
    {"ftoi", Spelling::Cast, "arith.fptosi", "arith.fptoui"},
    {"itof", Spelling::Cast, "arith.sitofp", "arith.uitofp"},
    {"index_cast", Spelling::Cast, "arith.index_cast", "arith.index_castui"},
    {"trunci", Spelling::Cast, "arith.trunci"},
};

ParseResult pto::parseLicence(AsmParser &parser) {
  StringRef word;
  if (failed(parser.parseOptionalKeyword(&word, {"overflow", "fastmath"})))
    return success();
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
    return parser.parseKeyword(&word);
  });
}

/// `lt` is ordered for floats, and takes its sign from the op for integers.
static std::optional<int64_t> findPredicate(StringRef word, bool isInteger,
                                            bool isUnsigned) {
  if (!isInteger) {
    auto found = arith::symbolizeCmpFPredicate(
        word.size() == 2 ? "o" + word.str() : word.str());
    return found ? std::optional(int64_t(*found)) : std::nullopt;
  }
  StringRef sign = word == "eq" || word == "ne" ? "" : isUnsigned ? "u" : "s";
  auto found = arith::symbolizeCmpIPredicate((sign + word).str());
  return found ? std::optional(int64_t(*found)) : std::nullopt;
}

static ParseResult parseAs(const Spelling &spelling, OpAsmParser &parser,
                           OperationState &state) {
  Builder &builder = parser.getBuilder();
  MLIRContext *context = builder.getContext();
  context->getOrLoadDialect(spelling.twin.split('.').first);
  context->loadDialect<arith::ArithDialect>();
  state.name = OperationName(spelling.twin, context);
  if (spelling.form == Spelling::LikeTwin)
    return state.name.getRegisteredInfo()->getParseAssemblyFn()(parser, state);

  SMLoc start = parser.getCurrentLocation();
  bool isUnary =
      spelling.form == Spelling::Unary || spelling.form == Spelling::Cast;
  StringRef predicate, sign;
  SmallVector<ParsedOperand, 2> operands;
  if ((spelling.form == Spelling::Compare && parser.parseKeyword(&predicate)) ||
      parser.parseOperandList(operands, isUnary ? 1 : 2))
    return failure();
  if (!spelling.unsignedTwin.empty() &&
      parser.parseOptionalKeyword(&sign, {"signed", "unsigned"}))
    return parser.emitError(parser.getCurrentLocation(),
                            "expects 'signed' or 'unsigned'");
  Type type, result;
  if (parseLicence(parser) || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      (spelling.form == Spelling::Cast &&
       (parser.parseArrow() || parser.parseType(result))))
    return failure();

  if (sign == "unsigned") {
    state.name = OperationName(spelling.unsignedTwin, context);
    if (spelling.form == Spelling::Unary)
      operands.push_back(operands.front());
  }
  if (spelling.form == Spelling::Compare) {
    std::optional<int64_t> number =
        findPredicate(predicate, !sign.empty(), sign == "unsigned");
    if (!number)
      return parser.emitError(start, "expects eq, ne, lt, le, gt or ge, found ")
             << predicate;
    state.addAttribute("predicate", builder.getI64IntegerAttr(*number));
    result = builder.getI1Type();
  }
  state.types.assign(spelling.form == Spelling::TwoResults ? 2 : 1,
                     result ? result : type);
  return parser.resolveOperands(operands, type, state.operands);
}

OptionalParseResult pto::parseScalarSpelling(OpAsmParser &parser,
                                             OperationState &state) {
  for (const Spelling &spelling : spellings)
    if (state.name.stripDialect() == spelling.name)
      return parseAs(spelling, parser, state);
  return std::nullopt;
}
