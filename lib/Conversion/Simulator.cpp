//===- Simulator.cpp - Overloads for what pto-isa's simulator lacks -------===//
//
// The device's compiler sees none of this text, so it may be C++20. It uses
// only pto-isa's public names. An overload wins over the library's because it
// takes no events, or because it has a constraint.
//
// The field `onSimulator` of an op's record says when one is needed.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
struct Definition {
  /// The functions that it serves, with spaces between them.
  llvm::StringLiteral names;
  /// Has `@` for the name.
  llvm::StringLiteral text;
};
} // namespace

/// Each comes after those that it uses.
static constexpr Definition shared[] = {
    {"ptoas_alias",
     R"(// The bytes of a tile in another shape, whose valid part is dynamic.
template <int Rows, int Cols, class T> auto ptoas_alias(T& tile) {
  Tile<T::Loc, typename T::DType, Rows, Cols, T::BFractal, -1, -1, T::SFractal, T::SFractalSize> alias(tile.GetValidRow(), tile.GetValidCol());
  alias.data() = tile.data();
  return alias;
})"},
    {"ptoas_fill",
     R"(template <class D, class S> void ptoas_fill(D& dst, S& src) {
  for (int row = 0; row < int(dst.GetValidRow()); ++row) {
    for (int col = 0; col < int(dst.GetValidCol()); ++col) dst.SetElement(row, col, src.GetElement(row, col));
  }
})"},
    {"ptoas_copy",
     R"(// A copy of src, with the type and the valid shape of another tile.
template <class T> struct ptoas_copy {
  ptoas_copy(T like, auto& src) : tile(like) { tile.data() = elements.data(), ptoas_fill(tile, src); }
  T& operator*() { return tile; }
  T tile;
  std::vector<typename T::DType> elements = std::vector<typename T::DType>(T::Rows * T::Cols);
};)"},
};

