//===- Scalars.cpp - Lowers scalar arithmetic exactly ---------------------===//
//
// Integers are held signed. An op goes through unsigned types only where its
// operands' ranges allow a wrap or a sign to matter. 16-bit floats are computed
// in `float`, which is wide enough that rounding twice does no harm.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "pto/Dialect/ScalarOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <charconv>

using namespace mlir;
using namespace mlir::pto;
using Predicate = emitc::CmpPredicate;

static bool isHalfWidth(Type type) { return type.isF16() || type.isBF16(); }

/// The shortest text that reads back as `value`.
template <typename Float>
static std::string spellFloat(Float value, StringRef suffix) {
  if (std::isinf(value))
    return (Twine(value < 0 ? "-" : "") + "__builtin_inf" + suffix + "()")
        .str();
  char digits[32];
  StringRef text(digits,
                 std::to_chars(digits, std::end(digits), value).ptr - digits);
  return (text + (text.contains('.') || text.contains('e') ? "" : ".0") +
          suffix)
      .str();
}

Value pto::makeLiteral(Lowering &lowering, TypedAttr constant) {
  const CppType &type = *lowering.module.types.get(constant.getType());
  if (auto number = dyn_cast<IntegerAttr>(constant))
    return lowering.writer.integer(type.type, number.getValue().getSExtValue());
  APFloat value = cast<FloatAttr>(constant).getValue();
  APInt bits = value.bitcastToAPInt();
  std::string text;
  if (value.isNaN() || bits.getBitWidth() < 16 || constant.getType().isBF16())
    text = "__builtin_bit_cast(" + type.name + ", uint" +
           llvm::utostr(bits.getBitWidth()) + "_t(0x" +
           llvm::utohexstr(bits.getZExtValue()) + "))";
  else if (constant.getType().isF64())
    text = spellFloat(value.convertToDouble(), "");
  else if (constant.getType().isF32())
    text = spellFloat(value.convertToFloat(), "f");
  else
    text = type.name + "(" + spellFloat(value.convertToFloat(), "f") + ")";
  return lowering.writer.literal(type.type, text);
}

namespace {
/// Builds the expression for one op. Each accessor makes a new subexpression,
/// which must be used exactly once.
class ScalarLowering {
public:
  ScalarLowering(Lowering &lowering, Operation *op)
      : lowering(lowering), writer(lowering.writer), builder(writer.builder),
        op(op), a(op->getOperand(0)), b(op->getOperands().back()),
        result(op->getResult(0)) {}

  LogicalResult lower();

private:
  Type held(Type type) { return lowering.module.types.get(type)->type; }
  static unsigned widthOf(Value value) {
    return getIntegerWidth(value.getType());
  }
  static bool isNative(unsigned width) {
    return width >= 8 && llvm::isPowerOf2_32(width);
  }
  Type unsignedType(unsigned width) {
    return builder.getIntegerType(width, /*isSigned=*/false);
  }
  /// An unsigned type that C++ does not promote to `int`.
  Type wordType(Value value) {
    return unsignedType(widthOf(value) > 32 ? 64 : 32);
  }
  bool isNonNegative(Value value) { return lowering.ranges[value].low >= 0; }

  template <typename Op>
  Value apply(Value x, Value y) {
    return writer.make<Op>(x.getType(), x, y);
  }
  Value compare(Predicate predicate, Value x, Value y) {
    return writer.make<emitc::CmpOp>(builder.getI1Type(), predicate, x, y);
  }
  Value choose(Value condition, Value x, Value y) {
    return writer.make<emitc::ConditionalOp>(x.getType(), condition, x, y);
  }
  Value helper(Type type, const Twine &name, ValueRange arguments) {
    return writer.call(type, useHelper(lowering.module.types, name.str()),
                       arguments);
  }

  Value asSigned(Value value);
  Value asUnsigned(Value value);
  /// Unsigned, with whatever lies above the value's own bits.
  Value asWord(Value value) {
    return writer.cast(wordType(value), lowering.get(value));
  }
  Value asFloat(Value value);
  Value asResult(Value value);
  Value getShiftAmount();
  Value wrap(Value value);

  template <typename Op>
  Value wrapping();
  template <typename Op>
  Value dividing();
  Value pick(Predicate predicate, bool isUnsigned);
  Value signedRemainder();
  Value compareIntegers(arith::CmpIPredicate predicate);
  Value compareFloats(arith::CmpFPredicate predicate);
  Value toFloat(Value integer);
  Value convertFloat(char rounding);
  Value multiplyHigh(bool isSigned);
  Value lowerInteger();
  Value lowerFloat();

