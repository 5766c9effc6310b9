"""Runs IR with one op on each line on a model of the pipes and memories.

It takes what the generators write and what ptoas prints. Addresses and sizes count floats.
"""

import functools
import itertools
import operator
import random
import re
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field, replace

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
CELL = 64  # Contents are followed in runs of this many floats, the planner's alignment.
VALUE = re.compile(r"%[\w#]+")
TILE = re.compile(r"tile_buf<(\w+), (\d+)x(\d+)xf32(?:, valid=(\d+)x(\d+))?")
ARITHMETIC = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "ori": operator.or_,
    "andi": operator.and_, "xori": operator.xor, "maxsi": max, "minsi": min,
    "divui": lambda a, b: a % 2**64 // b, "remui": lambda a, b: a % 2**64 % b,
    "divsi": lambda a, b: int(a / b), "remsi": lambda a, b: a - int(a / b) * b,
    "index_cast": int, "index_castui": int,
    "select": lambda test, a, b: copy(a if test else b),
}
PREDICATES = {
    "eq": operator.eq, "ne": operator.ne, "slt": operator.lt, "sle": operator.le,
    "sgt": operator.gt, "sge": operator.ge,
}
# These read all their tiles and views but the last, and write the last.
WORK = {
    "tload": "MTE2", "tstore": "MTE3", "tmov": "MTE1", "tabs": "V", "tadd": "V", "texpands": "V",
    "tmatmul": "M", "tmatmul_acc": "M",
}
# An op may follow one of its pipe with no barrier, if it reads just what that one wrote and
# that is at least so many floats.
STREAMS = {"V": 1024, "M": 2560}

Work = namedtuple("Work", "serial bits op written queued")


class Fault(Exception):
    """A race, a hang or a misused flag."""


class Undefined(Exception):
    """The program has no meaning for these arguments."""


@dataclass
class Op:
    text: str
    name: str
    results: list
    operands: list
    regions: list = field(default_factory=list)

    @functools.cached_property
    def tile(self):
        """The memory, rows, columns, valid rows and valid columns of the last tile type."""
        memory, rows, columns, valid_rows, valid_columns = TILE.findall(self.text)[-1]
        return memory, *map(int, (rows, columns, valid_rows or rows, valid_columns or columns))

    @functools.cached_property
    def pipes(self):
        return re.findall(r"PIPE_(\w+)", self.text)

    @functools.cached_property
    def words(self):
        return self.text.replace(",", " ").split()

    def number(self, name):
        return int(re.search(rf"\b{name} ?= ?(\d+)", self.text)[1])


def parse(text):
    """The functions of a module, by name."""
    stack, functions = [Op("", "", [], [], [[]])], {}
    for line in text.splitlines():
        line = re.sub(r' {pto.note = ".*"}', "", line).strip()
        if line.startswith("}"):
            stack[-1].regions.append([]) if line.endswith("{") else stack.pop()
        elif match := re.match(r"(?:(%\w+)(?::(\d+))? = )?(?:\w+\.)?([\w.^]+)(.*)", line):
            result, count, name, rest = match.groups()
            results = [result] if result and not count else []
            results += [f"{result}#{i}" for i in range(int(count or 0))]
            op = Op(line, name.replace(".", "_"), results, VALUE.findall(rest))
            stack[-1].regions[-1].append(op)
            if line.endswith("{"):
                op.regions.append([])
                stack.append(op)
            if name == "func":
                functions[re.search(r"@(\w+)", line)[1]] = op
    return functions


@functools.lru_cache(4096)
def pattern(rows, columns, pitch):
    return sum((2**columns - 1) << row * pitch for row in range(rows))


@functools.lru_cache(4096)
def cells_of(start, rows, columns, pitch):
    return [
        (start + row * pitch + column) // CELL
        for row in range(rows) for column in range(0, columns, CELL)
    ]


@dataclass
class Handle:
    """A tile or a view; the rows and columns are the valid ones."""

    memory: str
    start: int
    rows: int
    columns: int
    pitch: int
    owner: int = 0  # Tiles without an address have a memory each.

    def space(self):
        return self.memory, self.owner

    def bits(self):
        return pattern(self.rows, self.columns, self.pitch) << self.start

    def cells(self):
        return cells_of(self.start, self.rows, self.columns, self.pitch)

    def window(self, row, column, rows, columns):
        start = self.start + row * self.pitch + column
        return Handle(self.memory, start, rows, columns, self.pitch, self.owner)


def copy(value):
    """What control flow passes on is a new handle, with the valid shape that it had then."""
    return replace(value) if isinstance(value, Handle) else value


