//===- PostProcessor.cpp - Turns marked C++ into the final text -----------===//

#include "pto/Emit/PostProcessor.h"

#include "pto/Dialect/Attributes.h"
#include "pto/Naming/Grammar.h"
#include "pto/Naming/Hints.h"
#include "pto/Naming/Identifiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::pto;

/// Deeper code is indented no further, so that output stays linear in size.
static constexpr unsigned maxIndent = 40;

/// The emitter's variables are a letter and a number.
static bool looksLikeVariable(StringRef word) {
  return word.size() > 1 && llvm::isLower(word[0]) &&
         llvm::all_of(word.drop_front(), llvm::isDigit);
}

/// Such a word as a number, which is quicker to look up.
static uint64_t getKey(StringRef word) {
  uint64_t number = 0;
  for (char digit : word.drop_front())
    number = number * 10 + (digit - '0');
  return number * 32 + (word[0] - 'a');
}

/// Calls `visit(word, mayBeVariable)` for each identifier outside strings,
/// numbers and comments. Members, qualified names and callees are no variables.
template <typename Visitor>
static void forEachWord(StringRef line, Visitor visit) {
  const char *at = line.begin(), *end = line.end();
  while (at < end) {
    const char *start = at++;
    if (*start == '"') {
      while (at < end && *at != '"')
        at += *at == '\\' ? 2 : 1;
      ++at;
    } else if (*start == '/' && at < end && *at == '/') {
      return;
    } else if (isWordCharacter(*start)) {
      bool number = llvm::isDigit(*start);
      while (at < end && (isWordCharacter(*at) || (number && *at == '.')))
        ++at;
      StringRef before(line.begin(), start - line.begin());
      StringRef word(start, at - start);
      if (!number)
        visit(word, looksLikeVariable(word) && (at == end || *at != '(') &&
                        !before.ends_with(".") && !before.ends_with("->") &&
                        !before.ends_with("::"));
    }
  }
}

void PostProcessor::readLines(StringRef code, ArrayRef<Mark> marks) {
  while (!code.empty()) {
    auto [text, rest] = code.split('\n');
    code = rest;
    if (!text.starts_with(markerOpening) || marks.empty() || lines.empty()) {
      if (!text.empty())
        lines.push_back({text});
      continue;
    }
    const Mark *mark = &marks.front();
    marks = marks.drop_front();
    if (!lines.back().mark)
      lines.back().mark = mark;
    StringRef token = text.rsplit(' ').first.rsplit(' ').second;
    if (mark->isVariable() && looksLikeVariable(token)) {
      variablesByToken[getKey(token)] = variables.size();
      variables.push_back({mark, unsigned(lines.size() - 1)});
    }
  }
}

void PostProcessor::findUses() {
  for (const Line &line : lines)
    forEachWord(line.text, [&](StringRef word, bool mayBeVariable) {
      auto found = mayBeVariable ? variablesByToken.find(getKey(word))
                                 : variablesByToken.end();
      if (found != variablesByToken.end())
        uses.push_back({word, found->second});
      else
        inCode.insert(word);
    });
}

/// Of the variables that want a name, the first with a `loc("name")` gets it,
/// or else the first. Only then do the others get numbered ones, so a name
/// never depends on an unrelated variable.
void PostProcessor::chooseNames() {
  Names given(2 * variables.size());
  auto isInUse = [&](StringRef name) {
    return inCode.contains(name) || functions.contains(name);
  };
  auto addSuffix = [](StringRef name, const Twine &suffix) {
    return (name.rtrim('_') + "_" + suffix).str();
  };

  SmallVector<Variable *> explicitlyNamed, others, clashing;
  for (auto [index, variable] : llvm::enumerate(variables)) {
    variable.name = options.nameHints
                        ? makeIdentifier(getNameHint(variable.mark->loc))
                        : "v" + llvm::utostr(index + 1);
    if (isReserved(variable.name) || isInUse(variable.name))
      variable.name = addSuffix(variable.name, "v");
    bool isExplicit =
        llvm::any_of(getParts(variable.mark->loc), hasExplicitName);
    (isExplicit ? explicitlyNamed : others).push_back(&variable);
  }
  for (Variable *variable : llvm::concat<Variable *>(explicitlyNamed, others))
    if (isInUse(variable->name) || !given.insert(variable->name).second)
      clashing.push_back(variable);
  llvm::StringMap<unsigned> lastNumbers;
  for (Variable *variable : clashing) {
    auto &entry = *lastNumbers.try_emplace(variable->name).first;
    do
      variable->name = addSuffix(entry.first(), Twine(++entry.second));
    while (isInUse(variable->name) || !given.insert(variable->name).second);
  }
}

