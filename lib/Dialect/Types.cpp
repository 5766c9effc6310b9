//===- Types.cpp - Elements, pointers, views and stack objects ------------===//

#include "pto/Dialect/Syntax.h"

using namespace mlir;
using namespace mlir::pto;

const ElementInfo &pto::getInfo(Element element) {
  static constexpr ElementInfo infos[numElements] = {
#define ELEMENT(Name, ...) {__VA_ARGS__},
#include "pto/Dialect/Elements.inc"
  };
  return infos[unsigned(element)];
}

bool pto::isFp4(Type element) {
  return isa<F4E1M2x2Type, F4E2M1x2Type>(element);
}

std::optional<Element> pto::getElement(Type type) {
  using enum Element;
  if (!type)
    return std::nullopt;
  if (isa<Float32Type>(type))
    return F32;
  if (auto integer = dyn_cast<IntegerType>(type)) {
    unsigned width = integer.getWidth();
    if (width == 1)
      return I1;
    if (width < 8 || width > 64 || !llvm::isPowerOf2_32(width))
      return std::nullopt;
    return Element(unsigned(I8) + 2 * llvm::Log2_32(width / 8) +
                   integer.isUnsigned());
  }
  const std::pair<bool, Element> others[] = {
      {isa<Float16Type>(type), F16},
      {isa<BFloat16Type>(type), BF16},
      {isa<Float64Type>(type), F64},
      {isa<Float8E4M3FNType, Float8E4M3Type>(type), F8E4M3},
      {isa<Float8E5M2Type>(type), F8E5M2},
      {isa<F8E8M0Type, Float8E8M0FNUType>(type), F8E8M0},
      {isa<HiF8Type>(type), HiF8},
      {isa<F4E1M2x2Type>(type), F4E1M2},
      {isa<F4E2M1x2Type>(type), F4E2M1}};
  for (auto [matches, element] : others)
    if (matches)
      return element;
  return std::nullopt;
}

Type pto::getElementType(Type type) {
  if (!type)
    return {};
  if (auto tile = dyn_cast<TileBufType>(type))
    return tile->element;
  if (auto view = dyn_cast<ViewType>(type))
    return view.getElementType();
  if (auto array = dyn_cast<LocalArrayType>(type))
    return array.getElementType();
  PtrType pointer = asPointer(type);
  return pointer ? pointer.getElementType() : type;
}

//===----------------------------------------------------------------------===//
// Pointers and views
//===----------------------------------------------------------------------===//

PtrType pto::asPointer(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return dyn_cast<PtrType>(type);
  const EnumCase *space = findCase(enums::MemoryMode, memref.getMemorySpace());
  if (!getElement(memref.getElementType()) || !memref.getLayout().isIdentity())
    return {};
  return PtrType::get(type.getContext(), memref.getElementType(),
                      space && space->value ? Memory(space->value)
                                            : Memory::GM);
}

Type PtrType::parse(AsmParser &parser) {
  Type element;
  const EnumCase *memory = &enums::MemoryMode[Memory::GM];
  if (parser.parseLess() || parser.parseType(element) ||
      (succeeded(parser.parseOptionalComma()) &&
       parseCase(parser, enums::MemoryMode, memory)) ||
      parser.parseGreater())
    return {};
  if (getElement(element))
    return get(parser.getContext(), element,
               std::max(Memory(memory->value), Memory::GM));
  parser.emitError(parser.getNameLoc(),
                   "expected a pointer to an element type of the chip, found ")
      << element;
  return {};
}

void PtrType::print(AsmPrinter &printer) const {
  printer << "<" << getElementType();
  if (getMemory() == Memory::Vec)
    printer << ", ub";
  else if (getMemory() != Memory::GM)
    printer << ", " << enums::MemoryMode[getMemory()].spelling;
  printer << ">";
}

ArrayRef<int64_t> ViewType::getShape() const {
  if (auto whole = llvm::dyn_cast<TensorViewType>(*this))
    return whole.getShape();
  return llvm::cast<PartitionViewType>(*this).getShape();
}

Type ViewType::getElementType() const {
  if (auto whole = llvm::dyn_cast<TensorViewType>(*this))
    return whole.getElementType();
  return llvm::cast<PartitionViewType>(*this).getElementType();
}

Attribute ViewType::getLayout() const {
  if (auto whole = llvm::dyn_cast<TensorViewType>(*this))
    return whole.getLayout();
  return llvm::cast<PartitionViewType>(*this).getLayout();
}

LogicalResult TensorViewType::verify(function_ref<InFlightDiagnostic()> error,
                                     ArrayRef<int64_t> shape, Type element,
                                     Attribute layout) {
  if (layout && !findCase(enums::LayoutMode, layout))
    return error() << "expected a #pto.layout after the shape of a view, found "
                   << layout;
  if (shape.empty() || shape.size() > 5)
    return error() << "expected a view of rank 1 to 5, found rank "
                   << shape.size();
  if (!getElement(element))
    return error() << "expected an element type of the chip, found " << element;
  return success();
}

LogicalResult
PartitionViewType::verify(function_ref<InFlightDiagnostic()> error,
                          ArrayRef<int64_t> shape, Type element,
                          Attribute layout) {
  return TensorViewType::verify(error, shape, element, layout);
}

//===----------------------------------------------------------------------===//
// Objects on the stack
//===----------------------------------------------------------------------===//

LogicalResult LocalArrayType::verify(function_ref<InFlightDiagnostic()> error,
                                     ArrayRef<int64_t> shape, Type element) {
  if (shape.empty() || *llvm::min_element(shape) <= 0)
    return error() << "expected a local array with static, positive extents";
  if (!element.isIntOrFloat() || !getElement(element))
    return error() << "expected a local array of integers or floats, found "
                   << element;
  return success();
}

LogicalResult StructType::verify(function_ref<InFlightDiagnostic()> error,
                                 ArrayRef<Type> fields) {
  for (Type field : fields) {
    Element element = getElement(field).value_or(Element::I1);
    if (!llvm::isa<StructType>(field) &&
        (element == Element::I1 || element > Element::F64))
      return error() << "expected a field of 8 to 64 bits or a struct, found "
                     << field;
  }
  return success();
}

LogicalResult EventIdArrayType::verify(function_ref<InFlightDiagnostic()> error,
                                       unsigned size) {
  return size ? success() : error() << "expected at least one event id";
}