class Pipes:
    """Knows, for each pipe, how much of the work of every pipe has surely finished."""

    def __init__(self, arch):
        self.in_order = {"S", "V"} if arch == "a5" else {"S"}
        self.issued = dict.fromkeys(PIPES, 0)
        self.known = {pipe: dict(self.issued) for pipe in PIPES}
        self.flags = {}
        self.history = defaultdict(lambda: defaultdict(list))

    def view(self, pipe):
        """The scalar pipe issues all work, so its waits hold for every pipe."""
        own, scalar = self.known[pipe], self.known["S"]
        return dict(zip(PIPES, map(max, own.values(), scalar.values())), S=own["S"])

    def execute(self, op, pipe, reads, written, queued=False):
        """A queued op takes no time, so it is in order with the rest of its pipe."""
        known = self.view(pipe)
        accesses = [(handle.space(), handle.bits(), False) for handle in reads]
        streamed = [
            (space, bits) for space, bits, _ in accesses
            if pipe in STREAMS and bits.bit_count() >= STREAMS[pipe]
        ]
        result = written and (written.space(), written.bits())
        accesses += [(*result, True)] if written else []
        for space, bits, writes in accesses:
            for (other, wrote), history in self.history[space].items():
                if not (writes or wrote) or other == pipe and (queued or pipe in self.in_order):
                    continue
                for earlier in reversed(history):
                    if earlier.serial <= known[other]:
                        break
                    if not bits & earlier.bits:
                        continue
                    follows = earlier.written in streamed and earlier.written == (space, bits)
                    if not (other == pipe and (earlier.queued or follows)):
                        raise Fault(f"race in {space[0]} between\n  {earlier.op.text}\n  {op.text}")
        self.issued[pipe] += 1
        for space, bits, writes in accesses:
            work = Work(self.issued[pipe], bits, op, result, queued)
            self.history[space][pipe, writes].append(work)

    def barrier(self, pipe):
        if pipe == "ALL":
            self.known = {pipe: dict(self.issued) for pipe in PIPES}
        else:
            self.known[pipe][pipe] = self.issued[pipe]

    def flag(self, op, event):
        source, target = op.pipes
        key, sets = (source, target, event), op.name.startswith("set")
        if (key in self.flags) == sets or not 0 <= event < 8:
            raise Fault(f"flag {key} is set twice, not set, or out of range at {op.text}")
        if sets:
            self.flags[key] = {**self.view(source), source: self.issued[source]}
        else:
            signal, known = self.flags.pop(key), self.known[target]
            known.update({pipe: max(known[pipe], signal[pipe]) for pipe in PIPES})


class Contents:
    """Each cell holds a hash of how it was computed, or None if it is undefined."""

    def __init__(self):
        self.memories = defaultdict(dict)
        self.outputs = []

    def read(self, handle):
        memory = self.memories[handle.space()]
        if handle.memory in ("a", "b"):
            return [memory.get(cell, hash((handle.memory, cell))) for cell in handle.cells()]
        return [memory.get(cell) for cell in handle.cells()]

    def write(self, handle, values):
        self.memories[handle.space()].update(zip(handle.cells(), values))

    def execute(self, op, reads, written):
        columns = [self.read(handle) for handle in reads]
        if op.name.startswith("tmatmul"):
            columns = [[None if None in cells else hash(tuple(cells))] * len(cells)
                       for cells in columns]
        values = [None if None in cells else hash((op.name, cells)) for cells in zip(*columns)]
        for handle in reads:
            shares = handle.space() == written.space() and handle.bits() & written.bits()
            if shares and handle.cells() != written.cells():
                values = [None] * len(values)
        self.write(written, values if reads else itertools.repeat(1))
        if op.name == "tstore":
            self.outputs.append((op, values))


