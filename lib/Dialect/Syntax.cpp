//===- Syntax.cpp - The operand-list syntax that most ops share -----------===//
//
// The text gives lists of operands; the record says which slots each list may
// fill. Optional slots are told apart by label, by type and by count.
//
//===----------------------------------------------------------------------===//

#include "pto/Dialect/Syntax.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Instruction.h"

using namespace mlir;
using namespace mlir::pto;

static StringRef getLabelWord(const SlotSpec &slot) {
  return slot.label.rtrim(" =(");
}

/// The slots of one clause, in the order of the text.
static SmallVector<unsigned, 8> getClause(const OpSpec &spec,
                                          StringRef clause) {
  SmallVector<unsigned, 8> slots;
  for (bool last : {false, true})
    for (auto [index, slot] : llvm::enumerate(spec.slots))
      if (slot.comesLast == last && slot.clause == clause)
        slots.push_back(index);
  return slots;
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
    int slot = -1;
  };

  ParseResult parseList(StringRef clause, StringRef label = "");
  ParseResult parseWord(StringRef word, StringRef clause);
  ParseResult parseTypes(size_t first);
  ParseResult parseSetting(StringRef key, SMLoc loc);
  ParseResult parseSettings();
  ParseResult parseTrailing();
  bool assign(ArrayRef<unsigned> slots, MutableArrayRef<Item> rest);
  ParseResult assignClause(StringRef clause);
  ParseResult resolve();

  OpAsmParser &parser;
  OperationState &state;
  const OpSpec &spec;
  SmallVector<Item, 8> items;
  /// Slots that the text leaves empty by `no_NAME`, a bit each.
  unsigned omitted = 0;
};
} // namespace

/// The rest of an attribute, after its key.
ParseResult SpecParser::parseSetting(StringRef key, SMLoc loc) {
  std::optional<unsigned> index = spec.findSetting(key);
  const SettingSpec *setting = index ? &spec.settings[*index] : nullptr;
  StringRef name = setting ? StringRef(setting->name) : key;
  if (name.empty() || state.attributes.get(name))
    return parser.emitError(loc, "expects each attribute once, found '")
           << key << "' again";
  Attribute value = parser.getBuilder().getUnitAttr();
  if (succeeded(parser.parseOptionalEqual()) &&
      (setting && setting->mode ? parseMode(parser, value, *setting->mode)
                                : parser.parseAttribute(value)))
    return failure();
  state.addAttribute(name, value);
  return success();
}

