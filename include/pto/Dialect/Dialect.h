//===- Dialect.h - The pto dialect, its types and attributes ----*- C++ -*-===//
//
// The op classes are in one generated header per family, such as
// pto/Dialect/HandleOps.h. Most code needs only Instruction.h.
//
//===----------------------------------------------------------------------===//

#ifndef PTO_DIALECT_DIALECT_H
#define PTO_DIALECT_DIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "pto/Target/Chip.h"

namespace mlir::pto {

//===----------------------------------------------------------------------===//
// Enumerations
//===----------------------------------------------------------------------===//

struct EnumCase {
  llvm::StringLiteral spelling;
  llvm::StringLiteral cpp;
  int value;
};

/// An enumeration from Enums.td.
struct EnumKind {
  llvm::StringLiteral keyword;
  ArrayRef<EnumCase> cases;
  /// The enumeration whose values this one shares; usually itself.
  const EnumKind *family;
  bool plain;
  bool dotted;

  /// These return null if there is no such case.
  const EnumCase *find(StringRef spelling) const;
  const EnumCase *find(int64_t value) const;

  template <typename Enum>
  const EnumCase &operator[](Enum value) const {
    return *find(static_cast<int64_t>(value));
  }
};

namespace enums {
#include "pto/Dialect/Enums.h.inc"
} // namespace enums

/// The case of `kind` that `attr` names, or null.
const EnumCase *findCase(const EnumKind &kind, Attribute attr);

enum class BLayout : uint8_t { RowMajor, ColMajor };
enum class SLayout : uint8_t { NoneBox, RowMajor, ColMajor };
enum class Pad : uint8_t { Null, Zero, Max, Min };
enum class Compact : uint8_t { Null, Normal, RowPlusOne };
enum class Layout : uint8_t { ND, DN, NZ, MxAZZ, MxBNN, MxAND };

//===----------------------------------------------------------------------===//
// Elements and tiles
//===----------------------------------------------------------------------===//

/// The element types that pto-isa knows. Signless integers count as signed.
enum class Element : uint8_t {
#define ELEMENT(Name, ...) Name,
#include "pto/Dialect/Elements.inc"
  End
};
constexpr unsigned numElements = unsigned(Element::End);

struct ElementInfo {
  llvm::StringLiteral spelling;
  llvm::StringLiteral cpp;
  int64_t bytes;
};

std::optional<Element> getElement(Type type);
const ElementInfo &getInfo(Element element);
/// Whether a byte of this type holds two 4-bit floats.
bool isFp4(Type element);

/// The fields of a tile type. A valid extent may be `ShapedType::kDynamic`.
struct TileInfo {
  Memory memory = Memory::GM;
  Type element = {};
  int64_t rows = 0, cols = 0;
  int64_t validRows = 0, validCols = 0;
  BLayout blayout = BLayout::RowMajor;
  SLayout slayout = SLayout::NoneBox;
  int64_t fractal = 512;
  Pad pad = Pad::Null;
  Compact compact = Compact::Null;

  bool operator==(const TileInfo &) const = default;

  bool isRowMajor() const { return blayout == BLayout::RowMajor; }
  bool isBoxed() const { return slayout != SLayout::NoneBox; }
  /// Whether it holds the block scales of an MX matrix product.
  bool isMxScale() const;
  int64_t elementBytes() const;
  /// The bits of what the shape counts. Vec tiles count 4-bit floats in pairs,
  /// and the tiles of the cube core count them singly.
  int64_t elementBits() const;
  /// The rows and columns that pto-isa, which always counts single values, sees
  /// for each one of the shape.
  std::array<int64_t, 2> getPacking() const;
  /// The axis along which neighbouring elements lie: 1 within a row.
  unsigned getContiguousAxis() const {
    return isBoxed() ? slayout == SLayout::RowMajor : isRowMajor();
  }
  /// The rows and columns of one inner box; 1 by 1 if there is none.
  std::array<int64_t, 2> getBoxShape() const;
  /// Bits per row and per column, for positions at the corner of a box.
  std::array<int64_t, 2> getBitStrides() const;
  /// The same in bytes, rounded up.
  std::array<int64_t, 2> getByteStrides() const;
  /// The bytes that the whole tile spans.
  int64_t bytes() const;
};

llvm::hash_code hash_value(const TileInfo &info); // NOLINT(*-naming)

struct OpSpec;
template <typename Op>
struct CheckedOp;

namespace families {
#define FAMILY(Name) struct Name;
#include "pto/Dialect/Families.inc"
} // namespace families

} // namespace mlir::pto

#include "pto/Dialect/Dialect.h.inc"
#include "pto/Dialect/Interface.h.inc"

#define GET_TYPEDEF_CLASSES
#include "pto/Dialect/Types.h.inc"

#define GET_ATTRDEF_CLASSES
#include "pto/Dialect/Attrs.h.inc"

namespace mlir::pto {

/// A tensor view or a window of one.
class ViewType : public Type {
public:
  using Type::Type;
  static bool classof(Type type) {
    return llvm::isa<TensorViewType, PartitionViewType>(type);
  }
  ArrayRef<int64_t> getShape() const;
  Type getElementType() const;
  /// Null if the type names no layout.
  Attribute getLayout() const;
};

/// `type` as a pointer, or null. A memref stands for a pointer to its data.
PtrType asPointer(Type type);
inline bool isPointer(Type type) { return bool(asPointer(type)); }

/// The element type of a tile, view, pointer or array; else `type` itself.
Type getElementType(Type type);

} // namespace mlir::pto

#endif // PTO_DIALECT_DIALECT_H
