//===- Enums.cpp - Enumerations, and attributes made of them --------------===//

#include "pto/Dialect/Syntax.h"

using namespace mlir;
using namespace mlir::pto;

const EnumCase *EnumKind::find(StringRef spelling) const {
  for (const EnumCase &choice : cases)
    if (choice.spelling.equals_insensitive(spelling))
      return &choice;
  return nullptr;
}

const EnumCase *EnumKind::find(int64_t value) const {
  for (const EnumCase &choice : cases)
    if (choice.value == value)
      return &choice;
  return nullptr;
}

const EnumCase *pto::findCase(const EnumKind &kind, Attribute attr) {
  if (auto mode = dyn_cast_if_present<EnumAttr>(attr))
    return mode.getKind()->family == kind.family ? mode.getChoice() : nullptr;
  if (!attr || !kind.plain)
    return nullptr;
  if (auto number = dyn_cast<IntegerAttr>(attr))
    return kind.find(number.getValue().trySExtValue().value_or(-1));
  auto text = dyn_cast<StringAttr>(attr);
  return text ? kind.find(text.getValue()) : nullptr;
}

EnumAttr EnumAttr::get(MLIRContext *context, const EnumKind &kind, int value) {
  return get(context, &kind, &kind[value]);
}

ParseResult pto::parseCase(AsmParser &parser, const EnumKind &kind,
                           const EnumCase *&result) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  std::string quoted;
  int64_t number = 0;
  result = nullptr;
  if (succeeded(parser.parseOptionalKeyword(&word)) ||
      succeeded(parser.parseOptionalString(&quoted)))
    result = kind.find(word = word.empty() ? StringRef(quoted) : word);
  else if (OptionalParseResult parsed = parser.parseOptionalInteger(number);
           parsed.has_value() && succeeded(*parsed))
    result = kind.find(number);
  // A pipe may stand for the kinds of op that run on it.
  if (result || (result = kind.family->find(word)))
    return success();
  InFlightDiagnostic error = parser.emitError(loc, "expected a ")
                             << kind.keyword << " (";
  llvm::interleaveComma(kind.cases, error,
                        [&](const EnumCase &each) { error << each.spelling; });
  error << ")";
  if (!word.empty())
    error << ", found '" << word << "'";
  return error;
}

ParseResult pto::parseEnum(AsmParser &parser, Attribute &attr,
                           const EnumKind &kind) {
  bool isBracketed = succeeded(parser.parseOptionalLess());
  if (!isBracketed && *parser.getCurrentLocation().getPointer() != '"')
    return parser.parseAttribute(attr);
  const EnumCase *choice = nullptr;
  if (parseCase(parser, kind, choice))
    return failure();
  attr =
      EnumAttr::get(parser.getContext(),
                    kind.find(choice->spelling) ? &kind : kind.family, choice);
  return failure(isBracketed && parser.parseGreater());
}

void pto::printEnum(AsmPrinter &printer, Operation *, Attribute attr,
                    const EnumKind &kind) {
  auto mode = dyn_cast_if_present<EnumAttr>(attr);
  if (mode && mode.getKind() == &kind)
    printer << "<" << mode.getChoice()->spelling << ">";
  else
    printer << attr;
}

/// `key = case`, or the case alone if `key` is empty.
static ParseResult parseField(AsmParser &parser, StringRef key,
                              const EnumKind &kind, EnumAttr &attr) {
  const EnumCase *choice = nullptr;
  if ((!key.empty() && (parser.parseKeyword(key) || parser.parseEqual())) ||
      parseCase(parser, kind, choice))
    return failure();
  attr = EnumAttr::get(parser.getContext(), &kind, choice);
  return success();
}

Attribute EpilogueAttr::parse(AsmParser &parser, Type) {
  EnumAttr layout, quant, relu;
  if (parser.parseLess() ||
      parseField(parser, "layout", enums::PushLayoutMode, layout) ||
      parser.parseComma() ||
      parseField(parser, "quant", enums::PushQuantMode, quant) ||
      parser.parseComma() ||
      parseField(parser, "relu", enums::ReluMode, relu) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), layout, quant, relu);
}

void EpilogueAttr::print(AsmPrinter &printer) const {
  printer << "<layout = " << getLayout().getChoice()->spelling
          << ", quant = " << getQuant().getChoice()->spelling
          << ", relu = " << getRelu().getChoice()->spelling << ">";
}

Attribute TileConfigAttr::parse(AsmParser &parser, Type) {
  EnumAttr blayout, slayout, pad;
  unsigned fractal = 0;
  if (parser.parseLess() ||
      parseField(parser, "", enums::BLayoutMode, blayout) ||
      parser.parseComma() ||
      parseField(parser, "", enums::SLayoutMode, slayout) ||
      parser.parseComma() || parser.parseInteger(fractal) ||
      parser.parseComma() || parseField(parser, "", enums::PadMode, pad) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), blayout, slayout, fractal, pad);
}

void TileConfigAttr::print(AsmPrinter &printer) const {
  printer << "<" << getBlayout().getChoice()->spelling << ", "
          << getSlayout().getChoice()->spelling << ", " << getFractal() << ", "
          << getPad().getChoice()->spelling << ">";
}
