"""Writes random level3 kernels with nested control flow and overlapping tiles."""

from __future__ import annotations

import random

TILE = "!pto.tile_buf<vec, 8x32xf32>"
ROW = "!pto.tile_buf<vec, 1x32xf32>"
VALID_ROW = "!pto.tile_buf<vec, 8x32xf32, valid=1x32>"
VIEW = "!pto.tensor_view<?x?xf32>"
ARGUMENTS = "%a: !pto.ptr<f32>, %b: !pto.ptr<f32>, %dice: !pto.ptr<i64>, %n: index, %m: index"
VECTOR = "attributes {pto.kernel_kind = #pto.kernel_kind<vector>}"
NUMBERS = [0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 128, 1024, 4096]
HELPER = f"""func.func private @spill(%tile: {TILE}, %to: !pto.ptr<f32>) {VECTOR} {{
%c1 = arith.constant 1 : index
%c8 = arith.constant 8 : index
%c32 = arith.constant 32 : index
%view = pto.make_tensor_view %to, shape = [%c8, %c32], strides = [%c32, %c1] : {VIEW}
%c0 = arith.constant 0 : index
%part = pto.partition_view %view, offsets = [%c0, %c0], sizes = [%c8, %c32]
    : {VIEW} -> !pto.partition_tensor_view<8x32xf32>
pto.tabs ins(%tile : {TILE}) outs(%tile : {TILE})
pto.tstore ins(%tile : {TILE}) outs(%part : !pto.partition_tensor_view<8x32xf32>)
return
}}"""


