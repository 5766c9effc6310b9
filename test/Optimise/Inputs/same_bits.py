"""Runs random kernels with and without --optimize, and compares what they store.

Tiles lie at a few overlapping addresses, and most uses go through a new allocation, as in
PyPTO's kernels. Each kernel first fills those bytes, so even a stale read has one right value.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

ROWS = 1024
Tile = namedtuple("Tile", "memory address rows cols valid")
LAYOUTS = {
    "vec": "",
    "mat": ", blayout=col_major, slayout=row_major",
    "left": ", slayout=row_major",
    "right": ", slayout=col_major",
    "acc": ", blayout=col_major, slayout=row_major, fractal=1024",
}


class Kernel:
    def __init__(self, rng, is_cube):
        self.rng, self.is_cube = rng, is_cube
        self.element = "f32" if is_cube else "i32"
        self.lines, self.count, self.numbers = [], 0, set()
        self.counters, self.conditions, self.handles, self.recent = [], [], [], []
        self.stores = self.kept = 0

    def emit(self, text):
        self.lines.append("  " * (len(self.counters) + 1) + text)

    def define(self, text):
        self.count += 1
        self.emit(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def number(self, value):
        self.numbers.add(value)
        return f"%c{value}"

    def type_of(self, tile):
        shape = f"{tile.rows}x{tile.cols}x{self.element}"
        return f"!pto.tile_buf<{tile.memory}, {shape}, valid=?x?{LAYOUTS[tile.memory]}>"

    def handle(self, tile):
        """A name and a type for `tile`: an earlier one, a new one, a window or a merge."""
        known = [each for other, each in self.handles if other == tile]
        chance, kind = self.rng.random(), self.type_of(tile)
        if known and chance < 0.3:
            return self.rng.choice(known)
        if chance > 0.96 and tile.memory == "vec" and tile.address >= 1024 and tile.cols == 32:
            whole = tile._replace(address=tile.address - 1024, rows=tile.rows + 8)
            return self.window(whole._replace(valid=self.number(whole.rows)), "%c8", tile), kind
        resizes = 0.92 < chance <= 0.96
        name = self.define(
            f"pto.alloc_tile addr = %a{tile.address} valid_row = {'%c1' if resizes else tile.valid}"
            f" valid_col = {self.number(tile.cols)} : {kind}"
        )
        self.numbers.add(tile.address)
        if resizes:
            self.emit(f"pto.set_validshape {name}, {tile.valid}, %c{tile.cols} : {kind}")
        if known and 0.9 < chance <= 0.92:
            name = self.define(f"arith.select %small, {name}, {known[0][0]} : {kind}")
        elif known and 0.89 < chance <= 0.9:
            arms = [f"{{ scf.yield {each} : {kind} }}" for each in (name, known[0][0])]
            name = self.define(f"scf.if %odd -> {kind} {' else '.join(arms)}")
        self.handles.append((tile, (name, kind)))
        return name, kind

    def window(self, whole, row, part, column="%c0"):
        name, kind = self.handle(whole)
        return self.define(
            f"pto.subview {name}[{row}, {column}] sizes [{part.rows}, {part.cols}]"
            f" valid [{part.valid}, %c{part.cols}] : {kind} -> {self.type_of(part)}"
        )

    def fresh(self):
        rows, cols = self.rng.choice([(8, 32), (8, 32), (8, 32), (4, 32), (16, 32), (16, 16)])
        valid = self.rng.choice([self.number(rows)] * 5 + ["%c3", "%few"])
        return Tile("vec", 512 * self.rng.randrange(12), rows, cols, valid)

    def source(self, like=None):
        fits = [t for t in self.recent[-5:] if not like or t[2:] == like[2:]]
        if fits and self.rng.random() < 0.95:
            return self.rng.choice(fits)
        return like._replace(address=self.fresh().address) if like else self.fresh()

    def result(self, sources, in_place=True):
        size = sources[0].rows * sources[0].cols * 4
        while True:
            address = self.fresh().address
            if self.rng.random() < 0.3:
                address = sources[0].address
            distances = [abs(address - t.address) for t in sources]
            if all(each >= size or in_place and each == 0 for each in distances):
                tile = sources[0]._replace(address=address)
                self.wrote(tile)
                return tile
            if self.rng.random() < 0.05:
                self.wrote(sources[0]._replace(address=8192))
                return self.recent[-1]

    def wrote(self, tile):
        self.recent = [t for t in self.recent if abs(t.address - tile.address) >= 1024] + [tile]

    def view(self, tensor, tile, first, varies, depths=None):
        row = self.number(first)
        for depth, (counter, _) in enumerate(self.counters[:depths] if varies else []):
            step = self.define(f"arith.muli {counter}, {self.number(16 + 7 * depth)} : index")
            row = self.define(f"arith.addi {row}, {step} : index")
        rows = tile.valid[2:] if tile.valid[2:].isdigit() else "?"
        kind = f"!pto.partition_tensor_view<{rows}x{tile.cols}x{self.element}>"
        window = f"offsets = [{row}, %c0], sizes = [{tile.valid}, {self.number(tile.cols)}]"
        return self.define(f"pto.partition_view {tensor}, {window} : !tensor -> {kind}"), kind

    def call(self, name, operands, result):
        names, kinds = (", ".join(each) for each in zip(*operands))
        self.emit(f"pto.{name} ins({names} : {kinds}) outs({result[0]} : {result[1]})")

    def load(self, tile, target=None):
        tensor = "%out_view" if self.rng.random() < 0.1 else "%in_view"
        view = self.view(tensor, tile, self.rng.choice([0, 16]), self.rng.random() < 0.6)
        self.call("tload", [view], target or self.handle(tile))

    def store(self, tile):
        self.stores += 1
        view = self.view("%out_view", tile, self.stores * 16 % 400, True)
        self.call("tstore", [self.handle(tile)], view)

    def vector_op(self):
        chance = self.rng.random()
        if chance < 0.25 or not self.recent:
            self.wrote(self.fresh())
            self.load(self.recent[-1])
        elif chance < 0.45:
            self.store(self.source())
        elif chance < 0.5:
            self.wrote(self.fresh())
            self.call("texpands", [("%seven", "i32")], self.handle(self.recent[-1]))
        elif chance < 0.6:
            first = self.source()
            self.call("tmov", [self.handle(first)], self.handle(self.result([first], False)))
        elif chance < 0.7:
            first = self.source()
            operands = [self.handle(first), ("%seven", "i32")]
            self.call("tmuls", operands, self.handle(self.result([first])))
        elif chance < 0.75:
            self.in_parts()
        elif chance < 0.78:
            self.in_halves()
        elif chance < 0.86 and self.counters:
            self.across_trips()
        else:
            first = self.source()
            both = [first, self.source(first)]
            name = self.rng.choice(["tadd", "tsub"])
            self.call(name, map(self.handle, both), self.handle(self.result(both)))

    def in_parts(self):
        """Writes a tile two rows at a time, and sometimes not all of it."""
        whole = Tile("vec", self.fresh().address, 8, 32, "%c8")
        part = Tile("vec", 10240, 2, 32, "%c2")
        saved = list(self.handles)
        self.count += 1
        counter = f"%r{self.count}"
        end = self.rng.choice(["%c8", "%c8", "%c4"])
        self.emit(f"scf.for {counter} = %c0 to {end} step %c2 {{")
        self.counters.append((counter, "%c0"))
        target = self.window(whole, counter, part), self.type_of(part)
        if self.rng.random() < 0.5:
            self.load(part, target)
        else:
            self.load(part)
            spare = self.handle(part._replace(address=10752))
            self.call("tmuls", [self.handle(part), ("%seven", "i32")], spare)
            self.call("tmov", [spare], target)
        self.counters.pop()
        self.emit("}")
        self.handles = saved
        self.wrote(whole)

    def in_halves(self):
        """Writes the left columns of a tile, the right ones, or both."""
        whole = Tile("vec", self.fresh().address, 8, 32, "%c8")
        half = whole._replace(cols=16)
        for column in self.rng.choice([["%c0", "%c16"], ["%c16", "%c0"], ["%c0"], ["%c16"]]):
            self.load(half, (self.window(whole, "%c0", half, column), self.type_of(half)))
        self.wrote(whole)

    def across_trips(self):
        """Keeps a tile from the trip before, or from the first, as a software pipeline does."""
        self.wrote(self.fresh())
        now = self.recent[-1]
        self.kept += 1
        kept = now._replace(address=12288 + 2048 * (self.kept % 4))
        counter, first = self.rng.choice(self.counters)
        is_first = self.define(f"arith.cmpi eq, {counter}, {first} : index")
        from_first, copies = self.rng.random() < 0.4, self.rng.random() < 0.5
        view = self.view("%in_view", now, 0, self.rng.random() < 0.8, self.rng.randint(1, 3))
        names = self.handle(now), self.handle(kept)

        def keep():
            self.call("tmov" if copies else "tload", [names[0] if copies else view], names[1])

        self.call("tload", [view], names[0])
        saved = list(self.handles)
        self.emit(f"scf.if {is_first} {{")
        if from_first:
            keep()
        self.emit("} else {")
        self.store(kept)
        self.emit("}")
        self.handles = saved
        if not from_first:
            keep()

    def cube_op(self):
        def pick(memory):
            return Tile(memory, 1024 * self.rng.randrange(2), 16, 16, "%c16")

        factors = [pick("left"), pick("right")]
        for factor in factors:
            if self.rng.random() < 0.9:
                staged = pick("mat")._replace(cols=32)
                if self.rng.random() < 0.8:
                    self.load(staged)
                corner = [("%c0", "index"), (self.rng.choice(["%c0", "%c16"]), "index")]
                self.call("textract", [self.handle(staged), *corner], self.handle(factor))
        factors, total = list(map(self.handle, factors)), pick("acc")
        into = self.handle(total)
        chance = self.rng.random()
        if chance < 0.4 and self.counters:
            self.emit(f"scf.if {self.condition(first_trip=True)} {{")
            self.call("tmatmul", factors, into)
            self.emit("} else {")
            self.call("tmatmul.acc", [into, *factors], into)
            self.emit("}")
        elif chance < 0.8:
            self.call("tmatmul", factors, into)
        else:
            self.call("tmatmul.acc", [into, *factors], into)
        if self.rng.random() < 0.5:
            self.store(pick("acc") if self.rng.random() < 0.2 else total)

    def condition(self, first_trip=False):
        if self.counters and (first_trip or self.rng.random() < 0.6):
            counter, first = self.counters[-1] if first_trip else self.rng.choice(self.counters)
            test = "eq" if first_trip else self.rng.choice(["eq", "ne", "sgt"])
            other = self.rng.choice([first, first, "%c1"])
            return self.define(f"arith.cmpi {test}, {counter}, {other} : index")
        return self.rng.choice(["%small", "%odd"])

    def nested(self, depth):
        saved = list(self.handles)
        self.block(depth + 1)
        self.handles = saved

    def switch(self, depth):
        self.emit("scf.index_switch %trips")
        for arm in ("case 1", "case 3", "default"):
            self.emit(f"{arm} {{")
            self.nested(depth + 1)
            self.emit("scf.yield }")

    def loop(self, depth):
        self.count += 1
        counter, first = f"%i{self.count}", self.rng.choice(["%c0", "%c0", "%c1"])
        last = self.rng.choice(["%c2", "%c3", "%c4", "%c5", "%trips"])
        step = self.rng.choice(["%c1", "%c1", "%c2", "%stride"])
        form, end = self.rng.random(), "}"
        # Front ends often declare a tile well before the loop that uses it.
        if not self.is_cube and self.rng.random() < 0.3:
            self.handle(self.fresh())
        if form < 0.08:
            at = f"{counter}_next"
            self.emit(f"{counter}_last = scf.while ({at} = {first}) : (index) -> index {{")
            self.emit(f"scf.condition({self.define(f'arith.cmpi slt, {at}, {last} : index')})")
            self.emit(f"{at} : index }} do {{ ^bb0({counter}: index):")
            end = (f"{counter}_after = arith.addi {counter}, {step} : index"
                   f" scf.yield {counter}_after : index }}")
        elif form < 0.16:
            bounds = [self.define(f"arith.index_cast {each} : index to i32")
                      for each in (first, last, step)]
            self.emit("scf.for {}_short = {} to {} step {} : i32 {{".format(counter, *bounds))
            self.emit(f"{counter} = arith.index_cast {counter}_short : i32 to index")
        elif form < 0.24:
            bounds = [self.define(f"arith.subi {each}, %c3 : index") for each in (first, last)]
            self.emit("scf.for {}_low = {} to {} step {} {{".format(counter, *bounds, step))
            self.emit(f"{counter} = arith.addi {counter}_low, %c3 : index")
        else:
            self.emit(f"scf.for {counter} = {first} to {last} step {step} {{")
        self.counters.append((counter, first))
        if self.rng.random() < 0.5:
            self.recent = self.recent[-1:]
        self.nested(depth)
        self.counters.pop()
        self.emit(end)

    def block(self, depth):
        for _ in range(self.rng.randint(1, 3) if self.is_cube else self.rng.randint(2, 7)):
            chance = self.rng.random()
            if depth >= 3 or chance > 0.35 - 0.08 * depth:
                self.cube_op() if self.is_cube else self.vector_op()
            elif chance < 0.08:
                self.emit(f"scf.if {self.condition()} {{")
                self.nested(depth)
                if self.rng.random() < 0.6:
                    self.emit("} else {")
                    self.nested(depth)
                self.emit("}")
            elif chance < 0.09:
                self.switch(depth)
            else:
                self.loop(depth)

    def fill(self):
        if not self.is_cube:
            return self.load(Tile("vec", 0, 160, 32, self.number(160)))
        staged = Tile("mat", 0, 32, 32, "%c32")
        self.load(staged)
        factors = [staged._replace(memory=memory) for memory in ("left", "right")]
        for factor in factors:
            self.call("tmov", [self.handle(staged)], self.handle(factor))
        self.call("tmatmul", map(self.handle, factors), self.handle(staged._replace(memory="acc")))

    def text(self):
        self.fill()
        self.block(0)
        self.block(0)
        self.store(Tile("acc", 0, 16, 16, "%c16") if self.is_cube else self.source())
        self.numbers |= {0, 1, 2, 3, 4, 5, 6, 8, 16, 32, ROWS}
        view = f"shape = [%c{ROWS}, %c32], strides = [%c32, %c1] : !tensor"
        pointer, core = f"!pto.ptr<{self.element}>", "cube" if self.is_cube else "vector"
        return "\n".join([
            f"!tensor = !pto.tensor_view<?x?x{self.element}>",
            f"func.func @kernel(%in: {pointer}, %out: {pointer}, %n: index, %m: index) attributes",
            f"    {{pto.kernel_kind = #pto.kernel_kind<{core}>}} {{",
            *(f"  %c{n} = arith.constant {n} : index\n  %a{n} = arith.constant {n} : i64"
              for n in sorted(self.numbers)),
            "  %seven = arith.constant 7 : i32",
            "  %trips = arith.minsi %n, %c6 : index",
            "  %rest = arith.remui %m, %c2 : index",
            "  %stride = arith.addi %rest, %c1 : index",
            "  %few = arith.addi %stride, %c1 : index",
            "  %small = arith.cmpi slt, %n, %c4 : index",
            "  %odd = arith.cmpi eq, %rest, %c1 : index",
            f"  %in_view = pto.make_tensor_view %in, {view}",
            f"  %out_view = pto.make_tensor_view %out, {view}",
            *self.lines,
            "  return\n}\n",
        ])


DRIVER = f"""
#include <cstdio>
template <class T>
std::vector<T> run(void (*kernel)(T *, T *, int64_t, int64_t), int64_t n, int64_t m) {{
  std::vector<T> in({ROWS} * 32), out(in.size(), 1);
  for (size_t at = 0; at < in.size(); ++at)
    in[at] = T(at * 2654435761U % 1009);
  std::memset(pto::memories, 0x3f, sizeof pto::memories);
  kernel(in.data(), out.data(), n, m);
  return out;
}}
int compare(int seed, auto plain, auto optimised) {{
  for (int64_t n : {{0, 1, 3, 6}})
    for (int64_t m : {{0, 1}})
      if (auto a = run(plain, n, m), b = run(optimised, n, m);
          std::memcmp(a.data(), b.data(), 4 * a.size()))
        return std::printf("seed %d differs for n = %ld, m = %ld\\n", seed, n, m), 1;
  return 0;
}}
"""
CHANGES = ["slots of", "out of the loop", "still holds", "for its copy", "itself",
           "nothing reads", "ahead of"]


def make(seed):
    return Kernel(random.Random(seed), is_cube=seed % 4 == 3).text()


def translate(seed, *flags):
    arch = "a5" if seed % 3 == 0 else "a3"
    command = ["ptoas", "-", f"--pto-arch={arch}", "--pto-level=level3", "--enable-insert-sync"]
    done = subprocess.run([*command, *flags], input=make(seed), capture_output=True, text=True)
    if done.returncode or "verifier objects" in done.stderr:
        sys.exit(f"seed {seed}:\n{done.stderr}")
    code = re.sub(r'#include.*|#define PTOAS_\w+$|extern "C"', "", done.stdout, flags=re.M)
    return code, done.stderr


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print the first kernel")
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.show:
        return print(make(options.first))
    parts = ['#include "pto/pto-inst.hpp"', "#define __DAV_VEC__", "#define __DAV_CUBE__"]
    checks, remarks = [], ""
    for seed in range(options.first, options.first + options.count):
        optimised, said = translate(seed, "--optimize", "--verify-sync")
        if "optimised @kernel" in said:
            remarks += said
            parts += [f"namespace plain{seed} {{{translate(seed)[0]}}}",
                      f"namespace optimised{seed} {{{optimised}}}"]
            checks.append(f"compare({seed}, plain{seed}::kernel, optimised{seed}::kernel)")
    print(len(checks), "kernels changed;", {change: remarks.count(change) for change in CHANGES})
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "main.cpp")
        parts += [DRIVER, f"int main() {{ return {' | '.join(checks)}; }}"]
        source.write_text("\n".join(parts))
        command = [*options.compiler, "-w", "-fwrapv", source, "-o", f"{folder}/main"]
        subprocess.run(command, check=True)
        if subprocess.run([f"{folder}/main"]).returncode:
            sys.exit("the optimised kernels store other bits")
    if missing := [change for change in CHANGES if change not in remarks]:
        sys.exit(f"no kernel tried these changes: {missing}")


if __name__ == "__main__":
    main()
