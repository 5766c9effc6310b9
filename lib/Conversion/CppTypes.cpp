//===- CppTypes.cpp - How C++ spells each type ----------------------------===//

#include "CppTypes.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::pto;

bool pto::hasEmptyValidShape(const TileInfo &tile) {
  return tile.validRows == 0 || tile.validCols == 0;
}

static const ElementInfo &getElementInfo(Type type) {
  return getInfo(getElement(type).value_or(Element::I8));
}

/// `F32` for `f32`.
static std::string getElementTag(Type type) {
  return getElementInfo(type).spelling.upper();
}

static std::string spellExtent(int64_t extent) {
  return ShapedType::isDynamic(extent) ? "-1" : llvm::itostr(extent);
}

const CppType &CppTypes::getPlain(const Twine &name) {
  std::string text = name.str();
  const CppType *&known = plainTypes[text];
  if (!known)
    known = &storage.emplace_back(
        CppType{emitc::OpaqueType::get(context, text), text});
  return *known;
}

const CppType &CppTypes::getAlias(const Twine &stem, std::string definition) {
  const CppType *&known = byDefinition[definition];
  if (known)
    return *known;
  std::string name = stem.str();
  for (unsigned &count = aliasNames[name]; count++;) {
    std::string numbered = name + "_" + llvm::utostr(count - 1);
    if (aliasNames.try_emplace(numbered, 1).second) {
      name = numbered;
      break;
    }
  }
  known = &storage.emplace_back(CppType{emitc::OpaqueType::get(context, name),
                                        name, "", std::move(definition)});
  return *known;
}

void CppTypes::define(StringRef name, const Twine &text) {
  // One program may include several outputs.
  if (defined.insert(name).second)
    prelude.push_back(("#ifndef PTO_HAS_" + name + "\n#define PTO_HAS_" + name +
                       "\n" + text + "\n#endif")
                          .str());
}

const CppType &CppTypes::getStruct(const Twine &name,
                                   ArrayRef<std::string> fields) {
  const CppType &type = getPlain(name);
  std::string text = "struct " + type.name + " {\n";
  for (auto [index, field] : llvm::enumerate(fields))
    text += field + " f" + llvm::utostr(index) + ";\n";
  define(type.name, text + "};");
  return type;
}

const CppType &CppTypes::getTile(TileBufType tile) {
  TileInfo info = tile.getInfo(), plain;
  auto [perRow, perCol] = info.getPacking();
  info.rows *= perRow;
  info.cols *= perCol;
  StringRef memory = enums::MemoryMode[info.memory].cpp;
  if (info.isMxScale())
    memory = info.isRowMajor() ? "TileType::ScaleLeft" : "TileType::ScaleRight";
  bool empty = hasEmptyValidShape(info);
  auto getValid = [&](int64_t extent, int64_t factor) {
    return empty || ShapedType::isDynamic(extent) ? ShapedType::kDynamic
                                                  : extent * factor;
  };
  int64_t validRows = getValid(info.validRows, perRow);
  int64_t validCols = getValid(info.validCols, perCol);

  // Trailing arguments that equal their defaults are left out.
  std::string text = "Tile<";
  size_t needed = 0;
  auto add = [&](StringRef argument, bool differs) {
    text.append(needed ? ", " : "").append(argument);
    needed = differs ? text.size() : needed;
  };
  add(memory, true);
  add(getElementInfo(info.element).cpp, true);
  add(llvm::itostr(info.rows), true);
  add(llvm::itostr(info.cols), true);
  add(enums::BLayoutMode[info.blayout].cpp, info.blayout != plain.blayout);
  add(spellExtent(validRows), validRows != info.rows);
  add(spellExtent(validCols), validRows != info.rows || validCols != info.cols);
  add(enums::SLayoutMode[info.slayout].cpp, info.slayout != plain.slayout);
  add(llvm::itostr(info.fractal), info.fractal != plain.fractal);
  add(enums::PadMode[info.pad].cpp, info.pad != plain.pad);
  add(enums::CompactMode[info.compact].cpp, info.compact != plain.compact);
  text.resize(needed);
  return getAlias(memory.rsplit(':').second + getElementTag(info.element) +
                      "_" + Twine(info.rows) + "x" + Twine(info.cols),
                  text + ">");
}

