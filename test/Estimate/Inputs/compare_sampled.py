"""Requires a kernel to be sampled, and its total to be within 3% of that of the full run."""

import re
import subprocess
import sys


def estimate(*flags):
    command = ["ptoas", "-o", "/dev/null", "--estimate", "--enable-insert-sync", *sys.argv[1:]]
    text = subprocess.check_output([*command, *flags], text=True)
    return int(re.search(r"total: (\d+)", text)[1]), "does not settle" in text


(sampled, is_stated), (full, _) = estimate(), estimate("--extrapolate=false")
assert is_stated, "the kernel was not sampled"
assert abs(sampled - full) <= 0.03 * full, f"{sampled} cycles, where the full run takes {full}"
