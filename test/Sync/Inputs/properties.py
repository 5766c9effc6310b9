"""Checks insertion and verification on random kernels.

usage: properties.py inserted|removed FIRST_SEED COUNT
"""

from __future__ import annotations

import random
import re
import subprocess
import sys

from kernels import Kernel
from replay import find_fault


def ptoas(text: str, arch: str, *flags: str) -> subprocess.CompletedProcess[str]:
    command = ["ptoas", "-", "--pto-level=level3", f"--pto-arch={arch}", "--emit-pto-ir", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


def synchronise(seed: int, arch: str, *flags: str) -> str:
    done = ptoas(Kernel(seed).text(), arch, "--verify-sync", "--explain-sync", *flags)
    assert done.returncode == 0 and "warning" not in done.stderr, f"seed {seed}: {done.stderr}"
    return done.stdout


def check_inserted(seed: int, arch: str) -> int:
    """No replay has a fault, however few event ids there are."""
    ids = [8, 8, 8, 4, 2, 1, 8][seed % 7]
    mode = "--enable-inject-barrier-all-sync" if seed % 23 == 0 else "--enable-insert-sync"
    text = synchronise(seed, arch, mode, f"--graph-sync-solver-event-id-max={ids}")
    fault = find_fault(text, arch)
    assert not fault, f"seed {seed} {fault}"
    assert not re.search(f"EVENT_ID[{ids}-9]", text), f"seed {seed} uses more than {ids} ids"
    return 1


def check_removed(seed: int, arch: str) -> int:
    """If a replay misses a removed flag or barrier, so does the verifier."""
    lines = synchronise(seed, arch, "--enable-insert-sync").splitlines()
    inserted = [line for line in lines if "pto.note" in line and "before the return" not in line]
    needed = 0
    for victim in random.Random(seed).sample(inserted, min(3, len(inserted))):
        # A set and its wait have the same pipes, id and note.
        mark = re.sub(r"^.*?[\[<]", "", victim)
        text = "\n".join(line for line in lines if not line.endswith(mark))
        if fault := find_fault(text, arch):
            done = ptoas(text, arch, "--verify-sync")
            expected = "race on" if "race in" in fault else "event id"
            noticed = done.returncode == 1 and expected in done.stderr
            assert noticed, f"seed {seed} {fault}\nwithout {victim}"
            needed += 1
    return needed


def main() -> None:
    check = {"inserted": check_inserted, "removed": check_removed}[sys.argv[1]]
    first, count = int(sys.argv[2]), int(sys.argv[3])
    checked = sum(check(seed, ["a3", "a5"][seed % 2]) for seed in range(first, first + count))
    assert checked >= count, f"only {checked} checks in {count} kernels"
    print(f"{checked} checks passed")


if __name__ == "__main__":
    main()