const CppType &CppTypes::getTensor(Type element, const StaticExtents &shape,
                                   const StaticExtents &strides,
                                   Layout layout) {
  std::string text = "GlobalTensor<";
  text += getElementInfo(element).cpp;
  for (const StaticExtents *extents : {&shape, &strides}) {
    text += extents == &shape ? ", pto::Shape<" : ", pto::Stride<";
    for (auto [index, extent] : llvm::enumerate(*extents))
      (text += spellExtent(extent)) += index < 4 ? ", " : ">";
  }
  if (layout != Layout::ND)
    (text += ", ") += enums::LayoutMode[layout].cpp;
  text += '>';
  if (const CppType *known = byDefinition.lookup(text))
    return *known;

  std::string stem = "Gm" + getElementTag(element);
  char separator = '_';
  for (auto [index, extent] : llvm::enumerate(shape))
    if (extent != 1 || index >= 3 || separator != '_')
      (stem += std::exchange(separator, 'x')) +=
          extent < 0 ? "N" : llvm::itostr(extent);
  return getAlias(stem, std::move(text));
}

static StringRef getQualifier(Memory memory) {
  // By `Memory`.
  static constexpr llvm::StringLiteral qualifiers[numMemories] = {
      "__gm__", "__gm__",   "__cbuf__",    "__ca__",  "__cb__",
      "__cc__", "__ubuf__", "__biasbuf__", "__fbuf__"};
  return qualifiers[unsigned(memory)];
}

/// `PtoStruct_f16_i8`, with a nested struct's fields between `S` and `E`.
static void appendFieldNames(std::string &name, StructType type) {
  for (Type field : type.getFields()) {
    if (auto nested = dyn_cast<StructType>(field)) {
      appendFieldNames(name += "_S", nested);
      name += "_E";
    } else {
      llvm::raw_string_ostream(name) << '_' << field;
    }
  }
}

const CppType *CppTypes::convert(Type type) {
  if (auto tile = dyn_cast<TileBufType>(type))
    return &getTile(tile);
  if (PtrType pointer = asPointer(type)) {
    const CppType &pointee = getPlain(getQualifier(pointer.getMemory()) + " " +
                                      getElementInfo(getElementType(type)).cpp);
    return &storage.emplace_back(
        CppType{emitc::PointerType::get(pointee.type), pointee.name + "*"});
  }
  // An integer of an odd width is kept sign-extended in the next larger type.
  if (type.isIntOrIndex()) {
    unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    if (width == 0 || width > 64)
      return nullptr;
    Type held = IntegerType::get(
        context, width == 1 ? 1 : std::max(8U, llvm::bit_ceil(width)),
        type.isUnsignedInteger() && width > 1 ? IntegerType::Unsigned
                                              : IntegerType::Signless);
    return &storage.emplace_back(CppType{held, getElementInfo(held).cpp.str()});
  }
  if (type.isF32() || type.isF64())
    return &storage.emplace_back(CppType{type, getElementInfo(type).cpp.str()});
  if (getElement(type))
    return &getPlain(getElementInfo(type).cpp);
  if (auto array = dyn_cast<LocalArrayType>(type)) {
    CppType result = *get(array.getElementType());
    for (int64_t extent : array.getShape())
      result.extents += "[" + llvm::itostr(extent) + "]";
    return &storage.emplace_back(result);
  }
  if (auto array = dyn_cast<EventIdArrayType>(type))
    return get(LocalArrayType::get(context, {array.getSize()},
                                   IntegerType::get(context, 64)));
  if (auto aggregate = dyn_cast<StructType>(type)) {
    std::string name = "PtoStruct";
    appendFieldNames(name, aggregate);
    return &getStruct(
        name, llvm::map_to_vector(aggregate.getFields(), [&](Type field) {
          return get(field)->name;
        }));
  }
  if (type == VectorType::get({4}, IntegerType::get(context, 16)))
    return &getPlain("MrgSortExecutedNumList");
  if (isa<AsyncEventType>(type))
    return &getPlain("comm::AsyncEvent");
  if (isa<AsyncSessionType>(type))
    return &getPlain("comm::AsyncSession");
  if (isa<PrefetchContextType>(type))
    return &getPlain("PrefetchAsyncContext");
  return nullptr;
}

const CppType *CppTypes::get(Type type) {
  if (const CppType *known = converted.lookup(type))
    return known;
  const CppType *result = convert(type);
  return converted[type] = result;
}
