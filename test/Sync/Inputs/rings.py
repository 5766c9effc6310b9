"""Checks the flags of tiles that take their slots in turn, against a replay.

Each random nest of loops gets its slots by hand or from --optimize. Its flags must leave no race,
and if a replay faults a mutant of those flags or slots, the verifier must not pass it in silence.
"""

import pathlib
import random
import re
import sys

sys.path.append(str(pathlib.Path(__file__).parents[2] / "Inputs"))

import seeds  # noqa: E402
from kernels import TILE, Kernel  # noqa: E402
from replay import Fault, launch, parse  # noqa: E402

MUTANTS = 6
RUNS = [(0, 0), (1, 0), (2, 1), (3, 0), (5, 0), (5, 1), (7, 2)]  # Values of %n and %m.
PART = "!pto.partition_tensor_view<8x32xf32>"


class Nest(Kernel):
    """Loops of chains from a load to a store. `turns` holds what may pick a slot."""

    def __init__(self, seed, by_hand):
        super().__init__(seed)
        self.by_hand, self.turns, self.bases = by_hand, [], {}

    def allocate(self, address):
        return self.define(f"pto.alloc_tile addr = {address} : {TILE}")

    def tile(self):
        if not self.by_hand or not self.turns or self.random.random() < 0.1:
            return self.allocate(self.address(1024 * self.random.randrange(3)))
        ring = self.random.randrange(6)
        slots = self.bases.setdefault(ring, self.random.choice([2, 2, 3, 4]))
        turn = self.random.choice(self.turns[-2:])
        turn = self.arithmetic("addi", turn, self.random.choice([0, 0, 0, 1]))
        offset = self.arithmetic("muli", self.arithmetic("remui", turn, slots), 1024)
        base = self.define(f"arith.constant {4096 * (ring + 1)} : index")
        start = self.arithmetic("addi", offset, base)
        return self.allocate(self.define(f"arith.index_cast {start} : index to i64"))

    def window(self, view):
        row = self.arithmetic("muli", self.counters[-1] if self.counters else "%c0", 8)
        return self.define(
            f"pto.partition_view {view}, offsets = [{row}, %c0], sizes = [%c8, %c32]"
            f" : !pto.tensor_view<?x?xf32> -> {PART}"
        )

    def step(self, live):
        chance = self.random.random()
        if not live or chance < 0.3:
            live.append(self.tile())
            window = self.window("%a_view")
            self.lines.append(f"pto.tload ins({window} : {PART}) outs({live[-1]} : {TILE})")
        elif chance < 0.65:
            source = self.random.choice(live[-2:])
            live.append(self.tile())
            self.lines.append(f"pto.tabs ins({source} : {TILE}) outs({live[-1]} : {TILE})")
        else:
            window = self.window("%b_view")
            self.lines.append(f"pto.tstore ins({live[-1]} : {TILE}) outs({window} : {PART})")

    def nest(self, depth):
        counter = self.name()
        end = self.random.choice(["%n", "%n", "%c2", "%c3", "%c4", "%c5"])
        first = self.random.choice(["%c0", "%c0", "%c0", "%c1", "%m"])
        self.lines.append(f"scf.for {counter} = {first} to {end} step %c1 {{")
        outer = self.turns
        running = [self.arithmetic("addi", self.arithmetic("muli", turn, end), counter)
                   for turn in outer[-1:]]
        self.turns = self.random.choice([[counter], running or [counter], outer[-1:] + [counter]])
        self.counters.append(counter)
        self.block(depth + 1, self.random.randrange(2, 7))
        self.counters.pop()
        self.turns = outer
        self.lines.append("}")

    def block(self, depth, length, live=()):
        live = list(live)
        for _ in range(length if depth else 2):
            chance = self.random.random()
            if chance < [0.7, 0.22, 0.04, 0, 0][depth]:
                self.nest(depth)
            elif chance > 0.88 and 0 < depth < 4:
                self.lines.append(f"scf.if {self.condition()} {{")
                self.block(depth + 1, self.random.randrange(1, 4), live)
                self.lines.append("}")
            else:
                self.step(live)


def find_fault(text, arch):
    functions = parse(text)
    for seed, (n, m) in enumerate(RUNS):
        try:
            launch(functions, arch, ["a", "b", "dice", n, m], seed=seed)
        except Fault as fault:
            return f"with n = {n} and m = {m}: {fault}"
    return None


def mutate(text, rng):
    """Changes one id, slot or place of a flag, or drops both ends of one."""
    lines = text.splitlines()
    flags = [at for at, line in enumerate(lines) if "_flag_dyn" in line]
    remainders = [at for at, line in enumerate(lines) if re.search("arith.rem[su]i", line)]
    at, way = rng.choice(flags), rng.randrange(5)
    note = lines[at].split("pto.note")[1]
    ends = [each for each in flags if lines[each].endswith(note)]
    if way == 0:
        lines = [line for each, line in enumerate(lines) if each not in ends]
    elif way == 1:
        other = at + rng.choice([-1, 1])
        if re.match(r"\s*pto\.", lines[other]):
            lines[at], lines[other] = lines[other], lines[at]
    elif way == 2:
        # Both ends of a flag trade places with the ops between them.
        for each in ends:
            other = each + (1 if "wait" in lines[each] else -1)
            if re.match(r"\s*pto\.t", lines[other]):
                lines[each], lines[other] = lines[other], lines[each]
    else:
        at = rng.choice(remainders)
        result, name, turn, period = re.findall(r"%\w+|arith\.\w+", lines[at])[:4]
        number = f"%other = arith.constant {rng.randint(1, 4)} : index"
        lines[at] = (
            f"{number}\n{result} = {name} {turn}, %other : index" if way == 3 else
            f"{number}\n%ahead = arith.addi {turn}, %other : index\n"
            f"{result} = {name} %ahead, {period} : index"
        )
    return "\n".join(lines)


def check(seed, counts):
    arch, ids, by_hand = ["a3", "a5"][seed % 2], [8, 8, 4, 8, 3, 8, 2][seed % 7], seed % 3 == 0
    verifying = ["--pto-level=level3", f"--pto-arch={arch}", "--emit-pto-ir", "--verify-sync"]
    flags = [*verifying, "--enable-insert-sync", "--explain-sync"]
    flags += [f"--graph-sync-solver-event-id-max={ids}"]
    flags += [] if by_hand else ["--optimize"]
    text = Nest(seed, by_hand).text()
    done = seeds.ptoas(text, flags)
    if done.returncode:
        raise seeds.Failure(done.stderr, text, flags)
    if fault := find_fault(done.stdout, arch):
        raise seeds.Failure(fault, text, flags)
    for number in range(MUTANTS if "_flag_dyn" in done.stdout else 0):
        mutant = mutate(done.stdout, random.Random(seed * MUTANTS + number))
        if re.search(r":\d+:\d+: (error|warning)", seeds.ptoas(mutant, verifying).stderr):
            counts["caught"] += 1
        elif fault := find_fault(mutant, arch):
            raise seeds.Failure(f"a mutant is called safe; {fault}", mutant, verifying)


if __name__ == "__main__":
    seeds.run(check, seeds.make_parser(__doc__).parse_args(), {"caught": 1})
