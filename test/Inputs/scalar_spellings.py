"""Runs the dialect's scalar ops on edge values: scalar_spellings.py FOLDER COMPILER...

Each op becomes a function. Its C++ runs under UBSan, and must give what scalar_values.py does.
"""

import itertools
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

from scalar_values import (
    COMPARISONS, EXTENDED_OPS, FLOAT_OPS, FLOATS, INTEGER_OPS, WIDTHS, Undefined, compare_floats,
    edge_values, from_bits, require, round_to, signed, to_bits,
)

PLAIN = {"addi": "addi", "subi": "subi", "muli": "muli", "shl": "shli", "and": "andi", "or": "ori",
         "xor": "xori"}
SIGNED = {"divi": "divsi", "floordiv": "floordivsi", "ceildiv": "ceildivsi", "remi": "remsi",
          "shr": "shrsi", "maxi": "maxsi", "mini": "minsi"}
UNSIGNED = {"divi": "divui", "floordiv": "divui", "ceildiv": "ceildivui", "remi": "remui",
            "shr": "shrui", "maxi": "maxui", "mini": "minui"}
FLOAT = {"addf": "addf", "subf": "subf", "mulf": "mulf", "divf": "divf", "remf": "remf",
         "maxf": "maxnumf", "minf": "minnumf", "maximum": "maximumf", "minimum": "minimumf"}
ROUNDINGS = {"r": "to_nearest_even", "a": "to_nearest_away", "f": "downward", "c": "upward",
             "z": "toward_zero", "o": None}
PRELUDE = """#include "ops.cpp"
#include <cstdio>
#include <tuple>
template <class T> T make(uint64_t bits) { T x; std::memcpy(&x, &bits, sizeof x); return x; }
template <class R, class... T> void run(R (*op)(T...), int count) {
  auto next = [] { unsigned long long bits = 0; return std::scanf("%llu", &bits) ? bits : 0; };
  while (count--) {
    R result = std::apply(op, std::tuple<T...>{make<T>(next())...});
    unsigned long long bits = 0;
    std::memcpy(&bits, &result, sizeof result);
    std::printf("%llu\\n", bits);
  }
}
"""


def narrow(kind, mode, value):
    """`value` as a float of this kind, by a rounding mode of pto.ftof."""
    if mode == "r" or value == 0 or not math.isfinite(value):
        return round_to(kind, value)
    precision, top, _ = FLOATS[kind]
    unit = Fraction(2) ** (max(math.frexp(value)[1] - 1, 1 - top) - precision + 1)
    steps, rest = divmod(abs(Fraction(value)), unit)
    outwards = {"a": 2 * rest >= unit, "f": value < 0, "c": value > 0, "z": False,
                "o": steps % 2 == 0}[mode]
    size = (steps + (rest != 0 and outwards)) * unit
    greatest = 2 ** (top + 1) - 2 ** (top + 1 - precision)
    if size > greatest:
        size = math.inf if mode == "a" or (mode in "fc" and outwards) else greatest
    return math.copysign(size, value)


def hard_to_round(source, kind):
    """Values at and around the ties of `kind`, near zero, one and overflow."""
    precision, top, _ = FLOATS[kind]
    starts = [(0, 2 - top - precision), (1, 1 - precision),
              (2.0 ** (top + 1) - 2.0 ** (top + 2 - precision), top + 1 - precision)]
    offsets = (0, 2**-25, 0.25, 0.5 - 2**-25, 0.5, 0.5 + 2**-25, 0.75, 1, 1.25, 1.5, 1.75, 2, 9)
    return [round_to(source, sign * (start + offset * 2.0**exponent))
            for start, exponent in starts for offset in offsets for sign in (1, -1)]


def integer_cases(kind):
    width = WIDTHS[kind]
    pair = [kind, kind]
    for sign, ops in (("", PLAIN), ("signed", SIGNED), ("unsigned", UNSIGNED)):
        for name, twin in ops.items():
            yield (f"%r = pto.{name} %a, %b {sign} : {kind}", pair, kind,
                   lambda a, b: INTEGER_OPS[twin](a, b, width))
    yield f"%r = pto.negi %a : {kind}", [kind], kind, lambda a: -a
    yield (f"%r = pto.addi %a, %b overflow<nuw> : {kind}", pair, kind,
           lambda a, b: require(a + b >> width == 0) or a + b)
    yield (f"%s, %r = pto.addui_extended %a, %b : {kind}, i1", pair, "i1",
           lambda a, b: a + b >> width)
    yield (f"%k = pto.constant 5 : {kind}\n%r = pto.select %a, %b, %k : {kind}", ["i1", kind], kind,
           lambda a, b: b if a else 5)
    for sign, read in (("signed", lambda a: signed(a, width)), ("unsigned", int)):
        yield f"%r = pto.absi %a {sign} : {kind}", [kind], kind, lambda a: abs(read(a))
        yield (f"%s, %r = pto.mul_extended %a, %b {sign} : {kind}", pair, kind,
               lambda a, b: EXTENDED_OPS[f"mul{sign[0]}i_extended"](a, b, width) >> width)
        for name, compare in COMPARISONS.items():
            yield (f"%r = pto.cmpi {name} %a, %b {sign} : {kind}", pair, "i1",
                   lambda a, b: compare(read(a), read(b)))
        yield (f"%r = pto.itof %a {sign} : {kind} -> f32", [kind], "f32",
               lambda a: round_to("f32", read(a)))
        yield (f"%r = pto.ftoi %a {sign} : f32 -> {kind}", ["f32"], kind,
               lambda a: require(math.isfinite(a) and read(int(a) % 2**width) == int(a)) or int(a))
        yield f"%r = pto.index_cast %a {sign} : {kind} -> index", [kind], "index", read
        if width < 64:
            yield f"%r = pto.exti %a {sign} : {kind} -> i64", [kind], "i64", read
            yield f"%r = pto.trunci %a : i64 -> {kind}", ["i64"], kind, int


