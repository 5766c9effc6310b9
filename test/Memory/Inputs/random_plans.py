"""Checks the plans of random programs by running them.

Each program runs on two memories at once: one where every tile has bytes of
its own, and one with the planned addresses. A plan is right if every read of
written data finds the same write in both. Nothing here computes a live range.
"""

import pathlib
import random
import re
import sys

sys.path.append(str(pathlib.Path(__file__).parents[2] / "Inputs"))

import seeds  # noqa: E402

CELL = 4096  # Bytes in four rows, the unit of every size and window here.
CAPACITY = 192 * 1024
VIEW = "!pto.partition_tensor_view<{}x256xf32>"
MULTI = "!pto.multi_tile_buf<!pto.tile_buf<vec, 16x256xf32>, count=2>"
WHOLE, HALF, SHORT, FLAT = (
    f"!pto.tile_buf<vec, {shape}>"
    for shape in ("16x256xf32", "8x256xf32", "16x256xf32, valid=8x256", "32x128xf32")
)
VALID_CELLS = {WHOLE: 4, HALF: 2, SHORT: 2}


class Machine:
    """A handle is a tile's name and a first cell within that tile."""

    def __init__(self, addresses, doubled, rng):
        self.addresses, self.doubled, self.rng = addresses, doubled, rng
        self.trips = {}
        self.values, self.private, self.shared = {}, {}, {}
        self.writes = self.checked = 0

    def cells(self, value, count):
        tile, first = self.values[value]
        assert self.addresses[tile] % CELL == 0
        base = self.addresses[tile] // CELL
        if tile in self.doubled:
            counter, stride = self.doubled[tile]
            base += self.trips[counter] % 2 * stride // CELL
        return [((tile, n), base + n) for n in range(first, first + count)]

    def read(self, value, count):
        for own, address in self.cells(value, count):
            if own in self.private:
                self.checked += 1
                assert self.shared[address] == self.private[own], f"{value} was overwritten"

    def write(self, value, count):
        self.writes += 1
        for own, address in self.cells(value, count):
            assert address * CELL < CAPACITY
            self.private[own] = self.shared[address] = self.writes

    def check_operands(self, result, source, count, may_coincide):
        a, b = self.cells(result, count), self.cells(source, count)
        if self.values[result][0] != self.values[source][0]:
            a, b = ([address for _, address in cells] for cells in (a, b))
            assert not set(a) & set(b) or may_coincide and a == b, f"{result} overlaps {source}"

    def run(self, actions):
        for action in actions:
            action(self)

    def assign(self, names, sources):
        self.values.update(zip(names, [self.values[source] for source in sources]))


