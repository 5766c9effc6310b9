//===- Specs.cpp - Generates an OpSpec for each op record -----------------===//

#include "Examples.h"
#include "Rules.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;

namespace {
/// Writes the spec of one op as a C++ constant.
class SpecWriter {
public:
  SpecWriter(const Record &op, raw_ostream &os)
      : op(op), os(os), operands(op.getValueAsListOfDefs("operands")),
        attributes(op.getValueAsListOfDefs("attrs")) {}

  void write();

private:
  void writeOperands();
  void writeAttributes();
  void checkCall(StringRef call) const;
  std::string findOperand(StringRef name) const;
  std::string getElements(StringRef chip) const;
  std::string choose(StringRef field, StringRef format) const;
  void writeFunction(StringRef field, StringRef result, StringRef body,
                     StringRef parameters = "");

  const Record &op;
  raw_ostream &os;
  std::vector<const Record *> operands, attributes;
};
} // namespace

void SpecWriter::writeOperands() {
  os << "static constexpr std::array<OperandSpec, " << operands.size()
     << "> operandsOf" << op.getName() << " = {{\n";
  for (const Record *group : operands) {
    const Record *kind = group->getValueAsDef("kind");
    std::string build = "nullptr";
    if (StringRef call = kind->getValueAsString("builderCall");
        call.consume_front("$_builder"))
      build = ("[](Builder &builder) -> Type { return builder" + call + "; }")
                  .str();
    os << formatv(
        "  {{\"{0}\", \"{1}\", \"{2}\", Arity::{3}, {6}, "
        "[](Type type) {{ return {4}; }, {5}},\n",
        group->getValueAsString("name"), group->getValueAsString("clause"),
        group->getValueAsString("label"), group->getValueAsString("arity"),
        kind->getValueAsString("test"), build,
        group->getValueAsBit("comesLast"));
  }
  os << "}};\n";
  std::vector<StringRef> former = op.getValueAsListOfStrings("formerOrder");
  os << "static constexpr std::array<unsigned, " << former.size()
     << "> formerOrderOf" << op.getName() << " = {";
  interleaveComma(former, os, [&](StringRef name) { os << findOperand(name); });
  os << "};\n";
}

void SpecWriter::writeAttributes() {
  os << "static constexpr std::array<AttrSpec, " << attributes.size()
     << "> attrsOf" << op.getName() << " = {{\n";
  for (const Record *attribute : attributes) {
    StringRef mode = attribute->getValueAsString("enumName");
    os << formatv("  {{\"{0}\", \"{1}\", \"{2}\", {3}{4}, {5}},\n",
                  attribute->getValueAsString("name"),
                  attribute->getValueAsString("key"),
                  attribute->getValueAsString("default"),
                  mode.empty() ? "nullptr" : "&enums::", mode,
                  attribute->getValueAsBit("actsElsewhere"));
  }
  os << "}};\n";
}

/// The index of an operand; -1 for the empty name.
std::string SpecWriter::findOperand(StringRef name) const {
  for (auto [index, group] : enumerate(operands))
    if (group->getValueAsString("name") == name)
      return std::to_string(index);
  if (!name.empty())
    PrintFatalError(&op, "there is no operand named '" + name + "'");
  return "-1";
}

/// Refuses a `$name:form` that lib/Conversion/Calls.cpp would not know.
void SpecWriter::checkCall(StringRef call) const {
  static const Regex variable("\\$([[:alnum:]_]*)(:([[:alnum:]_]*))?([#&]?)");
  for (SmallVector<StringRef> match; variable.match(call, &match);
       call = call.substr(match[0].end() - call.begin())) {
    StringRef name = match[1], form = match[3];
    auto isNamed = [&](const Record *field) {
      return field->getValueAsString("name") == name;
    };
    SmallVector<StringRef> forms = {""};
    if (any_of(operands, isNamed) ||
        (name == "result" && !op.getValueAsDag("results")->arg_empty()))
      forms.append({"type", "element", "bits", "size", "common", "pointer",
                    "rows", "cols", "subscripts", "or0", "epilogue"});
    else if (any_of(attributes, isNamed))
      forms.append({"always", "int", "hint"});
    else if (!name.empty() || match[4].empty())
      PrintFatalError(&op, "the call names '$" + name +
                               "', which is no operand or attribute");
    if (!is_contained(forms, form))
      PrintFatalError(&op, "'$" + name + "' has no form ':" + form + "'");
  }
}

