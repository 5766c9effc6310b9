"""Prints an input that is N deep in one way. usage: nest.py WAY N"""

import sys

way, n = sys.argv[1], int(sys.argv[2])
header = "func.func @deep(%p: !pto.ptr<i32>, %n: index, %c: i1, %x0: i32) {\n"
store = "pto.store_scalar %x{}, %p[%n] : !pto.ptr<i32>, i32\n"


def function(body):
    return header + body + "return }"


def attribute(value, aliases=""):
    return aliases + "module attributes {test.deep = " + value + "} {}"


def lines(pattern):
    return "".join(pattern.format(k, k + 1) + "\n" for k in range(n))


ways = {
    "loops": lambda: function(
        lines("scf.for %i{0} = %n to %n step %n {{") + store.format(0) + "}" * n
    ),
    "generic": lambda: function(
        '"scf.if"(%c) ({\n' * n + store.format(0) + "scf.yield }, {}) : (i1) -> ()\n" * n
    ),
    "chain": lambda: function(lines("%x{1} = arith.xori %x{0}, %x0 : i32") + store.format(n)),
    "arrays": lambda: attribute("[" * n + "]" * n),
    "types": lambda: attribute("tuple<() -> " * n + "i1" + ">" * n),
    "locations": lambda: attribute("loc(" + '"a"(' * n + '"b"' + ")" * n + ")"),
    "aliases": lambda: attribute(f"#a{n}", "#a0 = 1\n" + lines("#a{1} = [#a{0}]")),
    "doubling": lambda: attribute(f"#a{n}", "#a0 = [1]\n" + lines("#a{1} = [#a{0}, #a{0}]")),
    "digits": lambda: attribute("9" * n),
    "results": lambda: function(f"%y = arith.addi %z#{n}, %x0 : i32\n"),
    "signs": lambda: attribute("affine_map<(d) -> (" + "-" * n + "d)>"),
    "quoted": lambda: attribute('"\\"' + "[{" * n + '" // ' + "[{" * n + "\n"),
}
print(ways[way]())
