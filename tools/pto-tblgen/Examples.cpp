//===- Examples.cpp - An example of each op, made from its record ---------===//

#include "Examples.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace llvm;

std::string replaceAll(StringRef text, StringRef from, StringRef to) {
  SmallVector<StringRef> parts;
  text.split(parts, from);
  return join(parts, to);
}

std::vector<const Record *> getOps(const RecordKeeper &records) {
  std::vector<const Record *> ops = records.getAllDerivedDefinitions("PTO_Op");
  sort(ops, LessRecordByID());
  return ops;
}

std::vector<StringRef> getElements(const Record &op, StringRef chip) {
  std::vector<const Record *> elements = op.getValueAsListOfDefs(chip);
  sort(elements, LessRecordByID());
  std::vector<StringRef> spellings;
  for (const Record *element : elements)
    spellings.push_back(element->getValueAsString("spelling"));
  return spellings;
}

std::string
getOperandLists(const Record &op,
                function_ref<OperandText(const Record &)> describe) {
  std::string text;
  for (StringRef clause : {"", "ins", "outs", "after"}) {
    SmallVector<std::string> values, types;
    std::vector<const Record *> operands = op.getValueAsListOfDefs("operands");
    auto *last = find_if(MutableArrayRef(operands), [](const Record *group) {
      return group->getValueAsBit("comesLast");
    });
    if (auto *end = operands.data() + operands.size(); last != end)
      std::rotate(last, last + 1, end);
    for (const Record *group : operands) {
      OperandText operand = describe(*group);
      if (group->getValueAsString("clause") != clause || !operand)
        continue;
      StringRef label = group->getValueAsString("label");
      if (!label.ends_with("("))
        values.push_back(label.str() + operand->first);
      else if (!values.empty() && StringRef(values.back()).starts_with(label))
        values.back().insert(values.back().size() - 1, ", " + operand->first);
      else
        values.push_back(label.str() + operand->first + ")");
      if (!operand->second.empty())
        types.push_back(operand->second);
    }
    if (clause == "after" && !values.empty())
      text += " " + join(values, " ");
    else if (!values.empty())
      text += formatv("{0}{1}({2}{3}{4})", clause.empty() ? "" : " ", clause,
                      join(values, ", "), types.empty() ? "" : " : ",
                      join(types, ", "));
  }
  return text;
}

/// Expands the short forms of tiles and views.
static std::string getType(StringRef sample) {
  if (isDigit(sample.front()))
    return ("!pto.partition_tensor_view<" + sample + ">").str();
  if (isLower(sample.front()) && sample.contains(','))
    return ("!pto.tile_buf<" + sample + ">").str();
  return sample.str();
}

/// The arguments of the example, by name.
static MapVector<StringRef, std::string> getArguments(const Record &op) {
  MapVector<StringRef, std::string> types;
  for (const Record *group : op.getValueAsListOfDefs("operands"))
    if (group->getValueAsString("arity") != "Optional")
      types[group->getValueAsString("name")] =
          group->getValueAsDef("kind")->getValueAsString("sample");
  for (StringRef entry : op.getValueAsListOfStrings("sample"))
    types[entry.split(": ").first] = entry.split(": ").second;
  types.remove_if([](auto &entry) { return entry.second.empty(); });
  for (auto &[name, type] : types)
    type = getType(type);
  return types;
}

std::string getExample(const Record &op, StringRef name, StringRef element) {
  std::string text = op.getValueAsString("example").trim().str();
  if (StringRef(text).starts_with("func.func"))
    return replaceAll(replaceAll(text, "$name", name), "$T", element) + "\n";

  MapVector<StringRef, std::string> arguments = getArguments(op);
  std::string lists = getOperandLists(op, [&](const Record &group) {
    StringRef operand = group.getValueAsString("name");
    return arguments.contains(operand)
               ? OperandText({"%" + operand.str(), arguments[operand]})
               : std::nullopt;
  });
  text = replaceAll(text, "$op", "pto." + op.getValueAsString("opName").str());
  text = replaceAll(text, "$lists", lists);
  SmallVector<std::string> parameters;
  for (auto &[argument, type] : arguments) {
    text = replaceAll(text, "$" + argument.str(), type);
    parameters.push_back("%" + argument.str() + ": " + type);
  }
  return replaceAll(formatv("func.func @{0}({1}) {{\n  {2}\n  return\n}\n",
                            name, join(parameters, ", "), text)
                        .str(),
                    "$T", element);
}

static cl::opt<std::string> chip("chip",
                                 cl::desc("a3 or a5, for -gen-examples"));

static cl::opt<int> level("level", cl::desc("2 or 3, for -gen-examples"),
                          cl::init(2));

/// A module with a function for each op and element type of the chip.
static void emitExamples(const RecordKeeper &records, raw_ostream &os) {
  os << "module attributes {pto.target_arch = \"" << chip << "\"} {\n";
  for (const Record *op : getOps(records)) {
    std::vector<StringRef> elements = getElements(*op, chip);
    if (elements.empty() || op->getValueAsInt("exampleLevel") != level)
      continue;
    if (op->getValueAsString("typed").empty() ||
        !StringRef(getExample(*op, "", "$T")).contains("$T"))
      elements = {"f32"};
    for (StringRef element : elements) {
      std::string name =
          (op->getName() + "_" + replaceAll(element, "!pto.", "")).str();
      os << getExample(*op, name, element);
    }
  }
  os << "}\n";
}

static TableGen::Emitter::Opt examples("gen-examples", emitExamples,
                                       "Write a test of every op on a chip");