  Lowering &lowering;
  Writer &writer;
  OpBuilder &builder;
  Operation *op;
  Value a, b, result;
};
} // namespace

Value ScalarLowering::asSigned(Value value) {
  if (widthOf(value) != 1)
    return lowering.get(value);
  Type type = builder.getI32Type();
  return choose(lowering.get(value), writer.integer(type, -1),
                writer.integer(type, 0));
}

Value ScalarLowering::asUnsigned(Value value) {
  unsigned width = widthOf(value);
  if (width == 1 || width == 32 || width == 64 || isNonNegative(value))
    return asWord(value);
  if (isNative(width))
    return writer.cast(unsignedType(width), lowering.get(value));
  return helper(unsignedType(64), "ptoas_unsigned<" + Twine(width) + ">",
                lowering.get(value));
}

/// A `float` as the result's type, unless it has that already.
Value ScalarLowering::asResult(Value value) {
  Type type = held(result.getType());
  return result.getType().isBF16() && value.getType() != type
             ? helper(type, "ptoas_to_bf16", value)
             : writer.cast(type, value);
}

Value ScalarLowering::asFloat(Value value) {
  if (value.getType().isBF16())
    return helper(builder.getF32Type(), "ptoas_from_bf16", lowering.get(value));
  return isHalfWidth(value.getType())
             ? writer.cast(builder.getF32Type(), lowering.get(value))
             : lowering.get(value);
}

/// An oversized shift gives poison, which a program may compute and discard,
/// so it must not be undefined in C++.
Value ScalarLowering::getShiftAmount() {
  int64_t mask = widthOf(a) > 32 ? 63 : 31;
  Value amount = lowering.get(b);
  if (Interval{0, mask}.contains(lowering.ranges[b]))
    return amount;
  return apply<emitc::BitwiseAndOp>(amount, lowering.integer(mask));
}

/// Declaring a variable of a native width wraps by itself.
Value ScalarLowering::wrap(Value value) {
  if (isNative(widthOf(result)))
    return value;
  return helper(builder.getI64Type(),
                "ptoas_wrap<" + Twine(widthOf(result)) + ">", value);
}

template <typename Op>
Value ScalarLowering::wrapping() {
  // Narrow operands are promoted to `int`, which holds any of their products.
  if (lowering.ranges.cannotWrap(op) && widthOf(a) > 1)
    return apply<Op>(lowering.get(a), lowering.get(b));
  if (widthOf(a) <= 16 && widthOf(a) > 1)
    return wrap(apply<Op>(lowering.get(a), lowering.get(b)));
  // One unsigned operand makes the other so.
  if (getConstant(a) && widthOf(a) > 1)
    return wrap(apply<Op>(lowering.get(a), asWord(b)));
  return wrap(apply<Op>(asWord(a), lowering.get(b)));
}

template <typename Op>
Value ScalarLowering::dividing() {
  if (isNonNegative(a) && isNonNegative(b) && widthOf(a) > 1)
    return apply<Op>(lowering.get(a), lowering.get(b));
  return wrap(apply<Op>(asUnsigned(a), asUnsigned(b)));
}

/// The least integer modulo -1 is 0 here, and undefined in C++.
Value ScalarLowering::signedRemainder() {
  Value remainder = apply<emitc::RemOp>(asSigned(a), asSigned(b));
  if (widthOf(a) < 32 || isNonNegative(a) ||
      !lowering.ranges[b].contains({-1, -1}))
    return remainder;
  return choose(compare(Predicate::eq, asSigned(b), lowering.integer(-1)),
                writer.integer(remainder.getType(), 0), remainder);
}

/// `a` if it compares so with `b`, and else `b`.
Value ScalarLowering::pick(Predicate predicate, bool isUnsigned) {
  if (isUnsigned && !(isNonNegative(a) && isNonNegative(b)))
    return choose(compare(predicate, asUnsigned(a), asUnsigned(b)),
                  lowering.get(a), lowering.get(b));
  Interval x = lowering.ranges[a], y = lowering.ranges[b];
  if (a == b || x.low >= y.high || y.low >= x.high)
    return lowering.get((x.low >= y.high) == (predicate == Predicate::gt) ? a
                                                                          : b);
  return choose(compare(predicate, asSigned(a), asSigned(b)), lowering.get(a),
                lowering.get(b));
}