def float_cases(kind):
    pair = [kind, kind]
    for name, twin in FLOAT.items():
        yield (f"%r = pto.{name} %a, %b : {kind}", pair, kind,
               lambda a, b: round_to(kind, FLOAT_OPS[twin](a, b)))
    yield f"%r = pto.negf %a fastmath<contract> : {kind}", [kind], kind, lambda a: -a
    yield f"%r = pto.absf %a : {kind}", [kind], kind, abs
    bits = "i" + kind[1:]
    yield (f"%r = pto.bitcast %a : {kind} -> {bits}", [kind], bits,
           lambda a: require(not math.isnan(a)) or to_bits(kind, a))
    yield f"%r = pto.bitcast %a : {bits} -> {kind}", [bits], kind, lambda a: from_bits(kind, a)
    for name in (*COMPARISONS, "ult", "uno"):
        yield (f"%r = pto.cmpf {name} %a, %b : {kind}", pair, "i1",
               lambda a, b: compare_floats(name.rjust(3, "o"), a, b))


def conversion_cases():
    for source, kind in itertools.permutations(FLOATS, 2):
        yield (f"%r = pto.ftof %a : {source} -> {kind}", [source], kind,
               lambda a: round_to(kind, a))
        for mode, word in ROUNDINGS.items() if FLOATS[source][2] >= FLOATS[kind][2] else ():
            texts = [f"%r = pto.ftof %a round({mode}) : {source} -> {kind}"]
            if word and FLOATS[source][2] > FLOATS[kind][2]:
                texts.append(f"%r = arith.truncf %a {word} : {source} to {kind}")
            for text in texts:
                yield text, [source], kind, lambda a: narrow(kind, mode, a)


def encode(kind, value):
    return to_bits(kind, value) if kind in FLOATS else value % 2 ** WIDTHS[kind]


def canonical(kind, bits):
    return "nan" if kind in FLOATS and math.isnan(from_bits(kind, bits)) else bits


def main():
    folder, compiler = Path(sys.argv[1]), sys.argv[2:]
    functions, calls, words, expected = [], [], [], []
    cases = itertools.chain(integer_cases("i8"), integer_cases("i64"), float_cases("f16"),
                            float_cases("f32"), conversion_cases())
    # Each closure is used before its generator moves on.
    for index, (text, kinds, result, compute) in enumerate(cases):
        values = [edge_values(kind) for kind in kinds]
        if "ftof" in text or "truncf" in text:
            values[0] += hard_to_round(kinds[0], result) if result != "f64" else []
        before = len(expected)
        for arguments in itertools.product(*values):
            try:
                bits = encode(result, compute(*arguments))
            except Undefined:
                continue
            words += map(encode, kinds, arguments)
            expected.append((text, arguments, result, canonical(result, bits)))
        parameters = ", ".join(f"%{name}: {kind}" for name, kind in zip("ab", kinds))
        functions.append(f"func.func @op{index}({parameters}) -> {result} {{\n"
                         f"{text}\nreturn %r : {result}\n}}\n")
        calls.append(f"run(op{index}, {len(expected) - before});\n")

    folder.mkdir(exist_ok=True)
    (folder / "ops.pto").write_text("".join(functions))
    (folder / "main.cpp").write_text(f"{PRELUDE}int main() {{\n{''.join(calls)}}}\n")
    done = subprocess.run(["ptoas", "ops.pto", "-o", "ops.cpp"], cwd=folder, text=True,
                          stderr=subprocess.PIPE)
    if done.returncode or done.stderr.count("warning:") != done.stderr.count("arithmetic on f64"):
        sys.exit(done.stderr)
    subprocess.run([*compiler, "-fsanitize=undefined", "-fsanitize-trap=all", "main.cpp", "-o",
                    "run"], cwd=folder, check=True)
    lines = subprocess.check_output([folder / "run"], input=" ".join(map(str, words)), text=True)
    faults = [f"{text} on {arguments}: expected {bits}, found {line}"
              for (text, arguments, kind, bits), line in zip(expected, lines.split(), strict=True)
              if canonical(kind, int(line)) != bits]
    if faults:
        sys.exit("\n".join(faults[:20]))
    print(len(expected), "results agree")


if __name__ == "__main__":
    main()
