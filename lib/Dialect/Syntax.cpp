//===- Syntax.cpp - The operand-list syntax that most ops share -----------===//
//
// The text gives lists of operands; the record says which operands each list
// may fill. Optional operands are told apart by label, by type and by count.
//
//===----------------------------------------------------------------------===//

#include "pto/Dialect/Syntax.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Instruction.h"

using namespace mlir;
using namespace mlir::pto;

static StringRef getLabelWord(const OperandSpec &group) {
  return group.label.rtrim(" =(");
}

/// The operands of one clause, in the order of the text.
static SmallVector<unsigned, 8> getClause(const OpSpec &spec,
                                          StringRef clause) {
  SmallVector<unsigned, 8> operands;
  for (bool last : {false, true})
    for (auto [index, group] : llvm::enumerate(spec.operands))
      if (group.comesLast == last && group.clause == clause)
        operands.push_back(index);
  return operands;
}

namespace {
class SpecParser {
public:
  SpecParser(OpAsmParser &parser, OperationState &state, const OpSpec &spec)
      : parser(parser), state(state), spec(spec) {}

  ParseResult parse();

private:
  struct Item {
    ParsedOperand operand;
    StringRef clause, label;
    Type type = {};
    int group = -1;
  };

  ParseResult parseList(StringRef clause, StringRef label = "");
  ParseResult parseWord(StringRef word, StringRef clause);
  ParseResult parseTypes(size_t first);
  ParseResult parseAttribute(StringRef key, SMLoc loc);
  ParseResult parseDictionary();
  ParseResult parseTrailing();
  bool assign(ArrayRef<unsigned> operands, MutableArrayRef<Item> rest);
  ParseResult assignClause(StringRef clause);
  ParseResult resolve();

  OpAsmParser &parser;
  OperationState &state;
  const OpSpec &spec;
  SmallVector<Item, 8> items;
  /// Operands that the text leaves empty by `no_NAME`, a bit each.
  unsigned omitted = 0;
};
} // namespace

/// The rest of an attribute, after its key.
ParseResult SpecParser::parseAttribute(StringRef key, SMLoc loc) {
  std::optional<unsigned> index = spec.findAttr(key);
  const AttrSpec *attribute = index ? &spec.attrs[*index] : nullptr;
  StringRef name = attribute ? StringRef(attribute->name) : key;
  if (name.empty() || state.attributes.get(name))
    return parser.emitError(loc, "expects each attribute once, found '")
           << key << "' again";
  Attribute value = parser.getBuilder().getUnitAttr();
  if (succeeded(parser.parseOptionalEqual()) &&
      (attribute && attribute->mode ? parseEnum(parser, value, *attribute->mode)
                                    : parser.parseAttribute(value)))
    return failure();
  state.addAttribute(name, value);
  return success();
}

/// The rest of a dictionary, after its `{`.
ParseResult SpecParser::parseDictionary() {
  auto parseEntry = [&] {
    SMLoc loc = parser.getCurrentLocation();
    std::string key;
    return failure(parser.parseKeywordOrString(&key) ||
                   parseAttribute(key, loc));
  };
  if (succeeded(parser.parseOptionalRBrace()))
    return success();
  return failure(parser.parseCommaSeparatedList(parseEntry) ||
                 parser.parseRBrace());
}

/// One type for each operand from `first` on that has none yet.
ParseResult SpecParser::parseTypes(size_t first) {
  bool leading = true;
  for (Item &item : MutableArrayRef(items).drop_front(first))
    if (!item.type &&
        ((!std::exchange(leading, false) && parser.parseComma()) ||
         parser.parseType(item.type)))
      return failure();
  return success();
}

/// What follows a word in a list: a labelled operand or list, or nothing.
ParseResult SpecParser::parseWord(StringRef word, StringRef clause) {
  if (std::optional<unsigned> group = spec.findOperand(word.substr(3));
      group && word.starts_with("no_")) {
    omitted |= 1U << *group;
    return success();
  }
  if (succeeded(parser.parseOptionalLParen()))
    return parseList(clause, word);
  (void)parser.parseOptionalEqual();
  items.push_back({{}, clause, word});
  return parser.parseOperand(items.back().operand);
}

