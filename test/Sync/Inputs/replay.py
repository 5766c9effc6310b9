"""Runs the IR that ptoas prints for a random kernel on a model of the pipes."""

from __future__ import annotations

import operator
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

PIPES = ("S", "V", "MTE2", "MTE3")
VALUE = re.compile(r"%[\w#]+")
ARITHMETIC = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "ori": operator.or_,
    "maxsi": max, "divui": operator.floordiv, "remui": lambda a, b: a % 2**64 % b,
    "divsi": lambda a, b: int(a / b), "remsi": lambda a, b: a - int(a / b) * b,
    "index_cast": int, "index_castui": int, "select": lambda test, a, b: a if test else b,
}
# The pipes of the ops that read their first operand and write their second.
COPIES = {"tload": "MTE2", "tstore": "MTE3", "tabs": "V"}


class Fault(Exception):
    """A race, a hang or a misused flag."""


@dataclass
class Op:
    text: str
    name: str
    results: list[str]
    operands: list[str]
    regions: list[list[Op]] = field(default_factory=list)


def parse(text: str) -> dict[str, Op]:
    """The functions of a module that has one op on each line."""
    stack = [Op("", "", [], [], [[]])]
    for line in text.splitlines():
        line = re.sub(r' {pto.note = ".*"}', "", line).strip()
        if line.startswith("}"):
            stack[-1].regions.append([]) if line.endswith("{") else stack.pop()
        elif match := re.match(r"(?:(%\w+)(?::(\d+))? = )?([\w.^]+)(.*)", line):
            result, count, name, rest = match.groups()
            results = [result] if result and not count else []
            results += [f"{result}#{i}" for i in range(int(count or 0))]
            op = Op(line, name.split(".")[-1], results, VALUE.findall(rest))
            stack[-1].regions[-1].append(op)
            if line.endswith("{"):
                op.regions.append([])
                stack.append(op)
    return {re.findall(r"@(\w+)", op.text)[0]: op for op in stack[0].regions[0][0].regions[0]}


def rows(memory: str, start: int, count: int, pitch: int) -> tuple[str, int, int, int]:
    """Rows of 32 floats; the numbers count floats."""
    return (memory, start, count, pitch)