/// The rest of a dictionary, after its `{`.
ParseResult SpecParser::parseSettings() {
  auto parseEntry = [&] {
    SMLoc loc = parser.getCurrentLocation();
    std::string key;
    return failure(parser.parseKeywordOrString(&key) || parseSetting(key, loc));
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

/// What follows a word in a list: a labelled operand or group, or nothing.
ParseResult SpecParser::parseWord(StringRef word, StringRef clause) {
  if (std::optional<unsigned> slot = spec.findSlot(word.substr(3));
      slot && word.starts_with("no_")) {
    omitted |= 1U << *slot;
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
      result = parseSettings();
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

/// Deals `rest` out to `slots` in order. An optional slot takes an operand if
/// it can, and a variadic one takes as few as it can.
bool SpecParser::assign(ArrayRef<unsigned> slots, MutableArrayRef<Item> rest) {
  if (slots.empty())
    return rest.empty();
  const SlotSpec &slot = spec.slots[slots.front()];
  auto take = [&](Item &item) {
    item.slot = int(slots.front());
    bool named = item.label == getLabelWord(slot) || item.label == slot.name;
    return (named || item.label.empty()) && !(omitted >> slots.front() & 1) &&
           (slot.arity == Arity::One || !item.type || slot.accepts(item.type));
  };
  for (size_t count = 1; count <= rest.size() && take(rest[count - 1]);
       ++count) {
    if (assign(slots.drop_front(), rest.drop_front(count)))
      return true;
    if (slot.arity != Arity::Variadic)
      break;
  }
  return slot.arity != Arity::One && assign(slots.drop_front(), rest);
}

ParseResult SpecParser::assignClause(StringRef clause) {
  SmallVector<unsigned, 8> slots = getClause(spec, clause);
  auto inClause = [&](const Item &item) { return item.clause == clause; };
  MutableArrayRef<Item> list =
      MutableArrayRef(items).drop_until(inClause).take_while(inClause);
  if (assign(slots, list))
    return success();
  InFlightDiagnostic error = parser.emitError(parser.getNameLoc(), "expects ")
                             << clause << "(";
  llvm::interleaveComma(slots, error, [&](unsigned index) {
    const SlotSpec &slot = spec.slots[index];
    error << slot.name
          << (slot.arity == Arity::Optional   ? "?"
              : slot.arity == Arity::Variadic ? "..."
                                              : "");
  });
  return error << "), found " << list.size() << " operands that do not fit";
}

ParseResult SpecParser::resolve() {
  SmallVector<int32_t, 8> sizes(spec.slots.size());
  for (auto [index, slot] : llvm::enumerate(spec.slots)) {
    for (Item &item : items) {
      if (item.slot != int(index))
        continue;
      if (!item.type && !slot.buildType)
        return parser.emitError(item.operand.location, "expects a type for ")
               << item.operand.name;
      if (parser.resolveOperand(item.operand,
                                item.type ? item.type
                                          : slot.buildType(parser.getBuilder()),
                                state.operands))
        return failure();
      ++sizes[index];
    }
  }
  // Creating the op would silently drop a setting of the wrong kind.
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
/// `label = %x : type`, and `setting = value`.
ParseResult SpecParser::parseTrailing() {
  SmallVector<StringRef, 12> words;
  for (const SlotSpec &slot : spec.slots)
    if (slot.clause == "after")
      words.push_back(getLabelWord(slot));
  if (!words.empty())
    for (const SettingSpec &setting : spec.settings)
      words.push_back(setting.key);
  while (true) {
    SMLoc loc = parser.getCurrentLocation();
    StringRef word;
    size_t first = items.size();
    ParseResult result = success();
    if (succeeded(parser.parseOptionalLBrace()))
      result = parseSettings();
    else if (failed(parser.parseOptionalKeyword(&word, words)))
      break;
    else if (spec.findSetting(word))
      result = parseSetting(word, loc);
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
  auto parseSettingsIfAny = [&] {
    return succeeded(parser.parseOptionalLBrace()) && parseSettings();
  };
  auto parseClause = [&](StringRef clause) {
    return succeeded(parser.parseOptionalKeyword(clause)) &&
           (parser.parseLParen() || parseList(clause));
  };
  if (parseSettingsIfAny() ||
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
  StringRef group;
  bool opened = false, afterVariadic = false;
  for (unsigned index : getClause(op.spec(), clause)) {
    const SlotSpec &slot = op.spec().slots[index];
    OperandRange values = op.operand(index).values();
    if (values.empty()) {
      if (afterVariadic && slot.accepts(pending.back()))
        printer << " no_" << slot.name;
      continue;
    }
    if (clause == "after") {
      printer << " " << slot.label << values;
      if (slot.label.ends_with("("))
        printer << ")";
      else
        printer << " : " << values.getTypes();
      continue;
    }
    bool sameGroup = !group.empty() && slot.label == group;
    if (!group.empty() && !sameGroup)
      printer << ")";
    group = slot.label.ends_with("(") ? StringRef(slot.label) : "";
    if (slot.label.ends_with(" "))
      printTypes();
    if (!std::exchange(opened, true))
      printer << (clause.empty() ? "" : " ") << clause << "(";
    else
      printer << (slot.label.ends_with(" ") && !slot.label.contains('=')
                      ? " "
                      : ", ");
    printer << (sameGroup ? "" : StringRef(slot.label)) << values;
    llvm::append_range(pending, values.getTypes());
    afterVariadic = slot.arity == Arity::Variadic;
  }
  printer << (group.empty() ? "" : ")");
  printTypes();
  printer << (opened ? ")" : "");
}

void pto::printBySpec(OpAsmPrinter &printer, Operation *operation) {
  Instruction op(operation, Chip::get(Arch::A3));
  for (StringRef clause : {"", "ins", "outs"})
    printClause(printer, op, clause);
  NamedAttrList attrs(operation->getDiscardableAttrDictionary());
  for (unsigned index = 0; index < op.spec().settings.size(); ++index)
    if (Setting setting = op.setting(index); setting.attr())
      attrs.append(setting.name(), setting.attr());
  printer.printOptionalAttrDict(attrs);
  printClause(printer, op, "after");
  printer.printOptionalArrowTypeList(operation->getResultTypes());
}

Attribute pto::adaptProperties(Attribute properties, const OpSpec &spec,
                               function_ref<InFlightDiagnostic()> emitError) {
  auto given = dyn_cast<DictionaryAttr>(properties);
  if (!given)
    return properties;
  NamedAttrList adapted;
  for (NamedAttribute property : given) {
    StringRef name = property.getName();
    auto sizes = dyn_cast<DenseI32ArrayAttr>(property.getValue());
    if (std::optional<unsigned> index = spec.findSetting(name)) {
      adapted.set(spec.settings[*index].name, property.getValue());
    } else if (sizes && (name == "operandSegmentSizes" ||
                         name == "operand_segment_sizes")) {
      // Groups that later releases added come last.
      SmallVector<int32_t> padded(sizes.asArrayRef());
      padded.resize(std::max(padded.size(), spec.slots.size()));
      adapted.set(name, DenseI32ArrayAttr::get(given.getContext(), padded));
    } else {
      InFlightDiagnostic error = emitError();
      Location loc = error.getUnderlyingDiagnostic()->getLocation();
      error.abandon();
      if (failed(reportUnknownAttribute(loc, name, &spec)))
        return {};
    }
  }
  return adapted.getDictionary(given.getContext());
}
