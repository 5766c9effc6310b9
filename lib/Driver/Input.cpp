//===- Input.cpp - Checks on the text before it is parsed -----------------===//

#include "pto/Driver/Input.h"

#include "pto/Driver/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;
using namespace mlir::pto;

/// What `text` is, if it is not what the parser reads; else empty.
static StringRef describeNonText(StringRef text) {
  if (text.size() > maxInputBytes)
    return "more than the limit of 128 MiB";
  if (text.starts_with("PTOBC"))
    return "a binary .ptobc file; decode it with 'ptobc decode' first";
  if (text.starts_with("ML\xefR"))
    return "binary MLIR bytecode";
  if (llvm::hasUTF16ByteOrderMark(ArrayRef(text.data(), text.size())) ||
      (text.size() > 3 && !text[0] != !text[1] && !text[0] == !text[2] &&
       !text[1] == !text[3]))
    return "UTF-16 or UTF-32; save the file as UTF-8";
  return text.contains('\0') ? "binary data (a NUL byte)" : "";
}

namespace {
/// Checks the limits without recursion. It knows only strings, comments,
/// numbers, brackets and aliases, and leaves every other fault to the parser.
class LimitScanner {
public:
  LimitScanner(StringRef text, DiagnosticPrinter &diagnostics)
      : text(text), diagnostics(diagnostics) {}

  /// Returns the deepest nesting of regions.
  FailureOr<unsigned> scan();

private:
  /// What an alias amounts to once it is written out.
  struct Extent {
    unsigned depth = 0;
    size_t bytes = 0;
  };
  /// An open bracket, with the levels of each kind up to and including it.
  struct Level {
    const char *opener;
    char closer;
    unsigned regions, brackets;
  };

  LogicalResult open(const char *at, char closer);
  LogicalResult reach(const char *at, unsigned brackets);
  LogicalResult visitAlias(const char *at);
  LogicalResult checkNumbers(StringRef plain);

  StringRef text;
  DiagnosticPrinter &diagnostics;
  SmallVector<Level, 32> levels = {Level{}};
  unsigned deepest = 0;
  llvm::StringMap<Extent> aliases;
  /// The alias being defined, and how far its text has been counted.
  Extent *alias = nullptr;
  const char *counted = nullptr;
};
} // namespace

/// Accounts for a type or attribute that is `brackets` deep at `at`.
inline LogicalResult LimitScanner::reach(const char *at, unsigned brackets) {
  if (brackets > maxBracketNesting)
    return diagnostics.error(
        at, "types and attributes are nested past the limit of " +
                Twine(maxBracketNesting) + " levels");
  if (alias) {
    alias->depth = std::max(alias->depth, brackets + levels.back().regions);
    alias->bytes += at - std::exchange(counted, at);
  }
  return success();
}

inline LogicalResult LimitScanner::open(const char *at, char closer) {
  Level level = levels.back();
  auto getTextBefore = [&](const char *end) {
    return text.take_front(end - text.data()).rtrim();
  };
  // The parser recurses on each operator of an affine expression.
  if (closer == ')' && level.closer == '>')
    if (StringRef before = getTextBefore(level.opener);
        before.ends_with("affine_map") || before.ends_with("affine_set"))
      return diagnostics.error(at,
                               "affine maps and sets are not part of PTO IR");
  level.opener = at;
  level.closer = closer;
  if (closer == '}') {
    StringRef before = getTextBefore(at);
    if (levels.size() == 1 && !before.ends_with("="))
      alias = nullptr; // The body of an op.
    // The generic form opens its regions with `({`, which is one level.
    if (before.ends_with("(") && level.brackets)
      --level.brackets;
    if (++level.regions > maxRegionNesting)
      return diagnostics.error(at, "regions are nested past the limit of " +
                                       Twine(maxRegionNesting) + " levels");
    deepest = std::max(deepest, level.regions);
  } else {
    ++level.brackets;
  }
  levels.push_back(level);
  return reach(at, level.brackets);
}