Value ScalarLowering::compareIntegers(arith::CmpIPredicate predicate) {
  using enum Predicate;
  static constexpr Predicate operators[] = {eq, ne, lt, le, gt,
                                            ge, lt, le, gt, ge};
  Predicate compared = operators[unsigned(predicate)];
  if (lowering.get(a) == lowering.get(b))
    return writer.integer(builder.getI1Type(),
                          llvm::is_contained({eq, le, ge}, compared));
  if (predicate <= arith::CmpIPredicate::ne)
    return compare(compared, lowering.get(a), lowering.get(b));
  if (predicate >= arith::CmpIPredicate::ult &&
      !(isNonNegative(a) && isNonNegative(b)))
    return compare(compared, asUnsigned(a), asUnsigned(b));
  return compare(compared, asSigned(a), asSigned(b));
}

Value ScalarLowering::compareFloats(arith::CmpFPredicate predicate) {
  using enum arith::CmpFPredicate;
  auto test = [&](Predicate compared) {
    return compare(compared, asFloat(a), asFloat(b));
  };
  switch (predicate) {
  case AlwaysFalse:
  case AlwaysTrue:
    return writer.integer(builder.getI1Type(), predicate == AlwaysTrue);
  case OEQ:
    return test(Predicate::eq);
  case OGT:
    return test(Predicate::gt);
  case OGE:
    return test(Predicate::ge);
  case OLT:
    return test(Predicate::lt);
  case OLE:
    return test(Predicate::le);
  case UNE:
    return test(Predicate::ne);
  case ONE:
    return apply<emitc::LogicalOrOp>(test(Predicate::lt), test(Predicate::gt));
  case UNO:
    return writer.call(builder.getI1Type(), "__builtin_isunordered",
                       {asFloat(a), asFloat(b)});
  default: {
    // The rest, from ORD on, each deny another.
    static constexpr arith::CmpFPredicate denied[] = {UNO, ONE, OLE,
                                                      OLT, OGE, OGT};
    return writer.make<emitc::LogicalNotOp>(
        builder.getI1Type(),
        compareFloats(denied[unsigned(predicate) - unsigned(ORD)]));
  }
  }
}

Value ScalarLowering::toFloat(Value integer) {
  Type type = result.getType();
  if (!isHalfWidth(type))
    return writer.make<emitc::CastOp>(type, integer);
  // What `float` would round is infinite in f16 anyway.
  if (type.isBF16() && widthOf(a) > 24)
    return helper(builder.getF32Type(), "ptoas_narrow_int", integer);
  return writer.make<emitc::CastOp>(builder.getF32Type(), integer);
}

/// `rounding` is a case of `ScalarRoundMode`.
Value ScalarLowering::convertFloat(char rounding) {
  Type type = result.getType();
  if (type.isF64() || type == a.getType() ||
      (type.isF32() && isHalfWidth(a.getType())))
    return asFloat(a);
  Value nearest =
      a.getType().isF64() && isHalfWidth(type)
          ? helper(builder.getF32Type(), "ptoas_narrow_double", asFloat(a))
          : writer.cast(builder.getF32Type(), asFloat(a));
  if (rounding == 'r')
    return nearest;
  return helper(held(type),
                "ptoas_round<'" + Twine(rounding) + "', uint" +
                    Twine(widthOf(result)) + "_t>",
                {asFloat(a), asResult(nearest)});
}

/// With one factor moved to the top of 64 bits, the upper half of the product
/// is the same for every width.
Value ScalarLowering::multiplyHigh(bool isSigned) {
  Type word = unsignedType(64);
  Value top = writer.cast(word, lowering.get(a));
  if (widthOf(a) < 64)
    top = apply<emitc::BitwiseLeftShiftOp>(top,
                                           lowering.integer(64 - widthOf(a)));
  return wrap(
      helper(word, isSigned ? "ptoas_mul_high<true>" : "ptoas_mul_high<false>",
             {top, isSigned ? asSigned(b) : asUnsigned(b)}));
}

