"""Showing the user's own text."""

import re

# Control codes, which a terminal would obey; marks that reverse the line; bytes that are not UTF-8.
UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(line: str) -> str:
    return UNSAFE.sub(lambda found: ascii(found[0]).strip("'"), line)
