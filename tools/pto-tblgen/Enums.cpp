//===- Enums.cpp - Generates a EnumKind for each enumeration --------------===//

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;

static StringRef getCppName(StringRef word) {
  return word.contains('=') ? word.split('=').second : word;
}

static void emitDecls(const RecordKeeper &records, raw_ostream &os) {
  for (const Record *mode : records.getAllDerivedDefinitions("Enum"))
    os << "extern const EnumKind " << mode->getName() << ";\n";
}

static void emitEnum(const Record &mode, raw_ostream &os) {
  const Record *family = mode.getValueAsOptionalDef("numberedLike");
  if (!family)
    family = &mode;
  SmallVector<StringRef> values;
  for (StringRef word : family->getValueAsListOfStrings("cases"))
    if (!is_contained(values, getCppName(word)))
      values.push_back(getCppName(word));

  std::vector<StringRef> mirror = mode.getValueAsListOfStrings("mirror");
  if (!mirror.empty() && mirror.size() != values.size())
    PrintFatalError(&mode, "expected a C++ enumerator for each value");
  for (auto [value, enumerator] : enumerate(mirror))
    os << formatv("static_assert(int({0}) == {1});\n", enumerator, value);

  os << "static constexpr EnumCase casesOf" << mode.getName() << "[] = {\n";
  for (StringRef word : mode.getValueAsListOfStrings("cases"))
    os << formatv("  {{\"{0}\", \"{1}{2}\", {3}},\n", word.split('=').first,
                  mode.getValueAsString("cppScope"), getCppName(word),
                  find(values, getCppName(word)) - values.begin());
  os << formatv("};\nconstinit const EnumKind {0} = "
                "{{\"{1}\", casesOf{0}, &{2}, {3}, {4}};\n",
                mode.getName(), mode.getValueAsString("keyword"),
                family->getName(), mode.getValueAsBit("plain"),
                mode.getValueAsBit("dotted"));
}

static void emitDefs(const RecordKeeper &records, raw_ostream &os) {
  ArrayRef<const Record *> modes = records.getAllDerivedDefinitions("Enum");
  for (const Record *mode : modes)
    emitEnum(*mode, os);
  os << "static constexpr const EnumKind *all[] = {\n";
  for (const Record *mode : modes)
    os << "  &" << mode->getName() << ",\n";
  os << "};\n";
}

static void emitElements(const RecordKeeper &records, raw_ostream &os) {
  std::vector<const Record *> all = records.getAllDerivedDefinitions("Element");
  sort(all, LessRecordByID());
  for (const Record *element : all) {
    StringRef spelling = element->getValueAsString("spelling");
    spelling.consume_front("!pto.");
    os << formatv("ELEMENT({0}, \"{1}\", \"{2}\", {3})\n",
                  element->getName().drop_front(), spelling,
                  element->getValueAsString("cpp"),
                  element->getValueAsInt("bytes"));
  }
  os << "#undef ELEMENT\n";
}

static TableGen::Emitter::Opt elements("gen-elements", emitElements,
                                       "List the element types");
static TableGen::Emitter::Opt decls("gen-enum-decls", emitDecls,
                                    "Declare the enumerations");
static TableGen::Emitter::Opt defs("gen-enum-defs", emitDefs,
                                   "Define the enumerations");
