"""Writes correct kernels with flags of their own, as experts do, and mutants of them."""

import random
import re

from programs import VIEW, pipe_setup

ARGUMENTS = ("%a: !pto.ptr<f32>, %b: !pto.ptr<f32>, %slots: !pto.ptr<f32>,"
             " %n: index, %m: index, %first: index, %step: index")
NUMBERS = [0, 1, 2, 3, 4, 5, 8, 16, 1024]
PART = "!pto.partition_tensor_view<16x16xf32>"
VEC, MAT, LEFT, RIGHT, ACC = (
    f"!pto.tile_buf<{memory}, 16x16xf32{layout}>" for memory, layout in [
        ("vec", ""), ("mat", ", blayout=col_major, slayout=row_major"),
        ("left", ", blayout=col_major, slayout=row_major"), ("right", ", slayout=col_major"),
        ("acc", ", blayout=col_major, slayout=row_major, fractal=1024"),
    ]
)
FLAG = re.compile(r"pto\.(set|wait)_flag(?:_dyn)?\[<PIPE_(\w+)>, <PIPE_(\w+)>, (.*)\]")


def flag(verb, source, target, event):
    if isinstance(event, int):
        return f"pto.{verb}_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID{event}>]"
    return f"pto.{verb}_flag_dyn[<PIPE_{source}>, <PIPE_{target}>, {event}]"


def handshake(source, target, event):
    return [flag(verb, source, target, event) for verb in ("set", "wait")]


def function(name, core, body, more=""):
    return [
        f"func.func {name}({ARGUMENTS}{more})"
        f" attributes {{pto.kernel_kind = #pto.kernel_kind<{core}>}} {{",
        *(f"%c{number} = arith.constant {number} : index" for number in NUMBERS),
        *(f"%at{place} = arith.constant {1024 * place} : i64" for place in range(4)),
        *(line for name in "ab" for line in [
            f"%{name}_view = pto.make_tensor_view %{name}, shape = [%c16, %c16],"
            f" strides = [%c16, %c1] : {VIEW}",
            f"%{name}_part = pto.partition_view %{name}_view, offsets = [%c0, %c0],"
            f" sizes = [%c16, %c16] : {VIEW} -> {PART}",
        ]),
        *body, "return", "}",
    ]


