"""Fails if too many statements are verbatim: count_verbatim.py PERCENT < EMITC

A statement is an op in a function, other than a marker, a literal, a terminator or a part of an
expression.
"""

import re
import sys

OP = re.compile(r"( {4,})(?:%\S+ = )?(?:emitc\.)?(\w+)")
NOT_STATEMENTS = {"literal", "yield", "return", "case", "default"}


def main():
    statements, expression = [], None
    for line in sys.stdin:
        match = OP.match(line)
        if not match or (expression and len(match[1]) > expression):
            continue
        expression = len(match[1]) if match[2] == "expression" else None
        if match[2] not in NOT_STATEMENTS and "/* PTOAS_" not in line:
            statements.append(match[2])
    count = statements.count("verbatim")
    print(count, "of", len(statements), "statements are verbatim")
    sys.exit(not statements or 100 * count > int(sys.argv[1]) * len(statements))


if __name__ == "__main__":
    main()
