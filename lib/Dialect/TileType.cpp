//===- TileType.cpp - The geometry and the two spellings of tiles ---------===//

#include "pto/Dialect/Syntax.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t dynamic = ShapedType::kDynamic;
/// Far beyond any memory, and small enough that sizes cannot overflow.
static constexpr int64_t maxExtent = 1 << 24;

llvm::hash_code pto::hash_value(const TileInfo &info) {
  return llvm::hash_combine(info.memory, info.element, info.rows, info.cols,
                            info.validRows, info.validCols, info.blayout,
                            info.slayout, info.pad);
}

bool TileInfo::isMxScale() const {
  return memory == Memory::Scaling && isBoxed() && isa<F8E8M0Type>(element);
}

int64_t TileInfo::elementBytes() const {
  return getInfo(getElement(element).value_or(Element::I8)).bytes;
}

int64_t TileInfo::elementBits() const {
  return memory != Memory::Vec && isFp4(element) ? 4 : 8 * elementBytes();
}

std::array<int64_t, 2> TileInfo::getPacking() const {
  std::array<int64_t, 2> packing = {1, 1};
  if (memory == Memory::Vec && isFp4(element))
    packing[getContiguousAxis()] = 2;
  return packing;
}

std::array<int64_t, 2> TileInfo::getBoxShape() const {
  if (!isBoxed())
    return {1, 1};
  int64_t narrow = fractal == 1024 ? 16
                   : fractal == 32 ? 2
                                   : 8 * blockBytes / elementBits();
  if (slayout == SLayout::RowMajor)
    return {16, narrow};
  return {narrow, 16};
}

std::array<int64_t, 2> TileInfo::getBitStrides() const {
  auto [boxRows, boxCols] = getBoxShape();
  int64_t size = elementBits(), gap = compact == Compact::RowPlusOne;
  // pto-isa lets a tile of 4-bit floats end in half a box, which takes a whole.
  auto whole = [&](int64_t extent, int64_t box) -> int64_t {
    return size == 4 && extent > 1 ? llvm::alignTo(extent, box) : extent;
  };
  if (isRowMajor())
    return {(whole(cols, boxCols) + gap) * size, boxRows * size};
  return {boxCols * size, (whole(rows, boxRows) + gap) * size};
}

std::array<int64_t, 2> TileInfo::getByteStrides() const {
  auto [perRow, perCol] = getBitStrides();
  return {(perRow + 7) / 8, (perCol + 7) / 8};
}

int64_t TileInfo::bytes() const {
  unsigned axis = !isRowMajor();
  int64_t lines = axis ? cols : rows;
  if (elementBits() == 4 && lines > 1)
    lines = llvm::alignTo(lines, getBoxShape()[axis]);
  return (lines * getBitStrides()[axis] + 7) / 8;
}

int64_t MultiTileBufType::getSlotStride(const Chip &chip) const {
  TileBufType slot = getSlotType();
  return llvm::alignToPowerOf2(slot->bytes(), chip[slot->memory].alignment);
}

namespace {
/// Reads `loc=vec, dtype=f32, rows=16, ...` or `vec, 16x64xf32, valid=...`.
class TileParser {
public:
  explicit TileParser(AsmParser &parser) : parser(parser) {}

  /// `count` receives that field, for a multi-buffer.
  TileBufType parse(unsigned *count = nullptr);

private:
  ParseResult parseField(StringRef key, unsigned *count);
  ParseResult parseExtent(int64_t &extent);
  ParseResult parseExtents(int64_t &rows, int64_t &cols, bool trailingX);
  LogicalResult check();

  template <typename Enum>
  ParseResult parseEnum(const EnumKind &kind, Enum &value) {
    const EnumCase *choice = nullptr;
    if (parseCase(parser, kind, choice))
      return failure();
    value = Enum(choice->value);
    return success();
  }

  static constexpr int64_t unset = INT64_MAX;
  AsmParser &parser;
  TileInfo info{.validRows = unset, .validCols = unset};
};
} // namespace

ParseResult TileParser::parseExtent(int64_t &extent) {
  extent = dynamic;
  if (failed(parser.parseOptionalQuestion()) && parser.parseInteger(extent))
    return failure();
  if (extent == -1)
    extent = dynamic;
  return success();
}

ParseResult TileParser::parseExtents(int64_t &rows, int64_t &cols,
                                     bool trailingX) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t, 2> shape;
  if (parser.parseDimensionList(shape, /*allowDynamic=*/true, trailingX))
    return failure();
  if (shape.size() != 2)
    return parser.emitError(loc, "expected rows x columns, found ")
           << shape.size() << " extents";
  rows = shape[0];
  cols = shape[1];
  return success();
}