/// Ops whose operands are integers.
Value ScalarLowering::lowerInteger() {
  using namespace arith;
  Type i64 = builder.getI64Type();
  auto narrowing = [&](Value value) {
    return widthOf(result) < widthOf(a) ? wrap(value) : value;
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<AddIOp, AddUIExtendedOp>(
          [&](auto) { return wrapping<emitc::AddOp>(); })
      .Case([&](SubIOp) { return wrapping<emitc::SubOp>(); })
      .Case<MulIOp, MulSIExtendedOp, MulUIExtendedOp>(
          [&](auto) { return wrapping<emitc::MulOp>(); })
      .Case([&](MaxSIOp) { return pick(Predicate::gt, false); })
      .Case([&](MinSIOp) { return pick(Predicate::lt, false); })
      .Case([&](MaxUIOp) { return pick(Predicate::gt, true); })
      .Case([&](MinUIOp) { return pick(Predicate::lt, true); })
      .Case([&](CmpIOp cmp) { return compareIntegers(cmp.getPredicate()); })
      .Case<IndexCastOp, ExtSIOp, TruncIOp>(
          [&](auto) { return narrowing(asSigned(a)); })
      .Case<IndexCastUIOp, ExtUIOp>([&](auto) {
        bool extends = widthOf(result) > widthOf(a) && widthOf(a) > 1;
        return narrowing(extends && !isNonNegative(a) ? asUnsigned(a)
                                                      : lowering.get(a));
      })
      .Case([&](UnrealizedConversionCastOp) { return lowering.get(a); })
      .Case([&](DivSIOp) {
        return apply<emitc::DivOp>(asSigned(a), asSigned(b));
      })
      .Case([&](RemSIOp) { return signedRemainder(); })
      .Case([&](DivUIOp) { return dividing<emitc::DivOp>(); })
      .Case([&](RemUIOp) { return dividing<emitc::RemOp>(); })
      .Case([&](FloorDivSIOp) {
        return helper(i64, "ptoas_floor_div", {asSigned(a), asSigned(b)});
      })
      .Case([&](CeilDivSIOp) {
        return helper(i64, "ptoas_ceil_div", {asSigned(a), asSigned(b)});
      })
      .Case([&](CeilDivUIOp) {
        return wrap(
            helper(i64, "ptoas_ceil_udiv", {asUnsigned(a), asUnsigned(b)}));
      })
      .Case([&](AndIOp) {
        return apply<emitc::BitwiseAndOp>(lowering.get(a), lowering.get(b));
      })
      .Case([&](OrIOp) {
        return apply<emitc::BitwiseOrOp>(lowering.get(a), lowering.get(b));
      })
      .Case([&](XOrIOp) {
        return apply<emitc::BitwiseXorOp>(lowering.get(a), lowering.get(b));
      })
      .Case([&](ShLIOp) {
        return wrap(
            apply<emitc::BitwiseLeftShiftOp>(asWord(a), getShiftAmount()));
      })
      .Case([&](ShRUIOp) {
        return wrap(
            apply<emitc::BitwiseRightShiftOp>(asUnsigned(a), getShiftAmount()));
      })
      .Case([&](ShRSIOp) {
        // A small literal would be shifted as an `int`.
        Value x = getConstant(a) ? writer.make<emitc::CastOp>(i64, asSigned(a))
                                 : asSigned(a);
        return apply<emitc::BitwiseRightShiftOp>(x, getShiftAmount());
      })
      .Case([&](NegIOp) {
        return wrap(
            apply<emitc::SubOp>(writer.integer(wordType(a), 0), asWord(a)));
      })
      .Case([&](math::AbsIOp) {
        Value zero = writer.integer(wordType(a), 0);
        return wrap(
            choose(compare(Predicate::lt, asSigned(a), lowering.integer(0)),
                   apply<emitc::SubOp>(zero, asWord(a)), asWord(a)));
      })
      .Case([&](SIToFPOp) { return toFloat(asSigned(a)); })
      .Case([&](UIToFPOp) {
        if (widthOf(a) < 64 || isNonNegative(a))
          return toFloat(writer.cast(i64, asUnsigned(a)));
        if (result.getType().isBF16())
          return toFloat(asUnsigned(a));
        return result.getType().isF64()
                   ? helper(result.getType(), "ptoas_from_u64<double>",
                            asUnsigned(a))
                   : helper(builder.getF32Type(), "ptoas_from_u64<float>",
                            asUnsigned(a));
      })
      .Default(Value());
}

/// Ops whose operands are floats. A 16-bit result is left as a `float`.
Value ScalarLowering::lowerFloat() {
  using namespace arith;
  Type wide = a.getType().isF64() ? a.getType() : builder.getF32Type();
  StringRef suffix = wide.isF32() ? "f" : "";
  auto extreme = [&](StringRef name) {
    return helper(wide, name, {asFloat(a), asFloat(b)});
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](AddFOp) { return apply<emitc::AddOp>(asFloat(a), asFloat(b)); })
      .Case([&](SubFOp) { return apply<emitc::SubOp>(asFloat(a), asFloat(b)); })
      .Case([&](MulFOp) { return apply<emitc::MulOp>(asFloat(a), asFloat(b)); })
      .Case([&](DivFOp) { return apply<emitc::DivOp>(asFloat(a), asFloat(b)); })
      .Case([&](RemFOp) {
        return writer.call(wide, ("__builtin_fmod" + suffix).str(),
                           {asFloat(a), asFloat(b)});
      })
      .Case([&](NegFOp) {
        return writer.make<emitc::UnaryMinusOp>(wide, asFloat(a));
      })
      .Case([&](math::AbsFOp) {
        return writer.call(wide, ("__builtin_fabs" + suffix).str(), asFloat(a));
      })
      .Case([&](MaximumFOp) { return extreme("ptoas_max<true>"); })
      .Case([&](MinimumFOp) { return extreme("ptoas_min<true>"); })
      .Case([&](MaxNumFOp) { return extreme("ptoas_max<false>"); })
      .Case([&](MinNumFOp) { return extreme("ptoas_min<false>"); })
      .Case([&](CmpFOp cmp) { return compareFloats(cmp.getPredicate()); })
      .Case([&](ExtFOp) { return asFloat(a); })
      .Case([&](TruncFOp truncate) {
        // By `arith::RoundingMode`.
        return convertFloat(
            "rfcza"[unsigned(truncate.getRoundingmode().value_or(
                RoundingMode::to_nearest_even))]);
      })
      .Case([&](FToFOp) {
        return convertFloat(Instruction(op, lowering.module.chip)
                                .attr("rounding")
                                .choice()
                                ->spelling[0]);
      })
      .Case([&](FPToSIOp) {
        return wrap(writer.cast(isNative(widthOf(result))
                                    ? held(result.getType())
                                    : builder.getI64Type(),
                                asFloat(a)));
      })
      .Case([&](FPToUIOp) {
        if (widthOf(result) == 64)
          return wrap(helper(wordType(result), "ptoas_to_u64", asFloat(a)));
        return wrap(writer.cast(wordType(result),
                                writer.cast(builder.getI64Type(), asFloat(a))));
      })
      .Default(Value());
}

