//===- Grammar.cpp - How PyPTO spells the names of values -----------------===//

#include "pto/Naming/Grammar.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr llvm::StringLiteral inlined = "_inline";

static StringRef dropInlineSuffixes(StringRef base) {
  while (true) {
    StringRef stem = base.rtrim("0123456789");
    if (stem.size() == base.size() || !stem.consume_back(inlined) ||
        stem.empty())
      return base;
    base = stem;
  }
}

static bool isRole(StringRef word) {
  static constexpr llvm::StringLiteral roles[] = {
      "ssa", "tile", "idx", "iter", "rv", "phi", "tmp", "out", "store"};
  return llvm::is_contained(roles, word);
}

static bool isVersion(StringRef word) {
  return word.consume_front("v") && !word.empty() &&
         llvm::all_of(word, llvm::isDigit);
}

std::optional<PyPTOName> PyPTOName::parse(StringRef name) {
  // BASE may end in an underscore, or be one.
  size_t end = name.find("__", 1);
  if (end == StringRef::npos)
    return std::nullopt;
  end += name.substr(end).starts_with("___");
  StringRef suffix = name.substr(end + 2);
  std::optional<PyPTOName> parsed;
  // A qualifier may hold a role's word, so the role is the one with a version.
  for (StringRef rest = suffix, word; !rest.empty();) {
    std::tie(word, rest) = rest.split('_');
    auto [version, tail] = rest.split('_');
    if (!isRole(word) || (parsed && !isVersion(version)))
      continue;
    parsed = {dropInlineSuffixes(name.take_front(end)),
              suffix.take_front(word.data() - suffix.data()).rtrim('_'), word,
              isVersion(version) ? tail : rest};
    if (isVersion(version))
      break;
  }
  return parsed;
}

PyPTOName PyPTOName::parseBare(StringRef name) {
  static constexpr llvm::StringLiteral tails[] = {
      "_pview",   "_textract",   "_l0_a",     "_l0_b",     "_l0_ko",
      "_l0_init", "_l0_c_first", "_l0_c_acc", "_l0_c_phi", "_l0_init_storage"};
  for (StringRef tail : tails)
    if (name.size() > tail.size() && name.ends_with(tail))
      return {dropInlineSuffixes(name.drop_back(tail.size())), "", "",
              tail.drop_front()};
  return {dropInlineSuffixes(name), "", "", ""};
}

std::string pto::dropInlineNumbers(StringRef text) {
  std::string kept;
  for (size_t at; (at = text.find(inlined)) != StringRef::npos;) {
    StringRef rest = text.substr(at + inlined.size());
    StringRef after = rest.drop_while(llvm::isDigit);
    bool isPart = after.size() < rest.size() &&
                  (after.empty() || !llvm::isAlpha(after.front()));
    kept += text.take_front(isPart ? at : text.size() - after.size());
    text = after;
  }
  return kept += text;
}
