"""Checks --verify-sync against an exhaustive replay of hand-synchronised kernels.

A correct kernel must pass in silence. If any replay of a mutant races or hangs, the verifier
must give an error, or a warning that it has not checked something.
"""

import itertools
import pathlib
import random
import re
import sys

sys.path.append(str(pathlib.Path(__file__).parents[2] / "Inputs"))

import seeds  # noqa: E402
from handwritten import Mutant, write_kernel  # noqa: E402
from replay import Fault, Undefined, launch, parse  # noqa: E402

MUTANTS = 8
# The last trip count passes every constant that a mutant compares with.
RANGES = {"%n": [*range(10), 19], "%m": range(6), "%first": range(4), "%step": range(1, 4)}
SAMPLE = [(7, 2, 1, 1), (6, 3, 0, 2)]


def all_arguments(functions):
    """Every combination of values for the arguments that some op uses."""
    def uses(op):
        own = op.operands if op.name not in ("func", "call") else []
        return set(own).union(*(uses(inner) for region in op.regions for inner in region))

    used = set().union(*map(uses, functions.values()))
    return itertools.product(*(values if name in used else [1] for name, values in RANGES.items()))


def find_fault(text, arch, sample=None):
    functions = parse(text)
    for values in sample or all_arguments(functions):
        try:
            launch(functions, arch, ["a", "b", "slots", *values])
        except Undefined:
            continue
        except Fault as fault:
            return f"with {dict(zip(RANGES, values))}: {fault}"
    return None


def check(seed, counts):
    arch = ["a3", "a5"][seed % 2]
    flags = [f"--pto-arch={arch}", "--pto-level=level3", "--emit-pto-ir", "--verify-sync"]
    kernel = write_kernel(seed, arch)
    correct = "\n".join(kernel.lines) + "\n"
    fault = find_fault(correct, arch, None if seed % 8 == 0 else SAMPLE)
    assert not fault, f"the generator's {kernel.description} is wrong {fault}"
    for number in range(MUTANTS):
        mutant = Mutant(kernel, random.Random(seed * MUTANTS + number))
        text = "\n".join(mutant.lines) + "\n"
        done = seeds.ptoas(text, flags)
        if not re.search(r":\d+:\d+: (error|warning)", done.stderr):
            counts["silent"] += 1
            if fault := find_fault(text, arch):
                raise seeds.Failure(f"{mutant.description}, is called safe; {fault}", text, flags)
        elif seeds.ptoas(text, flags[:-1]).returncode:
            counts["refused without the verifier"] += 1
        elif find_fault(text, arch, SAMPLE):
            counts["confirmed" if done.returncode else "warned"] += 1
    done = seeds.ptoas(correct, flags)
    if done.returncode or done.stderr and kernel.decidable:
        raise seeds.Failure(f"false alarm on a {kernel.description}: {done.stderr}", correct, flags)


if __name__ == "__main__":
    seeds.run(check, seeds.make_parser(__doc__).parse_args(), {"confirmed": 2, "silent": 0.3})
