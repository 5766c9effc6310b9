"""Does in the current folder what a page's fenced blocks tell its reader to.

usage: follow_guide.py PAGE

  ```LANGUAGE file=NAME   is saved as NAME.
  ```diff file=NAME       is applied to NAME. `@@` separates hunks; each must fit one place.
  ```sh                   is run, and must succeed; with `fails` it must not.
  ```text                 must follow a command. Its lines must be among those that the command
                          printed, in order. `...` stands for any text, and blanks for any blanks.

Any other block is an error, so that none goes untested.
"""

import re
import subprocess
import sys
from pathlib import Path


def patch(path, diff):
    text = "\n" + path.read_text()
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("\n" + "".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert text.count(old) == 1, f"{path} has this {text.count(old)} times:{old}"
        text = text.replace(old, new)
    path.write_text(text[1:])


def run(command, fails):
    done = subprocess.run(
        ["sh", "-ec", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    print(f"$ {command}{done.stdout}")
    assert bool(done.returncode) == fails, f"it exited with {done.returncode}"
    return done.stdout


def expect(shown, printed):
    rest = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        assert any(re.fullmatch(pattern, each) for each in rest), f"it did not print: {line}"


printed = None
commands = 0
for info, body in re.findall(r"^```(.*)\n((?s:.*?))^```$", Path(sys.argv[1]).read_text(), re.M):
    language, _, name = info.partition(" file=")
    before, printed = printed, None
    if name and language == "diff":
        patch(Path(name), body)
    elif name:
        Path(name).write_text(body)
    elif info in ("sh", "sh fails"):
        printed = run(body, fails=info != "sh")
        commands += 1
    else:
        assert info == "text" and before is not None, f"nothing tests this block:\n{body}"
        expect(body, before)
assert commands, "the page has no commands"
