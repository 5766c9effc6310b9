"""Checks insertion and verification on the random kernels of kernels.py."""

import pathlib
import random
import re
import sys

sys.path.append(str(pathlib.Path(__file__).parents[2] / "Inputs"))

import seeds  # noqa: E402
from kernels import Kernel  # noqa: E402
from replay import find_fault  # noqa: E402


def verifying(arch):
    return ["--pto-level=level3", f"--pto-arch={arch}", "--emit-pto-ir", "--verify-sync"]


def synchronise(text, flags):
    done = seeds.ptoas(text, flags)
    if done.returncode or "warning" in done.stderr:
        raise seeds.Failure(done.stderr, text, flags)
    return done.stdout


def check_inserted(seed, counts):
    """No replay has a fault, however few event ids there are."""
    arch, ids, text = ["a3", "a5"][seed % 2], [8, 8, 8, 4, 2, 1, 8][seed % 7], Kernel(seed).text()
    mode = "--enable-inject-barrier-all-sync" if seed % 23 == 0 else "--enable-insert-sync"
    flags = [*verifying(arch), "--explain-sync", mode, f"--graph-sync-solver-event-id-max={ids}"]
    output = synchronise(text, flags)
    if fault := find_fault(output, arch):
        raise seeds.Failure(fault, text, flags)
    if re.search(f"EVENT_ID[{ids}-9]", output):
        raise seeds.Failure(f"more than {ids} ids are used", text, flags)
    counts["checks"] += 1


def check_removed(seed, counts):
    """If a replay misses a removed flag or barrier, so does the verifier."""
    arch = ["a3", "a5"][seed % 2]
    flags = [*verifying(arch), "--explain-sync", "--enable-insert-sync"]
    lines = synchronise(Kernel(seed).text(), flags).splitlines()
    inserted = [line for line in lines if "pto.note" in line and "before the return" not in line]
    for victim in random.Random(seed).sample(inserted, min(3, len(inserted))):
        # A set and its wait have the same pipes, id and note.
        mark = re.sub(r"^.*?[\[<]", "", victim)
        text = "\n".join(line for line in lines if not line.endswith(mark))
        if fault := find_fault(text, arch):
            done = seeds.ptoas(text, verifying(arch))
            expected = "race on" if "race in" in fault else "event id"
            if done.returncode != 1 or expected not in done.stderr:
                raise seeds.Failure(f"{fault}\nwithout {victim}", text, verifying(arch))
            counts["checks"] += 1


if __name__ == "__main__":
    checks = {"inserted": check_inserted, "removed": check_removed}
    parser = seeds.make_parser(__doc__)
    parser.add_argument("property", choices=checks)
    options = parser.parse_args()
    seeds.run(checks[options.property], options, {"checks": 1})
