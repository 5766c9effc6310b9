"""Checks random scalar programs: scalar_programs.py FOLDER SEED COUNT plain|hostile COMPILER...

Each program is built twice over, as .pto text and as Python closures. The emitted C++ runs under
UBSan on edge values and must store what the closures compute. With `hostile`, values get names
and locations that clash with each other, with C++ and with the markers.
"""

import math
import random
import re
import subprocess
import sys
from pathlib import Path

from scalar_values import (
    COMPARISONS, EXTENDED_OPS, FLOAT_OPS, FLOATS, INTEGER_OPS, WIDTHS, Undefined, compare_floats,
    edge_values, from_bits, round_to, signed, to_bits,
)

KINDS = [*WIDTHS, *FLOATS]
SLOTS = 200
SSA_NAMES = """class int x x_1 x__1 x.1 x-1 x$1 v1 v2 v7 d1 d2 i3 j4 _0 _X TADD NULL Tensor
    AICORE half errno int64_t uint32_t ptoas_wrap program0 in out block_1 done_1 dcci PIPE_ALL f0
    _ $""".split()
HINTS = [
    "*/ int x; /*", r"a\0Ab", "back\\\\", "{}", "}", "AICORE void k(", "é", "", "9", "??/",
    "/* PTOAS_NAME_HINTS:v1=0 */", "/* PTOAS_PROVENANCE:1 */", r"\22", "x", "x_1", "v3", "goto",
]


