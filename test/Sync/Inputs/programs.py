"""Writes random programs with helpers, for the vector core, the cube, or both and a pipe.

A program has four texts: with calls or inlined, and with given addresses or none.
"""

import random
import re
from collections import namedtuple
from dataclasses import dataclass, field

BYTES = 16384  # Of every allocation, so that a few of them fill a memory.
PLACES = {"vec": 9, "mat": 6, "left": 3, "right": 3, "acc": 4}  # Given addresses; rings follow.
LAYOUTS = {
    "vec": "", "mat": ", blayout=col_major, slayout=row_major",
    "left": ", blayout=col_major, slayout=row_major", "right": ", slayout=col_major",
    "acc": ", blayout=col_major, slayout=row_major, fractal=1024",
}
NUMBERS = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024]
VIEW = "!pto.tensor_view<?x?xf32>"
COMMON = {"%a": "!pto.ptr<f32>", "%b": "!pto.ptr<f32>", "%slots": "!pto.ptr<f32>",
          "%n": "index", "%m": "index"}


class Kind(namedtuple("Kind", "memory rows columns pitch dynamic", defaults=[False])):
    """A tile type, with the pitch that its text leaves out."""

    def __str__(self):
        valid = ", valid=?x?" * self.dynamic
        shape = f"{self.rows}x{self.columns}xf32"
        return f"!pto.tile_buf<{self.memory}, {shape}{valid}{LAYOUTS[self.memory]}>"

    def is_whole(self):
        return 4 * self.rows * self.columns == BYTES


