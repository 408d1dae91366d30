"""How far the transcripts have been read, and what a source could not read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ccstatus import probes
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import REPORT_IT, Finding, fault, note, ok
from ccstatus.model import limits
from ccstatus.render import words

if TYPE_CHECKING:
    from ccstatus.reading.cursors import Cursor


_IN_OTHER_SECTIONS = ("settings", "remotes")


def check(examination: Examination) -> Iterator[Finding]:
    snapshot, cursors = examination.result["snapshot"], examination.outcome.state["cursors"].values()
    read = sum(cursor["offset"] for cursor in cursors)
    fact = f"{words.plural(len(cursors), 'transcript')} followed, {_size(read)} read"
    if snapshot["catching_up"]:
        advice = "Wait: each refresh reads some more. Alerts are on time meanwhile, but tasks may be missing."
        yield note(f"{fact}, {_size(sum(map(_backlog, cursors)))} to go", advice)
    else:
        yield ok(f"{fact}, no backlog")
    for problem in examination.result["problems"]:
        if problem["source"] in _IN_OTHER_SECTIONS:
            continue
        fact = f"{problem['subject']}: {problem['text']}"  # without its quote, which may be a title
        if problem["level"] == "fault":
            yield fault(fact, f"If a file is named, make it readable or correct what writes it. {REPORT_IT}")
        else:
            yield note(fact, "Nothing, unless a session looks wrong.")


def _backlog(cursor: Cursor) -> int:
    stamp = probes.peek(cursor["path"])
    return max(0, stamp[probes.SIZE] - cursor["offset"]) if stamp else 0


def _size(count: int) -> str:
    return f"{count / limits.MIB:.1f} MiB"