class Program:
    def __init__(self, rng, name, hostile):
        self.rng, self.hostile = rng, hostile
        self.lines, self.steps, self.values, self.used = [], [], [], {"%in", "%out"}
        self.outputs = []
        self.lines.append(f"func.func @{name}(%in: !pto.ptr<i64>, %out: !pto.ptr<i64>) {{")
        self.inputs = [self.load(index, kind) for index, kind in enumerate(KINDS * 2)]
        self.statements(24, depth=3)
        computed = self.values[len(KINDS) * 6:]
        for name, kind in rng.sample(computed, min(SLOTS, len(computed))):
            self.store(name, kind)
        self.lines.append("return\n}")

    def fresh(self):
        name = "%" + self.rng.choice(SSA_NAMES) if self.hostile else "%in"
        name = f"%{len(self.used)}" if name in self.used else name
        self.used.add(name)
        return name

    def location(self):
        if not self.hostile or self.rng.random() < 0.5:
            return ""
        return ' loc("{}"("{}":1:1))'.format(*self.rng.choices(HINTS, k=2))

    def op(self, text, kinds, compute, *operands):
        """Adds an op; `compute` takes the operands' values and returns one per result."""
        names = [self.fresh() for _ in kinds]
        self.lines.append(f"{', '.join(names)} = {text}{self.location()}")

        def step(env):
            for name, kind, value in zip(names, kinds, compute(*(env[each] for each in operands))):
                env[name] = value % (1 << WIDTHS[kind]) if kind in WIDTHS else round_to(kind, value)
        self.steps.append(step)
        self.values += zip(names, kinds)
        return names[0]

    def constant(self, kind, value):
        text = hex(to_bits(kind, value)) if kind in FLOATS else signed(value, WIDTHS[kind])
        return self.op(f"arith.constant {text} : {kind}", [kind], lambda: [value])

    def pick(self, kind):
        if self.rng.random() < 0.15:
            return self.constant(kind, self.rng.choice(edge_values(kind)))
        return self.rng.choice([name for name, other in self.values if other == kind])

    def resize(self, name, source, kind, is_signed=True):
        if source == kind:
            return name
        if "index" in (source, kind):
            op = "index_cast" if is_signed else "index_castui"
        else:
            op = "trunci" if WIDTHS[kind] < WIDTHS[source] else "extsi" if is_signed else "extui"
        return self.op(f"arith.{op} {name} : {source} to {kind}", [kind],
                       lambda a: [signed(a, WIDTHS[source]) if is_signed else a], name)

    def binary(self, op, kind, a, b):
        return self.op(f"arith.{op} {a}, {b} : {kind}", [kind],
                       lambda x, y: [INTEGER_OPS[op](x, y, WIDTHS[kind])], a, b)

    def small(self, kind, limit):
        """A value from 0 to limit - 1."""
        return self.binary("remui", kind, self.pick(kind), self.constant(kind, limit))

    def load(self, index, kind):
        at = self.constant("index", index)
        word = self.op(f"pto.load_scalar %in[{at}] : !pto.ptr<i64> -> i64", ["i64"],
                       lambda words: [words[index]], "%in")
        if kind in WIDTHS:
            self.resize(word, "i64", kind)
        else:
            bits = f"i{FLOATS[kind][2]}"
            word = self.resize(word, "i64", bits)
            self.op(f"arith.bitcast {word} : {bits} to {kind}", [kind],
                    lambda a: [from_bits(kind, a)], word)
        return kind

    def store(self, name, kind):
        word, bits = name, kind
        if kind in FLOATS:
            bits = f"i{FLOATS[kind][2]}"
            word = self.op(f"arith.bitcast {name} : {kind} to {bits}", [bits], lambda: [0])
        word = self.resize(word, bits, "i64", is_signed=False)
        at = self.constant("index", len(self.outputs))
        self.lines.append(f"pto.store_scalar {word}, %out[{at}] : !pto.ptr<i64>, i64")
        self.outputs.append((name, kind))

    def statements(self, count, depth):
        simple = [self.integer_op] * 4 + [self.float_op, self.convert] * 2 + [self.compare]
        nested = [self.if_op, self.for_op, self.while_op, self.switch_op, self.branches]
        for _ in range(count):
            if depth and self.rng.random() < 0.2:
                self.rng.choice(nested)(depth - 1)
            else:
                self.rng.choice(simple)()

    def integer_op(self):
        kind = self.rng.choice(list(WIDTHS))
        width, op = WIDTHS[kind], self.rng.choice([*INTEGER_OPS, *EXTENDED_OPS, "absi"])
        a, b = self.pick(kind), self.pick(kind)
        if op == "absi" and kind != "index":
            self.op(f"math.absi {a} : {kind}", [kind], lambda x: [abs(signed(x, width))], a)
        elif op in EXTENDED_OPS and kind != "index":
            kinds = [kind, "i1" if op[0] == "a" else kind]
            self.op(f"arith.{op} {a}, {b} : {kind}{', i1' * (op[0] == 'a')}", kinds,
                    lambda x, y: divmod(EXTENDED_OPS[op](x, y, width), 1 << width)[::-1], a, b)
        elif op.startswith("sh"):
            amount = self.small(kind, width) if width > 1 else self.constant(kind, 0)
            self.binary(op, kind, a, amount)
        elif "div" in op or "rem" in op:
            self.binary(op, kind, a, self.binary("maxui", kind, b, self.constant(kind, 1)))
        elif op in INTEGER_OPS:
            self.binary(op, kind, a, b)

    def float_op(self):
        kind = self.rng.choice(list(FLOATS))
        op, a, b = self.rng.choice([*FLOAT_OPS, "negf", "absf"]), self.pick(kind), self.pick(kind)
        if op in FLOAT_OPS:
            self.op(f"arith.{op} {a}, {b} : {kind}", [kind], lambda *x: [FLOAT_OPS[op](*x)], a, b)
        else:
            self.op(f"{'arith' if op == 'negf' else 'math'}.{op} {a} : {kind}", [kind],
                    lambda x: [-x if op == "negf" else abs(x)], a)

    def compare(self):
        kind, test = self.rng.choice(KINDS), self.rng.choice(list(COMPARISONS))
        a, b = self.pick(kind), self.pick(kind)
        if kind in FLOATS:
            name = self.rng.choice(["o" + test, "u" + test, "ord", "uno"])
            flag = self.op(f"arith.cmpf {name}, {a}, {b} : {kind}", ["i1"],
                           lambda x, y: [compare_floats(name, x, y)], a, b)
        else:
            sign = "" if test in ("eq", "ne") else self.rng.choice("su")
            width = WIDTHS[kind] + (sign != "s")
            flag = self.op(f"arith.cmpi {sign}{test}, {a}, {b} : {kind}", ["i1"],
                           lambda x, y: [COMPARISONS[test](signed(x, width), signed(y, width))],
                           a, b)
        self.op(f"arith.select {flag}, {a}, {b} : {kind}", [kind],
                lambda c, x, y: [x if c else y], flag, a, b)

    def convert(self):
        source, kind = self.rng.sample(KINDS, 2)
        a, is_signed = self.pick(source), self.rng.random() < 0.5
        sign, types = "s" if is_signed else "u", f"{source} to {kind}"
        if source in WIDTHS and kind in WIDTHS:
            self.resize(a, source, kind, is_signed)
        elif "index" in (source, kind):
            return
        elif source in WIDTHS:
            self.op(f"arith.{sign}itofp {a} : {types}", [kind],
                    lambda x: [signed(x, WIDTHS[source] + (not is_signed))], a)
        elif kind in WIDTHS and WIDTHS[kind] >= 8:
            for op, bound in (("minnumf", 100.75), ("maxnumf", -100.75 if is_signed else 0.5)):
                limit = self.constant(source, round_to(source, bound))
                a = self.op(f"arith.{op} {a}, {limit} : {source}", [source],
                            lambda x, y, op=op: [FLOAT_OPS[op](x, y)], a, limit)
            self.op(f"arith.fpto{sign}i {a} : {types}", [kind], lambda x: [math.trunc(x)], a)
        elif kind in FLOATS and FLOATS[kind][2] != FLOATS[source][2]:
            op = "extf" if FLOATS[kind][2] > FLOATS[source][2] else "truncf"
            self.op(f"arith.{op} {a} : {types}", [kind], lambda x: [x], a)

    def block(self, depth, kinds, arguments=(), ending="scf.yield {}", finish=None):
        """Adds a block's ops, and returns a closure from its arguments to what it passes on."""
        outer_steps, outer_values = self.steps, self.values
        self.steps, self.values = [], outer_values + list(arguments)
        self.statements(self.rng.randrange(4), depth)
        # Arguments are often passed on in another order, which must not be done one by one.
        results = [
            self.rng.choice(same) if (same := [name for name, other in arguments if other == kind])
            and self.rng.random() < 0.6 else self.pick(kind) for kind in kinds
        ]
        results = finish(results) if finish else results
        listed = f"{', '.join(results[-len(kinds):])} : {', '.join(kinds)}"
        self.lines.append(ending.format(listed, results[0]))
        steps, self.steps, self.values = self.steps, outer_steps, outer_values

        def run(env, *values):
            env.update(zip((name for name, _ in arguments), values))
            for step in steps:
                step(env)
            return [env[name] for name in results]
        return run

    def carried(self):
        kinds = self.rng.choices(self.rng.sample(KINDS, 2), k=self.rng.randint(1, 4))
        return kinds, [self.pick(kind) for kind in kinds], [self.fresh() for _ in kinds]

    def compound(self, names, kinds, compute):
        self.lines.append("}" + self.location())
        self.steps.append(lambda env: env.update(zip(names, compute(env))))
        self.values += zip(names, kinds)

    def if_op(self, depth):
        (kinds, _, names), flag = self.carried(), self.pick("i1")
        self.lines.append(f"{', '.join(names)} = scf.if {flag} -> ({', '.join(kinds)}) {{")
        then = self.block(depth, kinds)
        self.lines.append("} else {")
        otherwise = self.block(depth, kinds)
        self.compound(names, kinds, lambda env: (then if env[flag] else otherwise)(env))

    def switch_op(self, depth):
        (kinds, _, names), key = self.carried(), self.small("index", 4)
        self.lines.append(f"{', '.join(names)} = scf.index_switch {key} -> {', '.join(kinds)}")
        cases = {}
        for opening, label in (("case 1 {", 1), ("} case 3 {", 3), ("} default {", None)):
            self.lines.append(opening)
            cases[label] = self.block(depth, kinds)
        self.compound(names, kinds, lambda env: cases.get(env[key], cases[None])(env))

    def for_op(self, depth):
        kind = self.rng.choice(["index", "i8", "i32"])
        (kinds, initial, names), width = self.carried(), WIDTHS[kind]
        # The counter may end at the very top of its type.
        start = self.rng.choice([-2, 0, 2 ** (width - 1) - 5])
        first = self.constant(kind, start % 2**width)
        end = self.binary("addi", kind, first, self.small(kind, 5))
        step = self.rng.randint(1, 3)
        stride = self.constant(kind, step)
        arguments = [(self.fresh(), each) for each in [kind, *kinds]]
        pairs = ", ".join(f"{name} = {value}" for (name, _), value in zip(arguments[1:], initial))
        self.lines.append(f"{', '.join(names)} = scf.for {arguments[0][0]} = {first} to {end} "
                          f"step {stride} iter_args({pairs}) -> ({', '.join(kinds)}) : {kind} {{")
        body = self.block(depth, kinds, arguments)

        def compute(env):
            values = [env[name] for name in initial]
            for counter in range(start, signed(env[end], width), step):
                values = body(env, counter % 2**width, *values)
            return values
        self.compound(names, kinds, compute)

    def counted(self):
        """Carried values that begin with a count of the trips left."""
        kinds, initial, names = self.carried()
        return ["i32", *kinds], [self.small("i32", 4), *initial], [self.fresh(), *names]

    def count_down(self, arguments):
        """Puts before a block's results whether to go on, and the trips that are then left."""
        def finish(results):
            left = self.binary("subi", "i32", arguments[0][0], self.constant("i32", 1))
            zero = self.constant("i32", 0)
            more = self.op(f"arith.cmpi sge, {left}, {zero} : i32", ["i1"],
                           lambda x: [x < 2**31], left)
            return [more, left, *results[1:]]
        return finish

    def while_op(self, depth):
        kinds, initial, names = self.counted()
        before, after = ([(self.fresh(), kind) for kind in kinds] for _ in range(2))
        pairs = ", ".join(f"{name} = {value}" for (name, _), value in zip(before, initial))
        types = ", ".join(kinds)
        self.lines.append(f"{', '.join(names)} = scf.while ({pairs}) : ({types}) -> ({types}) {{")
        test = self.block(depth, kinds, before, "scf.condition({1}) {0}", self.count_down(before))
        self.lines.append("} do {\n^body(" + ", ".join(map(": ".join, after)) + "):")
        body = self.block(depth, kinds, after, finish=lambda results: [after[0][0], *results[1:]])

        def compute(env):
            more, *values = test(env, *(env[name] for name in initial))
            while more:
                more, *values = test(env, *body(env, *values))
            return values
        self.compound(names, kinds, compute)

    def branches(self, depth):
        kinds, initial, names = self.counted()
        loop, done = ([(self.fresh(), kind) for kind in kinds] for _ in range(2))
        types = ", ".join(kinds)
        self.lines.append(f"{', '.join(names)} = scf.execute_region -> ({types}) {{")
        self.lines.append(f"cf.br ^loop({', '.join(initial)} : {types})")
        self.lines.append("^loop(" + ", ".join(map(": ".join, loop)) + "):")
        body = self.block(depth, kinds, loop, "cf.cond_br {1}, ^loop({0}), ^done({0})",
                          self.count_down(loop))
        self.lines.append("^done(" + ", ".join(map(": ".join, done)) + "):")
        tail = self.block(depth, kinds, done)

        def compute(env):
            more, values = True, [env[name] for name in initial]
            while more:
                more, *values = body(env, *values)
            return tail(env, *values)
        self.compound(names, kinds, compute)

    def draw_input(self):
        values = (self.rng.choice(edge_values(kind)) for kind in self.inputs)
        return [to_bits(k, v) if k in FLOATS else v for k, v in zip(self.inputs, values)]

    def evaluate(self, words):
        env = {"%in": words}
        for step in self.steps:
            step(env)
        return [env[name] for name, _ in self.outputs]


