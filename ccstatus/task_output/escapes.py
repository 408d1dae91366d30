"""Reduces a line that was meant for a terminal to the text that it would leave there."""

import re

from ccstatus.model import text

_TO_FIRST_COLUMN = re.compile(r"\r|\x1b\[[01]?G")
# Each form may also stop at the end of the line, since the rest may not be written yet.
_SEQUENCE = re.compile(
    r"""
      (?: \x1b\[ | \x9b ) [0-?]* [ -/]* (?: [@-~] | $ )           # colours and cursor movements
    | (?: \x1b[\]PX^_k] | [\x90\x98\x9d-\x9f] ) [^\a\x1b\x9c]*    # titles, links and other strings
    | \x1b [ -/]* (?: [0-~] | $ )                                 # the rest, and the end of a string
    """,
    re.VERBOSE,
)


def plain(line: str) -> str:
    """Of a progress bar, the last state. No control character is left but the tab."""
    if line.isprintable():
        return line
    states = (_SEQUENCE.sub("", state) for state in reversed(_TO_FIRST_COLUMN.split(line)))
    last = _without_backspaces(next(filter(None, states), ""))
    return "\t".join(map(text.clean, last.split("\t")))


def _without_backspaces(line: str) -> str:
    first, *later = line.split("\b")
    kept = list(first)
    for piece in later:
        kept[-1:] = piece
    return "".join(kept)
