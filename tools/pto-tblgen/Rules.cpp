//===- Rules.cpp - The rules of an op record, as code and as prose --------===//

#include "Rules.h"
#include "Examples.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace llvm;

namespace {
/// What the groups around a rule add to it.
struct Context {
  std::string occasion;
  bool warns = false;
  StringRef advice = {};
  /// The operand that `{0}` stands for in the advice.
  StringRef subject = {};

  Context enter(const Record &group) const {
    StringRef text = group.getValueAsString("text");
    return {(text.empty() ? "" : " " + text.str()) + occasion,
            warns || group.getValueAsBit("warns"),
            advice.empty() ? group.getValueAsString("advice") : advice,
            advice.empty() ? group.getValueAsString("subject") : subject};
  }
};
} // namespace

static std::vector<const Record *> getRules(const Record &op) {
  std::vector<const Record *> rules;
  for (StringRef field : {"kindRules", "familyRules", "rules"})
    append_range(rules, op.getValueAsListOfDefs(field));
  return rules;
}

static std::set<std::string> findAll(const Regex &pattern, StringRef text) {
  std::set<std::string> found;
  for (SmallVector<StringRef> match; pattern.match(text, &match);
       text = text.substr(match[0].end() - text.begin()))
    found.insert(match[0].str());
  return found;
}

/// Tests that are true if `condition` needs a figure that is not static.
static std::string skipUnknown(StringRef condition) {
  Regex figure("[[:alnum:]_]+(\\([[:alnum:]_]+\\))?->valid(Rows|Cols)|"
               "static(Value|Rows|Cols|Elements|RowStep|ColStep)\\([^)]+\\)");
  std::string tests;
  for (const std::string &use : findAll(figure, condition))
    tests += "ShapedType::isDynamic(" + use + ") || ";
  return tests;
}

static std::string getCheck(const Record &op, const Record &rule,
                            StringRef subject, const Context &context) {
  std::string condition =
      replaceAll(rule.getValueAsString("condition"), "$_", subject);
  // Members, and words in strings, are not operands or attributes.
  std::set<std::string> words =
      findAll(Regex("[.>\"]?[[:alnum:]_]+"), condition);
  std::string skips;
  auto getMentions = [&](StringRef field) {
    unsigned mask = 0;
    for (auto [index, member] : enumerate(op.getValueAsListOfDefs(field))) {
      std::string name = member->getValueAsString("name").str();
      if (!words.count(name))
        continue;
      mask |= 1U << index;
      if (field == "operands" && member->getValueAsString("arity") != "One" &&
          !rule.getValueAsBit("seesAbsence"))
        skips += "!" + name + " || ";
    }
    return mask;
  };
  unsigned operands = getMentions("operands"),
           attributes = getMentions("attrs");
  if (words.count("resultType") || words.count("resultTile"))
    operands |= 1U << 31;
  auto spell = [&](StringRef field) {
    return replaceAll(rule.getValueAsString(field), "$_", subject);
  };
  std::vector<const Record *> fields = op.getValueAsListOfDefs("operands");
  auto blamed = find_if(fields, [&](const Record *field) {
    return field->getValueAsString("name") ==
           (subject.empty() ? rule.getValueAsString("blamed") : subject);
  });
  std::string figures = spell("figures"), remedy = spell("remedy");
  if (remedy.empty() || !context.advice.empty())
    remedy = ("\"" + context.advice + "\"").str();
  if (!context.subject.empty())
    remedy = formatv("advise(op, {0}, {1})", remedy, context.subject);
  return formatv("\n      && ({0}{1}({2}) || report(op, {{\"{3}{4}\", {5}, "
                 "{6}, {7}, {8}, {9}}{10}))",
                 skips, skipUnknown(condition), condition, spell("text"),
                 context.occasion, operands, attributes, context.warns, remedy,
                 blamed == fields.end() ? -1 : blamed - fields.begin(),
                 figures.empty() ? "" : ", " + figures);
}

static std::string getCode(const Record &op, ArrayRef<const Record *> rules,
                           const Context &context) {
  std::string code = "true";
  for (const Record *rule : rules) {
    StringRef condition = rule->getValueAsString("condition");
    if (rule->isSubClassOf("Where"))
      code += formatv(
          "\n      && ({3}{0}!({1}) || ({2}))", skipUnknown(condition),
          condition,
          getCode(op, rule->getValueAsListOfDefs("members"),
                  context.enter(*rule)),
          rule->getValueAsBit("warns")
              ? "op.getReporting() != Instruction::Report::Everything || "
              : "");
    else if (!rule->isSubClassOf("Each"))
      code += getCheck(op, *rule, "", context);
    else
      for (StringRef subject : rule->getValueAsListOfStrings("subjects"))
        code += getCheck(op, *rule, subject, context);
  }
  return code;
}

/// An input that must always have the element type of the operand `typed`.
static StringRef findElementSource(ArrayRef<const Record *> rules,
                                   StringRef typed) {
  for (const Record *rule : rules) {
    StringRef found;
    if (rule->isSubClassOf("All"))
      found = findElementSource(rule->getValueAsListOfDefs("members"), typed);
    else if (rule->isSubClassOf("SameElement") &&
             rule->getValueAsString("like") == typed)
      found = rule->getValueAsListOfStrings("subjects").front();
    if (!found.empty())
      return found;
  }
  return {};
}

std::string getRuleCode(const Record &op) {
  std::vector<const Record *> rules = getRules(op);
  StringRef typed = op.getValueAsString("typed"),
            source = findElementSource(rules, typed);
  int index = -1;
  bool isResult = false;
  for (auto [each, field] : enumerate(op.getValueAsListOfDefs("operands"))) {
    StringRef name = field->getValueAsString("name");
    isResult |= name == typed && field->getValueAsString("clause") == "outs";
    if (name == source && field->getValueAsString("clause") != "outs")
      index = int(each);
  }
  return formatv("checkElements(op, {0}) && {1}", isResult ? index : -1,
                 getCode(op, rules, {}));
}

static void addPhrases(ArrayRef<const Record *> rules, const Context &context,
                       std::vector<std::string> &phrases) {
  for (const Record *rule : rules) {
    if (rule->isSubClassOf("Where")) {
      if (rule->getValueAsBit("isListed"))
        addPhrases(rule->getValueAsListOfDefs("members"), context.enter(*rule),
                   phrases);
      continue;
    }
    std::vector<StringRef> subjects = rule->getValueAsListOfStrings("subjects");
    if (!subjects.empty() || !rule->isSubClassOf("Each"))
      phrases.push_back(replaceAll(rule->getValueAsString("text"), "$_",
                                   join(subjects, ", ")) +
                        context.occasion +
                        (!context.warns ? ""
                         : context.advice.empty()
                             ? " (warning)"
                             : " (warning: " + context.advice.str() + ")"));
  }
}

std::vector<std::string> getRulePhrases(const Record &op) {
  std::vector<std::string> phrases;
  addPhrases(getRules(op), {}, phrases);
  return phrases;
}