ParseResult TileParser::parseField(StringRef key, unsigned *count) {
  if (key == "loc")
    return parseEnum(enums::MemoryMode, info.memory);
  if (key == "dtype")
    return parser.parseType(info.element);
  if (key == "rows" || key == "cols")
    return parseExtent(key == "rows" ? info.rows : info.cols);
  if (key == "v_row" || key == "v_col")
    return parseExtent(key == "v_row" ? info.validRows : info.validCols);
  if (key == "valid")
    return parseExtents(info.validRows, info.validCols, /*trailingX=*/false);
  if (key == "blayout")
    return parseEnum(enums::BLayoutMode, info.blayout);
  if (key == "slayout")
    return parseEnum(enums::SLayoutMode, info.slayout);
  if (key == "fractal")
    return parser.parseInteger(info.fractal);
  if (key == "pad")
    return parseEnum(enums::PadMode, info.pad);
  if (key == "compact")
    return parseEnum(enums::CompactMode, info.compact);
  if (key == "count" && count)
    return parser.parseInteger(*count);
  return parser.emitError(parser.getCurrentLocation(), "a tile has no field '")
         << key << "'";
}

LogicalResult TileParser::check() {
  auto error = [&] { return parser.emitError(parser.getNameLoc()); };
  if (info.memory <= Memory::GM)
    return error() << "expected a tile in an on-chip memory, such as loc=vec";
  if (!getElement(info.element))
    return error() << "expected a tile of an element type of the chip";
  for (auto [extent, valid] : {std::pair(info.rows, info.validRows),
                               std::pair(info.cols, info.validCols)}) {
    if (extent <= 0 || extent > maxExtent)
      return error() << "expected static rows and columns from 1 to "
                     << maxExtent;
    if (valid != dynamic && (valid < 0 || valid > extent))
      return error() << "expected a valid extent from 0 to " << extent
                     << ", found " << valid
                     << "; lower it, or enlarge the tile";
  }
  if (!llvm::is_contained({32, 512, 1024}, info.fractal))
    return error() << "expected fractal=32, 512 or 1024, found "
                   << info.fractal;
  return success();
}

TileBufType TileParser::parse(unsigned *count) {
  if (succeeded(parser.parseOptionalKeyword("loc"))
          ? parser.parseEqual() || parseField("loc", count)
          : parseEnum(enums::MemoryMode, info.memory) || parser.parseComma() ||
                parseExtents(info.rows, info.cols, /*trailingX=*/true) ||
                parser.parseType(info.element))
    return {};
  while (succeeded(parser.parseOptionalComma())) {
    StringRef key;
    if (parser.parseKeyword(&key) || parser.parseEqual() ||
        parseField(key, count))
      return {};
  }
  if (info.validRows == unset)
    info.validRows = info.rows;
  if (info.validCols == unset)
    info.validCols = info.cols;
  if (parser.parseGreater() || failed(check()))
    return {};
  return TileBufType::get(parser.getContext(), info);
}

Type TileBufType::parse(AsmParser &parser) {
  return parser.parseLess() ? Type() : TileParser(parser).parse();
}

void TileBufType::print(AsmPrinter &printer) const {
  const TileInfo &info = getInfo(), plain;
  printer << "<" << enums::MemoryMode[info.memory].spelling << ", " << info.rows
          << "x" << info.cols << "x" << info.element;
  if (info.validRows != info.rows || info.validCols != info.cols) {
    printer << ", valid=";
    printer.printDimensionList({info.validRows, info.validCols});
  }
  if (info.blayout != plain.blayout)
    printer << ", blayout=" << enums::BLayoutMode[info.blayout].spelling;
  if (info.slayout != plain.slayout)
    printer << ", slayout=" << enums::SLayoutMode[info.slayout].spelling;
  if (info.fractal != plain.fractal)
    printer << ", fractal=" << info.fractal;
  if (info.pad != plain.pad)
    printer << ", pad=" << int(info.pad);
  if (info.compact != plain.compact)
    printer << ", compact=" << int(info.compact);
  printer << ">";
}

Type MultiTileBufType::parse(AsmParser &parser) {
  if (parser.parseLess())
    return {};
  Type slot;
  unsigned count = 0;
  OptionalParseResult verbose = parser.parseOptionalType(slot);
  if (!verbose.has_value())
    slot = TileParser(parser).parse(&count);
  else if (failed(*verbose) || parser.parseComma() ||
           parser.parseKeyword("count") || parser.parseEqual() ||
           parser.parseInteger(count) || parser.parseGreater())
    return {};
  if (!slot)
    return {};
  if (llvm::isa<TileBufType>(slot) && count >= 2 && count <= 16)
    return get(parser.getContext(), llvm::cast<TileBufType>(slot), count);
  parser.emitError(parser.getNameLoc(), "expected 2 to 16 tiles, found ")
      << count << " of " << slot;
  return {};
}

void MultiTileBufType::print(AsmPrinter &printer) const {
  printer << "<" << Type(getSlotType()) << ", count=" << getCount() << ">";
}
