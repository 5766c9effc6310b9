//===- CppTypes.h - How C++ spells each type --------------------*- C++ -*-===//

#ifndef PTO_CONVERSION_CPPTYPES_H
#define PTO_CONVERSION_CPPTYPES_H

#include "pto/Dialect/Dialect.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <deque>

namespace mlir::pto {

struct CppType {
  /// Its type in EmitC.
  Type type;
  std::string name;
  /// What follows a variable's name, such as `[4]`.
  std::string extents = {};
  /// If not empty, `name` is an alias of this, which each function declares.
  std::string definition = {};

  StringRef getFullName() const {
    return definition.empty() ? name : definition;
  }
};

/// The five extents of a GlobalTensor, each static or `ShapedType::kDynamic`.
using StaticExtents = std::array<int64_t, 5>;

/// The C++ types of one module, and the definitions that go before its
/// functions. References to types stay valid.
class CppTypes {
public:
  explicit CppTypes(MLIRContext *context) : context(context) {}

  /// For anything but views and pipes; null if C++ has no such type.
  const CppType *get(Type type);
  const CppType &getTensor(Type element, const StaticExtents &shape,
                           const StaticExtents &strides, Layout layout);
  /// A type called `stem`, or nearly so, that stands for `definition`.
  const CppType &getAlias(const Twine &stem, std::string definition);
  const CppType &getPlain(const Twine &name);
  /// Defines a struct with fields `f0`, `f1` and so on.
  const CppType &getStruct(const Twine &name, ArrayRef<std::string> fields);

  /// Adds text to the prelude, unless `name` is defined there already.
  void define(StringRef name, const Twine &text);
  ArrayRef<std::string> getPrelude() const { return prelude; }

  /// No alias may hide a function.
  void reserveName(StringRef name) { aliasNames.try_emplace(name, 1); }

private:
  const CppType *convert(Type type);
  const CppType &getTile(TileBufType tile);

  MLIRContext *context;
  std::deque<CppType> storage;
  DenseMap<Type, const CppType *> converted;
  llvm::StringMap<const CppType *> plainTypes, byDefinition;
  llvm::StringMap<unsigned> aliasNames;
  llvm::StringSet<> defined;
  std::vector<std::string> prelude;
};

/// pto-isa has no static valid extent of zero, so such a tile gets dynamic
/// ones.
bool hasEmptyValidShape(const TileInfo &tile);

} // namespace mlir::pto

#endif // PTO_CONVERSION_CPPTYPES_H
