//===- Calls.cpp - Expands the C++ that an op's record gives --------------===//
//
// A record's `call` is statements separated by `;`. If the op has a result, the
// first initialises it, or with a leading `&` is what it refers to. In them:
//
//   $x            an operand, the result, or the value of an attribute
//   $#x           a new variable
//   $&f           the name f, which Helpers.cpp defines
//   $x:type       an operand's C++ type; also :element, :bits and :size
//   $x:rows       the rows of a tile's C++ type; also :cols
//   $x:common     one type for all the views of $x, which then take it on
//   $x:pointer    a pointer, or the address of a view
//   $x:subscripts each value in brackets
//   $x:or0        0 if the operand is absent
//   $x:epilogue   the fixpipe parameters of a pipe
//   $x:always     an attribute even at its default; :int also spells it 0 or 1
//   $x:hint       a case of an enumeration that Helpers.cpp defines
//
// An absent operand or attribute goes, with its comma. So do trailing template
// arguments that C++ would deduce or default.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/IR/Matchers.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Naming/Identifiers.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
class Expander {
public:
  Expander(Lowering &lowering, const Instruction &op)
      : lowering(lowering), writer(lowering.writer), op(op) {}

  Code expand(StringRef text);
  /// Writes `text` as a call if it is just that, and else returns null.
  Operation *writeCall(StringRef text);

  /// The variables that the last statement declares, and their suffixes.
  SmallVector<std::pair<Value, StringRef>, 1> declared;

private:
  /// These return whether the text must stay even at the end of a template
  /// list.
  bool expandVariable(StringRef name, StringRef form);
  bool expandOperand(ValueRange values, StringRef form);
  bool expandAttribute(AttrValue attribute, StringRef form);

  /// A view of 4-bit floats reaches a transfer in the unit that pto-isa counts.
  bool isCopiedFp4(Value value) {
    auto view = dyn_cast<ViewType>(value.getType());
    return view && isFp4(view.getElementType()) && op.spec().keepsLayout;
  }
  const View &getFp4View(Value view);
  Value get(Value value) {
    return isCopiedFp4(value) ? getFp4View(value).object : lowering.get(value);
  }

  Lowering &lowering;
  Writer &writer;
  const Instruction &op;
  Code code;
  SmallVector<std::pair<Value, StringRef>, 2> locals;
  const CppType *commonType = nullptr;
  llvm::SmallDenseMap<Value, View, 1> fp4Views;
  /// By operand.
  llvm::SmallDenseMap<unsigned, std::pair<Value, const CppType *>, 2> aliases;
};
} // namespace

static StringRef takeWord(StringRef &text) {
  StringRef word =
      text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  text = text.drop_front(word.size());
  return word;
}

const View &Expander::getFp4View(Value view) {
  auto [entry, isNew] = fp4Views.try_emplace(view);
  if (isNew)
    entry->second = lowering.countSingly(
        view,
        lowering.module.handles.findFp4Unit(view, op).value_or(Fp4Unit::Pairs));
  return entry->second;
}

bool Expander::expandOperand(ValueRange values, StringRef form) {
  if (form == "size" || (form == "or0" && values.empty())) {
    code << int64_t(values.size());
  } else if (form == "common") {
    auto isLikeFirst = [&](Value each) {
      return &lowering.getTypeOf(each) == &lowering.getTypeOf(values.front());
    };
    commonType = llvm::all_of(values, isLikeFirst)
                     ? &lowering.getTypeOf(values.front())
                     : &lowering.module.types.getPlain(
                           lowering.module.getType(values.front())->definition);
    code << commonType->name;
  } else if (form == "epilogue") {
    auto epilogue = values.front().getDefiningOp()->getAttrOfType<EpilogueAttr>(
        "acc_push_epilogue");
    code << "FixpipeParams<" << epilogue.getLayout().getChoice()->cpp << ", "
         << epilogue.getQuant().getChoice()->cpp << ", "
         << epilogue.getRelu().getChoice()->cpp << ">";
  } else {
    for (auto [index, value] : llvm::enumerate(values)) {
      code << (form == "subscripts" ? "[" : index ? ", " : "");
      if (form == "type")
        code << (isCopiedFp4(value) ? getFp4View(value).type->name
                                    : lowering.getTypeOf(value).name);
      else if (form == "element")
        code
            << lowering.module.types.get(getElementType(value.getType()))->name;
      else if (form == "rows")
        code << cast<TileBufType>(value.getType())->rows;
      else if (form == "cols")
        code << lowering.module.handles.getStorageType(value)->cols;
      else if (form == "bits")
        code << int64_t(getIntegerWidth(value.getType()));
      else if (form == "pointer")
        code << lowering.getPointer(value);
      else if (commonType && values.size() > 1)
        code << lowering.getObject(value, *commonType);
      else
        code << get(value);
      code << (form == "subscripts" ? "]" : "");
    }
  }
  return form != "type";
}