/// An alias nests what it names without a bracket, and can double its size.
LogicalResult LimitScanner::visitAlias(const char *at) {
  StringRef rest = text.drop_front(at + 1 - text.data());
  StringRef name = rest.take_while(
      [](char c) { return llvm::isAlnum(c) || StringRef("$._-").contains(c); });
  StringRef spelling(at, name.size() + 1);
  if (levels.size() == 1 &&
      rest.drop_front(name.size()).ltrim().starts_with("=")) {
    alias = &aliases[spelling];
    counted = at;
    return success();
  }
  if (!alias)
    return success();
  Extent used = aliases.lookup(spelling);
  alias->bytes += used.bytes;
  if (used.bytes && alias->bytes > maxAliasBytes)
    return diagnostics.error(at, "an alias expands past the limit of 1 MiB");
  return reach(at, levels.back().brackets + used.depth);
}

/// The parser takes more than quadratic time over one number.
LogicalResult LimitScanner::checkNumbers(StringRef plain) {
  while (plain.size() > maxNumberLength) {
    StringRef word = plain.take_while(llvm::isAlnum);
    if (word.size() > maxNumberLength && llvm::isDigit(word[0]))
      return diagnostics.error(word.data(), "a number is past the limit of " +
                                                Twine(maxNumberLength) +
                                                " characters");
    plain = plain.substr(word.size() + 1);
  }
  return success();
}

FailureOr<unsigned> LimitScanner::scan() {
  for (const char *at = text.data();; ++at) {
    bool aliasesMatter = alias || levels.size() == 1;
    StringRef plain(
        at, strcspn(at, aliasesMatter ? "\"/{}()[]<>#!" : "\"/{}()[]<>#"));
    if (plain.size() > maxNumberLength && failed(checkNumbers(plain)))
      return failure();
    at = plain.end();
    char closer = 0;
    switch (*at) {
    case '\0':
      return deepest;
    case '"':
      do {
        at += 1 + strcspn(at + 1, "\"\\\n");
      } while (*at == '\\' && *++at);
      at -= !*at;
      continue;
    case '/':
      if (at[1] == '/')
        at += strcspn(at, "\r\n") - 1;
      continue;
    case '#':
      // The parser makes room for every result up to the one that is named.
      if (llvm::isDigit(at[1]) &&
          strspn(at + 1, "0123456789") > maxResultDigits)
        return diagnostics.error(at, "a result number is past the limit of " +
                                         Twine(maxResultDigits) + " digits");
      [[fallthrough]];
    case '!':
      if (aliasesMatter && failed(visitAlias(at)))
        return failure();
      continue;
    case '>':
      if (levels.back().closer == '>' && at[-1] != '-')
        levels.pop_back();
      continue;
    case ')':
    case ']':
    case '}':
      // A `<` that is still open was a comparison.
      while (levels.back().closer == '>')
        levels.pop_back();
      if (levels.back().closer == *at)
        levels.pop_back();
      continue;
    case '(':
      closer = ')';
      break;
    case '[':
      closer = ']';
      break;
    case '<':
      closer = '>';
      break;
    default:
      closer = '}';
    }
    if (failed(open(at, closer)))
      return failure();
  }
}

FailureOr<size_t> pto::checkInput(StringRef text,
                                  DiagnosticPrinter &diagnostics) {
  if (StringRef found = describeNonText(text); !found.empty())
    return diagnostics.error(nullptr, "expected .pto text, found " + found);
  FailureOr<unsigned> depth = LimitScanner(text, diagnostics).scan();
  if (failed(depth))
    return failure();
  // Stages recurse over nesting, and along chains of values, which are at most
  // as long as the text allows.
  return *depth * size_t(32 << 10) +
         std::min(text.size() * 64, size_t(1) << 28);
}
