//===- Calls.cpp - Expands the C++ that an op's record gives --------------===//
//
// A record's `call` is statements separated by `;`. If the op has a result, the
// first initialises it, or with a leading `&` is what it refers to. In them:
//
//   $x            an operand, the result, or the value of a setting
//   $#x           a new variable
//   $&f           the name f, which Helpers.cpp defines
//   $x:type       an operand's C++ type; also :element, :bits and :size
//   $x:common     one type for all the views of $x, which then take it on
//   $x:pointer    a pointer, or the address of a view
//   $x:subscripts each value in brackets
//   $x:or0        0 if the operand is absent
//   $x:epilogue   the fixpipe parameters of a pipe
//   $x:always     a setting even at its default; :int also spells it 0 or 1
//   $x:hint       a case of an enumeration that Helpers.cpp defines
//
// An absent operand or setting goes, with its comma. So do trailing template
// arguments that C++ would deduce or default.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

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

  /// The variables that the last statement declares, and their suffixes.
  SmallVector<std::pair<Value, StringRef>, 1> declared;

private:
  /// These return whether the text must stay even at the end of a template
  /// list.
  bool expandVariable(StringRef name, StringRef form);
  bool expandOperand(ValueRange values, StringRef form);
  bool expandSetting(Setting setting, StringRef form);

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
        view, findFp4Unit(view, op).value_or(Fp4Unit::Pairs));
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

bool Expander::expandSetting(Setting setting, StringRef form) {
  Attribute attr = setting.attr();
  if (!setting.hasValue())
    return false;
  if (const ModeCase *choice = setting.choice()) {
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
  } else if (setting.isSwitch() && form != "int") {
    code << (setting.value() ? "true" : "false");
  } else {
    code << setting.value();
  }
  return setting || !form.empty();
}

bool Expander::expandVariable(StringRef name, StringRef form) {
  if (std::optional<unsigned> slot = op.spec().findSlot(name))
    return expandOperand(op.operand(*slot).values(), form);
  if (name == "result")
    return expandOperand(op->getResults(), form);
  return expandSetting(op.setting(name), form);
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

/// Whether the op may go if its result is unused.
static bool onlyComputes(const Instruction &op) {
  for (unsigned slot = 0; slot < op.numSlots(); ++slot)
    if (writes(op.role(slot)) || op.operand(slot).isView())
      return false;
  return op.sync() == SyncKind::None;
}

/// The value after which the op's own variables are named.
static Value getSubject(const Instruction &op) {
  for (unsigned slot = 0; slot < op.numSlots(); ++slot)
    if (writes(op.role(slot)) && op.operand(slot))
      return op.operand(slot).value();
  return op->getOperand(0);
}

LogicalResult Lowering::lowerByRecord(const Instruction &op) {
  StringRef text = op.spec().getCall(op);
  if (text.empty() && op.sync() != SyncKind::Barrier)
    return op->emitOpError("must be normalised before it is lowered");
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
      bool removable = onlyComputes(op);
      if (!removable && text.empty() && result.use_empty()) {
        writer.statement(code, Mark::TileCall);
        continue;
      }
      values[result] = writer.declare(result, *type, code);
      if (!removable)
        writer.keep(values[result]);
      continue;
    }
    Code code = expander.expand(statement);
    bool isTileCall = llvm::isUpper(statement.front()) || !op.pipes().empty();
    Operation *emitted =
        writer.statement(code, isTileCall ? Mark::TileCall : Mark::Statement);
    for (auto [variable, suffix] : expander.declared) {
      writer.setDeclaration(variable, {getSubject(op), suffix}, emitted);
      writer.keep(variable);
    }
    if (auto note = dyn_cast_if_present<StringAttr>(
            op->getDiscardableAttr(noteAttrName)))
      writer.mark(emitted, Mark::Statement, note);
  }
  return success();
}