class Core:
    """Runs one function. Without `races` it ignores the pipes; with `contents` it computes."""

    def __init__(self, functions, arch, seed=0, races=True, contents=False):
        self.functions, self.arch, self.dice = functions, arch, random.Random(seed)
        self.pipes = Pipes(arch) if races else None
        self.contents = Contents() if contents else None
        self.owners = itertools.count(1)
        self.traffic = []  # Pushes, pops and frees, in order.
        self.counts = Counter()
        self.ring = self.reserved = self.cube = None
        self.slots = self.slot_size = 0

    def control(self, op, values):
        if op.name == "if":
            return self.run((op.regions + [[]])[not values[op.operands[0]]], values)
        if op.name == "for":
            carried = [copy(values[name]) for name in op.operands[5::2]]
            first, end, step = (values[name] for name in op.operands[1:4])
            if step <= 0:
                raise Undefined
            for counter in range(first, end, step):
                values.update(zip([op.operands[0], *op.operands[4::2]], [counter, *carried]))
                carried = self.run(op.regions[0], values)
            return carried
        carried = [copy(values[name]) for name in op.operands[1::2]]
        while True:
            values.update(zip(op.operands[::2], carried))
            goes_on, *carried = self.run(op.regions[0], values)
            if not goes_on:
                return carried
            values.update(zip(op.regions[1][0].operands, carried))
            carried = self.run(op.regions[1][1:], values)

    def run(self, block, values):
        for op in block:
            if op.regions:
                values.update(zip(op.results, self.control(op, values)))
                continue
            operands = [values[name] for name in op.operands]
            if op.name in ARITHMETIC:
                values[op.results[0]] = ARITHMETIC[op.name](*operands)
            elif op.name in ("yield", "condition", "return"):
                return [copy(operand) for operand in operands]
            elif op.name == "call":
                callee = re.search(r"@(\w+)", op.text)[1]
                values.update(zip(op.results, self.call(callee, operands)))
            elif op.name in WORK:
                self.work(op, [operand for operand in operands if isinstance(operand, Handle)])
            else:
                values.update(zip(op.results, [getattr(self, f"on_{op.name}")(op, *operands)]))
        return []

    def call(self, name, arguments):
        """Tiles go by reference."""
        function = self.functions[name]
        return self.run(function.regions[0], dict(zip(function.operands, arguments)))

    def launch(self, name, arguments):
        self.cube = "kernel_kind<cube>" in self.functions[name].text
        self.call(name, arguments)
        if self.pipes and self.pipes.flags:
            raise Fault(f"returns with set flags {list(self.pipes.flags)}")
        return self

    def check_stores_finished(self):
        if any(self.pipes.known["S"][pipe] < self.pipes.issued[pipe] for pipe in ("MTE3", "FIX")):
            raise Fault("returns with running stores")

    def access(self, op, pipe, reads, written, queued=False):
        if self.pipes:
            self.pipes.execute(op, pipe, reads, written, queued)

    def work(self, op, handles):
        *reads, written = handles
        if op.name == "tload":
            reads = [reads[0].window(0, 0, written.rows, written.columns)]
        elif op.name == "tstore":
            written = written.window(0, 0, reads[0].rows, reads[0].columns)
        elif op.name == "tmatmul_acc" and (reads[0].start, reads[0].owner) != (
            written.start, written.owner
        ):
            raise Fault(f"the accumulators differ at {op.text}")
        drains = op.name == "tstore" and reads[0].memory == "acc"
        self.access(op, "FIX" if drains else WORK[op.name], reads, written)
        if self.contents:
            self.contents.execute(op, reads, written)

    # Scalars

    def on_constant(self, op):
        literal = op.words[3]
        return literal == "true" if literal.isalpha() else int(float(literal))

    def on_cmpi(self, op, left, right):
        return PREDICATES[op.words[3]](left, right)

    def on_tgetval(self, op, tile, index):
        self.access(op, "S", [tile.window(0, index, 1, 1)], None)

    def on_tsetval(self, op, index, value, tile):
        self.access(op, "S", [], tile.window(0, index, 1, 1))

    def on_load_scalar(self, op, memory, offset):
        self.access(op, "S", [Handle(memory, offset, 1, 1, 1)], None)
        return self.dice.randrange(4)

    def on_store_scalar(self, op, value, memory, offset):
        self.access(op, "S", [], Handle(memory, offset, 1, 1, 1))

    # Handles

    def on_declare_tile(self, op):
        memory, _, pitch, rows, columns = op.tile
        return Handle(memory, 0, rows, columns, pitch)

    def on_alloc_tile(self, op, *operands):
        tile = self.on_declare_tile(op)
        if "addr = " in op.text:
            tile.start = operands[0] // 4
        else:
            tile.owner = next(self.owners)
        if "valid_row = " in op.text:
            tile.rows, tile.columns = operands[-2:]
        return tile

    def on_alloc_multi_tile(self, op, *operands):
        return self.on_alloc_tile(op, *operands)

    def on_multi_tile_get(self, op, tiles, slot):
        if not 0 <= slot < op.number("count"):
            raise Undefined
        return tiles.window(slot * op.tile[1], 0, tiles.rows, tiles.columns)

    def on_subview(self, op, tile, row, column, *valid):
        return tile.window(row, column, *(valid or op.tile[3:]))

    def on_treshape(self, op, tile):
        _, _, pitch, rows, columns = op.tile
        return replace(tile, rows=rows, columns=columns, pitch=pitch)

    def on_set_validshape(self, op, tile, rows, columns):
        tile.rows, tile.columns = rows, columns

    def on_make_tensor_view(self, op, memory, rows, columns, pitch, _):
        return Handle(memory, 0, rows, columns, pitch)

    def on_partition_view(self, op, view, *window):
        return view.window(*window)

    # Synchronisation

    def on_barrier(self, op):
        if self.pipes:
            self.pipes.barrier(op.pipes[0])

    def on_set_flag(self, op, event=None):
        self.pipes.flag(op, int(op.text.split("EVENT_ID")[1][0]) if event is None else event)

    on_wait_flag = on_set_flag_dyn = on_wait_flag_dyn = on_set_flag

    # One unsplit cross-core pipe, as front ends write it and as ptoas prints it

    def on_reserve_buffer(self, op):
        self.reserved = op.number("size")
        return op.number("base") if "base = " in op.text else None

    def on_import_reserved_buffer(self, op):
        return None

    def on_initialize_l2l_pipe(self, op, *operands):
        self.slots, self.slot_size = op.number("slot_num"), op.number("slot_size") // 4
        if not op.number("dir_mask") & (2 if self.cube else 1):
            return
        if self.reserved and self.reserved < 4 * self.slots * self.slot_size:
            raise Fault("the ring is larger than its buffer")
        buffers = [operand for operand in operands if not isinstance(operand, str)]
        base = buffers[-1 if self.cube else 0]
        self.ring = Handle("mat" if self.cube else "vec", (base or 0) // 4, 1, self.slot_size,
                           self.slot_size, next(self.owners) if base is None else 0)
        for entry in range(self.slots if self.arch == "a5" else 0):
            self.arrive(entry)

    on_initialize_l2g2l_pipe = on_initialize_l2l_pipe
    on_aic_initialize_pipe = on_aiv_initialize_pipe = on_initialize_l2l_pipe

    def slot(self, entry):
        return self.ring.window(entry % self.slots, 0, 1, self.slot_size)

    def arrive(self, entry):
        if self.contents:
            self.contents.write(self.slot(entry), (hash((entry, n)) for n in itertools.count()))

    def record(self, kind):
        self.traffic.append(kind)
        self.counts[kind] += 1
        return self.counts[kind] - 1

    def on_tpush(self, op, tile, pipe=None):
        if tile.rows * tile.columns > self.slot_size:
            raise Fault(f"the slot is smaller than the tile of {op.text}")
        self.record("push")
        self.access(op, "FIX" if self.cube else "MTE3", [tile], None)
        if self.contents:
            self.contents.outputs.append((op, self.contents.read(tile)))

    def on_tpop(self, op, tile=None, pipe=None):
        """A3 loads the entry now and frees its slot in global memory. On A5 it is in place."""
        tile, entry = tile or self.on_declare_tile(op), self.record("pop")
        tile.start, tile.owner = self.slot(entry).start, self.ring.owner
        if self.arch == "a5":
            self.access(op, "MTE1" if self.cube else "V", [], tile, queued=True)
        else:
            self.access(op, "MTE2", [], tile)
            self.arrive(entry)
            self.record("free")
        return tile

    def on_tfree(self, op, pipe=None):
        """On A5 the other core may fill the slot again at once."""
        if self.arch == "a5":
            entry = self.record("free")
            if entry >= self.counts["pop"]:
                raise Fault(f"nothing is popped at {op.text}")
            self.access(op, "MTE1" if self.cube else "V", [], self.slot(entry), queued=True)
            self.arrive(entry + self.slots)

    on_tpush_to_aiv = on_tpush_to_aic = on_tpush
    on_tpop_from_aiv = on_tpop_from_aic = on_tpop
    on_tfree_from_aiv = on_tfree_from_aic = on_tfree


