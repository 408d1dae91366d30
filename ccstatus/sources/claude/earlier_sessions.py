"""Finds the sessions that a process had while nobody watched, whose tasks may still run.

The prompt history tells when a session was left, and every reply has the id that its process began with.
"""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.model.schema import Json
from ccstatus.reading import jsonl
from ccstatus.reading.scan import FOREVER
from ccstatus.sources.claude import locate, stays
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.stays import Stay
from ccstatus.sources.claude.transcript import agents
from ccstatus.system import files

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


def sent_to_background(entry: Entry) -> str | None:
    """The id of the session that was sent to the background to become this one."""
    changed = agents.changed_transcripts(locate.project(entry), entry.started_at - _LAST_RECORD_MS)
    for path in changed:
        for line in itertools.islice(jsonl.lines_backward(path), _LAST_LINES):
            records = jsonl.parse(line) if b'"continued-in"' in line else []
            if any(record.get("continuedInSessionId") == entry.session_id for record in records):
                return _session_id(path)
    return None


class Gap:
    """The time in which a process went unseen, and the transcripts and commands from then on."""

    def __init__(self, root: str, projects: Iterable[str], since: int, until: int) -> None:
        self._since = since
        self._until = until
        self._moves = list(_moves_since(root, since))
        changed = (
            path for project in sorted(projects) for path in agents.changed_transcripts(project, since)
        )
        self.paths = {_session_id(path): path for path in changed}

    def trace(self, taken: set[str]) -> Iterator[Stay]:
        """The stays, last first: each began when the one before it ended. Others are in `taken`."""
        until = self._until
        while until > self._since and (session := self._typed_in(until) or self._ending_at(until, taken)):
            taken.add(session)
            arrivals = [move.at for move in self._moves if move.argument == session]
            last_records = jsonl.backward(self.paths.get(session, ""), b'"cost-state"')  # written on leaving
            arrivals.append(next(filter(None, (fields.number(r, "startTime") for r in last_records)), 0))
            came_at = max([self._since, *(at for at in arrivals if at < until)])
            known = stays.TRACED if any(arrivals) else stays.INFERRED
            yield stays.stay(session, came_at, until + _LATE_RECORD_MS, known)
            until = came_at

    def is_bridged(self, traced: list[Stay], began_in: str) -> bool:
        """Whether a trace is sure of the whole gap, and leads to that session if one is given."""
        if not traced or any(stay["known"] != stays.TRACED for stay in traced):
            return False
        return traced[-1]["since"] == self._since and began_in in ("", traced[-1]["session"])

    def writer_in(self, traced: list[Stay]) -> str:
        """The process's first id, from a reply in one of its stays."""
        writers = (last_writer(self.paths.get(s["session"], ""), s["since"], s["until"]) for s in traced)
        return next(filter(None, writers), "")

    def used_by(self, first_id: str, outputs: str) -> Iterator[str]:
        """The sessions in which the process that began with this id has left a reply or an agent."""
        for session, path in self.paths.items():
            marked = jsonl.backward(path, first_id.encode())
            record = next((record for record in marked if record.get("session_id") == first_id), {})
            if fields.timestamp(record) >= max(self._since, 1):
                yield session
            elif not last_writer(path, self._since):  # another's reply outweighs a shared folder
                of_agents = agents.changed_transcripts(agents.folder_of(path), self._since)
                if any(os.path.lexists(f"{outputs}/{agents.id_of(file)}.output") for file in of_agents):
                    yield session

    def _typed_in(self, switched_at: int) -> str:
        """The session in which the command for a change of session was typed, if the history has it."""
        just_before = [move for move in self._moves if 0 <= switched_at - move.at <= _MOVE_MS]
        return max(just_before).left if just_before else ""

    def _ending_at(self, switched_at: int, taken: set[str]) -> str:
        """The session whose transcript ends at that time. Leaving one writes a record without a time."""
        delays = {id: files.modified_at(path) - switched_at for id, path in self.paths.items()}
        for session in sorted(delays.keys() - taken, key=lambda id: (abs(delays[id]), id)):
            is_near = -probes.FILE_CLOCK_MS <= delays[session] <= _LAST_RECORD_MS
            if is_near and jsonl.last_record_at(self.paths[session]) <= switched_at + probes.FILE_CLOCK_MS:
                return session
        return ""


def last_writer(path: str, since: int, until: int = FOREVER) -> str | None:
    """The first id that the last reply in that time names. None if there is no reply, "" if it names none."""
    for record in jsonl.backward(path, b'"assistant"'):
        is_synthetic = fields.child(record, "message").get("model") == "<synthetic>"
        if record.get("type") == "assistant" and not is_synthetic and fields.timestamp(record) <= until:
            return _id_in(record, "session_id") if fields.timestamp(record) >= since else None
    return None


def _moves_since(root: str, since: int) -> Iterator[Move]:
    for record in jsonl.backward(f"{root}/history.jsonl", b'"/'):
        at = fields.number(record, "timestamp")
        if at < since - _MOVE_MS:
            return
        command, _, argument = fields.text(record, "display").partition(" ")
        if command in _MOVES:
            yield Move(at, _id_in(record, "sessionId"), argument.strip())


def _id_in(record: Json, field: str) -> str:
    return text.label(fields.text(record, field)).replace("/", "")


def _session_id(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")