class Core:
    def __init__(self, functions: dict[str, Op], arch: str, seed: int) -> None:
        self.functions, self.dice = functions, random.Random(seed)
        self.in_order = {"S", "V"} if arch == "a5" else {"S"}
        self.issued = dict.fromkeys(PIPES, 0)
        self.known = {pipe: dict.fromkeys(PIPES, 0) for pipe in PIPES}
        self.flags: dict[tuple[str, str, int], dict[str, int]] = {}
        self.history: dict[tuple[str, str, bool], list[tuple[int, int, str]]] = defaultdict(list)

    def view(self, pipe: str) -> dict[str, int]:
        """The scalar pipe issues all work, so its waits hold for every pipe."""
        own, scalar = self.known[pipe], {**self.known["S"], "S": 0}
        return {other: max(own[other], scalar[other]) for other in PIPES}

    def execute(self, op: Op, pipe: str, accesses: list[tuple[str, int, bool]]) -> None:
        """Each access has a memory, a bit per float, and whether it writes."""
        known = self.view(pipe)
        for memory, bits, writes in accesses:
            for other in set(PIPES) - ({pipe} & self.in_order):
                for wrote in {True, not writes}:
                    for serial, earlier_bits, text in reversed(self.history[memory, other, wrote]):
                        if serial <= known[other]:
                            break
                        if bits & earlier_bits:
                            raise Fault(f"race in {memory} between\n  {text}\n  {op.text}")
        self.issued[pipe] += 1
        for memory, bits, writes in accesses:
            self.history[memory, pipe, writes].append((self.issued[pipe], bits, op.text))

    def synchronise(self, op: Op, operands: list[int]) -> None:
        pipes = re.findall(r"PIPE_(\w+)", op.text)
        if pipes == ["ALL"]:
            self.known = {pipe: dict(self.issued) for pipe in PIPES}
            return
        if op.name == "barrier":
            self.known[pipes[0]][pipes[0]] = self.issued[pipes[0]]
            return
        event = operands[0] if operands else int(op.text.split("EVENT_ID")[1][0])
        key = (pipes[0], pipes[1], event)
        if (key in self.flags) == op.name.startswith("set") or not 0 <= key[2] < 8:
            raise Fault(f"flag {key} is set twice, not set, or out of range at {op.text}")
        if op.name.startswith("set"):
            self.flags[key] = {**self.view(key[0]), key[0]: self.issued[key[0]]}
        else:
            signal, known = self.flags.pop(key), self.known[key[1]]
            known.update({pipe: max(known[pipe], signal[pipe]) for pipe in PIPES})

    def control(self, op: Op, values: dict[str, Any]) -> list[Any]:
        if op.name == "if":
            return self.run((op.regions + [[]])[not values[op.operands[0]]], values)
        if op.name == "for":
            carried = [values[name] for name in op.operands[5::2]]
            for counter in range(*(values[name] for name in op.operands[1:4])):
                values.update(zip([op.operands[0], *op.operands[4::2]], [counter, *carried]))
                carried = self.run(op.regions[0], values)
            return carried
        carried = [values[name] for name in op.operands[1::2]]
        while True:
            values.update(zip(op.operands[::2], carried))
            goes_on, *carried = self.run(op.regions[0], values)
            if not goes_on:
                return carried
            values.update(zip(op.regions[1][0].operands, carried))
            carried = self.run(op.regions[1][1:], values)

    def evaluate(self, op: Op, operands: list[Any]) -> Any:
        name, first = op.name, operands[0] if operands else None
        if name in ARITHMETIC:
            return ARITHMETIC[name](*operands)
        if name == "constant":
            literal = op.text.split()[3]
            return literal == "true" if literal.isalpha() else int(float(literal))
        if name == "cmpi":
            return {"eq,": operator.eq, "slt,": operator.lt}[op.text.split()[3]](*operands)
        if name in ("alloc_tile", "alloc_multi_tile"):
            return rows("vec", first // 4, 8, 32)
        if name == "multi_tile_get":
            return rows("vec", first[1] + 256 * operands[1], 8, 32)
        if name == "subview":
            return rows("vec", first[1] + 32 * operands[1], 1, 32)
        if name == "make_tensor_view":
            return rows(first, 0, operands[1], operands[3])
        if name == "partition_view":
            return rows(first[0], operands[1] * first[3] + operands[2], operands[3], first[3])
        if name == "call":
            return self.call(re.findall(r"@(\w+)", op.text)[0], operands)
        if name in COPIES:
            return self.execute(op, COPIES[name], [
                (memory, sum((2**32 - 1) << row * pitch for row in range(count)) << start, writes)
                for (memory, start, count, pitch), writes in zip(operands, (False, True))
            ])
        if name in ("tgetval", "tsetval"):
            tile = first if name == "tgetval" else operands[2]
            return self.execute(op, "S", [("vec", 1 << tile[1], name == "tsetval")])
        if name in ("load_scalar", "store_scalar"):
            self.execute(op, "S", [(operands[-2], 1 << operands[-1], name == "store_scalar")])
            return self.dice.randrange(4)
        return self.synchronise(op, operands)

    def run(self, block: list[Op], values: dict[str, Any]) -> list[Any]:
        for op in block:
            if op.regions:
                values.update(zip(op.results, self.control(op, values)))
                continue
            operands = [values[name] for name in op.operands]
            if op.name in ("yield", "condition", "return"):
                return operands
            values.update(zip(op.results, [self.evaluate(op, operands)]))
        return []

    def call(self, name: str, arguments: list[Any]) -> None:
        function = self.functions[name]
        self.run(function.regions[0], dict(zip(function.operands, arguments)))


def find_fault(text: str, arch: str) -> str | None:
    """Replays the kernel under several trip counts, offsets and branch choices."""
    functions = parse(text)
    for seed, (n, m) in enumerate([(0, 0), (1, 0), (2, 1), (3, -2), (6, 0), (2, 40)]):
        core = Core(functions, arch, seed)
        try:
            core.call("kernel", ["a", "b", "dice", n, m])
            if core.flags or core.known["S"]["MTE3"] < core.issued["MTE3"]:
                raise Fault(f"returns with running stores or set flags {list(core.flags)}")
        except Fault as fault:
            return f"with n = {n} and m = {m}: {fault}"
    return None
