"""Checks that a program and its inlined form compute the same, and have no race.

Each form is translated with planned and with given addresses, and the result is replayed. Its
stores and pushes must be those of the inlined source, in which a tile without an address has
bytes of its own.
"""

import bisect
import pathlib
import re
import sys

sys.path.append(str(pathlib.Path(__file__).parents[2] / "Inputs"))

import seeds  # noqa: E402
from programs import Program  # noqa: E402
from replay import Fault, launch, parse  # noqa: E402

RUNS = [(0, 1), (1, 0), (4, 1), (3, 2)]  # Values of %n and %m.
UNCHECKED = re.compile("verif|check")


def replay(text, arch, races):
    """The stores and pushes of each run."""
    functions, outputs = parse(text), []
    for n, m in RUNS:
        try:
            cores = launch(functions, arch, ["a", "b", "slots", n, m], races=races, contents=True)
            for core in cores if races else []:
                core.check_stores_finished()
        except Fault as fault:
            raise Fault(f"with n = {n} and m = {m}: {fault}") from None
        outputs.append([output for core in cores for output in core.contents.outputs])
    return outputs


def compare(expected, found):
    """Returns how many cells were compared, which leaves out the undefined ones."""
    count = 0
    for (n, m), wanted, got in zip(RUNS, expected, found):
        if len(wanted) != len(got):
            raise Fault(f"with n = {n} and m = {m}: {len(got)} outputs, not {len(wanted)}")
        for (op, cells), (_, others) in zip(wanted, got):
            if len(cells) != len(others) or any(a not in (None, b) for a, b in zip(cells, others)):
                raise Fault(f"with n = {n} and m = {m}: wrong data at {op.text}")
            count += len(cells) - cells.count(None)
    return count


def check_text(text, arch, flags, expected, may_warn, counts):
    done = seeds.ptoas(text, [*flags, "--emit-pto-ir"])
    if done.returncode and "memory overflows" in done.stderr and "addr = " not in text:
        counts["overflows"] += 1
        return
    warnings = [line for line in re.findall("warning: (.*)", done.stderr)
                if not UNCHECKED.search(line)]
    if done.returncode or warnings and not may_warn:
        raise Fault(done.stderr)
    found = replay(done.stdout, arch, races=True)
    if warnings:
        counts["warned"] += 1
    else:
        counts["cells"] += compare(expected, found)
        counts["compared"] += 1
    for check in (["--verify-sync", "--emit-pto-ir"], []):
        done = seeds.ptoas(text, flags + check)
        if done.returncode:
            raise seeds.Failure(done.stderr, text, flags + check)


def find_ballast(program, arch):
    """The most KiB, in steps of a tile, beside which both forms fit."""
    def overflows(ballast):
        flags = [f"--pto-arch={arch}", "--emit-pto-ir"]
        texts = (program.text(inlined, True, ballast) for inlined in (False, True))
        return any(seeds.ptoas(text, flags).returncode for text in texts)

    return 16 * bisect.bisect(range(16, 240, 16), False, key=overflows)


def check(seed, counts, more):
    arch = ["a3", "a5"][seed % 2]
    program = Program(seed, arch)
    for planned in (True, False):
        flags = [f"--pto-arch={arch}", f"--pto-level={2 if planned else 3}", "--enable-insert-sync",
                 f"--graph-sync-solver-event-id-max={[8, 8, 2, 8, 1][seed % 5]}", *more]
        # The other plans have room for double buffers.
        ballast = find_ballast(program, arch) if planned and seed % 3 else 0
        expected = replay(program.text(True, planned, ballast), arch, races=False)
        for inlined in (False, True):
            text = program.text(inlined, planned, ballast)
            try:
                check_text(text, arch, flags, expected, program.escapes, counts)
            except Fault as fault:
                raise seeds.Failure(str(fault), text, flags) from None


if __name__ == "__main__":
    parser = seeds.make_parser(__doc__)
    parser.add_argument("--optimize", action="store_const", const=["--optimize"], default=[])
    options = parser.parse_args()
    seeds.run(lambda *case: check(*case, options.optimize), options, {"compared": 3, "cells": 2000})