std::string SpecWriter::getElements(StringRef chip) const {
  SmallVector<std::string> names;
  for (const Record *element : op.getValueAsListOfDefs(chip))
    names.push_back(("Element::" + element->getName().drop_front()).str());
  return "{" + join(names, ", ") + "}";
}

/// Statements that return the first alternative of `field` that holds.
std::string SpecWriter::choose(StringRef field, StringRef format) const {
  std::string body;
  auto spell = [&](StringRef value) {
    return formatv(format.data(), value).str();
  };
  for (const Record *when : op.getValueAsListOfDefs((field + "When").str()))
    body +=
        formatv("if ({0}) return {1}; ", when->getValueAsString("condition"),
                spell(when->getValueAsString("result")));
  return body + "return " + spell(op.getValueAsString(field)) + ";";
}

void SpecWriter::writeFunction(StringRef field, StringRef result,
                               StringRef body, StringRef parameters) {
  // All on one line, so that the compiler blames the record for a slip.
  SMLoc at = op.getLoc().front();
  os << formatv("#line {0} \"{1}\"\n", SrcMgr.FindLineNumber(at),
                SrcMgr.getMemoryBuffer(SrcMgr.FindBufferContainingLoc(at))
                    ->getBufferIdentifier());
  os << formatv(
      "  .{0} = [](const Instruction &op{1}) -> {2} {{ PTO_RECORD_SCOPE;",
      field, parameters, result);
  auto declare = [&](ArrayRef<const Record *> records, StringRef accessor) {
    for (auto [index, record] : enumerate(records))
      if (StringRef name = record->getValueAsString("name");
          body.contains(name))
        os << formatv(" [[maybe_unused]] auto {0} = op.{1}({2});", name,
                      accessor, index);
  };
  declare(operands, "operand");
  declare(attributes, "attr");
  os << " " << replaceAll(body, "\n", " ") << " },\n";
}

