//===- Specs.cpp - Generates an OpSpec for each op record -----------------===//

#include "Rules.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;

namespace {
/// Writes the spec of one op as a C++ constant.
class SpecWriter {
public:
  SpecWriter(const Record &op, raw_ostream &os)
      : op(op), os(os), slots(op.getValueAsListOfDefs("slots")),
        settings(op.getValueAsListOfDefs("settings")) {}

  void write();

private:
  void writeSlots();
  void writeSettings();
  std::string findSlot(StringRef name) const;
  std::string getElements(StringRef chip) const;
  std::string choose(StringRef field, StringRef format) const;
  void writeFunction(StringRef field, StringRef result, StringRef body,
                     StringRef parameters = "");

  const Record &op;
  raw_ostream &os;
  std::vector<const Record *> slots, settings;
};
} // namespace

void SpecWriter::writeSlots() {
  os << "static constexpr std::array<SlotSpec, " << slots.size() << "> slotsOf"
     << op.getName() << " = {{\n";
  for (const Record *slot : slots) {
    const Record *kind = slot->getValueAsDef("kind");
    std::string build = "nullptr";
    if (StringRef call = kind->getValueAsString("builderCall");
        call.consume_front("$_builder"))
      build = ("[](Builder &builder) -> Type { return builder" + call + "; }")
                  .str();
    os << formatv(
        "  {{\"{0}\", \"{1}\", \"{2}\", Arity::{3}, {6}, "
        "[](Type type) {{ return {4}; }, {5}},\n",
        slot->getValueAsString("name"), slot->getValueAsString("clause"),
        slot->getValueAsString("label"), slot->getValueAsString("arity"),
        kind->getValueAsString("test"), build,
        slot->getValueAsBit("comesLast"));
  }
  os << "}};\n";
  std::vector<StringRef> former = op.getValueAsListOfStrings("formerOrder");
  os << "static constexpr std::array<unsigned, " << former.size()
     << "> formerOrderOf" << op.getName() << " = {";
  interleaveComma(former, os, [&](StringRef name) { os << findSlot(name); });
  os << "};\n";
}

void SpecWriter::writeSettings() {
  os << "static constexpr std::array<SettingSpec, " << settings.size()
     << "> settingsOf" << op.getName() << " = {{\n";
  for (const Record *setting : settings) {
    StringRef mode = setting->getValueAsString("modeName");
    os << formatv("  {{\"{0}\", \"{1}\", \"{2}\", {3}{4}, {5}},\n",
                  setting->getValueAsString("name"),
                  setting->getValueAsString("key"),
                  setting->getValueAsString("default"),
                  mode.empty() ? "nullptr" : "&modes::", mode,
                  setting->getValueAsBit("actsElsewhere"));
  }
  os << "}};\n";
}

/// The index of a slot; -1 for the empty name.
std::string SpecWriter::findSlot(StringRef name) const {
  for (auto [index, slot] : enumerate(slots))
    if (slot->getValueAsString("name") == name)
      return std::to_string(index);
  return name.empty() ? "-1" : ("no_slot_named_" + name).str();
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
  os << formatv("  .{0} = [](const Instruction &op{1}) -> {2} {{\n"
                "    PTO_RECORD_SCOPE;\n",
                field, parameters, result);
  auto declare = [&](ArrayRef<const Record *> records, StringRef accessor) {
    for (auto [index, record] : enumerate(records))
      if (StringRef name = record->getValueAsString("name");
          body.contains(name))
        os << formatv("    [[maybe_unused]] auto {0} = op.{1}({2});\n", name,
                      accessor, index);
  };
  declare(slots, "operand");
  declare(settings, "setting");
  os << "    " << body << "\n  },\n";
}

void SpecWriter::write() {
  writeSlots();
  writeSettings();
  std::string apart = "0", flags = "FlagSet()", roles;
  for (StringRef name : op.getValueAsListOfStrings("apart"))
    apart += " | 1U << " + findSlot(name);
  for (const Record *when : op.getValueAsListOfDefs("ownFlags"))
    flags += formatv(" | ({0} ? {1} : 0)",
                     "bool(" + when->getValueAsString("condition") + ")",
                     when->getValueAsString("result"));
  for (auto [index, slot] : enumerate(slots))
    roles += formatv("if (which == {0}) return {1}; ", index,
                     slot->getValueAsString("role"));
  StringRef scratch = op.getValueAsString("scratch");

  os << formatv("extern constinit const OpSpec specOf{0} = {{\n"
                "  .slots = slotsOf{0}, .settings = settingsOf{0},\n"
                "  .formerOrder = formerOrderOf{0},\n"
                "  .elements = {{{1}, {2}}, .typed = {3}, .tied = {4},\n"
                "  .apart = {5}, .ownEventIds = {6}, .sync = SyncKind::{7},\n",
                op.getName(), getElements("a3"), getElements("a5"),
                findSlot(op.getValueAsString("typed")),
                findSlot(op.getValueAsString("tied")), apart,
                op.getValueAsInt("ownEventIds"), op.getValueAsString("sync"));
  for (StringRef field : {"keepsLayout", "walksInOrder",
                          "refusesOtherAttributes", "isMadeByPasses"})
    os << "  ." << field << " = " << op.getValueAsBit(field) << ",\n";
  writeFunction("obeysRules", "bool", "return " + getRuleCode(op) + ";");
  writeFunction("getRole", "Role", roles + "return None;", ", unsigned which");
  writeFunction("getPipes", "Pipes", choose("pipes", "{{{0}}"));
  writeFunction("getOwnFlags", "FlagSet", "return " + flags + ";");
  writeFunction("getScratchType", "TileBufType",
                ("return " + (scratch.empty() ? "{}" : scratch) + ";").str());
  writeFunction(
      "mayOmitScratch", "bool",
      ("return " + op.getValueAsString("scratchIsOptional") + ";").str());
  writeFunction("getCall", "StringRef", choose("call", "\"{0}\""));
  os << "};\n\n";
}

static void emitSpecs(const RecordKeeper &records, raw_ostream &os) {
  for (const Record *op : records.getAllDerivedDefinitions("PTO_Op"))
    SpecWriter(*op, os).write();
}

static TableGen::Emitter::Opt specs("gen-specs", emitSpecs,
                                    "Define the spec of each op");