bool Expander::expandAttribute(AttrValue attribute, StringRef form) {
  Attribute attr = attribute.get();
  if (!attribute.hasValue())
    return false;
  if (const EnumCase *choice = attribute.choice()) {
    if (form == "hint")
      useHelper(lowering.module.types, choice->cpp.split(':').first);
    code << choice->cpp;
  } else if (auto text = dyn_cast_if_present<StringAttr>(attr)) {
    std::string literal = "\"";
    appendInert(literal, text, /*inString=*/true);
    code << writer.literal(lowering.module.types.getPlain("Format").type,
                           literal + "\"");
  } else if (auto type = dyn_cast_if_present<TypeAttr>(attr)) {
    code << lowering.module.types.get(type.getValue())->name;
  } else if (auto path = dyn_cast_if_present<DenseI64ArrayAttr>(attr)) {
    for (auto [index, field] : llvm::enumerate(path.asArrayRef()))
      code << (index ? ".f" : "f") << field;
  } else if (attribute.isSwitch() && form != "int") {
    code << (attribute.value() ? "true" : "false");
  } else {
    code << attribute.value();
  }
  return attribute || !form.empty();
}

/// The helper that takes a scalar to or from bf16 on its way to the element
/// type of `op`, since the device has no such cast; empty if none is needed.
static StringRef findCast(const Instruction &op, Operand scalar) {
  if (scalar.name() != "scalar" || !scalar || !scalar.type().isIntOrFloat() ||
      op.spec().typed < 0 || matchPattern(scalar.value(), m_Constant()))
    return "";
  Operand tile = op.operand(op.spec().typed);
  if (!tile.isTile() || tile.elementType().isBF16() == scalar.type().isBF16())
    return "";
  return scalar.type().isBF16() ? "ptoas_from_bf16" : "ptoas_to_bf16";
}

bool Expander::expandVariable(StringRef name, StringRef form) {
  if (std::optional<unsigned> index = op.spec().findOperand(name)) {
    if (StringRef cast = form.empty() ? findCast(op, op.operand(*index)) : "";
        !cast.empty()) {
      code << useHelper(lowering.module.types, cast) << "("
           << lowering.get(op.operand(*index).value()) << ")";
      return true;
    }
    Adaptation adaptation = op.adaptation(*index);
    if (!adaptation.isAlias() || !(form.empty() || form == "type"))
      return expandOperand(op.operand(*index).values(), form);
    auto &[object, type] = aliases[*index];
    if (!object)
      std::tie(object, type) = lowering.makeAlias(op, *index);
    form.empty() ? code << object : code << type->name;
    return form.empty();
  }
  if (name == "result")
    return expandOperand(op->getResults(), form);
  return expandAttribute(op.attr(name), form);
}

Code Expander::expand(StringRef text) {
  declared.clear();
  // Within a template list: where it opens, and where it may be cut.
  size_t opening = StringRef::npos, needed = 0;
  while (!text.empty()) {
    StringRef plain = text.take_until([&](char c) {
      return c == '$' || c == '{' || (c == '>' && opening != StringRef::npos);
    });
    text = text.drop_front(plain.size());
    if (size_t end = plain.find_last_not_of(", "); end != StringRef::npos)
      needed = code.text.size() + end + 1;
    code << plain;
    if (text.consume_front("{")) {
      code << "{{";
    } else if (text.consume_front(">")) {
      code.text.resize(needed == opening + 1 ? opening : needed);
      code << (needed == opening + 1 ? "" : ">");
      opening = StringRef::npos;
    } else if (text.consume_front("$&")) {
      code << useHelper(lowering.module.types, takeWord(text));
    } else if (text.consume_front("$#")) {
      StringRef name = takeWord(text);
      auto *local =
          llvm::find_if(locals, [&](auto l) { return l.second == name; });
      if (local == locals.end()) {
        local = &locals.emplace_back(
            writer.reserve(lowering.module.types.getPlain("auto").type), name);
        declared.push_back(*local);
      }
      code << local->first;
    } else if (text.consume_front("$")) {
      if (plain.ends_with("<"))
        opening = code.text.size() - 1;
      StringRef name = takeWord(text);
      StringRef form = text.consume_front(":") ? takeWord(text) : "";
      size_t before = code.text.size();
      bool isNeeded = expandVariable(name, form);
      if (code.text.size() > before)
        needed = isNeeded ? code.text.size() : needed;
      else if (!text.starts_with("$") && !text.consume_front(", ") &&
               code.text.ends_with(", "))
        code.text.pop_back_n(2);
    }
  }
  return std::exchange(code, {});
}