void SpecWriter::write() {
  writeOperands();
  writeAttributes();
  std::string apart = "0", flags = "FlagSet()", roles;
  for (StringRef name : op.getValueAsListOfStrings("apart"))
    apart += " | 1U << " + findOperand(name);
  auto getMask = [&](StringRef field) {
    std::string mask;
    for (const Record *when : op.getValueAsListOfDefs(field))
      mask += formatv(" | unsigned(bool({0})) << {1}",
                      when->getValueAsString("condition"),
                      findOperand(when->getValueAsString("result")));
    return mask;
  };
  std::string adaptations;
  for (const Record *each : op.getValueAsListOfDefs("adaptations"))
    adaptations += formatv(
        "if (which == {0} && ({1})) return {{Adaptation::{2}, \"{3}\", {4}}; ",
        findOperand(each->getValueAsString("operand")),
        each->getValueAsString("condition"), each->getValueAsString("kind"),
        each->getValueAsString("cause"),
        findOperand(each->getValueAsString("model")));
  std::string overloads;
  for (const Record *each : op.getValueAsListOfDefs("onSimulator"))
    overloads += formatv("if ({0}) return \"{1}\"; ",
                         each->getValueAsString("condition"),
                         each->getValueAsString("result"));
  for (const Record *when : op.getValueAsListOfDefs("ownFlags"))
    flags += formatv(" | ({0} ? {1} : 0)",
                     "bool(" + when->getValueAsString("condition") + ")",
                     when->getValueAsString("result"));
  for (auto [index, group] : enumerate(operands))
    roles += formatv("if (which == {0}) return {1}; ", index,
                     group->getValueAsString("role"));
  checkCall(op.getValueAsString("call"));
  for (const Record *when : op.getValueAsListOfDefs("callWhen"))
    checkCall(when->getValueAsString("result"));
  StringRef scratch = op.getValueAsString("scratch");
  std::vector<StringRef> tied = op.getValueAsListOfStrings("tied");
  if (!tied.empty() && tied.size() != 2)
    PrintFatalError(&op, "expected two tied operands, or none");
  tied.resize(2);
  std::vector<StringRef> window = op.getValueAsListOfStrings("window");
  if (!window.empty() && window.size() != 3)
    PrintFatalError(&op, "expected a window of three operands, or none");
  window.resize(3);
  StringRef binding = op.getValueAsString("binding");
  if (op.getValueAsString("bound").empty() != (binding == "None"))
    PrintFatalError(&op, "expected 'bound' and 'binding' together");

  os << formatv("extern constinit const OpSpec specOf{0} = {{\n"
                "  .operands = operandsOf{0}, .attrs = attrsOf{0},\n"
                "  .formerOrder = formerOrderOf{0},\n"
                "  .elements = {{{{{1}, {2}}},\n",
                op.getName(), getElements("a3"), getElements("a5"));
  for (StringRef field : {"typed", "bound", "elementOffset"})
    os << "  ." << field << " = " << findOperand(op.getValueAsString(field))
       << ",\n";
  os << formatv(
      "  .scratch = {0}, .tied = {{{1}, {2}}, .window = {{{8}},\n"
      "  .fixedScratchBytes = {3}, .sync = SyncKind::{4},\n"
      "  .binding = Binding::{5}, .keepsLayout = {6}, .hasAdaptations = {7},\n",
      findOperand(scratch.empty() ? "" : "tmp"), findOperand(tied[0]),
      findOperand(tied[1]), op.getValueAsInt("fixedScratchBytes"),
      op.getValueAsString("sync"), binding, op.getValueAsBit("keepsLayout"),
      !adaptations.empty(),
      join(map_range(window, [&](StringRef name) { return findOperand(name); }),
           ", "));
  for (StringRef field :
       {"resizes", "onlyComputes", "holdsAddresses", "isFifoOp",
        "isMadeByPasses", "isPure", "readsOnlyValid"})
    os << "  ." << field << " = " << op.getValueAsBit(field) << ",\n";
  std::string calls = choose("call", "\"{0}\"");
  os << "  .asksAddresses = "
     << Regex("(mayOverlap|overlap|sharesAddress)\\(").match(calls) << ",\n";
  auto writeTest = [&](StringRef member, StringRef field) {
    writeFunction(member, "bool",
                  ("return bool(" + op.getValueAsString(field) + ");").str());
  };
  writeTest("isAtomic", "atomic");
  for (StringRef field :
       {"walksInOrder", "usesSimt", "usesLibraryScratch", "startsWithBarrier",
        "needsStaticValidShapes", "onlyTies"})
    writeTest(field, field);
  writeFunction("getApart", "unsigned",
                "return " + apart + getMask("apartWhen") + ";");
  writeFunction("getOnScalarPipe", "unsigned",
                "return 0" + getMask("onScalarPipe") + ";");
  writeFunction("getOwnEventIds", "unsigned",
                ("return " + op.getValueAsString("ownEventIds") + ";").str());
  writeFunction("getAdaptation", "Adaptation", adaptations + "return {};",
                ", unsigned which");
  writeFunction("obeysRules", "bool", "return " + getRuleCode(op) + ";");
  writeFunction("getRole", "Role", roles + "return None;", ", unsigned which");
  writeFunction("getPipes", "Pipes", choose("pipes", "{{{0}}"));
  writeFunction("getOwnFlags", "FlagSet", "return " + flags + ";");
  writeFunction("getScratchType", "TileBufType",
                ("return " + (scratch.empty() ? "{}" : scratch) + ";").str());
  writeTest("mayOmitScratch", "scratchIsOptional");
  writeFunction("getCall", "StringRef", calls);
  writeFunction("getOverload", "StringRef", overloads + "return {};");
  writeFunction(
      "getWork", "Work",
      formatv("using enum VectorInstruction; return {{{{{0}}, {{{1}}, {2}};",
              op.getValueAsString("work"), op.getValueAsString("workPerRow"),
              op.getValueAsString("scalarWork"))
          .str());
  writeFunction("getAudience", "Audience",
                ("return " + op.getValueAsString("audience") + ";").str());
  writeFunction("getFill", "Fill",
                ("return " + op.getValueAsString("fills") + ";").str());
  os << "};\n\n";
}

static void emitSpecs(const RecordKeeper &records, raw_ostream &os) {
  for (const Record *op : records.getAllDerivedDefinitions("PTO_Op"))
    SpecWriter(*op, os).write();
}

static TableGen::Emitter::Opt specs("gen-specs", emitSpecs,
                                    "Define the spec of each op");
