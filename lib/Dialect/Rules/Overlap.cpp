//===- Overlap.cpp - Tiles that certainly share bytes ---------------------===//
//
// A rule refuses only what is certain, so whatever is hard to follow counts as
// disjoint here. The hazard analysis answers the opposite question.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

namespace {
/// Bytes that a tile covers without a gap.
struct Span {
  /// The tile that it was derived from.
  Value root;
  /// What `begin` counts from: a tile, an address, or null for address 0.
  Value base;
  int64_t begin, size;
};
} // namespace

/// Bounds the work per operand, and keeps sums of offsets from overflowing.
static constexpr int maxSteps = 8;
static constexpr int64_t maxOffset = 1 << 24;

static std::optional<int64_t> getOffset(Value value) {
  std::optional<int64_t> offset =
      value ? getConstantIntValue(value) : std::nullopt;
  return offset >= 0 && offset < maxOffset ? offset : std::nullopt;
}

static std::optional<Span> getSpan(Operand tile) {
  Span span{tile.value(), {}, 0, tile->bytes()};
  for (int step = 0; step < maxSteps; ++step) {
    Operation *definition = span.root.getDefiningOp();
    if (auto window = dyn_cast_if_present<SubViewOp>(definition)) {
      if (window.getOffsets().size() != 2)
        return std::nullopt;
      std::optional<int64_t> row = getOffset(window.getOffsets()[0]),
                             col = getOffset(window.getOffsets()[1]);
      auto part = cast<TileBufType>(span.root.getType());
      auto whole = cast<TileBufType>(window.getSource().getType());
      if (!row || !col)
        return std::nullopt;
      auto [rowStride, colStride] = whole->getByteStrides();
      span.begin += *row * rowStride + *col * colStride;
      if (part->getByteStrides() != whole->getByteStrides())
        span.size = 1;
    } else if (!isa_and_present<TReshapeOp, BitcastOp>(definition)) {
      break;
    }
    span.root = definition->getOperand(0);
  }
  auto allocation = span.root.getDefiningOp<AllocTileOp>();
  Value address = allocation ? allocation.getAddr() : Value();
  if (std::optional<int64_t> constant = getOffset(address))
    span.begin += *constant;
  else
    span.base = address ? address : span.root;
  return span;
}

static bool isMoved(Value tile) {
  return llvm::any_of(tile.getUsers(), llvm::IsaPred<TAssignOp>);
}

/// Whether two tiles are one, or their spans count from one place and `holds`.
static bool compareSpans(Operand a, Operand b,
                         function_ref<bool(Span, Span)> holds) {
  if (!a.isTile() || a.memory() != b.memory())
    return false;
  if (a.value() == b.value())
    return true;
  std::optional<Span> first = getSpan(a), second = getSpan(b);
  return first && second && holds(*first, *second) &&
         first->base == second->base &&
         (first->root == second->root ||
          (!isMoved(first->root) && !isMoved(second->root)));
}

bool pto::overlap(Operand a, Operand b) {
  return compareSpans(a, b, [](Span first, Span second) {
    return first.begin < second.begin + second.size &&
           second.begin < first.begin + first.size;
  });
}

bool pto::sharesAddress(Operand a, Operand b) {
  return compareSpans(a, b, [](Span first, Span second) {
    return first.begin == second.begin;
  });
}