void PostProcessor::endLine() {
  output += '\n';
  ++linesWritten;
  ++presumed.second;
}

void PostProcessor::writeLineDirective(Location loc) {
  TextPosition text = getTextPosition(loc);
  std::pair wanted(text.file, text.line);
  if (FileLineColLoc from = getFrontendPosition(loc);
      from && from.getLine() > 0 && from.getLine() <= INT32_MAX)
    wanted = {from.getFilename(), from.getLine()};
  if (wanted.second == 0 || wanted == presumed)
    return;
  output += "#line " + llvm::utostr(wanted.second) + " \"";
  appendInert(output, wanted.first, /*inString=*/true);
  output += '"';
  endLine();
  presumed = wanted;
}

void PostProcessor::indent() {
  output.append(size_t(2) * std::min(depth, maxIndent), ' ');
}

void PostProcessor::writeSourceLine(Location loc) {
  FileLineColLoc from = getFrontendPosition(loc);
  if (!from || quoted == std::pair(from.getFilename(), from.getLine()))
    return;
  quoted = {from.getFilename(), from.getLine()};
  ArrayRef<StringRef> texts = sources.getLines(quoted.first);
  StringRef text =
      quoted.second - 1 < texts.size() ? texts[quoted.second - 1].trim() : "";
  if (text.empty())
    return;
  indent();
  appendSourceText(output += "// ", text);
  endLine();
}

std::string PostProcessor::makeStable(StringRef comment) const {
  return options.provenance || options.keepsInlineNumbers
             ? comment.str()
             : dropInlineNumbers(comment);
}

const PostProcessor::Variable *PostProcessor::findVariable(StringRef spelling,
                                                           unsigned line,
                                                           unsigned column) {
  if (definitions.empty()) {
    for (auto [index, variable] : llvm::enumerate(variables))
      for (Location part : getParts(variable.mark->loc)) {
        TextPosition at = getTextPosition(part);
        definitions.emplace_back(getSpelling(part), at.line, at.column, index);
      }
    llvm::sort(definitions);
  }
  // A block argument is declared by an op before it.
  auto after =
      llvm::upper_bound(definitions, Definition(spelling, line, column, ~0U));
  if (after == definitions.begin() || std::get<0>(after[-1]) != spelling)
    return nullptr;
  return &variables[std::get<3>(after[-1])];
}

/// A value without a variable keeps its spelling.
std::string PostProcessor::nameSubjects(StringRef note) {
  SmallVector<StringRef, 2> names;
  for (StringRef rest = note; rest.starts_with("%");) {
    StringRef spelling = rest.split('@').first;
    rest = rest.substr(spelling.size() + 1);
    unsigned line = 0, column = 0;
    if (rest.consumeInteger(10, line) || !rest.consume_front(":") ||
        rest.consumeInteger(10, column))
      break;
    const Variable *variable = findVariable(spelling, line, column);
    names.push_back(variable ? StringRef(variable->name) : spelling);
    note = rest;
    rest.consume_front(" and ");
  }
  return llvm::join(names.begin(), llvm::unique(names), " and ") + note.str();
}