/// Splits at the commas outside brackets; fails if a bracket closes that is not
/// open.
static bool splitList(StringRef text, SmallVectorImpl<StringRef> &items) {
  int depth = 0;
  const char *start = text.begin();
  for (const char &c : text) {
    if (c == '(' || c == '<' || c == '{' || c == '[')
      ++depth;
    else if ((c == ')' || c == '>' || c == '}' || c == ']') && --depth < 0)
      return false;
    else if (c == ',' && depth == 0) {
      items.push_back(StringRef(start, &c - start).ltrim(' '));
      start = &c + 1;
    }
  }
  if (start != text.end())
    items.push_back(StringRef(start, text.end() - start).ltrim(' '));
  return depth == 0;
}

Operation *Expander::writeCall(StringRef text) {
  auto [head, list] = text.split('(');
  StringRef name = head.take_until([](char c) { return c == '<'; });
  name.consume_front("$&");
  SmallVector<StringRef, 8> items, templateArguments;
  if (name.empty() || text.contains("$#") || !list.consume_back(")") ||
      !llvm::all_of(name,
                    [](char c) { return isWordCharacter(c) || c == ':'; }) ||
      (head.contains('<') && !head.ends_with(">")) || !splitList(list, items))
    return nullptr;
  Code callee = expand(head);
  splitList(
      callee.text.str().split('<').second.drop_back(callee.text.ends_with(">")),
      templateArguments);
  SmallVector<Code, 4> arguments;
  for (StringRef item : items) {
    Code argument = expand(item);
    // An operand with several values gives an argument for each.
    if (argument.values.size() > 1 &&
        argument.text.size() == 4 * argument.values.size() - 2 &&
        argument.text.count(", ") == argument.values.size() - 1)
      for (Value value : argument.values)
        arguments.emplace_back() << value;
    else if (!argument.text.empty())
      arguments.push_back(std::move(argument));
  }
  return writer.callStatement(name, arguments, templateArguments);
}

LogicalResult Lowering::lowerByRecord(const Instruction &op) {
  StringRef text = op.spec().getCall(op);
  if (text.empty() && op.sync() != SyncKind::Barrier)
    return op->emitOpError("must be normalised before it is lowered");
  if (StringRef name = op.spec().getOverload(op); !name.empty())
    module.overloads.insert(name);
  Expander expander(*this, op);
  for (StringRef statement; !text.empty();) {
    bool first = statement.empty();
    std::tie(statement, text) = text.split(';');
    if (first && op->getNumResults()) {
      Value result = op->getResult(0);
      const CppType *type = module.getType(result);
      if (!type)
        return failure();
      if (statement.consume_front("&"))
        type = &module.types.getPlain(type->name + "&");
      Code code = expander.expand(statement);
      bool removable = op.spec().onlyComputes;
      if (!removable && text.empty() && result.use_empty()) {
        writer.statement(code, Mark::TileCall);
        continue;
      }
      values[result] = writer.declare(result, *type, code);
      if (!removable)
        writer.keep(values[result]);
      continue;
    }
    Operation *emitted = expander.writeCall(statement);
    if (!emitted)
      emitted = writer.statement(expander.expand(statement));
    bool isTileCall = llvm::isUpper(statement.front()) || !op.pipes().empty();
    writer.mark(emitted, isTileCall ? Mark::TileCall : Mark::Statement);
    for (auto [variable, suffix] : expander.declared) {
      Value subject = op.getDestination();
      writer.setDeclaration(
          variable, {subject ? subject : op->getOperand(0), suffix}, emitted);
      writer.keep(variable);
    }
    if (auto note = dyn_cast_if_present<StringAttr>(
            op->getDiscardableAttr(noteAttrName)))
      writer.mark(emitted, Mark::Statement, note);
  }
  return success();
}