def check_traffic(cores):
    """Lets two cores that have run alone take turns at their pipe."""
    left, done = [core.traffic[::-1] for core in cores], [Counter(), Counter()]

    def may_go(side):
        own, other, kind = done[side], done[1 - side], left[side][-1]
        if kind == "push":
            return own["push"] - other["free"] < cores[side].slots
        return kind == "free" or own["pop"] < other["push"]

    while ready := [side for side in (0, 1) if left[side] and may_go(side)]:
        done[ready[0]][left[ready[0]].pop()] += 1
    if any(left):
        raise Fault(f"the cores hang after {[dict(counts) for counts in done]}")
    if any(not a["push"] == b["pop"] == b["free"] for a, b in (done, done[::-1])):
        raise Fault(f"pushes, pops and frees do not match: {[dict(counts) for counts in done]}")


def launch(functions, arch, arguments, **options):
    """Runs @kernel and @cube, or the one that is there, and returns their cores."""
    names = [name for name in ("kernel", "cube") if name in functions]
    cores = [Core(functions, arch, **options).launch(name, arguments) for name in names]
    if len(cores) == 2:
        check_traffic(cores)
    return cores


def find_fault(text, arch):
    """Replays a kernel of kernels.py under several trip counts, offsets and branch choices."""
    functions = parse(text)
    for seed, (n, m) in enumerate([(0, 0), (1, 0), (2, 1), (3, -2), (6, 0), (2, 40)]):
        try:
            launch(functions, arch, ["a", "b", "dice", n, m], seed=seed)[0].check_stores_finished()
        except Fault as fault:
            return f"with n = {n} and m = {m}: {fault}"
    return None