WIDE, FLAT, SQUARE = (Kind("vec", rows, 4096 // rows, 4096 // rows) for rows in (16, 32, 64))
DYNAMIC = WIDE._replace(dynamic=True)
MAT, LEFT, RIGHT, ACC = (Kind(memory, 64, 64, 64) for memory in ("mat", "left", "right", "acc"))

# `born` is how many loops lie around the innermost allocation that the handle may name. In a
# helper, its body counts as a loop, since it also runs again.
Tile = namedtuple("Tile", "name kind born")


@dataclass
class Function:
    name: str
    core: str
    parameters: list
    lines: list = field(default_factory=list)
    results: list = field(default_factory=list)


Call = namedtuple("Call", "callee arguments result")


def types(tiles):
    return ", ".join(str(tile.kind) for tile in tiles)


def typed(tiles):
    return f"{', '.join(tile.name for tile in tiles)} : {types(tiles)}" if tiles else ""


def result_names(name, count):
    """The text that defines so many results, and their names."""
    if count < 2:
        return f"{name} = " * count, [name] * count
    return f"{name}:{count} = ", [f"{name}#{index}" for index in range(count)]


def with_ballast(body, rows):
    kind, part = Kind("vec", rows, 256, 256), f"!pto.partition_tensor_view<{rows}x256xf32>"
    return [
        f"%rows = arith.constant {rows} : index",
        f"%far = pto.partition_view %b_view, offsets = [%c512, %c0], sizes = [%rows, %c256]"
        f" : {VIEW} -> {part}",
        f"%ballast = pto.alloc_tile : {kind}",
        f"pto.tload ins(%far : {part}) outs(%ballast : {kind})",
        *body,
        f"pto.tstore ins(%ballast : {kind}) outs(%far : {part})",
    ]


def pipe_setup(core, arch, directions, slots, size, bases):
    """Declares the pipe between @cube and @kernel. Direction 1 leaves the cube, 2 enters it."""
    lines, operands = [], ["gm_slot_buffer = %slots : !pto.ptr<f32>"] * (arch == "a3")
    for direction, name, owner, memory in [(1, "c2v", "vector", "vec"), (2, "v2c", "cube", "mat")]:
        if not directions & direction:
            continue
        if core == owner:
            lines.append(
                f'%{name} = pto.reserve_buffer {{name = "{name}", size = {slots * size}, location'
                f" = #pto.address_space<{memory}>, auto = false, base = {bases[memory]}}} -> i32"
            )
        else:
            peer = "kernel" if core == "cube" else "cube"
            lines.append(f'%{name} = pto.import_reserved_buffer {{name = "{name}",'
                         f" peer_func = @{peer}}} -> i32")
        operands.append(f"{name}_consumer_buf = %{name} : i32")
    return lines + [
        f"pto.{'aic' if core == 'cube' else 'aiv'}_initialize_pipe {{dir_mask = {directions},"
        f" slot_size = {size}, slot_num = {slots}}} ({', '.join(operands)})"
    ]


class Program:
    """`%n` is a trip count, and `%m` decides branches and valid shapes."""

    def __init__(self, seed, arch):
        self.random, self.arch = random.Random(seed), arch
        self.functions, self.count = [], 0
        # Whether a tile outlasts the trip or call that allocates it, which ptoas may warn about.
        self.may_escape, self.escapes = self.random.random() < 0.2, False
        self.freshness = self.random.choice([0.15, 0.3, 0.5])
        cores = self.random.choice([["vector"]] * 3 + [["cube"]] + [["cube", "vector"]] * 2)
        # Both cores go through the same rounds: an end for a loop, and the directions in it.
        ways = self.random.choice([[1], [2], [1, 2]])
        self.rounds = [
            (self.random.choice([None, "%n", "%n", "%c3"]),
             self.random.choices(ways, k=self.random.randint(1, 2)))
            for _ in range(self.random.randint(1, 2) * (len(cores) - 1))
        ]
        self.slots = self.random.choice([1, 2, 2])
        for core in cores:
            self.resizers = [self.resizer(way) for way in range(2) if core == "vector"]
            for _ in range(self.random.randint(1, 3)):
                self.helper(core)
            self.entry(core)

    # Texts

    def text(self, inlined, planned, ballast=0):
        """A tile of `ballast` KiB is live throughout @kernel, so the others must share bytes."""
        lines = []
        for function in self.functions:
            is_helper = function.name.startswith("helper")
            if inlined and is_helper:
                continue
            parameters = [*COMMON.items(), *(tile[:2] for tile in function.parameters)]
            lines.append(
                f"func.func {'private ' * is_helper}@{function.name}"
                f"({', '.join(f'{name}: {kind}' for name, kind in parameters)})"
                f" -> ({types(function.results)})"
                f" attributes {{pto.kernel_kind = #pto.kernel_kind<{function.core}>}} {{"
            )
            body = self.inline(function, {}, "") if inlined else map(self.spell, function.lines)
            if ballast and function.name == "kernel":
                body = with_ballast(body, ballast)
            body = [*body, f"return {typed(function.results)}", "}"]
            lines += self.preamble("\n".join(body), planned) + body
        text = "\n".join(lines) + "\n"
        if planned:
            text = re.sub(r"auto = false, base = \d+", "auto = true", text)
            text = re.sub(r" addr = %at\d+", "", text)
        return text

    def preamble(self, body, planned):
        lines = [f"%c{number} = arith.constant {number} : index" for number in NUMBERS]
        lines.append("%one = arith.constant 1.0 : f32")
        for place in [] if planned else sorted(set(re.findall(r"%at(\d+)", body))):
            lines.append(f"%at{place} = arith.constant {int(place) * BYTES} : i64")
        return lines + [
            f"%{name}_view = pto.make_tensor_view %{name}, shape = [%c1024, %c256],"
            f" strides = [%c256, %c1] : {VIEW}" for name in "ab"
        ]

    def spell(self, line):
        if not isinstance(line, Call):
            return line
        names = [*COMMON, *(tile.name for tile in line.arguments)]
        kinds = [*COMMON.values(), *(str(tile.kind) for tile in line.arguments)]
        return (
            f"{result_names(line.result, len(line.callee.results))[0]}"
            f"func.call @{line.callee.name}({', '.join(names)})"
            f" : ({', '.join(kinds)}) -> ({types(line.callee.results)})"
        )

    def inline(self, function, names, suffix):
        """Yields the body with its calls expanded, and returns the names of its results."""
        def rename(text):
            return re.sub(r"(%v\d+)(#\d+)?", lambda match: names.get(
                match[0], match[1] + suffix + (match[2] or "")), text)

        for line in function.lines:
            if not isinstance(line, Call):
                yield rename(line)
                continue
            bound = {parameter.name: rename(argument.name)
                     for parameter, argument in zip(line.callee.parameters, line.arguments)}
            results = yield from self.inline(line.callee, bound, f"{suffix}_{line.result[2:]}")
            names.update(zip(result_names(line.result, len(results))[1], results))
        return [rename(tile.name) for tile in function.results]

    # Functions

    def start(self, name, core, kinds, loops):
        self.tiles = [Tile(self.name(), kind, 0) for kind in kinds]
        self.function = Function(name, core, list(self.tiles))
        self.emit, self.counters, self.loops = self.function.lines.append, [], loops

    def helper(self, core):
        half = Kind("vec", 8, 256, 256)
        kinds = [MAT, LEFT, RIGHT, ACC] if core == "cube" else [WIDE, DYNAMIC, SQUARE, half]
        chosen = self.random.choices(kinds, k=self.random.randint(0, 3))
        self.start(f"helper{len(self.functions)}", core, chosen, 1)
        self.statements(1, self.random.randint(1, 5))
        # A result is a copy of a handle, so a later change of valid shape would tell it from
        # the inlined form.
        tiles = [tile for tile in self.lasting(self.tiles) if not tile.kind.dynamic
                 and tile.kind.pitch == tile.kind.columns]
        count = self.random.choice([0, 0, 1, 2]) if tiles else 0
        self.function.results = self.pass_on(self.random.choices(tiles, k=count))
        self.functions.append(self.function)

    def resizer(self, grows):
        """A helper that only changes the valid shape of its parameter."""
        self.start(f"helper{len(self.functions)}", "vector", [DYNAMIC], 1)
        self.set_shape(self.tiles[0], *[self.valid_shape(), ("%c16", "%c256")][grows])
        self.functions.append(self.function)
        return self.function

    def entry(self, core):
        self.start("cube" if core == "cube" else "kernel", core, [], 0)
        if self.rounds:
            directions = sum({way for _, ways in self.rounds for way in ways})
            bases = {memory: count * BYTES for memory, count in PLACES.items()}
            self.function.lines += pipe_setup(core, self.arch, directions, self.slots, BYTES, bases)
        self.statements(0, self.random.randint(3, 6 if self.rounds else 20))
        for end, ways in self.rounds:
            self.round(end, ways)
            self.statements(0, self.random.randint(0, 3))
        for tile in self.random.sample(self.tiles, min(3, len(self.tiles))):
            self.observe(tile)
        self.functions.append(self.function)

    def round(self, end, ways):
        outer, cube = list(self.tiles), self.function.core == "cube"
        if end:
            self.counters, self.loops = [self.name()], 1
            self.emit(f"scf.for {self.counters[0]} = %c0 to {end} step %c1 {{")
        for way in ways:
            peer = "aiv" if cube else "aic"
            if (way == 1) == cube:
                self.emit(f"pto.tpush_to_{peer}({typed([self.source(ACC if cube else SQUARE)])})"
                          " {split = 0}")
            else:
                before, kind = list(self.tiles), MAT if cube else SQUARE
                popped = self.derive(f"pto.tpop_from_{peer} {{split = 0}} -> {kind}", kind, 0)
                self.statements(2, self.random.randint(0, 2))
                self.observe(popped)
                self.emit(f"pto.tfree_from_{peer} {{split = 0}}")
                self.tiles = before
            self.statements(2, self.random.randint(0, 2))
        if end:
            self.emit("}")
            self.tiles, self.counters, self.loops = outer, [], 0

    # Scalars

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, text):
        name = self.name()
        self.emit(f"{name} = {text}")
        return name

    def varying(self, count, unit=1):
        """One of the first `count` multiples of `unit`."""
        value = self.random.choice(self.counters * 2 + ["%m"])
        value = self.define(f"arith.remui {value}, %c{count} : index")
        return value if unit == 1 else self.define(f"arith.muli {value}, %c{unit} : index")

    def condition(self):
        parity = self.random.randrange(2)
        return self.define(f"arith.cmpi eq, {self.varying(2)}, %c{parity} : index")

    def valid_shape(self):
        rows = self.random.choice(["%c4", "%c8", "%c16", "%c16", None])
        rows = rows or self.define(f"arith.addi {self.varying(4, 4)}, %c4 : index")
        return rows, self.random.choice(["%c256", "%c256", "%c128"])

    # Handles

    def derive(self, text, kind, born):
        self.tiles.append(Tile(self.define(text), kind, born))
        return self.tiles[-1]

    def any_kind(self):
        if self.function.core == "cube":
            return self.random.choice([MAT, LEFT, RIGHT, ACC])
        return self.random.choice([tile.kind for tile in self.tiles[-4:]] + [WIDE, DYNAMIC])

    def known(self, kind):
        tiles = [tile for tile in self.tiles if tile.kind == kind]
        return tiles and self.random.choice(tiles[-3:] if self.random.random() < 0.8 else tiles)

    def allocate(self, kind):
        valid = " valid_row = %c16 valid_col = %c256" * kind.dynamic
        place = self.random.randrange(PLACES[kind.memory])
        return self.derive(f"pto.alloc_tile addr = %at{place}{valid} : {kind}", kind, self.loops)

    def target(self, kind):
        """A tile to write."""
        if kind.is_whole() and self.random.random() < self.freshness:
            return self.allocate(kind)
        return self.known(kind) or (self.allocate(kind) if kind.is_whole() else self.source(kind))

    def source(self, kind):
        """A tile to read, which has mostly been written."""
        if tile := self.known(kind):
            return tile
        if not kind.is_whole():
            whole = Kind("vec", 4096 // kind.pitch, kind.pitch, kind.pitch)
            return self.window(self.source(whole), kind)
        tile = self.allocate(kind)
        self.fill(tile)
        return tile

    def window(self, parent, kind):
        row = self.random.choice(["%c0", f"%c{kind.rows}", None])
        row = "%c0" if kind.rows == parent.kind.rows else row or self.varying(2, kind.rows)
        column = self.random.choice([0, kind.columns]) * (kind.columns < parent.kind.columns)
        return self.derive(
            f"pto.subview {parent.name}[{row}, %c{column}] sizes [{kind.rows}, {kind.columns}]"
            f" : {parent.kind} -> {kind}", kind, parent.born,
        )

    def windows(self):
        kind = self.any_kind()
        tile = self.source(WIDE if kind.dynamic else kind)
        for _ in range(self.random.randint(1, 3)):
            kind = tile.kind
            smaller = [kind._replace(rows=kind.rows // 2)] * (kind.rows > 2)
            smaller += [kind._replace(columns=kind.columns // 2)] * (kind.columns > 64)
            if smaller:
                tile = self.window(tile, self.random.choice(smaller))
        self.random.choice([self.fill, self.observe])(tile)

    def reshape(self):
        old, new = self.random.choice([(DYNAMIC, WIDE), (DYNAMIC, FLAT), (WIDE, DYNAMIC),
                                       (WIDE, FLAT), (WIDE, SQUARE), (SQUARE, WIDE), (FLAT, WIDE)])
        tile = self.source(old)
        tile = self.derive(f"pto.treshape {tile.name} : {old} -> {new}", new, tile.born)
        self.random.choice([self.fill, self.observe])(tile)

    def set_shape(self, tile, rows, columns):
        self.emit(f"pto.set_validshape {tile.name}, {rows}, {columns} : {DYNAMIC}")

    def resize(self, tile, grows=False):
        if self.random.random() < 0.75:
            self.emit(Call(self.resizers[grows], [tile], self.name()))
        else:
            self.set_shape(tile, *(("%c16", "%c256") if grows else self.valid_shape()))

    def patch(self, depth):
        """Overwrites part of a tile, whose rest must last through the work in between."""
        self.fill(tile := self.allocate(DYNAMIC))
        self.tiles.remove(tile)
        self.resize(tile)
        self.stream(self.allocate(WIDE))
        self.statements(depth + 1, self.random.randint(0, 2))
        self.fill(tile)
        self.resize(tile, grows=True)
        self.observe(tile)

    def stream(self, tile):
        """Writes all of a tile before it reads any, so that a loop may give it two slots."""
        whole = tile
        if tile.kind.dynamic:
            whole = Tile(self.define(f"pto.treshape {tile.name} : {DYNAMIC} -> {WIDE}"), WIDE, 0)
        self.fill(whole)
        self.observe(tile)
        if tile.kind.dynamic:
            self.resize(tile)

    def select(self):
        kind = self.any_kind()
        one, other = self.source(kind), self.target(kind)
        self.derive(f"arith.select {self.condition()}, {one.name}, {other.name} : {kind}", kind,
                    max(one.born, other.born))

    def lasting(self, tiles):
        """Those that may leave the current trip or call."""
        return [tile for tile in tiles if self.may_escape or tile.born < self.loops]

    def pass_on(self, tiles):
        self.escapes |= any(tile.born >= self.loops for tile in tiles)
        return tiles

    # Work

    def work(self, op, sources, result):
        self.emit(f"pto.{op} ins({typed(sources)}) outs({typed([result])})")

    def far(self, views, kind):
        """A window of global memory, at times a window of a window."""
        row = self.varying(4, kind.rows) if self.random.random() < 0.5 else "%c0"
        source, parent = f"%{self.random.choice(views)}_view", VIEW
        if self.random.random() < 0.2:
            parent = "!pto.partition_tensor_view<256x256xf32>"
            source = self.define(f"pto.partition_view {source}, offsets = [%c64, %c0],"
                                 f" sizes = [%c256, %c256] : {VIEW} -> {parent}")
        part = f"!pto.partition_tensor_view<{kind.rows}x{kind.columns}xf32>"
        return Tile(self.define(
            f"pto.partition_view {source}, offsets = [{row}, %c0],"
            f" sizes = [%c{kind.rows}, %c{kind.columns}] : {parent} -> {part}"), part, 0)

    def fill(self, tile):
        kind, way = tile.kind, self.random.random()
        if kind in (LEFT, RIGHT):
            self.work("tmov", [self.source(MAT)], tile)
        elif kind == ACC:
            self.work("tmatmul", [self.source(LEFT), self.source(RIGHT)], tile)
        elif kind == MAT or way < 0.8:
            self.work("tload", [self.far("aaab", kind)], tile)
        else:
            self.emit(f"pto.texpands ins(%one : f32) outs({typed([tile])})")

    def observe(self, tile):
        """Lets the tile's contents reach global memory."""
        if tile.kind == MAT:
            moved = self.target(self.random.choice([LEFT, RIGHT]))
            self.work("tmov", [tile], moved)
            tile = moved
        if tile.kind in (LEFT, RIGHT):
            factors = [tile if tile.kind == kind else self.source(kind) for kind in (LEFT, RIGHT)]
            tile = self.target(ACC)
            self.work("tmatmul", factors, tile)
        self.work("tstore", [tile], self.far("bbbba", tile.kind))

    def compute(self):
        if self.function.core == "cube":
            total = self.source(ACC)
            return self.work("tmatmul.acc", [total, self.source(LEFT), self.source(RIGHT)], total)
        tile = self.source(self.any_kind())
        if tile.kind.dynamic:  # Another tile might have another valid shape.
            return self.work("tabs", [tile], tile)
        sources = [tile] + [self.source(tile.kind)] * self.random.randrange(2)
        self.work("tadd" if sources[1:] else "tabs", sources, self.target(tile.kind))

    # Control flow

    def call(self):
        helpers = [other for other in self.functions
                   if other.core == self.function.core and other not in self.resizers]
        if not helpers:
            return
        callee, name = self.random.choice(helpers), self.name()
        arguments = [self.source(tile.kind) for tile in callee.parameters]
        self.emit(Call(callee, arguments, name))
        born = max([0, *(tile.born for tile in arguments)])
        for result, tile in zip(result_names(name, len(callee.results))[1], callee.results):
            self.tiles.append(Tile(result, tile.kind, self.loops if tile.born else born))

    def branch(self, depth):
        kinds = [self.any_kind() for _ in range(self.random.choice([0, 0, 1]))]
        head, names = result_names(self.name(), len(kinds))
        results = f" -> ({kinds[0]})" if kinds else ""
        self.emit(f"{head}scf.if {self.condition()}{results} {{")
        outer, born = self.tiles, 0
        for closing in ("} else {", "}"):
            self.tiles = list(outer)
            self.statements(depth + 1, self.random.randint(0, 3))
            yielded = [self.source(kind) for kind in kinds]
            born = max([born, *(tile.born for tile in yielded)])
            self.emit(f"scf.yield {typed(yielded)}")
            self.emit(closing)
        self.tiles = outer + [Tile(name, kind, born) for name, kind in zip(names, kinds)]

    def loop(self, depth):
        kind = self.any_kind()
        initial = [self.source(kind), self.target(kind)][:self.random.choice([0, 0, 1, 2])]
        carried = [Tile(self.name(), kind, self.loops) for _ in initial]
        head, names = result_names(self.name(), len(initial))
        bound = ", ".join(f"{new.name} = {old.name}" for new, old in zip(carried, initial))
        counter, streamed = self.name(), None
        if self.random.random() < 0.3:
            self.allocate(MAT if kind.memory != "vec" else self.random.choice([WIDE, DYNAMIC]))
            streamed = self.tiles.pop()
        self.emit(
            f"{head}scf.for {counter} = {self.random.choice(['%c0', '%c0', '%c1', '%m'])}"
            f" to {self.random.choice(['%n', '%n', '%c2', '%c3'])}"
            f" step %c{self.random.choice([1, 1, 1, 2])}"
            + f" iter_args({bound}) -> ({types(carried)})" * bool(carried) + " {"
        )
        outer, self.tiles = self.tiles, self.tiles + carried
        self.counters.append(counter)
        self.loops += 1
        if streamed:
            self.stream(streamed)
        self.statements(depth + 1, self.random.randint(1, 5))
        others = self.lasting([tile for tile in self.tiles if tile.kind == kind])
        swaps = self.random.random() < 0.5 or not carried
        yielded = carried[::-1] if swaps else self.random.choices(others[-4:], k=len(carried))
        self.emit(f"scf.yield {typed(self.pass_on(yielded))}")
        self.emit("}")
        self.loops -= 1
        self.counters.pop()
        self.tiles = outer + [Tile(name, kind, self.loops) for name in names]

    def statements(self, depth, count):
        vector, nesting = self.function.core == "vector", [2, 1, 0.3, 0][depth]
        weights = {
            lambda: self.fill(self.target(self.any_kind())): 3,
            lambda: self.observe(self.source(self.any_kind())): 3,
            self.compute: 3, self.select: 0.5, self.call: 2.5 if depth < 2 else 1,
            self.windows: 1.5 * vector, self.reshape: 1.5 * vector,
            lambda: self.resize(self.source(DYNAMIC)): 1.5 * vector,
            lambda: self.patch(depth): nesting * vector / 2,
            lambda: self.branch(depth): nesting / 2, lambda: self.loop(depth): nesting,
        }
        for statement in self.random.choices(list(weights), list(weights.values()), k=count):
            statement()