/// The rest of a list, after its `(`.
ParseResult SpecParser::parseList(StringRef clause, StringRef label) {
  size_t first = items.size();
  while (failed(parser.parseOptionalRParen())) {
    ParsedOperand operand;
    StringRef word;
    std::string axis;
    ParseResult result = success();
    if (OptionalParseResult parsed = parser.parseOptionalOperand(operand);
        parsed.has_value()) {
      items.push_back({operand, clause, label});
      result = *parsed;
    } else if (succeeded(parser.parseOptionalColon())) {
      result = parseTypes(first);
    } else if (succeeded(parser.parseOptionalLBrace())) {
      result = parseDictionary();
    } else if (label.empty() && succeeded(parser.parseOptionalKeyword(&word))) {
      result = parseWord(word, clause);
    } else if (succeeded(parser.parseOptionalString(&axis))) {
      state.attributes.set("axis", parser.getBuilder().getStringAttr(axis));
    } else {
      result = parser.emitError(parser.getCurrentLocation(),
                                "expected an operand, ':' or ')'");
    }
    if (result)
      return failure();
    (void)parser.parseOptionalComma();
  }
  return success();
}

/// Deals `rest` out to `operands` in order. An optional operand takes an
/// operand if it can, and a variadic one takes as few as it can.
bool SpecParser::assign(ArrayRef<unsigned> operands,
                        MutableArrayRef<Item> rest) {
  if (operands.empty())
    return rest.empty();
  const OperandSpec &group = spec.operands[operands.front()];
  auto take = [&](Item &item) {
    item.group = int(operands.front());
    bool named = item.label == getLabelWord(group) || item.label == group.name;
    return (named || item.label.empty()) &&
           !(omitted >> operands.front() & 1) &&
           (group.arity == Arity::One || !item.type ||
            group.accepts(item.type));
  };
  for (size_t count = 1; count <= rest.size() && take(rest[count - 1]);
       ++count) {
    if (assign(operands.drop_front(), rest.drop_front(count)))
      return true;
    if (group.arity != Arity::Variadic)
      break;
  }
  return group.arity != Arity::One && assign(operands.drop_front(), rest);
}

ParseResult SpecParser::assignClause(StringRef clause) {
  SmallVector<unsigned, 8> operands = getClause(spec, clause);
  auto inClause = [&](const Item &item) { return item.clause == clause; };
  MutableArrayRef<Item> list =
      MutableArrayRef(items).drop_until(inClause).take_while(inClause);
  if (assign(operands, list))
    return success();
  InFlightDiagnostic error = parser.emitError(parser.getNameLoc(), "expects ")
                             << clause << "(";
  llvm::interleaveComma(operands, error, [&](unsigned index) {
    const OperandSpec &group = spec.operands[index];
    error << group.name
          << (group.arity == Arity::Optional   ? "?"
              : group.arity == Arity::Variadic ? "..."
                                               : "");
  });
  return error << "), found " << list.size() << " operands that do not fit";
}

ParseResult SpecParser::resolve() {
  SmallVector<int32_t, 8> sizes(spec.operands.size());
  for (auto [index, group] : llvm::enumerate(spec.operands)) {
    for (Item &item : items) {
      if (item.group != int(index))
        continue;
      if (!item.type && !group.buildType)
        return parser.emitError(item.operand.location, "expects a type for ")
               << item.operand.name;
      if (parser.resolveOperand(
              item.operand,
              item.type ? item.type : group.buildType(parser.getBuilder()),
              state.operands))
        return failure();
      ++sizes[index];
    }
  }
  // Creating the op would silently drop an attribute of the wrong kind.
  if (!state.attributes.empty() &&
      failed(state.name.verifyInherentAttrs(state.attributes, [&] {
        return parser.emitError(parser.getNameLoc());
      })))
    return failure();
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.attributes.set("operandSegmentSizes",
                         parser.getBuilder().getDenseI32ArrayAttr(sizes));
  return success();
}

