//===- Rules.h - What the expressions in op records may call ----*- C++ -*-===//
//
// Questions about operands. Those named `static...` answer
// `ShapedType::kDynamic` if only the running kernel knows.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_RULES_RULES_H
#define PTO_DIALECT_RULES_RULES_H

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "pto/Dialect/Attributes.h"
#include "pto/Dialect/Handles.h"
#include "pto/Dialect/SyncInfo.h"

namespace mlir::pto {

/// A rule that an op breaks.
struct Breach {
  const char *expected;
  /// The operands and attributes to show, a bit each; the top operand is the
  /// result.
  unsigned operands, attributes;
  bool warns;
  const char *remedy = "";
  /// The operand at fault, which is shown first; -1 if no one is.
  int subject = -1;
};

/// Reports the breach; true if the op may stay.
bool report(const Instruction &op, Breach breach);
/// The same for a rule that compares two numbers.
bool report(const Instruction &op, Breach breach, int64_t expected,
            int64_t found);
/// Checks the element type that the record lists for the chip. If the operand
/// `source` must have that type too, and has, it takes the blame.
bool checkElements(const Instruction &op, int source);

//===----------------------------------------------------------------------===//
// Remedies, which name source variables; empty if there is none
//===----------------------------------------------------------------------===//

/// `words`, with the name of `subject` for `{0}`.
const char *advise(const Instruction &op, const char *words, Operand subject);
const char *adviseElement(const Instruction &op, Operand operand,
                          ElementSet allowed);
const char *adviseElementOf(const Instruction &op, Operand operand,
                            Operand model);
const char *adviseMemory(const Instruction &op, Operand operand,
                         ArrayRef<Memory> allowed);
/// How to copy `from` into the memory of `to`, which the op cannot.
const char *adviseRoute(const Instruction &op, Operand from, Operand to);
const char *adviseRowMajor(const Instruction &op, Operand tile);
const char *adviseScratch(const Instruction &op, Operand scratch);

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

bool holds(Operand operand, ElementSet elements);
bool sameElement(Operand a, Operand b);
/// The bytes of one element.
int64_t width(Operand operand);
/// The values in one element of a tile: two for 4-bit floats in vec memory.
int64_t packing(Operand operand);

inline int64_t perBlock(Operand operand) { return blockBytes / width(operand); }
inline int64_t perRepeat(Operand operand) {
  return repeatBytes / width(operand);
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

inline bool isLaidOut(Operand tile, BLayout outer, SLayout inner) {
  return tile->blayout == outer && tile->slayout == inner;
}
// clang-format off
inline bool isND(Operand tile) { return isLaidOut(tile, BLayout::RowMajor, SLayout::NoneBox); }
inline bool isDN(Operand tile) { return isLaidOut(tile, BLayout::ColMajor, SLayout::NoneBox); }
inline bool isNZ(Operand tile) { return isLaidOut(tile, BLayout::ColMajor, SLayout::RowMajor); }
inline bool isZN(Operand tile) { return isLaidOut(tile, BLayout::RowMajor, SLayout::ColMajor); }
inline bool isZZ(Operand tile) { return isLaidOut(tile, BLayout::RowMajor, SLayout::RowMajor); }
inline bool isNN(Operand tile) { return isLaidOut(tile, BLayout::ColMajor, SLayout::ColMajor); }
// clang-format on

inline bool isEmpty(Operand tile) {
  return tile->validRows == 0 || tile->validCols == 0;
}
inline bool isIdle(Operand tile) {
  return tile->validRows == 0 && tile->validCols == 0;
}
template <typename Tile>
bool hasDynamicRows(Tile tile) {
  return tile->validRows < 0;
}
template <typename Tile>
bool hasDynamicCols(Tile tile) {
  return tile->validCols < 0;
}
inline bool hasStaticValid(Operand tile) {
  return tile->validRows >= 0 && tile->validCols >= 0;
}
/// The most rows and columns that can be valid.
template <typename Tile>
int64_t mostRows(Tile tile) {
  return tile->validRows < 0 ? tile->rows : tile->validRows;
}
template <typename Tile>
int64_t mostCols(Tile tile) {
  return tile->validCols < 0 ? tile->cols : tile->validCols;
}
/// Whether `column` holds one value for each row of `whole`, which is like
/// `dst`.
inline bool broadcastsRows(Operand column, Operand whole, Operand dst) {
  return whole->isRowMajor() && whole->validRows == dst->validRows &&
         whole->validCols == dst->validCols &&
         column->validRows == dst->validRows &&
         column->validCols == (column->isRowMajor() ? perBlock(column) : 1);
}
/// Whether `line` has one value for each row of `whole`, or for each column, in
/// a type that does not suit an op on single elements.
inline bool isColumnOf(Operand line, Operand whole) {
  return line->isRowMajor() ? line->validCols == 1 && whole->validCols > 1
                            : line->cols == 1 && whole->cols > 1;
}
inline bool isRowOf(Operand line, Operand whole) {
  return line->validRows == 1 && whole->validRows > 1;
}
/// Whether every tile of a variadic operand is a row in vec memory with the
/// elements of `like`.
bool areRowsLike(Operand tiles, Operand like);
/// How many positions a mask pattern has for each that it selects.
inline int64_t spread(AttrValue pattern) {
  return 4 / llvm::count(pattern.choice()->spelling, '1');
}
/// The columns of all tiles in a variadic operand.
int64_t totalCols(Operand tiles);

inline int64_t ceilDiv(int64_t value, int64_t step) {
  return llvm::divideCeilSigned(value, step);
}
inline int64_t roundUp(int64_t value, int64_t step) {
  return ceilDiv(value, step) * step;
}

/// The bits of a tile's rows and columns, without any gaps.
inline int64_t denseBits(const TileInfo *tile) {
  return tile->rows * tile->cols * tile->elementBits();
}
/// Whether a window of `tile` at `offsets` starts on a byte.
inline bool startsOnByte(Operand tile, Operand offsets) {
  return llvm::all_of(llvm::zip(tile->getBitStrides(), offsets.values()),
                      [](auto axis) {
                        auto [stride, offset] = axis;
                        return stride % 8 == 0 || isZeroInteger(offset);
                      });
}

/// Whether each is from 0 to the extent of `source`.
bool sizesFit(AttrValue sizes, Operand source);
/// Whether the valid part of a window may lie within `source`.
bool mayFit(const Instruction &window, Operand source, Operand offsets);

/// Records know this as `sharesAddress(a, b)` and `overlap(a, b)`.
bool askHandles(const Instruction &op, bool (Handles::*question)(Value, Value),
                Operand a, Operand b);

/// A tile as C++ sees it, which records know as `stored(tile)`.
struct Stored {
  TileInfo info;
  /// Whether it is a window whose lines have gaps between them.
  bool hasGaps = false;
  /// Whether what lies beside its valid columns belongs to a larger tile.
  bool hasNeighbours = false;
  /// The same, or for what lies below its valid rows.
  bool coversOthers = false;

  const TileInfo *operator->() const { return &info; }
  /// The elements from one line to the next.
  int64_t pitch() const { return info.isRowMajor() ? info.cols : info.rows; }
};
Stored getStored(const Instruction &op, Operand tile);
/// The C++ type in which the call takes a tile, which records know as
/// `passed(tile)`. Adaptations decide it, and so cannot ask for it.
TileBufType getPassed(const Instruction &op, Operand tile);
bool mayBePopped(const Instruction &op, Operand tile);
/// Whether the type of `model` finds each valid element of `tile` where it is.
template <typename Tile>
bool liesLike(Tile tile, Tile model) {
  bool byRows = tile->isRowMajor();
  return getElement(tile->element) == getElement(model->element) &&
         tile->blayout == model->blayout && tile->slayout == model->slayout &&
         ((byRows ? tile->cols == model->cols : tile->rows == model->rows) ||
          (!tile->isBoxed() &&
           (byRows ? mostRows(model) : mostCols(model)) <= 1));
}
/// Whether the tile of the smaller pitch certainly has no larger a valid shape.
inline bool narrowerIsSmaller(const Stored &a, const Stored &b) {
  return a.pitch() > b.pitch()
             ? narrowerIsSmaller(b, a)
             : mostRows(a) <= b->validRows && mostCols(a) <= b->validCols;
}

/// Whether two tiles of one shape and layout have their boxes in the same
/// places; absent if both are compact, and only the running kernel knows. A
/// compact tile packs those that are valid.
std::optional<bool> compactsAlike(const Instruction &op, Operand a, Operand b);

/// A bit for each event id on which the library may work for a DMA session.
unsigned getSessionIds(const Instruction &op, Operand session);

/// The FIFO that an operand names; empty if it is not made by an op.
inline FifoInfo getFifo(const Instruction &op, Operand fifo) {
  return FifoInfo::get(fifo.value(), op.chip()).value_or(FifoInfo{});
}

//===----------------------------------------------------------------------===//
// Views and scalars
//===----------------------------------------------------------------------===//

/// The last extent of a view, the product of the others, and of all.
int64_t staticCols(Operand view);
int64_t staticRows(Operand view);
int64_t staticElements(Operand view);
/// The elements between neighbours along a view's last dimension, and along the
/// one before it.
int64_t staticColStep(Operand view);
int64_t staticRowStep(Operand view);
bool hasStaticShape(Operand view);
/// Whether it is a view, or a pointer into global memory.
bool isGlobal(Operand operand);
bool sameShape(Operand viewA, Operand viewB);
/// The dimensions of a view or a local array.
size_t getRank(Type type);
/// The field of a struct at the end of a path; null if there is none.
Type getField(Operand object, AttrValue path);
/// The letter of each conversion in a printf format.
std::string getConversions(AttrValue format);
bool haveOneType(Operand values);
int64_t staticValue(Operand integer);
inline bool isNarrowInteger(Type type) {
  return type.isInteger() && type.getIntOrFloatBitWidth() < 64;
}
/// Whether it is a constant that a float holds exactly, and an integer too.
bool isSmallInteger(Operand scalar);
/// Whether no constant among `sizes` contradicts `shape`, whose last extents
/// they give.
bool sizesAgree(ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> shape);
/// Whether it is the constant 0.
bool isZero(Operand integer);

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

inline Type resultType(const Instruction &op) {
  return op->getResult(0).getType();
}
/// The result as a tile; of a multi-buffer, one operand.
TileBufType resultTile(const Instruction &op);

//===----------------------------------------------------------------------===//
// Scratch
//===----------------------------------------------------------------------===//

/// A row-major vec tile with the elements of `like`, or with `element`. Its
/// rows are padded to whole blocks.
TileBufType scratchTile(Operand like, int64_t rows, int64_t cols,
                        Type element = {});
inline Type getUnsigned(const Instruction &op, unsigned bits) {
  return IntegerType::get(op->getContext(), bits, IntegerType::Unsigned);
}
/// A tile of the shape of `like`, as valid as that can be.
TileBufType scratchLike(Operand like);
/// The least tile: for an op that needs one block, or that ignores its `tmp`.
inline TileBufType scratchBlock(Operand like) {
  return scratchTile(like, 1, perBlock(like));
}

/// What the A3 library works in, for the most that `src` can hold.
int64_t rowReduceScratchCols(Operand src);
/// With rows of `cols` elements of `src`, which lie `pitch` of them apart.
int64_t rowReduceScratchBytes(const Stored &src, int64_t pitch, int64_t cols);
int64_t rowArgScratchCols(Operand src);
int64_t colArgScratchCols(Operand src);
int64_t rowBroadcastScratchBytes(Operand dst);
int64_t wrappingScratchBytes(Operand src);
/// The rows that the A3 library transposes at a time.
inline int64_t transposeStep(Operand src) { return width(src) == 1 ? 32 : 16; }
int64_t sequenceScratchBytes(Operand dst);
int64_t compareScratchBytes(const Stored &src);
int64_t mxScalingCols(Operand src);
int64_t sortScratchCols(Operand src, const Chip &chip);

} // namespace mlir::pto

#endif // PTO_DIALECT_RULES_RULES_H
