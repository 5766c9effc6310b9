//===- Views.cpp - Lowers tensor views ------------------------------------===//
//
// A view stays a `View` of constants and variables, and windows compose there.
// It becomes a GlobalTensor only where something needs the object.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "pto/Dialect/HandleOps.h"

using namespace mlir;
using namespace mlir::pto;

static constexpr int64_t dynamic = ShapedType::kDynamic;

static bool is(Extent extent, int64_t constant) {
  return !extent.variable && extent.constant == constant;
}

/// Like an address, it wraps.
static int64_t wrappingProduct(int64_t a, int64_t b) {
  return int64_t(uint64_t(a) * uint64_t(b));
}

Extent Lowering::getExtent(Value from) {
  if (std::optional<int64_t> constant = getConstant(from))
    return {*constant};
  Value value = get(from);
  std::optional<int64_t> constant = writer.getInteger(value);
  return constant ? Extent{*constant} : Extent{0, value};
}

Value Lowering::getValue(Extent extent) {
  return extent.variable ? extent.variable : integer(extent.constant);
}

/// An expression, or a factor if the other is 1.
Value Lowering::multiply(Extent a, Extent b) {
  if (is(a, 1) || is(b, 1))
    return getValue(is(a, 1) ? b : a);
  return writer.make<emitc::MulOp>(writer.builder.getI64Type(), getValue(a),
                                   getValue(b));
}

/// A constant or a variable, which is called `name` if it is new.
Extent Lowering::multiply(Extent a, Extent b, Name name) {
  if (!a.variable && !b.variable)
    return {wrappingProduct(a.constant, b.constant)};
  if (is(a, 1) || is(b, 1))
    return is(a, 1) ? b : a;
  Type type = writer.builder.getI64Type();
  std::tuple key = {type, getValue(a), getValue(b), Value()};
  Value value = reusable.lookup(key);
  if (!value) {
    value = writer.define(name, *module.types.get(type), multiply(a, b));
    if (isScopeOpen)
      reusable.insert(key, value);
  }
  return {0, value};
}

/// Null if it is zero.
Value Lowering::buildOffset(const View &view) {
  Value offset;
  auto add = [&](Value term) {
    offset =
        offset ? writer.make<emitc::AddOp>(term.getType(), offset, term) : term;
  };
  for (auto [index, stride] : view.terms)
    add(multiply(index, stride));
  if (view.offset)
    add(integer(view.offset));
  return offset;
}

Value Lowering::buildPointer(const View &view) {
  Value offset = buildOffset(view);
  if (!offset)
    return view.pointer;
  return writer.make<emitc::AddOp>(view.pointer.getType(), view.pointer,
                                   offset);
}

/// `from` with its pointer and all its extents at hand.
View Lowering::readView(Value from) {
  View view = views.at(from);
  if (view.pointer)
    return view;
  view.pointer =
      writer.declare({from, "data"},
                     *module.types.get(PtrType::get(from.getContext(),
                                                    view.element, Memory::GM)),
                     Code() << view.object << ".data()");
  const CppType &i64 = *module.types.get(writer.builder.getI64Type());
  for (auto *extents : {&view.shape, &view.strides}) {
    bool isShape = extents == &view.shape;
    for (auto [index, extent] : llvm::enumerate(*extents))
      if (is(extent, dynamic))
        extent.variable = writer.declare(
            {from, isShape ? "shape" : "stride"}, i64,
            Code() << view.object << (isShape ? ".GetShape(" : ".GetStride(")
                   << int64_t(5 - extents->size() + index) << ")");
  }
  return view;
}

static bool isPackedScale(const View &view) {
  return (view.layout == Layout::MxAZZ || view.layout == Layout::MxBNN) &&
         view.shape.size() == 2;
}