static constexpr Definition overloads[] = {
    // Scratch goes.
    {"TCI",
     R"(template <class D, class W, class T, int Down> void @(D& dst, T start, W&) { pto::@<D, T, Down>(dst, start); })"},
    {"TCVT",
     R"(template <class D, class S, class W> void @(D& dst, S& src, W&, RoundMode round, SaturationMode saturate) {
  pto::@(dst, src, round, saturate);
})"},
    {"TQUANT",
     R"(template <auto Mode, class D, class S, class P, class W, class... Events> requires true
void @(D& dst, S& src, P& scale, W&, P* offset = nullptr, Events&...) { pto::@<Mode>(dst, src, scale, +offset); })"},
    {"TREMS TXORS",
     R"(template <class D, class S, class W> void @(D& dst, S& src, typename S::DType x, W&) { pto::@(dst, src, x, dst); })"},

    // Sources take the type of dst.
    {"TABS TSQRT",
     R"(template <auto... Mode, class D, class S> void @(D& dst, S& src) { pto::@<Mode...>(dst, *ptoas_copy(dst, src)); })"},
    {"TRSQRT",
     R"(template <auto... Mode, class D, class S> void @(D& dst, S& src) { pto::@<Mode...>(dst, *ptoas_copy(dst, src)); }
template <auto... Mode, class D, class S, class W> void @(D& dst, S& src, W&) { @<Mode...>(dst, src); })"},
    {"TADD",
     R"(template <class D, class A, class B> requires (!std::is_same_v<D, A> || !std::is_same_v<D, B>)
void @(D& dst, A& a, B& b) { pto::@(dst, *ptoas_copy(dst, a), *ptoas_copy(dst, b)); })"},
    {"TPOW",
     R"(template <auto... Mode, class D, class A, class B, class W> void @(D& dst, A& a, B& b, W& tmp) {
  pto::@<Mode...>(dst, *ptoas_copy(dst, a), *ptoas_copy(dst, b), tmp);
})"},
    {"TPARTSEL",
     R"(template <class D, class M, class A, class B, class W> void @(D& dst, M& mask, A& a, B& b, W& tmp) {
  pto::TSEL(dst, mask, *ptoas_copy(dst, a), *ptoas_copy(dst, b), tmp);
})"},

    // Shapes are made to agree.
    {"TTRANS",
     R"(template <class D, class S, class W> void @(D& dst, S& src, W& tmp) {
  auto to = ptoas_alias<D::Rows, D::Cols>(dst);
  auto from = ptoas_alias<S::Rows, S::Cols>(src);
  to.SetValidShape(src.GetValidCol(), src.GetValidRow());
  pto::@(to, from, tmp);
})"},
    {"TROWSUM",
     R"(template <class D, class S, class W> void @(D& dst, S& src, W& tmp) {
  auto from = ptoas_alias<D::Rows, S::Cols>(src);
  pto::@(dst, from, tmp);
})"},
    {"TCOLMAX TCOLSUM",
     R"(template <class D, class S> void @(D& dst, S& src) {
  auto to = ptoas_alias<D::Rows, S::Cols>(dst);
  pto::@(to, src);
})"},
    {"TCOLSUM",
     R"(template <class D, class S, class W> void @(D& dst, S& src, W&, bool) { @(dst, src); })"},
    {"TSORT32",
     R"(template <class D, class S, class I> requires true void @(D& dst, S& src, I& idx) {
  auto to = ptoas_alias<1, D::Cols>(dst);
  auto from = ptoas_alias<1, S::Cols>(src);
  auto order = ptoas_alias<1, S::Cols>(idx);
  to.SetValidRow(1), from.SetValidRow(1), order.SetValidShape(1, src.GetValidCol());
  for (int row = 0; row < int(src.GetValidRow()); ++row) {
    pto::@(to, from, order);
    to.data() += D::Cols, from.data() += S::Cols, order.data() += idx.GetValidRow() > 1 ? I::Cols : 0;
  }
}
template <class D, class S, class I, class W> requires true void @(D& dst, S& src, I& idx, W&) { @(dst, src, idx); })"},
    {"TPARTARGMAX TPARTARGMIN",
     R"(template <class D, class A, class B, class I, class J, class K> void @(D& dst, A& a, B& b, I& at, J& inA, K& inB) {
  ptoas_copy found(ptoas_alias<D::Rows, D::Cols>(at), at);
  pto::@(dst, a, b, *found, *ptoas_copy(ptoas_alias<A::Rows, A::Cols>(inA), inA), *ptoas_copy(ptoas_alias<B::Rows, B::Cols>(inB), inB));
  ptoas_fill(at, *found);
})"},
    {"TMATMUL TGEMV",
     R"(template <auto... Phase, class D, class A, class B> void @(D& dst, A& a, B& b) {
  pto::@(dst, *ptoas_copy(ptoas_alias<D::Rows, A::Cols>(a), a), *ptoas_copy(ptoas_alias<A::Cols, D::Cols>(b), b));
})"},
    {"TMATMUL_ACC TGEMV_ACC",
     R"(template <auto... Phase, class D, class A, class B> void @(D& dst, D& acc, A& a, B& b) {
  pto::@(dst, acc, *ptoas_copy(ptoas_alias<D::Rows, A::Cols>(a), a), *ptoas_copy(ptoas_alias<A::Cols, D::Cols>(b), b));
})"},
    {"TMATMUL_BIAS TGEMV_BIAS",
     R"(template <auto... Phase, class D, class A, class B, class C> void @(D& dst, A& a, B& b, C& bias) {
  pto::@(dst, *ptoas_copy(ptoas_alias<D::Rows, A::Cols>(a), a), *ptoas_copy(ptoas_alias<A::Cols, D::Cols>(b), b), bias);
})"},

    // Only the valid part of dst changes.
    {"TLOAD",
     R"(template <class D, class G> void @(D& dst, G& src) {
  ptoas_copy loaded(dst, dst);
  pto::@(*loaded, src);
  ptoas_fill(dst, *loaded);
})"},
    {"TCMP TCMPS",
     R"(template <class D, class A, class B> requires is_tile_data_v<B> void @(D& dst, A& a, B& b, CmpMode mode) {
  ptoas_copy mask(dst, dst);
  pto::@(*mask, a, b, mode);
  ptoas_fill(dst, *mask);
})"},
    {"TCMPS",
     R"(template <class D, class S> void @(D& dst, S& src, typename S::DType x, CmpMode mode) {
  ptoas_copy mask(dst, dst);
  pto::@(*mask, src, x, mode);
  ptoas_fill(dst, *mask);
})"},

    {"TMOV",
     R"(template <class D, class S, auto... Modes> void @(D& dst, S& src, uint64_t scale) {
  pto::TEXTRACT<D, S, Modes...>(dst, src, scale, uint16_t(0), uint16_t(0));
})"},
    {"TASSIGN",
     R"(// A popped tile lies outside the simulated memories, whose offsets stay below 4 MiB.
template <class T> void @(T& tile, uint64_t address) {
  if (address >> 22) tile.data() = (typename T::DType*) address;
  else pto::@(tile, address);
})"},
};

/// One program may include several outputs.
static std::string defineOnce(StringRef name, StringRef text) {
  std::string macro = "PTO_HAS_SIM_" + name.str();
  return "#ifndef " + macro + "\n#define " + macro + "\n" + text.str() +
         "#endif\n";
}

std::string pto::spellOverloads(const llvm::StringSet<> &names) {
  auto sorted = llvm::to_vector(names.keys());
  llvm::sort(sorted);
  std::string text;
  for (StringRef name : sorted) {
    std::string own;
    for (const Definition &each : overloads)
      if (llvm::is_contained(llvm::split(each.names, ' '), name))
        own += llvm::join(llvm::split(each.text, '@'), name) + "\n";
    assert(!own.empty() && "a record names an overload that does not exist");
    text += defineOnce(name, own);
  }
  for (const Definition &each : llvm::reverse(shared))
    if (StringRef(text).contains(each.names))
      text.insert(0, defineOnce(each.names, (each.text + "\n").str()));
  return "#if defined(__CPU_SIM) // Calls that pto-isa's simulator lacks\n" +
         text + "#endif // __CPU_SIM";
}
