"""What each arith op computes, written from MLIR's definitions and not from the lowering.

An integer is its unsigned bit pattern, and a float is a Python float.
"""

import math
import operator
import struct
from fractions import Fraction

WIDTHS = {f"i{width}": width for width in (1, 5, 8, 16, 24, 32, 48, 64)} | {"index": 64}
# Bits of precision, greatest exponent, width.
FLOATS = {"f16": (11, 15, 16), "bf16": (8, 127, 16), "f32": (24, 127, 32), "f64": (53, 1023, 64)}


class Undefined(Exception):
    """The program has undefined behaviour, or gives poison, on this input."""


def require(condition):
    if not condition:
        raise Undefined


def signed(value, width):
    return value - (value >> width - 1 << width)


def round_to(kind, exact):
    """The nearest float of this kind; ties go to even."""
    if exact == 0 or isinstance(exact, float) and not math.isfinite(exact):
        return float(exact)
    precision, top, _ = FLOATS[kind]
    size = abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, 1 - top) - precision + 1)
    size = round(size / unit) * unit
    return (math.inf if size >= 2 ** (top + 1) else float(size)) * (-1 if exact < 0 else 1)


def to_bits(kind, value):
    if kind == "bf16":
        return to_bits("f32", value) >> 16
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}[kind]
    return int.from_bytes(struct.pack(code, value), "little")


def from_bits(kind, bits):
    if kind == "bf16":
        return from_bits("f32", bits << 16)
    code = {"f16": "<e", "f32": "<f", "f64": "<d"}[kind]
    return struct.unpack(code, bits.to_bytes(struct.calcsize(code), "little"))[0]


def edge_values(kind):
    if kind in WIDTHS:
        top = 1 << WIDTHS[kind]
        half = top // 2
        values = (0, 1, 2, 3, 7, -1, -2, -7, half, half - 1, half + 1, top // 3, 0x1010001)
        return [value % top for value in values]
    precision, top, _ = FLOATS[kind]
    values = (0.0, -0.0, 1, -1, 0.1, -2.5, 100.75, 1 + 2.0 ** (1 - precision), 2.0**top,
              2.0 ** (2 - top - precision), 1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40,
              math.inf, -math.inf, math.nan)
    return [round_to(kind, value) for value in values]


def divide(rounding, is_signed):
    def compute(a, b, width):
        require(b != 0)
        if not is_signed:
            return rounding(Fraction(a, b))
        quotient = rounding(Fraction(signed(a, width), signed(b, width)))
        require(quotient < 1 << width - 1)
        return quotient
    return compute


def remainder(a, b):
    require(b != 0)
    return a - b * math.trunc(Fraction(a, b))


def shift(compute):
    return lambda a, b, width: require(b < width) or compute(a, b, width)


INTEGER_OPS = {
    "addi": lambda a, b, w: a + b,
    "subi": lambda a, b, w: a - b,
    "muli": lambda a, b, w: a * b,
    "andi": lambda a, b, w: a & b,
    "ori": lambda a, b, w: a | b,
    "xori": lambda a, b, w: a ^ b,
    "maxui": lambda a, b, w: max(a, b),
    "minui": lambda a, b, w: min(a, b),
    "maxsi": lambda a, b, w: max(signed(a, w), signed(b, w)),
    "minsi": lambda a, b, w: min(signed(a, w), signed(b, w)),
    "divsi": divide(math.trunc, True),
    "divui": divide(math.trunc, False),
    "floordivsi": divide(math.floor, True),
    "ceildivsi": divide(math.ceil, True),
    "ceildivui": divide(math.ceil, False),
    "remsi": lambda a, b, w: remainder(signed(a, w), signed(b, w)),
    "remui": lambda a, b, w: remainder(a, b),
    "shli": shift(lambda a, b, w: a << b),
    "shrui": shift(lambda a, b, w: a >> b),
    "shrsi": shift(lambda a, b, w: signed(a, w) >> b),
}
EXTENDED_OPS = {
    "addui_extended": lambda a, b, w: a + b,
    "mului_extended": lambda a, b, w: a * b,
    "mulsi_extended": lambda a, b, w: signed(a, w) * signed(b, w),
}
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def divide_floats(a, b):
    if b == 0:
        return a * math.copysign(math.inf, b)
    return a / b


def extreme(pick, keeps_nan):
    def compute(a, b):
        if math.isnan(a) or math.isnan(b):
            return math.nan if keeps_nan else b if math.isnan(a) else a
        # Only maximumf and minimumf order the two zeros.
        require(keeps_nan or a != b or math.copysign(1, a) == math.copysign(1, b))
        return pick(a, b, key=lambda x: (x, math.copysign(1, x)))
    return compute


# A double holds each narrower result well enough to round it once more.
FLOAT_OPS = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": divide_floats,
    "remf": lambda a, b: math.nan if b == 0 or math.isinf(a) else math.fmod(a, b),
    "maximumf": extreme(max, True),
    "minimumf": extreme(min, True),
    "maxnumf": extreme(max, False),
    "minnumf": extreme(min, False),
}


def compare_floats(predicate, a, b):
    unordered = math.isnan(a) or math.isnan(b)
    if predicate in ("ord", "uno"):
        return unordered == (predicate == "uno")
    return predicate[0] == "u" if unordered else COMPARISONS[predicate[1:]](a, b)
