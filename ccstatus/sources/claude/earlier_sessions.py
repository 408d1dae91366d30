"""Finds the sessions that a process had while nobody watched, whose tasks may still run.

The prompt history tells when a session was left, and every reply has the id that its process began with.
"""

import itertools
import os
from collections.abc import Container, Iterator
from typing import NamedTuple

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.model.schema import Json
from ccstatus.probes import Stamp
from ccstatus.reading import jsonl
from ccstatus.reading.scan import FOREVER
from ccstatus.sources.claude import stays
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.stays import Stay
from ccstatus.sources.claude.transcript import agents, last_turn

_LAST_RECORD_MS = 60_000  # a session that is left gets a last record within this time
_LAST_LINES = 50
_LATE_RECORD_MS = 1000  # an agent may write on for a moment in the session that is left
_MOVE_MS = 5000  # from typing such a command to the change of session
_MOVES = ("/clear", "/new", "/reset", "/branch", "/fork", "/resume", "/continue")


class Move(NamedTuple):
    """A command that some process got, to change its session."""

    at: int
    left: str
    argument: str  # such as the id to resume


def sent_to_background(project: str, entry: Entry) -> str | None:
    """The id of the session that was sent to the background to become this one."""
    for path, stamp in agents.changed_transcripts(project, entry["started_at"] - _LAST_RECORD_MS).items():
        for line in itertools.islice(jsonl.lines_backward(path, stamp[probes.SIZE]), _LAST_LINES):
            records = jsonl.parse(line) if b'"continued-in"' in line else []
            if any(record.get("continuedInSessionId") == entry["session_id"] for record in records):
                return session_id(path)
    return None


def moves_since(root: str, since: int) -> Iterator[Move]:
    history = f"{root}/history.jsonl"
    stamp = probes.peek(history)
    for record in jsonl.backward(history, stamp[probes.SIZE] if stamp else 0, b'"/'):
        at = fields.number(record, "timestamp")
        if at < since - _MOVE_MS:
            return
        command, _, argument = fields.text(record, "display").partition(" ")
        if command in _MOVES:
            yield Move(at, _id_in(record, "sessionId"), argument.strip())


def trace(
    changed: dict[str, Stamp], moves: list[Move], taken: Container[str], since: int, until: int
) -> Iterator[Stay]:
    """A process's stays between two times, last first. Each began when the one before it ended.

    `changed` are the transcripts written since then, and `taken` the sessions that other processes are in.
    """
    paths = {session_id(path): path for path in changed}
    free = {path: stamp for path, stamp in changed.items() if session_id(path) not in taken}
    while until > since and (session := _typed_in(moves, until) or _last_written_at(free, until)):
        arrivals = [move.at for move in moves if move.argument == session]
        if path := paths.get(session):
            arrivals.append(_created_at(path, changed[path]))
            free.pop(path, None)
        came_at = max([since, *(at for at in arrivals if at < until)])
        known = stays.TRACED if any(arrivals) else stays.INFERRED
        yield stays.stay(session, came_at, until + _LATE_RECORD_MS, known)
        until = came_at


def leads_back(traced: list[Stay], since: int, session: str) -> bool:
    """Whether a trace is sure of every stay back to that time, and ends in that session if one is given."""
    if not traced or any(stay["known"] != stays.TRACED for stay in traced):
        return False
    return traced[-1]["since"] == since and session in ("", traced[-1]["session"])


def _typed_in(moves: list[Move], switched_at: int) -> str:
    """The session in which the command for a change of session was typed, if the history has it."""
    just_before = [move for move in moves if 0 <= switched_at - move.at <= _MOVE_MS]
    return max(just_before).left if just_before else ""


def _last_written_at(changed: dict[str, Stamp], switched_at: int) -> str:
    """The session whose transcript ends at that time. Leaving a session writes a record without a time."""
    for path in sorted(changed, key=lambda path: abs(probes.modified_ms(changed[path]) - switched_at)):
        stamp = changed[path]
        if not -probes.FILE_CLOCK_MS <= probes.modified_ms(stamp) - switched_at <= _LAST_RECORD_MS:
            continue
        if last_turn.last_record_at(path, stamp[probes.SIZE]) <= switched_at + probes.FILE_CLOCK_MS:
            return session_id(path)
    return ""


def _created_at(path: str, stamp: Stamp) -> int:
    """When a session began, by the record that it got when it was left. 0 if it has none."""
    records = jsonl.backward(path, stamp[probes.SIZE], b'"cost-state"')
    return next((fields.number(each, "startTime") for each in records if each.get("type") == "cost-state"), 0)


def last_writer(path: str, stamp: Stamp, since: int, until: int = FOREVER) -> str | None:
    """The first id that the last reply in that time names. None if there is no reply, "" if it names none."""
    for record in jsonl.backward(path, stamp[probes.SIZE], b'"assistant"'):
        is_synthetic = fields.child(record, "message").get("model") == "<synthetic>"
        if record.get("type") == "assistant" and not is_synthetic and fields.timestamp(record) <= until:
            return _id_in(record, "session_id") if fields.timestamp(record) >= since else None
    return None


def guess_first_id(changed: dict[str, Stamp], traced: list[Stay]) -> str:
    """A process's first id, from a reply in one of its earlier stays."""
    paths = {session_id(path): path for path in changed}
    for stay in traced:
        path = paths.get(stay["session"])
        if path and (writer := last_writer(path, changed[path], stay["since"], stay["until"])):
            return writer
    return ""


def used_by(first_id: str, outputs: str, changed: dict[str, Stamp], since: int) -> list[str]:
    """The sessions in which the process that began with this id has left a reply or an agent since then."""
    return [
        session_id(path) for path, stamp in changed.items() if _is_used(path, stamp, first_id, outputs, since)
    ]


def _is_used(path: str, stamp: Stamp, first_id: str, outputs: str, since: int) -> bool:
    marked = jsonl.backward(path, stamp[probes.SIZE], first_id.encode())
    record = next((record for record in marked if record.get("session_id") == first_id), {})
    if fields.timestamp(record) >= max(since, 1):
        return True
    if last_writer(path, stamp, since):
        return False  # two processes can share a `tasks` folder, so a reply is the better proof
    files = agents.changed_transcripts(agents.folder_of(path), since)
    return any(os.path.lexists(f"{outputs}/{agents.id_of(file)}.output") for file in files)


def _id_in(record: Json, field: str) -> str:
    return text.label(fields.text(record, field)).replace("/", "")


def session_id(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")
