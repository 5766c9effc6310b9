//===- Modes.cpp - Generates a ModeKind for each enumeration --------------===//

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/Record.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;

static StringRef getCppName(StringRef word) {
  return word.contains('=') ? word.split('=').second : word;
}

static void emitDecls(const RecordKeeper &records, raw_ostream &os) {
  for (const Record *mode : records.getAllDerivedDefinitions("Mode"))
    os << "extern const ModeKind " << mode->getName() << ";\n";
}

static void emitMode(const Record &mode, raw_ostream &os) {
  const Record *family = mode.getValueAsOptionalDef("numberedLike");
  if (!family)
    family = &mode;
  SmallVector<StringRef> values;
  for (StringRef word : family->getValueAsListOfStrings("cases"))
    if (!is_contained(values, getCppName(word)))
      values.push_back(getCppName(word));

  os << "static constexpr ModeCase casesOf" << mode.getName() << "[] = {\n";
  for (StringRef word : mode.getValueAsListOfStrings("cases"))
    os << formatv("  {{\"{0}\", \"{1}{2}\", {3}},\n", word.split('=').first,
                  mode.getValueAsString("cppScope"), getCppName(word),
                  find(values, getCppName(word)) - values.begin());
  os << formatv("};\nconstinit const ModeKind {0} = "
                "{{\"{1}\", casesOf{0}, &{2}, {3}, {4}};\n",
                mode.getName(), mode.getValueAsString("keyword"),
                family->getName(), mode.getValueAsBit("plain"),
                mode.getValueAsBit("dotted"));
}

static void emitDefs(const RecordKeeper &records, raw_ostream &os) {
  ArrayRef<const Record *> modes = records.getAllDerivedDefinitions("Mode");
  for (const Record *mode : modes)
    emitMode(*mode, os);
  os << "static constexpr const ModeKind *all[] = {\n";
  for (const Record *mode : modes)
    os << "  &" << mode->getName() << ",\n";
  os << "};\n";
}

static TableGen::Emitter::Opt decls("gen-mode-decls", emitDecls,
                                    "Declare the enumerations");
static TableGen::Emitter::Opt defs("gen-mode-defs", emitDefs,
                                   "Define the enumerations");