/// Sets `view.object`. Its type has every constant extent, unless given.
void Lowering::buildObject(View &view, Name name, const CppType *type) {
  const CppType &i64 = *module.types.get(writer.builder.getI64Type());
  auto product = [&](Extent a, Extent b) {
    return multiply(a, b, {name.source, "stride"});
  };
  auto divide = [&](Extent a, int64_t divisor) -> Extent {
    if (!a.variable)
      return {llvm::divideCeilSigned(a.constant, divisor)};
    return {0, writer.declare({name.source, "shape"}, i64,
                              Code() << "(" << a.variable << " + "
                                     << divisor - 1 << ") / " << divisor)};
  };
  auto shape = llvm::to_vector<5>(view.shape),
       strides = llvm::to_vector<5>(view.strides);
  // MX scales lie in boxes of 16 by 2, and their strides are per element.
  if (isPackedScale(view)) {
    unsigned outer = view.layout == Layout::MxBNN;
    shape = {divide(shape[outer], 16), divide(shape[1 - outer], 2), {16}, {2}};
    strides = {product(strides[outer], {16}), {32}, {2}, {1}};
  }
  // Plain rows of scales go in pairs.
  if (view.layout == Layout::MxAND && shape.size() == 2) {
    shape = {shape[0], divide(shape[1], 2), {2}};
    strides = {strides[0], {2}, {1}};
  }
  if (shape.size() < 5) {
    // A column-major matrix spans its columns, not its rows.
    unsigned outer = view.layout == Layout::DN && shape.size() == 2;
    strides.insert(strides.begin(), 5 - shape.size(),
                   product(shape[outer], strides[outer]));
    shape.insert(shape.begin(), 5 - shape.size(), {1});
  }

  bool isGiven = type;
  if (!isGiven) {
    StaticExtents staticShape, staticStrides;
    for (unsigned dim = 0; dim < 5; ++dim) {
      // pto-isa reads a static -1 as dynamic.
      for (Extent *extent : {&shape[dim], &strides[dim]})
        if (is(*extent, -1) || is(*extent, dynamic))
          extent->variable = getValue(*extent);
      staticShape[dim] = shape[dim].variable ? dynamic : shape[dim].constant;
      staticStrides[dim] =
          strides[dim].variable ? dynamic : strides[dim].constant;
    }
    type = &module.types.getTensor(view.element, staticShape, staticStrides,
                                   view.layout);
  }
  auto isDynamic = [](Extent extent) { return bool(extent.variable); };
  auto buildExtents = [&](ArrayRef<Extent> extents, StringRef member) {
    SmallVector<Value, 5> given;
    for (Extent extent : extents)
      if (isGiven || extent.variable)
        given.push_back(getValue(extent));
    return writer.call(type->type, type->name + member.str(), given);
  };
  SmallVector<Value, 3> arguments{buildPointer(view)};
  bool needsStrides = isGiven || llvm::any_of(strides, isDynamic);
  if (needsStrides || llvm::any_of(shape, isDynamic))
    arguments.push_back(buildExtents(shape, "::Shape"));
  if (needsStrides)
    arguments.push_back(buildExtents(strides, "::Stride"));
  view.object = writer.define(name, *type,
                              writer.call(type->type, type->name, arguments));
  view.type = type;
}

Value Lowering::getObject(Value from, const CppType &type) {
  if (const View &view = views.at(from);
      view.object && view.type->getFullName() == type.getFullName())
    return view.object;
  View view = readView(from);
  buildObject(view, {from, "object"}, &type);
  return view.object;
}

View Lowering::countSingly(Value from, Fp4Unit unit) {
  View view = readView(from);
  if (unit == Fp4Unit::Pairs) {
    view.pointer = getPointer(from);
    size_t packed = view.shape.size() - 1 -
                    (view.layout == Layout::DN && view.shape.size() > 1);
    view.shape[packed] = multiply(view.shape[packed], {2}, {from, "values"});
    for (auto [dim, stride] : llvm::enumerate(view.strides))
      if (dim != packed)
        stride = multiply(stride, {2}, {from, "stride"});
    view.offset = 0;
    view.terms.clear();
  } else if (view.terms.empty()) {
    view.offset /= 2;
  } else {
    Type i64 = writer.builder.getI64Type();
    Value bytes = writer.make<emitc::DivOp>(i64, buildOffset(view), integer(2));
    view.offset = 0;
    view.terms = {{Extent{0, writer.define({from, "offset"},
                                           *module.types.get(i64), bytes)},
                   Extent{1}}};
  }
  buildObject(view, from);
  return view;
}

Value Lowering::getPointer(Value from) {
  if (!isa<ViewType>(from.getType()))
    return get(from);
  View view = readView(from);
  Value pointer = buildPointer(view);
  if (!writer.isExpression(pointer))
    return pointer;
  return writer.define({from, "data"},
                       *module.types.get(PtrType::get(
                           from.getContext(), view.element, Memory::GM)),
                       pointer);
}