class Program:
    """Each statement appends its text to `lines`, and returns what it does to a Machine."""

    def __init__(self, rng):
        self.rng, self.lines, self.count = rng, [], 0
        self.callee = None
        parameter = self.name()
        self.start("private @helper", f", {parameter}: {WHOLE}")
        self.callee = parameter, self.block([(parameter, WHOLE)], 2, 5)
        self.lines += ["return", "}"]
        self.start("@kernel", "")
        self.main = self.block([], 0, 36)
        self.lines += ["return", "}"]

    def start(self, name, more):
        self.lines.append(
            f"func.func {name}(%v16: {VIEW.format(16)}, %v8: {VIEW.format(8)}, %n: index,"
            f" %flag: i1{more}) attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{"
        )
        self.lines += [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 8)]

    def name(self):
        self.count += 1
        return f"%t{self.count}"

    def block(self, scope, depth, length):
        kinds = [self.load] * 3 + [self.store, self.compute] * 4
        kinds += [self.window, self.reshape, self.select, self.slot]
        kinds += [self.branch, self.for_loop, self.while_loop] if depth < 3 else []
        kinds += [self.call] if self.callee else []
        actions = []
        for _ in range(length):
            self.rng.choice(kinds)(scope, depth, actions)
        return actions

    def allocate(self, actions, text):
        name = self.name()
        self.lines.append(f"{name} = pto.{text}")

        def allocate(machine):
            machine.values[name] = name, 0
            for cell in range(8):
                machine.private.pop((name, cell), None)

        actions.append(allocate)
        return name

    def pick(self, scope, actions, kind=WHOLE, fresh=0.0):
        """A tile in scope, mostly a recent one, or a new one."""
        known = [name for name, other in scope if other == kind]
        if known and self.rng.random() >= fresh:
            return self.rng.choice(known[-3:] if self.rng.random() < 0.9 else known)
        scope.append((self.allocate(actions, f"alloc_tile : {kind}"), kind))
        return scope[-1][0]

    def transfer(self, scope, actions, fresh):
        kind = self.rng.choice([WHOLE, WHOLE, HALF, SHORT])
        tile, rows = self.pick(scope, actions, kind, fresh), 4 * VALID_CELLS[kind]
        return tile, VALID_CELLS[kind], f"{tile} : {kind}", f"%v{rows} : {VIEW.format(rows)}"

    def load(self, scope, depth, actions):
        tile, cells, typed, view = self.transfer(scope, actions, 0.6)
        self.lines.append(f"pto.tload ins({view}) outs({typed})")
        actions.append(lambda machine: machine.write(tile, cells))

    def store(self, scope, depth, actions):
        tile, cells, typed, view = self.transfer(scope, actions, 0)
        self.lines.append(f"pto.tstore ins({typed}) outs({view})")
        actions.append(lambda machine: machine.read(tile, cells))

    def compute(self, scope, depth, actions):
        kind = self.rng.choice([WHOLE, WHOLE, HALF])
        in_place = self.rng.random() < 0.7
        sources = [self.pick(scope, actions, kind) for _ in range(2 if in_place else 1)]
        result = self.pick(scope, actions, kind, 0.6 if in_place else 1)
        self.lines.append(
            f"pto.{'tadd' if in_place else 'trecip'} ins({', '.join(sources)} :"
            f" {', '.join([kind] * len(sources))}) outs({result} : {kind})"
        )

        def compute(machine):
            for source in sources:
                machine.read(source, VALID_CELLS[kind])
                machine.check_operands(result, source, VALID_CELLS[kind], in_place)
            machine.write(result, VALID_CELLS[kind])

        actions.append(compute)

    def derive(self, scope, actions, kind, text, get_handle):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        scope.append((name, kind))
        actions.append(lambda machine: machine.values.update({name: get_handle(machine)}))

    def shifted(self, source, cells):
        return lambda machine: (machine.values[source][0], machine.values[source][1] + cells)

    def window(self, scope, depth, actions):
        source, row = self.pick(scope, actions), self.rng.choice([0, 8])
        text = f"pto.subview {source}[%c{row}, %c0] sizes [8, 256] : {WHOLE} -> {HALF}"
        self.derive(scope, actions, HALF, text, self.shifted(source, row // 4))

    def reshape(self, scope, depth, actions):
        source = self.pick(scope, actions)
        for old, new in ((WHOLE, FLAT), (FLAT, self.rng.choice([WHOLE, SHORT]))):
            text = f"pto.treshape {source} : {old} -> {new}"
            self.derive(scope, actions, new, text, self.shifted(source, 0))
            source = scope[-1][0]

    def select(self, scope, depth, actions):
        pair = [self.pick(scope, actions), self.pick(scope, actions)]
        text = f"arith.select %flag, {pair[0]}, {pair[1]} : {WHOLE}"
        self.derive(scope, actions, WHOLE, text, lambda on: on.values[on.rng.choice(pair)])

    def slot(self, scope, depth, actions):
        slots = self.allocate(actions, f"alloc_multi_tile : {MULTI}")
        for index in (0, 1):
            text = f"pto.multi_tile_get {slots}[%c{index}] : {MULTI} -> {WHOLE}"
            self.derive(scope, actions, WHOLE, text, self.shifted(slots, 4 * index))

    def call(self, scope, depth, actions):
        argument, (parameter, body) = self.pick(scope, actions), self.callee
        self.lines.append(
            f"func.call @helper(%v16, %v8, %n, %flag, {argument}) :"
            f" ({VIEW.format(16)}, {VIEW.format(8)}, index, i1, {WHOLE}) -> ()"
        )
        actions.append(lambda machine: (machine.assign([parameter], [argument]), machine.run(body)))

    def body(self, scope, depth, parameters, count):
        """A block that yields `count` tiles."""
        scope = scope + [(name, WHOLE) for name in parameters]
        actions = self.block(scope, depth + 1, self.rng.randint(1, 5))
        yielded = [self.pick(scope, actions) for _ in range(count)]
        self.lines.append(f"scf.yield {typed(yielded)}")
        return actions, yielded

    def branch(self, scope, depth, actions):
        results = [self.name() for _ in range(self.rng.choice([0, 0, 1]))]
        self.lines.append(f"{defining(results)}scf.if %flag -> ({types(results)}) {{")
        sides = [self.body(scope, depth, [], len(results))]
        self.lines.append("} else {")
        sides.append(self.body(scope, depth, [], len(results)))
        self.lines.append("}")
        scope += [(name, WHOLE) for name in results]

        def branch(machine):
            side, yielded = machine.rng.choice(sides)
            machine.run(side)
            machine.assign(results, yielded)

        actions.append(branch)

    def loop(self, scope, depth, actions, open_loop):
        initial = [self.pick(scope, actions) for _ in range(self.rng.choice([0, 0, 1, 2]))]
        carried, results = ([self.name() for _ in initial] for _ in range(2))
        counter = self.name()
        self.lines.append(defining(results) + open_loop(counter, carried, initial))
        body, yielded = self.body(scope, depth, carried, len(carried))
        self.lines.append("}")
        scope += [(name, WHOLE) for name in results]

        def loop(machine):
            machine.assign(carried, initial)
            for trip in range(machine.rng.randint(0, 3)):
                machine.trips[counter] = trip
                machine.run(body)
                machine.assign(carried, yielded)
            machine.assign(results, carried)

        actions.append(loop)

    def for_loop(self, scope, depth, actions):
        def open_loop(counter, carried, initial):
            more = f"iter_args({binding(carried, initial)}) -> ({types(carried)})"
            return f"scf.for {counter} = %c0 to %n step %c1 {more if carried else ''} {{"

        self.loop(scope, depth, actions, open_loop)

    def while_loop(self, scope, depth, actions):
        def open_loop(counter, carried, initial):
            tested = [self.name() for _ in carried]
            return (
                f"scf.while ({binding(tested, initial)})"
                f" : ({types(tested)}) -> ({types(tested)}) {{\n"
                f"scf.condition(%flag) {typed(tested)}\n}} do {{\n"
                f"^body({', '.join(f'{name}: {WHOLE}' for name in carried)}):"
            )

        self.loop(scope, depth, actions, open_loop)


def types(names):
    return ", ".join([WHOLE] * len(names))


def typed(names):
    return f"{', '.join(names)} : {types(names)}" if names else ""


def defining(names):
    return f"{', '.join(names)} = " if names else ""


def binding(names, values):
    return ", ".join(f"{name} = {value}" for name, value in zip(names, values))


def check(seed, counts):
    program = Program(random.Random(seed))
    text, flags = "\n".join(program.lines), ["--print-memory-plan", "--enable-insert-sync"]
    done = seeds.ptoas(text, flags)
    if done.returncode == 1 and "memory overflows" in done.stderr:
        return
    if done.returncode:
        raise seeds.Failure(done.stderr, text, flags)
    rows = re.findall(r"^  (%\w+) +vec +(\d+) +(\d+)", done.stderr, re.M)
    addresses = {name: int(address) for name, address, _ in rows}
    slots = re.findall(r"TASSIGN\((\w+), (\w+)_slot \* (\d+)", done.stdout)
    doubled = {f"%{name}": (f"%{counter}", int(stride)) for name, counter, stride in slots}
    machine = Machine(addresses, doubled, random.Random(seed))
    try:
        for _ in range(8):
            machine.run(program.main)
    except AssertionError as error:
        raise seeds.Failure(f"{error}\n{done.stderr}", text, flags) from error
    reuses = sum(int(size) for _, _, size in rows) > CAPACITY
    counts["checked plans that reuse bytes"] += reuses and machine.checked > 0
    counts["double buffers"] += len(doubled)


if __name__ == "__main__":
    least = {"checked plans that reuse bytes": 0.5, "double buffers": 0.03}
    seeds.run(check, seeds.make_parser(__doc__).parse_args(), least)