class Kernel:
    """`%n` and `%m` are trip counts and offsets; `%dice` decides branches."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.tiles: list[str] = []
        self.counters: list[str] = []
        self.slots = self.random.choice([2, 2, 3, 4, 8])
        self.ring = f"!pto.multi_tile_buf<vec, 8x32xf32, count={self.slots}>"
        self.rotates = self.random.choice([0, 0.3, 0.9])

    def text(self) -> str:
        self.lines = [HELPER, f"func.func @kernel({ARGUMENTS}) {VECTOR} {{"]
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in NUMBERS]
        self.lines.append("%zero = arith.constant 0.0 : f32")
        for name in "ab":
            self.lines.append(
                f"%{name}_view = pto.make_tensor_view %{name}, shape = [%c4096, %c128],"
                f" strides = [%c128, %c1] : {VIEW}"
            )
        count = self.random.choice([2, 4, 8, 24])
        for _ in range(count):
            address = self.address(512 * self.random.randrange(3 * count))
            self.tiles.append(self.define(f"pto.alloc_tile addr = {address} : {TILE}"))
        self.rings = [
            self.define(f"pto.alloc_multi_tile addr = {self.address(base)} : {self.ring}")
            for base in (self.random.choice([0, 65536]), 81920)
        ]
        self.block(0, self.random.randrange(2, 7))
        return "\n".join([*self.lines, "return", "}", ""])

    def name(self) -> str:
        return f"%v{len(self.lines)}"

    def define(self, text: str) -> str:
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def address(self, number: int) -> str:
        return self.define(f"arith.constant {number} : i64")

    def arithmetic(self, op: str, left: str, right: str | int) -> str:
        right = f"%c{right}" if isinstance(right, int) else right
        return self.define(f"arith.{op} {left}, {right} : index")

    def counter(self) -> str:
        """Mostly that of the innermost loop."""
        return self.random.choice(self.counters[-1:] * 3 + self.counters or ["%c0", "%c1"])

    def dice(self) -> str:
        thrown = self.define("pto.load_scalar %dice[%c0] : !pto.ptr<i64> -> i64")
        return self.define(f"arith.index_cast {thrown} : i64 to index")

    def condition(self) -> str:
        value = self.random.choice([self.dice, self.counter])()
        if self.random.random() < 0.7:
            value = self.arithmetic("remui", value, 2)
        return self.define(f"arith.cmpi eq, {value}, %c0 : index")

    def tile(self) -> str:
        if self.random.random() >= self.rotates:
            return self.random.choice(self.tiles)
        turn = self.arithmetic("addi", self.counter(), self.random.choice([0, 0, 0, 1]))
        slot = self.arithmetic("remui", turn, self.slots)
        way = self.random.random()
        if way < 0.7:
            ring = self.random.choice(self.rings)
            return self.define(f"pto.multi_tile_get {ring}[{slot}] : {self.ring} -> {TILE}")
        if way < 0.85:
            offset = self.arithmetic("muli", slot, 1024)
            address = self.define(f"arith.index_cast {offset} : index to i64")
            return self.define(f"pto.alloc_tile addr = {address} : {TILE}")
        one, other = self.random.sample(self.tiles, 2)
        return self.define(f"arith.select {self.condition()}, {one}, {other} : {TILE}")

    def offset(self, unit: int) -> str:
        value = self.random.choice([self.counter] * 4 + [lambda: "%c1", self.dice])()
        if self.random.random() < 0.15:
            value = self.arithmetic(self.random.choice(["divsi", "remsi"]), value, 2)
        value = self.arithmetic("muli", value, self.random.choice([0, unit, unit, unit, unit // 2]))
        value = self.arithmetic("addi", value, self.random.choice([0, 0, unit, "%m"]))
        return self.arithmetic("maxsi", value, 0)

    def transfer(self, loads: bool) -> None:
        tile, kind, rows = self.tile(), TILE, 8
        if self.random.random() < 0.2:
            row = self.arithmetic("remui", self.random.choice([self.counter, self.dice])(), 8)
            # Front ends also give a row the size of its tile, and make only the row valid.
            size, kind = self.random.choice([(1, ROW), (8, VALID_ROW)])
            tile = self.define(
                f"pto.subview {tile}[{row}, %c0] sizes [{size}, 32] valid [%c1, %c32]"
                f" : {TILE} -> {kind}"
            )
            rows = 1
        part = f"!pto.partition_tensor_view<{rows}x32xf32>"
        view = self.random.choice("aaab" if loads else "bbbbba")
        window = self.define(
            f"pto.partition_view %{view}_view, offsets = [{self.offset(rows)}, {self.offset(32)}],"
            f" sizes = [%c{rows}, %c32] : {VIEW} -> {part}"
        )
        near, far = f"{tile} : {kind}", f"{window} : {part}"
        self.lines.append(
            f"pto.tload ins({far}) outs({near})" if loads else f"pto.tstore ins({near}) outs({far})"
        )

    def compute(self) -> None:
        self.lines.append(f"pto.tabs ins({self.tile()} : {TILE}) outs({self.tile()} : {TILE})")

    def rare(self) -> None:
        tile, offset = self.tile(), self.offset(32)
        self.lines.append(self.random.choice([
            f"{self.name()} = pto.tgetval ins({tile}, %c0 : {TILE}, index) outs : f32",
            f"pto.tsetval ins(%c0, %zero : index, f32) outs({tile} : {TILE})",
            f"{self.name()} = pto.load_scalar %b[{offset}] : !pto.ptr<f32> -> f32",
            f"pto.store_scalar %zero, %a[{offset}] : !pto.ptr<f32>, f32",
            f"pto.barrier <PIPE_{self.random.choice(['ALL', 'MTE2', 'MTE3'])}>",
            f"func.call @spill({tile}, %b) : ({TILE}, !pto.ptr<f32>) -> ()",
        ]))

    def branch(self, depth: int) -> None:
        condition, result = self.condition(), self.name()
        yields = self.random.random() < 0.2
        self.lines.append(
            f"{result} = scf.if {condition} -> ({TILE}) {{" if yields else f"scf.if {condition} {{"
        )
        for arm in range(2 if yields else self.random.choice([1, 2])):
            self.lines += ["} else {"] * arm
            self.block(depth + 1, self.random.randrange(5), yields)
        self.lines.append("}")
        self.tiles += [result] * yields

    def loop(self, depth: int) -> None:
        counter = self.name()
        first = self.random.choice(["%c0", "%c0", "%c1", "%m"])
        end = self.random.choice(["%n", "%n", "%c1", "%c3", "%c5"])
        head = f"scf.for {counter} = {first} to {end} step %c{self.random.choice([1, 1, 1, 2])}"
        swapped = [counter + "_ping", counter + "_pong"] if self.random.random() < 0.2 else []
        if swapped:
            one, other = self.random.sample(self.tiles, 2)
            head = (f"{counter}_out:2 = {head}"
                    f" iter_args({swapped[0]} = {one}, {swapped[1]} = {other}) -> ({TILE}, {TILE})")
        self.lines.append(head + " {")
        outer, self.tiles = self.tiles, self.tiles + swapped * len(self.tiles)
        self.counters.append(counter)
        self.block(depth + 1, self.random.choice([1, 2, 3, 4, 6, 20 if depth == 0 else 3]))
        self.counters.pop()
        if swapped:
            self.lines.append(f"scf.yield {swapped[1]}, {swapped[0]} : {TILE}, {TILE}")
        self.lines.append("}")
        self.tiles = outer + [f"{counter}_out#0"] * bool(swapped)

    def while_loop(self, depth: int) -> None:
        name = self.name()
        self.lines.append(f"{name} = scf.while ({name}_k = %c0) : (index) -> index {{")
        self.block(depth + 1, self.random.choice([0, 0, 2]))
        goes_on = self.define(f"arith.cmpi slt, {name}_k, %n : index")
        self.lines += [f"scf.condition({goes_on}) {name}_k : index", "} do {"]
        self.lines.append(f"^bb0({name}_i: index):")
        self.counters.append(f"{name}_i")
        self.block(depth + 1, self.random.randrange(5))
        following = self.arithmetic("addi", self.counters.pop(), 1)
        self.lines += [f"scf.yield {following} : index", "}"]

    def block(self, depth: int, length: int, yields: bool = False) -> None:
        outer, self.tiles = self.tiles, list(self.tiles)
        nesting = [4, 1.5, 1, 0][depth]
        for _ in range(length):
            self.random.choices(
                [lambda: self.transfer(True), lambda: self.transfer(False), self.compute, self.rare,
                 lambda: self.branch(depth), lambda: self.loop(depth),
                 lambda: self.while_loop(depth)],
                [4, 3, 4, 0.6, nesting * 0.7, nesting, nesting * 0.1],
            )[0]()
        if yields:
            self.lines.append(f"scf.yield {self.tile()} : {TILE}")
        self.tiles = outer
