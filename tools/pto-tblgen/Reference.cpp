//===- Reference.cpp - Generates the op reference -------------------------===//

#include "Examples.h"
#include "Rules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;

static constexpr char preface[] = R"(# Op reference

Generated from the op records by `ninja -C build op-reference`; see
[Adding an op](adding-an-op.md).

- In a synopsis, `?` marks an optional operand and `...` a list. Each list ends
  with `:` and the types of its operands. Settings go in `{...}` after the lists.
- In a call, `$x` is the operand or attribute `x`. An absent operand is left out,
  and so is a trailing template argument that has its default.
- An op that breaks a rule is refused. A rule marked *warning* is one that the
  language allows to break, but pto-isa does not. A rule on a valid extent
  applies only where the type gives that extent.
- *Worked round* names a [limit of pto-isa](pto-isa-limits.md) that ptoas avoids.
  Where that takes another tile, level3 gets a warning instead.
- *Overloads* names what the output defines for
  [pto-isa's simulator](pto-isa-limits.md#the-simulator) alone.
- An omitted `tmp` is added where memory is planned. At level3 it is an error,
  unless pto-isa ignores it or has a call without it.
)";

/// The purpose in the first line of the file that defines `op`.
static StringRef getFamilyTitle(const Record &op) {
  unsigned file = SrcMgr.FindBufferContainingLoc(op.getLoc().front());
  StringRef banner =
      SrcMgr.getMemoryBuffer(file)->getBuffer().split('\n').first;
  return banner.split(" - ").second.rtrim("-=/ ");
}

static std::string getSynopsis(const Record &op) {
  return "pto." + op.getValueAsString("opName").str() +
         getOperandLists(op, [](const Record &group) -> OperandText {
           StringRef arity = group.getValueAsString("arity");
           return {{group.getValueAsString("name").str() +
                        (arity == "One"        ? ""
                         : arity == "Optional" ? "?"
                                               : "..."),
                    ""}};
         });
}

static void writeAttribute(const Record &attribute, raw_ostream &os) {
  os << "- `" << attribute.getValueAsString("key") << "`: ";
  if (const Record *mode = attribute.getRecords().getDef(
          attribute.getValueAsString("enumName"))) {
    os << (mode->getValueAsBit("plain")
               ? ""
               : "`#pto<" + mode->getValueAsString("keyword").str() +
                     " ...>` of ");
    interleaveComma(mode->getValueAsListOfStrings("cases"), os,
                    [&](StringRef choice) { os << choice.split('=').first; });
  } else {
    os << attribute.getValueAsDef("attr")->getValueAsString("summary");
  }
  if (StringRef value = attribute.getValueAsString("default"); !value.empty())
    os << "; " << value << " by default";
  os << (attribute.getValueAsBit("required") ? "; required\n" : "\n");
}

static void writeChip(const Record &op, StringRef chip, raw_ostream &os) {
  std::vector<StringRef> elements = getElements(op, chip);
  StringRef typed = op.getValueAsString("typed");
  if (elements.empty())
    os << "- " << chip << ": not available\n";
  else if (!typed.empty())
    os << "- " << chip << ", `" << typed << "`: " << join(elements, ", ")
       << "\n";
}

/// The lines of the example that use the op.
static void writeExample(const Record &op, raw_ostream &os) {
  std::vector<StringRef> elements = getElements(op, "a3");
  if (elements.empty())
    elements = getElements(op, "a5");
  std::string example = getExample(
      op, "kernel", is_contained(elements, "f32") ? "f32" : elements.front());
  std::string name = "pto." + op.getValueAsString("opName").str();
  os << "```mlir\n";
  for (StringRef line : split(example, '\n'))
    if (line.contains(name))
      os << replaceAll(line.trim(), ") outs(", ")\n    outs(") << "\n";
  os << "```\n\n";
}

/// `opsByRules` holds the first op with each list of rules.
static void writeOp(const Record &op, StringMap<StringRef> &opsByRules,
                    raw_ostream &os) {
  os << "\n### pto." << op.getValueAsString("opName") << "\n\n"
     << op.getValueAsString("summary") << "\n\n";
  writeExample(op, os);
  if (op.getValueAsString("syntax").empty())
    os << "- Synopsis: `" << getSynopsis(op) << "`\n";
  for (const Record *attribute : op.getValueAsListOfDefs("attrs"))
    writeAttribute(*attribute, os);
  writeChip(op, "a3", os);
  writeChip(op, "a5", os);
  auto writeCall = [&](StringRef call, StringRef condition) {
    if (!call.empty())
      os << "- C++"
         << (condition.empty() ? "" : " if `" + condition.str() + "`") << ": `"
         << replaceAll(call, ";", "; ") << "`\n";
  };
  writeCall(op.getValueAsString("call"), "");
  for (const Record *when : op.getValueAsListOfDefs("callWhen"))
    writeCall(when->getValueAsString("result"),
              when->getValueAsString("condition"));
  if (int64_t bytes = op.getValueAsInt("fixedScratchBytes"))
    os << "- Overwrites the first " << bytes << " bytes of vec.\n";
  auto writeEach = [&](StringRef field, StringRef before, StringRef after) {
    for (const Record *when : op.getValueAsListOfDefs(field)) {
      os << "- " << before << " `" << when->getValueAsString("result") << "`"
         << after;
      if (StringRef test = when->getValueAsString("condition"); test != "true")
        os << " if `" << test << "`";
      os << ".\n";
    }
  };
  writeEach("onScalarPipe", "Touches", " on the scalar pipe too");
  writeEach("ownFlags", "Uses the flags", " itself");
  StringRef lastCause;
  for (const Record *adaptation : op.getValueAsListOfDefs("adaptations"))
    if (StringRef cause = adaptation->getValueAsString("cause");
        cause != std::exchange(lastCause, cause))
      os << "- Worked round: the library " << cause << ".\n";
  for (const Record *overload : op.getValueAsListOfDefs("onSimulator"))
    os << "- Overloads `" << overload->getValueAsString("result")
       << "` where the simulator " << overload->getValueAsString("cause")
       << ".\n";

  std::string rules = join(getRulePhrases(op), "\n  - ");
  auto [first, isNew] =
      opsByRules.try_emplace(rules, op.getValueAsString("opName"));
  if (!isNew && StringRef(rules).contains('\n'))
    os << "- Expects what `pto." << first->second << "` does.\n";
  else if (!rules.empty())
    os << "- Expects:\n  - " << rules << "\n";
}

static void emitReference(const RecordKeeper &records, raw_ostream &os) {
  os << preface;
  StringRef family;
  StringMap<StringRef> opsByRules;
  for (const Record *op : getOps(records)) {
    if (StringRef title = getFamilyTitle(*op); title != family)
      os << "\n## " << (family = title) << "\n";
    writeOp(*op, opsByRules, os);
  }
}

static TableGen::Emitter::Opt reference("gen-reference", emitReference,
                                        "Write the op reference");
