"""What a check has to say. Only a fault changes the exit status."""

from typing import Literal, NamedTuple

REPORT_IT = "If it stays, report a bug with this output."


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]
    fact: str
    advice: str = ""


def ok(fact: str) -> Finding:
    return Finding("ok", fact)


def note(fact: str, advice: str) -> Finding:
    return Finding("note", fact, advice)


def fault(fact: str, advice: str) -> Finding:
    return Finding("FAULT", fact, advice)
