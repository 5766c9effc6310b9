//===- ParseErrors.cpp - Completes the messages of MLIR's parser ----------===//

#include "ParseErrors.h"

#include "mlir/AsmParser/AsmParserState.h"
#include "pto/Dialect/UnknownOps.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::pto;

static StringRef getIdentifier(StringRef text, size_t at) {
  SMRange range = AsmParserState::convertIdLocToRange(
      SMLoc::getFromPointer(text.data() + at));
  return text.slice(at, range.End.getPointer() - text.data());
}

/// The first place from `from` on that defines `name`: before `=` as a result
/// or a counter, or within a list of such.
static size_t findDefinition(StringRef text, StringRef name, size_t from) {
  static const llvm::Regex assigned(
      "^([[:space:]]*(:[[:space:]]*[0-9]+|,[[:space:]]*%[-[:alnum:]_$.]+))*"
      "[[:space:]]*=");
  for (size_t at = from; (at = text.find(name, at)) != StringRef::npos; ++at) {
    StringRef before = text.take_front(at);
    StringRef line = before.substr(before.find_last_of("\r\n") + 1);
    bool isArgument = line.ltrim().starts_with("^") &&
                      text.substr(at + name.size()).ltrim().starts_with(":");
    if (getIdentifier(text, at) == name && !line.contains("//") &&
        (isArgument || assigned.match(text.substr(at + name.size(), 1000))))
      return at;
  }
  return StringRef::npos;
}

static std::string explainUndeclared(StringRef text, size_t at) {
  StringRef name = getIdentifier(text, at);
  size_t start = text.take_front(at).rfind("func.func");
  size_t defined = findDefinition(text.take_front(text.find("func.func", at)),
                                  name, start == StringRef::npos ? 0 : start);
  // The last one before the use is the one that was meant.
  for (size_t next = defined; next < at;
       next = findDefinition(text.take_front(at), name, next + 1))
    defined = next;
  if (defined == StringRef::npos)
    return ("use of " + name + ", which this function does not define").str();
  std::string source = readFrontendPosition(text, defined);
  return ("use of " + name + ", which is defined in a region that has " +
          (defined < at ? "ended" : "not begun") + ", at " +
          (source.empty() ? "" : StringRef(source).rsplit(':').first + ", ") +
          "line " + Twine(text.take_front(defined).count('\n') + 1) +
          "; define it before that region, or yield it from there")
      .str();
}

std::string pto::reword(const Diagnostic &diagnostic, StringRef text,
                        size_t at) {
  std::string message = diagnostic.str();
  if (message == "use of undeclared SSA value name" &&
      text.substr(at).starts_with("%"))
    return explainUndeclared(text, at);
  // MLIR refuses an unknown op itself, unless it is ours and in custom form.
  // Its several wordings all quote the name, and none suggests another.
  StringRef rest = message;
  if (rest.consume_front("Dialect `"))
    rest = rest.split("' not found for custom op '").second;
  else if (!rest.consume_front("unregistered operation '") &&
           !(rest.contains("' is unknown") &&
             rest.consume_front("custom op '")))
    return message;
  StringRef name = rest.split('\'').first;
  if (name.empty())
    return message;
  return "op '" + name.str() + "' " +
         explainUnknownOp(name, diagnostic.getLocation().getContext());
}

/// The first file position in the text of a location, through aliases.
static std::string readLocation(StringRef location, StringRef text,
                                unsigned depth) {
  static const llvm::Regex part(
      R"re("(([^"\\]|\\.)*)"(:[0-9]+:[0-9]+)?|#[[:alnum:]_$.]+)re");
  constexpr unsigned maxDepth = 4, maxParts = 8;
  SmallVector<StringRef> match;
  for (unsigned count = 0; count < maxParts && part.match(location, &match);
       ++count) {
    location = location.substr(match[0].end() - location.begin());
    if (!match[3].empty())
      return (match[1] + match[3]).str();
    size_t alias = match[0].starts_with("#") && depth < maxDepth
                       ? text.find((match[0] + " = loc(").str())
                       : StringRef::npos;
    if (alias == StringRef::npos)
      continue;
    std::string found =
        readLocation(text.substr(alias + match[0].size()).split('\n').first,
                     text, depth + 1);
    if (!found.empty())
      return found;
  }
  return {};
}

std::string pto::readFrontendPosition(StringRef text, size_t at) {
  // An op ends where another begins. One that opens a region goes by the first
  // op in there.
  static const llvm::Regex opening(
      R"(^[[:space:]]*([}^#!]|return|%[^=()]*=|"?[a-z]+\.[a-z]))");
  static const llvm::Regex location("(^|[^[:alnum:]_])loc[[:space:]]*\\(.*");
  constexpr unsigned maxLines = 8;
  auto [line, rest] = text.substr(at).split('\n');
  for (unsigned count = 0; count < maxLines; ++count) {
    if (SmallVector<StringRef> match; location.match(line, &match))
      return readLocation(match[0], text, 0);
    bool opensRegion = line.rtrim().ends_with("{") && !line.contains("func");
    std::tie(line, rest) = rest.split('\n');
    if (!opensRegion && opening.match(line))
      break;
  }
  return {};
}
