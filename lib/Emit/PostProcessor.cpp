//===- PostProcessor.cpp - Turns marked C++ into the final text -----------===//

#include "pto/Emit/PostProcessor.h"

#include "pto/Dialect/Attributes.h"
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

/// The first variable that wants a name gets it, and only then do the others
/// get numbered ones, so a name never depends on an unrelated variable.
void PostProcessor::chooseNames() {
  Names given(2 * variables.size());
  auto isInUse = [&](StringRef name) {
    return inCode.contains(name) || functions.contains(name);
  };
  auto addSuffix = [](StringRef name, const Twine &suffix) {
    return (name.rtrim('_') + "_" + suffix).str();
  };

  SmallVector<Variable *> clashing;
  for (auto [index, variable] : llvm::enumerate(variables)) {
    variable.name = options.nameHints
                        ? makeIdentifier(getNameHint(variable.mark->loc))
                        : "v" + llvm::utostr(index + 1);
    if (isReserved(variable.name) || isInUse(variable.name))
      variable.name = addSuffix(variable.name, "v");
    if (isInUse(variable.name) || !given.insert(variable.name).second)
      clashing.push_back(&variable);
  }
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

void PostProcessor::writeComment(const Mark &mark, StringRef opening) {
  if (!mark.note.empty()) {
    output += " // ";
    appendInert(output, mark.note, /*inString=*/false);
    return;
  }
  if (!options.provenance || mark.kind == Mark::Statement)
    return;
  StringRef spelling = mark.isVariable() ? getSpelling(mark.loc) : "";
  std::string place = citeFrontend(mark.loc);
  if (place.empty() && spelling.empty())
    if (TextPosition text = getTextPosition(mark.loc); text.line)
      place = (llvm::sys::path::filename(text.file,
                                         llvm::sys::path::Style::windows) +
               ":" + Twine(text.line))
                  .str();
  if (spelling.empty() && place.empty())
    return;
  output += opening;
  for (StringRef part : {spelling, StringRef(place)})
    if (!part.empty())
      appendInert(output += ' ', part, /*inString=*/false);
}

void PostProcessor::writeLine(const Line &line, ArrayRef<Use> &ahead) {
  if (line.mark && options.lineDirectives)
    writeLineDirective(line.mark->loc);
  depth -= depth && line.text.front() == '}';
  // A compiler ignores the directives within a skipped `#if`.
  if (line.text.front() == '#')
    presumed = {};
  else
    output.append(size_t(2) * std::min(depth, maxIndent), ' ');
  depth += line.text.back() == '{';

  const char *copied = line.text.begin();
  for (; !ahead.empty() && ahead.front().token.begin() < line.text.end();
       ahead.consume_front()) {
    auto [token, variable] = ahead.front();
    output.append(copied, token.begin() - copied) += variables[variable].name;
    copied = token.end();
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
  uses.clear();
  inCode.clear();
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
      options.map->identifiers.push_back(
          {function, declared->name, linesWritten,
           getSpelling(declared->mark->loc), declared->mark->loc});
  }
}