std::optional<LogicalResult> Lowering::lowerViewOp(Operation *op) {
  if (isa<GetViewDimOp, GetViewStrideOp>(op)) {
    View view = readView(op->getOperand(0));
    ArrayRef<Extent> extents =
        isa<GetViewDimOp>(op) ? view.shape : view.strides;
    Extent dim = getExtent(op->getOperand(1));
    if (!dim.variable && uint64_t(dim.constant) >= extents.size())
      return op->emitOpError("expects a dimension below ")
             << extents.size() << ", found " << dim.constant;
    Value value =
        getValue(dim.variable ? extents.back() : extents[dim.constant]);
    for (int64_t index = int64_t(extents.size()) - 2;
         dim.variable && index >= 0; --index)
      value = writer.make<emitc::ConditionalOp>(
          value.getType(),
          writer.make<emitc::CmpOp>(writer.builder.getI1Type(),
                                    emitc::CmpPredicate::eq, dim.variable,
                                    integer(index)),
          getValue(extents[index]), value);
    set(op->getResult(0), value);
    return success();
  }
  if (!isa<MakeTensorViewOp, PartitionViewOp, DeclareGlobalOp>(op))
    return std::nullopt;

  Value result = op->getResult(0);
  auto type = cast<ViewType>(result.getType());
  auto getExtents = [&](ValueRange from) {
    return llvm::map_to_vector<2>(from, [&](Value v) { return getExtent(v); });
  };
  View view{type.getElementType(), module.handles.getLayout(result)};
  if (auto window = dyn_cast<PartitionViewOp>(op)) {
    view = readView(window.getSource());
    view.layout = module.handles.getLayout(result);
    view.object = {};
    // In a long chain, each window would else repeat the offsets of all before
    // it.
    constexpr size_t maxTerms = 8;
    if (view.terms.size() > maxTerms) {
      Value offset = writer.define(
          {window.getSource(), "offset"},
          *module.types.get(writer.builder.getI64Type()), buildOffset(view));
      view.offset = 0;
      view.terms = {{Extent{0, offset}, Extent{1}}};
    }
    view.shape = getExtents(window.getSizes());
    for (auto [offset, stride] : llvm::zip(window.getOffsets(), view.strides)) {
      Extent index = getExtent(offset);
      if (!index.variable && !stride.variable)
        view.offset = int64_t(uint64_t(view.offset) +
                              wrappingProduct(index.constant, stride.constant));
      else if (!is(index, 0) && !is(stride, 0))
        view.terms.push_back({index, stride});
    }
  } else if (auto made = dyn_cast<MakeTensorViewOp>(op)) {
    view.pointer = get(made.getSource());
    view.shape = getExtents(made.getShape());
    view.strides = getExtents(made.getStrides());
    if (isPackedScale(view) && view.layout == Layout::MxAZZ)
      view.strides = {view.strides[0], {16}};
    else if (isPackedScale(view))
      view.strides = {{16}, view.shape[0]};
  } else {
    view.pointer = writer.literal(
        module.types
            .get(PtrType::get(op->getContext(), view.element, Memory::GM))
            ->type,
        "nullptr");
    view.shape.resize(type.getShape().size());
    if (ShapedType::isDynamicShape(type.getShape()))
      return op->emitOpError("expects a view of static shape, found ") << type;
    SmallVector<int64_t> dense = computeSuffixProduct(type.getShape());
    for (int64_t stride :
         cast<DeclareGlobalOp>(op).getStrides().value_or(dense))
      view.strides.push_back({stride});
  }
  if (view.strides.size() != view.shape.size())
    return op->emitOpError("expects as many strides as extents");
  // A static extent in the type overrides its operand.
  if (type.getShape().size() == view.shape.size())
    for (auto [extent, fixed] : llvm::zip(view.shape, type.getShape()))
      if (fixed != dynamic)
        extent = {fixed};

  if (llvm::any_of(
          result.getUsers(),
          [](Operation *user) {
            return !isa<PartitionViewOp, GetViewDimOp, GetViewStrideOp>(user);
          }) ||
      isa<DeclareGlobalOp>(op))
    buildObject(view, result);
  // A pipe will give it its pointer.
  if (isa<DeclareGlobalOp>(op))
    view.pointer = {};
  views[result] = std::move(view);
  return success();
}
