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
  /// Whether `begin` is an address, and not a distance from the root's.
  bool absolute;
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
  Span span{tile.value(), false, 0, tile->bytes()};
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
  if (auto allocation = span.root.getDefiningOp<AllocTileOp>())
    if (std::optional<int64_t> address = getOffset(allocation.getAddr()))
      return Span{span.root, true, span.begin + *address, span.size};
  return span;
}

static bool isMoved(Value tile) {
  return llvm::any_of(tile.getUsers(), llvm::IsaPred<TAssignOp>);
}

bool pto::overlap(Operand a, Operand b) {
  if (!a.isTile() || a.memory() != b.memory())
    return false;
  std::optional<Span> first = getSpan(a), second = getSpan(b);
  if (!first || !second || first->begin >= second->begin + second->size ||
      second->begin >= first->begin + first->size)
    return false;
  return first->root == second->root ||
         (first->absolute && second->absolute && !isMoved(first->root) &&
          !isMoved(second->root));
}

bool pto::sharesAddress(Operand a, Operand b) {
  auto first = a.value().getDefiningOp<AllocTileOp>();
  auto second = b.value().getDefiningOp<AllocTileOp>();
  return a.value() == b.value() ||
         (first && second && first.getAddr() && second.getAddr() &&
          isEqualConstantIntOrValue(first.getAddr(), second.getAddr()));
}