def main():
    folder, seed, count, names, *compiler = sys.argv[1:]
    folder, rng = Path(folder), random.Random(int(seed))
    folder.mkdir(exist_ok=True)
    programs = [Program(rng, f"program{n}", names == "hostile") for n in range(int(count))]
    text = "\n".join(line for program in programs for line in program.lines)
    (folder / "programs.pto").write_text(text, encoding="utf-8")
    code = subprocess.check_output(["ptoas", folder / "programs.pto"]).decode("ascii")
    assert not re.search(r"/\*|\*/|PTOAS_NAME|PTOAS_PROV|\\$", code, re.M), "live comment"
    assert len(re.findall(r"AICORE\s+void", code)) == len(programs)

    runs, calls = [], []
    for number, program in enumerate(programs):
        for _ in range(12):
            words = program.draw_input()
            try:
                runs.append((number, program.evaluate(words)))
            except Undefined:
                continue
            calls.append(f"run(program{number}, {{{', '.join(f'{word}u' for word in words)}}});")
    (folder / "main.cpp").write_text(code + f"""#include <cstdio>
        void run(void (*program)(int64_t*, int64_t*), std::initializer_list<uint64_t> words) {{
          int64_t in[{2 * len(KINDS)}], out[{SLOTS}] = {{}};
          std::copy(words.begin(), words.end(), in);
          program(in, out);
          for (int64_t word : out) printf("%llx ", (long long) word);
          puts("");
        }}
        int main() {{ {"".join(calls)} }}""")
    subprocess.check_call([*compiler, "-fsanitize=undefined", "-fsanitize-trap=all",
                           folder / "main.cpp", "-o", folder / "main"])
    lines = subprocess.check_output([folder / "main"], text=True).splitlines()
    assert len(lines) == len(runs) > 4 * len(programs), "too few runs were defined"
    for (number, expected), line in zip(runs, lines):
        for (name, kind), want, word in zip(programs[number].outputs, expected, line.split()):
            got = from_bits(kind, int(word, 16)) if kind in FLOATS else int(word, 16)
            assert repr(got) == repr(want + 0 if kind in WIDTHS else want), \
                f"program{number} {name} : {kind} is {got}, expected {want}"
    print(f"{len(runs)} runs agree")


main()