void PostProcessor::writeComment(const Mark &mark, StringRef opening) {
  if (!mark.note.empty()) {
    output += " // ";
    appendInert(output, makeStable(nameSubjects(mark.note)),
                /*inString=*/false);
    return;
  }
  if (!options.provenance || mark.kind == Mark::Statement)
    return;
  SmallVector<StringRef, 1> spellings;
  if (mark.isVariable())
    for (Location part : getParts(mark.loc))
      if (StringRef spelling = getSpelling(part); !spelling.empty())
        spellings.push_back(spelling);
  std::string place = citeFrontend(mark.loc);
  if (place.empty() && spellings.empty())
    if (TextPosition text = getTextPosition(mark.loc); text.line)
      place = (llvm::sys::path::filename(text.file,
                                         llvm::sys::path::Style::windows) +
               ":" + Twine(text.line))
                  .str();
  if (spellings.empty() && place.empty())
    return;
  output += opening;
  for (auto [index, spelling] : llvm::enumerate(spellings))
    appendInert(output += index ? ", " : " ", spelling, /*inString=*/false);
  if (!place.empty())
    appendInert(output += ' ', place, /*inString=*/false);
}

/// What `T x = T(a);` can do without: ` = T`, and also the brackets if they are
/// empty. Nothing if the rest could be read as a function's declaration.
static StringRef findRepeatedType(StringRef line) {
  StringRef type = line.take_while(isWordCharacter);
  size_t start = line.find(' ', type.size() + 1);
  StringRef rest = line.substr(start);
  if (!rest.consume_front(" = ") || !rest.consume_front(type) ||
      !rest.consume_front("(") || !rest.ends_with(");") ||
      rest.drop_while(isWordCharacter).starts_with("("))
    return {};
  // The bracket must be the one that ends the line.
  int open = 1;
  for (char c : rest.drop_back(2))
    if (!(open += (c == '(') - (c == ')')))
      return {};
  return line.substr(start, 3 + type.size() + (rest == ");" ? 2 : 0));
}

void PostProcessor::writeLine(const Line &line, ArrayRef<Use> &ahead) {
  if (line.mark && options.sourceComments && depth)
    writeSourceLine(line.mark->loc);
  if (line.mark && options.lineDirectives)
    writeLineDirective(line.mark->loc);
  depth -= depth && line.text.front() == '}';
  // A compiler ignores the directives within a skipped `#if`.
  if (line.text.front() == '#')
    presumed = {};
  else
    indent();
  depth += line.text.back() == '{';
  if (line.text.starts_with("// warning: ")) {
    output += makeStable(line.text);
    return endLine();
  }

  StringRef repeated = line.mark && line.mark->kind == Mark::Variable
                           ? findRepeatedType(line.text)
                           : StringRef();
  const char *copied = line.text.begin();
  for (; !ahead.empty() && ahead.front().token.begin() < line.text.end();
       ahead.consume_front()) {
    auto [token, variable] = ahead.front();
    output.append(copied, token.begin() - copied) += variables[variable].name;
    copied = token.end() == repeated.begin() ? repeated.end() : token.end();
  }
  output.append(copied, line.text.end() - copied);
  if (line.mark)
    writeComment(*line.mark, " // pto:");
  endLine();
  if (line.mark && options.map)
    options.map->lines.push_back({linesWritten, line.mark->loc});
}

void PostProcessor::append(StringRef function, StringRef code,
                           ArrayRef<Mark> marks) {
  lines.clear();
  variables.clear();
  variablesByToken.clear();
  definitions.clear();
  uses.clear();
  inCode.clear();
  quoted = {};
  readLines(code, marks);
  if (!variables.empty()) {
    findUses();
    chooseNames();
  }
  ArrayRef<Use> ahead = uses;
  if (linesWritten)
    endLine();
  for (const Variable &variable : variables) {
    if (variable.mark->kind != Mark::Parameter || !options.provenance)
      break;
    writeComment(*variable.mark, "// pto:");
    (output += " -> ") += variable.name;
    endLine();
  }
  const Variable *declared = variables.data(),
                 *end = declared + variables.size();
  for (auto [index, line] : llvm::enumerate(lines)) {
    writeLine(line, ahead);
    for (; options.map && declared != end && declared->lineIndex == index;
         ++declared)
      for (Location part : getParts(declared->mark->loc))
        options.map->identifiers.push_back(
            {function, declared->name, linesWritten, getSpelling(part), part});
  }
}