class Writer:
    def __init__(self, rng):
        self.random, self.lines, self.count = rng, [], 0

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def define(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def arithmetic(self, op, left, right):
        left, right = (f"%c{x}" if isinstance(x, int) else x for x in (left, right))
        return self.define(f"arith.{op} {left}, {right} : index")


class Ring(Writer):
    """Loads into the slots of a ring in turn. The event ids of a slot are its number."""

    decidable = True

    def __init__(self, rng):
        super().__init__(rng)
        self.slots = rng.choice([2, 2, 2, 3, 4])
        self.core = rng.choice(["vector", "vector", "cube"])
        self.kind = MAT if self.core == "cube" else VEC
        self.user = "MTE1" if self.core == "cube" else "V"
        self.last = "MTE3" if self.user == "V" and rng.random() < 0.5 else self.user
        self.ring = f"!pto.multi_tile_buf<{self.kind}, count={self.slots}>"
        self.naming = rng.choice(["get", "get", "address", "select", "branch"])
        self.calls, self.helpers = rng.random() < 0.3, []
        shape = rng.choice([self.counted, self.counted, self.carried, self.carried, self.swapped,
                            self.guarded, self.prefetching])
        self.description = f"{shape.__name__} ring of {self.slots} by {self.naming}"
        if self.naming == "get" and shape != self.swapped:
            self.lines.append(f"%ring = pto.alloc_multi_tile addr = %at0 : {self.ring}")
        else:
            self.lines += [f"%tile{slot} = pto.alloc_tile addr = %at{slot} : {self.kind}"
                           for slot in range(self.slots)]
        if self.core == "cube":
            self.lines += [flag("set", "FIX", "M", 0), flag("set", "M", "MTE1", 0)]
        shape()
        if self.core == "cube":
            self.lines += [flag("wait", "FIX", "M", 0), flag("wait", "M", "MTE1", 0)]
        self.description += " with calls" * bool(self.helpers)
        self.lines = self.helpers + function("@kernel", self.core, self.lines)

    # The two halves of a trip

    def load(self, tile, event, waits=True):
        self.lines += [flag("wait", self.last, "MTE2", event)] * waits + [
            f"pto.tload ins(%a_part : {PART}) outs({tile} : {self.kind})",
            flag("set", "MTE2", self.user, event),
        ]

    def use(self, tile, event, frees=True):
        self.lines.append(flag("wait", "MTE2", self.user, event))
        release = [flag("set", self.last, "MTE2", event)] * frees
        if self.core == "cube":
            return self.multiply(tile, release)
        self.lines.append(f"pto.tabs ins({tile} : {VEC}) outs({tile} : {VEC})")
        if self.last == "MTE3":
            self.lines += handshake("V", "MTE3", event)
            self.lines += [f"pto.tstore ins({tile} : {VEC}) outs(%b_part : {PART})",
                           "pto.barrier <PIPE_MTE3>"]
        self.lines += release

    def multiply(self, tile, release):
        left, right, total = (
            self.define(f"pto.alloc_tile addr = %at0 : {kind}") for kind in (LEFT, RIGHT, ACC)
        )
        self.lines += [
            flag("wait", "M", "MTE1", 0),
            f"pto.tmov ins({tile} : {MAT}) outs({left} : {LEFT})",
            f"pto.tmov ins({tile} : {MAT}) outs({right} : {RIGHT})",
            *release, *handshake("MTE1", "M", 0), flag("wait", "FIX", "M", 0),
            f"pto.tmatmul ins({left}, {right} : {LEFT}, {RIGHT}) outs({total} : {ACC})",
            flag("set", "M", "MTE1", 0), *handshake("M", "FIX", 0),
            f"pto.tstore ins({total} : {ACC}) outs(%b_part : {PART})",
            flag("set", "FIX", "M", 0),
        ]

    def trip(self, tile, event):
        if not self.calls:
            self.load(tile, event)
            return self.use(tile, event)
        if not self.helpers:
            outer, self.lines = self.lines, []
            self.load("%tile", "%event")
            self.use("%tile", "%event")
            more = f", %tile: {self.kind}, %event: index"
            self.helpers = function("private @trip", self.core, self.lines, more)
            self.lines = outer
        names, kinds = zip(*(argument.split(": ") for argument in ARGUMENTS.split(", ")))
        event = f"%c{event}" if isinstance(event, int) else event
        self.lines.append(f"func.call @trip({', '.join(names)}, {tile}, {event})"
                          f" : ({', '.join(kinds)}, {self.kind}, index) -> ()")

    def at(self, slot, action):
        """Calls `action` with the slot's tile and event id."""
        if self.naming == "get":
            get = f"pto.multi_tile_get %ring[{slot}] : {self.ring} -> {self.kind}"
            return action(self.define(get), slot)
        if self.naming == "address":
            offset = self.arithmetic("muli", slot, 1024)
            address = self.define(f"arith.index_cast {offset} : index to i64")
            return action(self.define(f"pto.alloc_tile addr = {address} : {self.kind}"), slot)
        tile = "%tile0"
        for number in range(1, self.slots):
            test = self.arithmetic("cmpi eq,", slot, number)
            if self.naming == "select":
                tile = self.define(f"arith.select {test}, %tile{number}, {tile} : {self.kind}")
            else:
                self.lines.append(f"scf.if {test} {{")
                action(f"%tile{number}", number)
                self.lines.append("} else {")
        action(tile, slot if self.naming == "select" else 0)
        self.lines += ["}"] * (self.slots - 1) * (self.naming == "branch")

    # Slots

    def wrap(self, value):
        if self.slots != 3 and self.random.random() < 0.3:
            return self.arithmetic("andi", value, self.slots - 1)
        return self.arithmetic("remui", value, self.slots)

    def following(self, slot):
        way = self.random.randrange(4 if self.slots == 2 else 2)
        if way > 1:
            return self.arithmetic(*[("xori", slot, 1), ("subi", 1, slot)][way - 2])
        more = self.arithmetic("addi", slot, 1)
        if way:
            return self.wrap(more)
        wraps = self.arithmetic("cmpi eq,", more, self.slots)
        return self.define(f"arith.select {wraps}, %c0, {more} : index")

    # Loops

    def bounds(self):
        return self.random.choice([
            ("%c0", "%n", "%c1"), ("%c0", "%n", "%c1"), ("%c0", "%c5", "%c1"), ("%c1", "%n", "%c2"),
            ("%first", "%n", "%c1"), ("%first", "%n", "%step"), ("%c0", "%n", "%step"),
        ])

    def open_loop(self, bounds, carried=""):
        counter = self.name()
        head = f"scf.for {counter} = {bounds[0]} to {bounds[1]} step {bounds[2]}"
        self.lines.append(f"{carried.format(head) or head} {{")
        return counter

    def every_slot(self, verb, first=0):
        self.lines += [flag(verb, self.last, "MTE2", slot) for slot in range(first, self.slots)]

    def counted(self):
        self.every_slot("set")
        for _ in range(self.random.choice([1, 1, 2])):
            nested, bounds = self.random.random() < 0.25, self.bounds()
            if nested:
                self.open_loop(("%c0", "%m", "%c1"))
            turn = self.open_loop(bounds)
            if self.random.random() < 0.5:
                turn = self.arithmetic("divui", self.arithmetic("subi", turn, bounds[0]), bounds[2])
            self.at(self.wrap(turn), self.trip)
            self.lines += ["}"] * (1 + nested)
        self.every_slot("wait")

    def carried(self):
        def loop(slot, bounds):
            result, inner = self.name(), self.name()
            self.open_loop(bounds[0], f"{result} = {{}} iter_args({inner} = {slot}) -> (index)")
            if not bounds[1:]:
                self.at(inner, self.trip)
            passed = loop(inner, bounds[1:]) if bounds[1:] else self.following(inner)
            self.lines += [f"scf.yield {passed} : index", "}"]
            return result

        self.every_slot("set")
        slot = "%c0"
        for _ in range(self.random.choice([1, 1, 2])):
            slot = loop(slot, [("%c0", "%m", "%c1")] * self.random.randrange(2) + [self.bounds()])
        self.every_slot("wait")

    def swapped(self):
        """The loop passes the tiles round, and their event ids with them."""
        self.every_slot("set")
        numbers = range(self.slots)
        tiles, events = ([self.name() for _ in numbers] for _ in range(2))
        bound = [f"{tiles[n]} = %tile{n}" for n in numbers]
        bound += [f"{events[n]} = %c{n}" for n in numbers]
        kinds = ", ".join([self.kind] * self.slots + ["index"] * self.slots)
        self.open_loop(self.bounds(), f"{self.name()}:{len(bound)} = {{}}"
                       f" iter_args({', '.join(bound)}) -> ({kinds})")
        self.trip(tiles[0], events[0])
        passed = tiles[1:] + tiles[:1] + events[1:] + events[:1]
        self.lines += [f"scf.yield {', '.join(passed)} : {kinds}", "}"]
        self.every_slot("wait")

    def guarded(self):
        """Nothing is primed: the first trips do not wait, and the last ones do not set."""
        def trip(tile, event):
            self.lines += [f"scf.if {late} {{", flag("wait", self.last, "MTE2", event), "}"]
            self.load(tile, event, waits=False)
            self.use(tile, event, frees=False)
            self.lines += [f"scf.if {early} {{", flag("set", self.last, "MTE2", event), "}"]

        end = self.random.choice(["%n", "%c5", "%c8"])
        counter = self.open_loop(("%c0", end, "%c1"))
        late = self.arithmetic("cmpi sge,", counter, self.slots)
        early = self.arithmetic("cmpi slt,", self.arithmetic("addi", counter, self.slots), end)
        self.at(self.wrap(counter), trip)
        self.lines += ["}", "pto.barrier <PIPE_ALL>"]

    def prefetching(self):
        """Each trip loads the slot of the next."""
        end = self.random.choice(["%n", "%c5", "%c8"])
        self.every_slot("set")
        self.at("%c0", self.load)
        result, slot = self.name(), self.name()
        if self.random.random() < 0.5:
            carried = f"{result} = {{}} iter_args({slot} = %c0) -> (index)"
            self.open_loop(("%c0", end, "%c1"), carried)
            self.at(following := self.following(slot), self.load)
            self.at(slot, self.use)
            self.lines += [f"scf.yield {following} : index", "}"]
        else:
            slot = self.wrap(self.open_loop(("%c0", end, "%c1")))
            self.at(self.following(slot), self.load)
            self.at(slot, self.use)
            self.lines.append("}")
            result = self.wrap(self.arithmetic("maxsi", end, 0))
        self.at(result, self.use)
        self.every_slot("wait")


class Exchange(Writer):
    """One core pushes tiles, and the other pops and frees them."""

    def __init__(self, rng, arch):
        super().__init__(rng)
        self.arch, way, slots = arch, rng.choice([1, 2]), rng.choice([1, 2, 2, 4])
        self.description = f"pipe of {slots} in direction {way}"
        bounds = rng.choice(["%c0 to %n step %c1", "%c0 to %c5 step %c1", "%c1 to %c8 step %c2",
                             "%first to %n step %step"])
        # Nothing in the file says that both cores get the same arguments.
        self.decidable = "%n" not in bounds
        for name, core in [("@cube", "cube"), ("@kernel", "vector")]:
            body = pipe_setup(core, arch, way, slots, 1024, {"vec": 8192, "mat": 8192})
            cube = core == "cube"
            before, trip, after = (self.produce if (way == 1) == cube else self.consume)(cube)
            body += [*before, f"scf.for {self.name()} = {bounds} {{", *trip, "}", *after]
            self.lines += function(name, core, body)

    def produce(self, cube):
        if cube:
            writer, sender, kind = "M", "FIX", ACC
            tiles = [f"%{name} = pto.alloc_tile addr = %at0 : {kind}"
                     for name, kind in [("left", LEFT), ("right", RIGHT)]]
            work = f"pto.tmatmul ins(%left, %right : {LEFT}, {RIGHT}) outs(%sent : {ACC})"
        else:
            writer, sender, kind, tiles = "MTE2", "MTE3", VEC, []
            work = f"pto.tload ins(%a_part : {PART}) outs(%sent : {VEC})"
        frees, waits = handshake(sender, writer, 0)
        return [*tiles, f"%sent = pto.alloc_tile addr = %at0 : {kind}", frees], [
            waits, work, *handshake(writer, sender, 0),
            f"pto.tpush_to_{'aiv' if cube else 'aic'}(%sent : {kind}) {{split = 0}}", frees,
        ], [waits]

    def consume(self, cube):
        peer, user, kind, result = ("aiv", "MTE1", MAT, LEFT) if cube else ("aic", "V", VEC, VEC)
        loads = self.arch == "a3"
        frees, waits = ([line] * loads for line in handshake(user, "MTE2", 0))
        return [f"%result = pto.alloc_tile addr = %at0 : {result}", *frees], [
            *waits, f"%got = pto.tpop_from_{peer} {{split = 0}} -> {kind}",
            *handshake("MTE2", user, 0) * loads,
            f"pto.{'tmov' if cube else 'tabs'} ins(%got : {kind}) outs(%result : {result})",
            *[f"pto.barrier <PIPE_{user}>"] * (cube or loads),
            f"pto.tfree_from_{peer} {{split = 0}}", *frees,
        ], waits


def write_kernel(seed, arch):
    rng = random.Random(seed)
    return Exchange(rng, arch) if rng.random() < 0.2 else Ring(rng)


class Mutant(Writer):
    """Makes one slip in a kernel. The result is valid, and may still be correct."""

    def __init__(self, kernel, rng):
        super().__init__(rng)
        self.count, self.lines = 1000, list(kernel.lines)
        slips = [self.drop, self.repeat, self.swap, self.renumber, self.alter, self.alter,
                 self.guard, self.guard, self.guard, self.rebound, self.shrink]
        while self.lines == kernel.lines:
            slip = rng.choice(slips)
            slip()
        self.description = f"{kernel.description}, after {slip.__name__}"

    def find(self, pattern):
        places = [place for place, line in enumerate(self.lines) if re.search(pattern, line)]
        return self.random.sample(places, min(1, len(places)))

    def synchronisation(self):
        """The places of one op, or of a set and the wait that follows it, last first."""
        places = self.find(r"_flag|barrier|pto\.tpush|pto\.tfree")
        partner = self.lines[places[0]].replace("set_", "wait_")
        if "pto.set_" in self.lines[places[0]] and self.random.random() < 0.7:
            later = range(places[0], self.lines.index("return", places[0]))
            places = [place for place in later if self.lines[place] == partner][:1] + places
        return places

    def insert(self, place, write):
        """Runs `write` with the lines ending at `place`, and keeps those that followed."""
        self.lines, rest = self.lines[:place], self.lines[place + 1:]
        write()
        self.lines += rest

    def unknown(self):
        """An argument, or mostly the counter of a loop that is open at the end of the lines."""
        open_blocks = []
        for line in self.lines:
            if line.startswith("}"):
                open_blocks.pop()
            if line.endswith("{"):
                open_blocks.append(re.findall(r"scf\.for (%\w+)", line))
        return self.random.choice(sum(open_blocks, []) * 4 + ["%n", "%m", "%first", "%step"])

    def drop(self):
        for place in self.synchronisation():
            del self.lines[place]

    def repeat(self):
        place = self.synchronisation()[0]
        self.lines.insert(place, self.lines[place])

    def swap(self):
        for place in self.find(r"^pto\.t"):
            other = place + self.random.choice([-1, 1])
            if self.lines[other].startswith("pto.") and "initialize" not in self.lines[other]:
                self.lines[place], self.lines[other] = self.lines[other], self.lines[place]

    def renumber(self):
        def write():
            event = self.random.randrange(4)
            if self.random.random() < 0.6:
                event = self.arithmetic(self.random.choice(["remui", "divui", "andi"]),
                                        self.unknown(), self.random.choice([2, 3, 4]))
            self.lines += [flag(verb, source, target, event) for verb in verbs]

        for place in self.find(FLAG):
            verb, source, target, _ = FLAG.match(self.lines[place]).groups()
            # A further handshake is harmless, unless its id is in use.
            adds = self.random.random() < 0.5
            verbs = ["set", "wait"] if adds else [verb]
            self.lines[place:place] = [self.lines[place]] * adds
            self.insert(place, write)

    def alter(self):
        """Changes a constant that goes into a slot, a test or an address."""
        pattern = r"%c[0-4]\b|%at[0-3]\b|%tile[0-3]\b(?! =)"
        users = r"arith\.(?!constant)|iter_args|alloc_tile|func\.call"
        for place in self.find(f"({users}).*({pattern})"):
            line = self.lines[place]
            start = line.find("iter_args") + 1
            match = self.random.choice(list(re.compile(pattern).finditer(line, start)))
            digit = self.random.choice("1234" if "%c" in match[0] and not start else "01")
            self.lines[place] = line[:match.end() - 1] + digit + line[match.end():]

    def guard(self):
        """Skips an op, or a handshake, on some trips or for some arguments."""
        def write():
            value, way = self.unknown(), self.random.random()
            if way < 0.25:
                value = self.arithmetic("remui", value, self.random.choice([3, 5, 8]))
            if way > 0.75:
                more = self.arithmetic("addi", value, self.random.choice([1, 2, "%step"]))
                test = self.arithmetic(self.random.choice(["cmpi ne,", "cmpi sle,"]), more, "%n")
            else:
                test = self.arithmetic(self.random.choice(["cmpi ne,", "cmpi slt,"]), value,
                                       self.random.choice([2, 3, 4, 5, 16]))
            self.lines += [f"scf.if {test} {{", *guarded, "}"]

        places = self.synchronisation()
        if places[0] != places[-1] + 1:
            places = places[-1:]
        guarded = self.lines[places[-1]:places[0] + 1]
        del self.lines[places[-1]:places[0]]
        self.insert(places[-1], write)

    def rebound(self):
        for place in self.find(r"scf\.for"):
            pattern, choices = self.random.choice([
                (r"(?<== )%\w+(?= to)", ["%c1", "%first"]), (r"(?<= to )%\w+", ["%m", "%c4"]),
                (r"(?<= step )%\w+", ["%c2", "%step"]),
            ])
            self.lines[place] = re.sub(pattern, self.random.choice(choices), self.lines[place])

    def shrink(self):
        """Halves the slots of a pipe, or the buffer that holds them."""
        name = self.random.choice(["slot_size", "size"])
        self.lines = [re.sub(rf"(?<=\b{name} = )\d+", lambda match: str(int(match[0]) // 2), line)
                      for line in self.lines]
