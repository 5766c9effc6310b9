//===- Scratch.cpp - How much scratch pto-isa works in --------------------===//

#include "Rules.h"

using namespace mlir;
using namespace mlir::pto;

/// The most steps of one vector instruction.
static constexpr int64_t maxRepeats = 255;

TileBufType pto::scratchTile(Operand like, int64_t rows, int64_t cols,
                             Type element) {
  TileInfo info{.memory = Memory::Vec,
                .element = element ? element : like.elementType()};
  info.rows = info.validRows = std::max<int64_t>(rows, 1);
  info.validCols = std::max<int64_t>(cols, 1);
  info.cols = roundUp(info.validCols, blockBytes / info.elementBytes());
  return TileBufType::get(info.element.getContext(), info);
}

TileBufType pto::scratchLike(Operand like) {
  TileInfo info = scratchTile(like, like->rows, like->cols).getInfo();
  info.validRows = mostRows(like);
  info.validCols = mostCols(like);
  return TileBufType::get(info.element.getContext(), info);
}

/// Pairs of repeats are combined first. A row of one repeat needs nothing.
int64_t pto::rowReduceScratchCols(Operand src) {
  int64_t step = perRepeat(src);
  if (mostCols(src) <= step || src.elementType().isInteger())
    return 0;
  return std::max<int64_t>(mostCols(src) / step / 2, 1) * step;
}

/// Four shapes of 8192 floats have code of their own, which takes 4 KiB.
int64_t pto::rowReduceScratchBytes(const Stored &src, int64_t pitch,
                                   int64_t cols) {
  int64_t bytes = ((mostRows(src) - 1) * pitch + cols) * src->elementBytes();
  bool isTuned = src->element.isF32() && src->rows * src->cols == 8192 &&
                 src->cols >= 128 && src->cols <= 1024;
  return std::max<int64_t>(bytes, isTuned ? 4096 : 0);
}

/// A value and an index for each repeat, and then the values alone.
int64_t pto::rowArgScratchCols(Operand src) {
  int64_t repeats = ceilDiv(mostCols(src), perRepeat(src));
  if (repeats <= 1)
    return 0;
  return roundUp(2 * repeats, perBlock(src)) + roundUp(repeats, perBlock(src));
}

/// A row counter and the best values. With 16-bit elements, also their rows.
int64_t pto::colArgScratchCols(Operand src) {
  return std::min(roundUp(mostCols(src), perBlock(src)), perRepeat(src)) *
         (width(src) == 2 ? 3 : 2);
}

/// A block per row, eight rows at a time; long tiles go 240 rows at a time.
int64_t pto::rowBroadcastScratchBytes(Operand dst) {
  int64_t rows =
      dst->validRows > maxRepeats ? 240 : std::min(mostRows(dst), maxRepeats);
  return roundUp(rows, 8) * blockBytes;
}

/// A full repeat of 32-bit integers is made from eight repeats of partial sums.
int64_t pto::sequenceScratchBytes(Operand dst) {
  return width(dst) == 2 ? 1792 : mostCols(dst) < perRepeat(dst) ? 768 : 2560;
}

/// A bit and an index for each element, and then the keys.
int64_t pto::compareScratchBytes(const Stored &src) {
  return src->rows *
             (ceilDiv(src->cols, 8 * blockBytes) * blockBytes + 4 * src->cols) +
         roundUp(4 * src->rows, repeatBytes);
}

/// The 32-bit integers on the way to a narrower one.
int64_t pto::wrappingScratchBytes(Operand src) {
  if (width(src) == 2)
    return repeatBytes;
  // Whole repeats go a row at a time, and the rest of all rows at once.
  int64_t body =
      std::min(mostCols(src) / perRepeat(src), maxRepeats) * repeatBytes;
  if (src->validCols >= 0 && src->validCols % perRepeat(src) == 0)
    return body;
  return std::max(body, std::min(mostRows(src), maxRepeats) * src->cols * 4);
}

/// A short row is copied whole to be padded; of a long one, only the last run.
int64_t pto::sortScratchCols(Operand src, const Chip &chip) {
  int64_t longest =
      maxRepeats * 32 / (chip.library == Library::A3 ? 1 : width(src));
  if (src->validCols > longest)
    return 32;
  return roundUp(std::min(mostCols(src), longest), 32);
}

/// Scales are stored a vector at a time, and twice each by the unrolled loop
/// that large f32 tiles take.
int64_t pto::mxScalingCols(Operand src) {
  int64_t all = src->rows * src->cols, valid = mostRows(src) * src->cols;
  bool unrolled =
      width(src) == 4 && all > 1024 && all % 256 == 0 && valid % 256 == 0;
  return roundUp(valid / 32 * (unrolled ? 2 : 1), perRepeat(src));
}
