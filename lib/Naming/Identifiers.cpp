//===- Identifiers.cpp - Legal C++ names, and inert C++ text --------------===//

#include "pto/Naming/Identifiers.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <array>
#include <string_view>

using namespace mlir;

template <size_t Size>
using Words = std::array<std::string_view, Size>;

static constexpr auto isShorter = [](std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
};

/// Splits a list at spaces and sorts it, while compiling.
template <const std::string_view &List>
static consteval auto sortWords() {
  Words<std::ranges::count(List, ' ') + 1> words;
  size_t start = 0;
  for (std::string_view &word : words) {
    word = List.substr(start, List.find(' ', start) - start);
    start += word.size() + 1;
  }
  std::ranges::sort(words, isShorter);
  return words;
}

template <const std::string_view &List>
static bool isAmong(std::string_view name) {
  static constexpr auto words = sortWords<List>();
  return name.size() <= words.back().size() &&
         std::ranges::binary_search(words, name, isShorter);
}

/// Keywords of C++23, and macros and types that are in scope everywhere.
static constexpr std::string_view keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class co_await co_return co_yield compl "
    "concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern "
    "false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires return short signed sizeof static "
    "static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq "
    "AICORE NULL assert errno half main offsetof pto std";

static constexpr std::string_view libraryNames =
    // C++ and its library.
    "final import module override restrict linux unix stdin stdout stderr "
    "setjmp va_arg va_copy va_end va_start math_errhandling alloca L_tmpnam "
    "P_tmpdir "
    // pto-isa and the compiler's builtins.
    "aicore cce comm dcci dsb trap get_buf rls_buf set_flag wait_flag "
    "pipe_barrier set_mask_norm set_vector_mask get_block_idx get_block_num "
    "get_subblockid get_subblockdim block_idx block_num set_intra_block "
    "wait_intra_block wait_flag_dev ffts_cross_core_sync Tile TileType Shape "
    "Stride GlobalTensor Layout BLayout SLayout PadValue CompactMode TPipe "
    "Direction Event RoundMode CmpMode MaskPattern AtomicType TileAcc TileLeft "
    "TileRight "
    // What PyPTO rewrites or declares.
    "Tensor ChipTensor set_ffts_base_addr kernel_entry";

bool pto::isValidFunctionName(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name, isWordCharacter) && !isAmong<keywords>(name);
}

bool pto::isReserved(StringRef name) {
  // Macros and pto-isa's intrinsics are in capitals, and its types end in _t.
  if (name.size() > 2 && llvm::isUpper(name.front()) &&
      llvm::none_of(name, llvm::isLower))
    return true;
  if (name.ends_with("_t") &&
      (name.contains("int") || name.contains("float") ||
       name.contains("size") || name == "ptrdiff_t" || name == "nullptr_t" ||
       name == "pipe_t" || name == "event_t"))
    return true;
  return name.starts_with("pypto_") || name.starts_with("ptoas_") ||
         name.starts_with("PRI") || name.starts_with("SCN") ||
         name.starts_with("M_") || isAmong<keywords>(name) ||
         isAmong<libraryNames>(name);
}

std::string pto::makeIdentifier(StringRef hint) {
  std::string name = !hint.empty() && llvm::isDigit(hint.front()) ? "_" : "";
  size_t length = name.size();
  name.resize(length + hint.size());
  for (char c : hint)
    if (c != '_' && isWordCharacter(c))
      name[length++] = c;
    else if (!length || name[length - 1] != '_')
      name[length++] = '_';
  name.resize(length);
  // C++ reserves `_X` as it does `__`.
  if (name.size() > 1 && name[0] == '_' && llvm::isUpper(name[1]))
    name.erase(0, 1);
  // PyPTO looks for this word without regard to what surrounds it.
  for (size_t at; (at = name.find("AICORE", 1)) != std::string::npos;)
    name.replace(at, 6, "aicore");
  // Nor may a name pass for a marker.
  for (size_t at; (at = name.find("PTOAS_")) != std::string::npos;)
    name.replace(at, 5, "ptoas");
  return name.empty() || name == "_" ? "value" : name;
}

static void appendOctal(std::string &out, unsigned char c) {
  out += {'\\', char('0' + (c >> 6)), char('0' + (c >> 3 & 7)),
          char('0' + (c & 7))};
}

void pto::appendSourceText(std::string &out, StringRef text) {
  // These would pass for a provenance comment or a warning.
  auto isOurs = [](StringRef before) {
    return before.ends_with("pto") || before.ends_with("warning");
  };
  size_t start = 0;
  for (auto [at, c] : llvm::enumerate(text)) {
    if (!StringRef("*/\"&|^~@\t:").contains(c))
      continue;
    appendInert(out, text.slice(start, at), /*inString=*/false);
    start = at + 1;
    if (text.substr(at).starts_with("*/") ||
        text.substr(at).starts_with("/*") ||
        (c == ':' && isOurs(text.take_front(at))))
      appendOctal(out, c);
    else
      out += c == '\t' ? ' ' : c;
  }
  appendInert(out, text.substr(start), /*inString=*/false);
}

void pto::appendInert(std::string &out, StringRef text, bool inString) {
  StringRef harmless =
      inString ? " !#$%&'()*+,-./:;<=>@[]^`|~" : " !#$%'()+,-.:;<=>[]";
  auto isPlain = [](char c) {
    return (isWordCharacter(c) && !llvm::isUpper(c)) || c == '%' || c == '.';
  };
  size_t at = text.take_while(isPlain).size();
  out.append(text.data(), at);
  for (; at < text.size(); ++at) {
    auto c = static_cast<unsigned char>(text[at]);
    StringRef rest = text.substr(at);
    bool trigger = (llvm::isUpper(text[at]) || c == '-') &&
                   (rest.starts_with("AICORE") || rest.starts_with("Tensor") ||
                    rest.starts_with("PTOAS_") || rest.starts_with("MGATHER") ||
                    rest.starts_with("---"));
    // Apart from these pairs, which could start a trigraph or a comment.
    bool isLone = !inString && (c == '?' || c == '/') &&
                  !rest.starts_with("??") && !rest.starts_with("//");
    if (!trigger &&
        (isLone || isWordCharacter(text[at]) || harmless.contains(text[at])))
      out += text[at];
    else if (inString && c == '\n')
      out += "\\n";
    else
      appendOctal(out, c);
  }
}
