"""The command line that the tests of random programs share."""

import argparse
import pathlib
import re
import subprocess
import sys
import time
from collections import Counter


class Failure(Exception):
    """What went wrong, with the input and the options of ptoas that show it."""

    def __init__(self, message, text, flags):
        super().__init__(message)
        self.text = f"// ptoas {' '.join(flags)}\n{text}"


def ptoas(text, flags):
    """Runs ptoas, which must end in time, with 0 or 1. Random kernels do read unwritten tiles and
    leave their tensors, so those warnings are dropped."""
    try:
        done = subprocess.run(
            ["ptoas", "-", *flags], input=text, capture_output=True, text=True, timeout=60
        )
    except subprocess.TimeoutExpired:
        raise Failure("ptoas takes more than a minute", text, flags) from None
    if done.returncode not in (0, 1):
        raise Failure(f"ptoas exits {done.returncode}: {done.stderr}", text, flags)
    done.stderr = re.sub(r".*warning: .*(nothing has written|leaves its tensor).*\n.*\n.*\n", "",
                         done.stderr)
    return done


def make_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many seeds to try")
    parser.add_argument("--minutes", type=float, help="stop after this long")
    parser.add_argument("--keep", type=pathlib.Path, help="a directory for the failing inputs")
    return parser


def run(check, options, least):
    """Calls `check(seed, counts)` for each seed, and exits 1 if any fails.

    `least` gives counts that the average seed must reach, so that a test cannot pass by checking
    nothing. A few seeds, as in repeating a failure, are too few for an average.
    """
    counts, started = Counter(), time.monotonic()
    for seed in range(options.first, options.first + options.count):
        if options.minutes and time.monotonic() - started > 60 * options.minutes:
            break
        counts["seeds"] += 1
        try:
            check(seed, counts)
        except Failure as failure:
            counts["failures"] += 1
            print(f"seed {seed}: {failure}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.pto").write_text(failure.text)
        except Exception:
            print(f"seed {seed} breaks the test itself", flush=True)
            raise
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    scarce = [name for name, share in least.items() if counts[name] < share * counts["seeds"]]
    if counts["failures"]:
        sys.exit("to get a seed's input, pass --first SEED --count 1 --keep DIRECTORY")
    if scarce and counts["seeds"] >= 30:
        sys.exit(f"too few {', '.join(scarce)}")