LogicalResult ScalarLowering::lower() {
  auto isComputable = [&](Type type) {
    return type.isIntOrIndex()
               ? lowering.module.types.get(type) != nullptr
               : isHalfWidth(type) || type.isF32() || type.isF64();
  };
  for (Type type : {a.getType(), result.getType()})
    if (!isComputable(type))
      return op->emitOpError(
                 "expects integers of up to 64 bits, f16, bf16, f32 "
                 "or f64, found ")
             << type;
  if (isa<UnrealizedConversionCastOp>(op) &&
      (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
       !a.getType().isIntOrIndex() || !result.getType().isIntOrIndex() ||
       widthOf(a) != widthOf(result)))
    return op->emitOpError(
        "expects to change only the signedness of an integer");

  const CppType &type = *lowering.module.types.get(result.getType());
  if (isa<arith::BitcastOp>(op)) {
    // A literal or a loop counter may be of another size than its type.
    Value bits = lowering.get(a);
    if (a.getType().isInteger())
      bits = writer.make<emitc::CastOp>(held(a.getType()), bits);
    lowering.set(result,
                 writer.call(type.type, "__builtin_bit_cast",
                             {writer.literal(type.type, type.name), bits}));
    return success();
  }
  Value value = a.getType().isIntOrIndex() ? lowerInteger() : lowerFloat();
  if (!value)
    return op->emitOpError("has no translation to C++");
  lowering.set(result, isHalfWidth(result.getType()) ? asResult(value) : value);
  if (isa<arith::AddUIExtendedOp>(op))
    lowering.set(op->getResult(1),
                 compare(Predicate::lt, asUnsigned(result), asUnsigned(a)));
  else if (op->getNumResults() == 2)
    lowering.set(op->getResult(1),
                 multiplyHigh(isa<arith::MulSIExtendedOp>(op)));
  return success();
}

LogicalResult pto::lowerScalarOp(Lowering &lowering, Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() == 0)
    return op->emitOpError("has no translation to C++");
  return ScalarLowering(lowering, op).lower();
}