/// What may follow the lists, in any order: dictionaries, `label(%x)`,
/// `label = %x : type`, and `attribute = value`.
ParseResult SpecParser::parseTrailing() {
  SmallVector<StringRef, 12> words;
  for (const OperandSpec &group : spec.operands)
    if (group.clause == "after")
      words.push_back(getLabelWord(group));
  if (!words.empty())
    for (const AttrSpec &attribute : spec.attrs)
      words.push_back(attribute.key);
  while (true) {
    SMLoc loc = parser.getCurrentLocation();
    StringRef word;
    size_t first = items.size();
    ParseResult result = success();
    if (succeeded(parser.parseOptionalLBrace()))
      result = parseDictionary();
    else if (failed(parser.parseOptionalKeyword(&word, words)))
      break;
    else if (spec.findAttr(word))
      result = parseAttribute(word, loc);
    else
      result = failure(
          parseWord(word, "after") ||
          (succeeded(parser.parseOptionalColon()) && parseTypes(first)));
    if (result)
      return failure();
  }
  auto trailing = MutableArrayRef(items).drop_until(
      [](const Item &item) { return item.clause == "after"; });
  llvm::sort(trailing, [&](const Item &a, const Item &b) {
    return llvm::find(words, a.label) < llvm::find(words, b.label);
  });
  return success();
}

ParseResult SpecParser::parse() {
  auto parseDictionaryIfAny = [&] {
    return succeeded(parser.parseOptionalLBrace()) && parseDictionary();
  };
  auto parseClause = [&](StringRef clause) {
    return succeeded(parser.parseOptionalKeyword(clause)) &&
           (parser.parseLParen() || parseList(clause));
  };
  if (parseDictionaryIfAny() ||
      (succeeded(parser.parseOptionalLParen()) && parseList("")) ||
      parseClause("ins") || parseClause("outs") || parseTrailing())
    return failure();
  for (StringRef clause : {"", "ins", "outs", "after"})
    if (assignClause(clause))
      return failure();
  return failure(parser.parseOptionalArrowTypeList(state.types) || resolve());
}

ParseResult pto::parseBySpec(OpAsmParser &parser, OperationState &state,
                             const OpSpec &spec) {
  return SpecParser(parser, state, spec).parse();
}

/// Prints the operands of one clause, each run of them followed by its types.
static void printClause(OpAsmPrinter &printer, const Instruction &op,
                        StringRef clause) {
  SmallVector<Type> pending;
  auto printTypes = [&] {
    if (!pending.empty())
      printer << " : " << TypeRange(pending);
    pending.clear();
  };
  StringRef openLabel;
  bool opened = false, afterVariadic = false;
  for (unsigned index : getClause(op.spec(), clause)) {
    const OperandSpec &group = op.spec().operands[index];
    OperandRange values = op.operand(index).values();
    if (values.empty()) {
      if (afterVariadic && group.accepts(pending.back()))
        printer << " no_" << group.name;
      continue;
    }
    if (clause == "after") {
      printer << " " << group.label << values;
      if (group.label.ends_with("("))
        printer << ")";
      else
        printer << " : " << values.getTypes();
      continue;
    }
    bool sameLabel = !openLabel.empty() && group.label == openLabel;
    if (!openLabel.empty() && !sameLabel)
      printer << ")";
    openLabel = group.label.ends_with("(") ? StringRef(group.label) : "";
    if (group.label.ends_with(" "))
      printTypes();
    if (!std::exchange(opened, true))
      printer << (clause.empty() ? "" : " ") << clause << "(";
    else
      printer << (group.label.ends_with(" ") && !group.label.contains('=')
                      ? " "
                      : ", ");
    printer << (sameLabel ? "" : StringRef(group.label)) << values;
    llvm::append_range(pending, values.getTypes());
    afterVariadic = group.arity == Arity::Variadic;
  }
  printer << (openLabel.empty() ? "" : ")");
  printTypes();
  printer << (opened ? ")" : "");
}

void pto::printBySpec(OpAsmPrinter &printer, Operation *operation) {
  Instruction op(operation, Chip::getDefault());
  for (StringRef clause : {"", "ins", "outs"})
    printClause(printer, op, clause);
  NamedAttrList attrs(operation->getDiscardableAttrDictionary());
  for (unsigned index = 0; index < op.spec().attrs.size(); ++index)
    if (AttrValue attribute = op.attr(index); attribute.get())
      attrs.append(attribute.name(), attribute.get());
  printer.printOptionalAttrDict(attrs);
  printClause(printer, op, "after");
  printer.printOptionalArrowTypeList(operation->getResultTypes());
}
