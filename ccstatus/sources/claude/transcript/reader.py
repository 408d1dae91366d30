"""Follows one process through all its files: the transcripts of its sessions, subagents and workflows."""

from __future__ import annotations

from ccstatus.model import fields
from ccstatus.reading import cursors
from ccstatus.sources.claude.transcript import agent_files, task_events, task_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypedDict

    from ccstatus.model.schema import Json
    from ccstatus.reading.cursors import Cursor
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.transcript.agent_files import AgentFile
    from ccstatus.sources.claude.transcript.task_table import Table

    class Transcript(TypedDict):
        path: str | None
        since: int  # earlier starts in it are not this process's
        done: bool  # the process has left it, and it was read to its end

    class Reading(TypedDict):
        key: tuple[str, ...]  # begins the keys of its cursors
        since: int
        transcripts: dict[str, Transcript]  # by session id; the last is the current one
        agent_files: dict[str, AgentFile]  # by path
        listings: dict[str, tuple[object, int]]  # folder -> its stamp and the time when it was listed
        table: Table


_JOURNAL_MARKERS = cursors.any_of(b'"agentId"')
_REMEMBERED_SESSIONS = 20


def new(key: tuple[str, ...], since: int) -> Reading:
    return {
        "key": key,
        "since": since,
        "transcripts": {},
        "agent_files": {},
        "listings": {},
        "table": task_table.new(since),
    }


def enter(reading: Reading, session_id: str, since: int = 0) -> Transcript:
    """Makes a session the process's current one."""
    transcripts = reading["transcripts"]
    transcript = transcripts.pop(session_id, None) or {"path": None, "since": since, "done": False}
    transcript["done"] = False
    transcripts[session_id] = transcript
    if len(transcripts) > _REMEMBERED_SESSIONS:
        del transcripts[list(transcripts)[1]]  # the first one names the folder of the tasks' output
    return transcript


def current_path(reading: Reading) -> str | None:
    return next(reversed(reading["transcripts"].values()))["path"]


def current_cursor(scan: Scan, reading: Reading) -> Cursor | None:
    return scan.cursors.get((*reading["key"], next(reversed(reading["transcripts"]))))


def restart(scan: Scan, reading: Reading) -> None:
    """Forgets all that was read, but not where to read."""
    scan.forget_cursors(*reading["key"])
    reading["table"], reading["agent_files"], reading["listings"] = task_table.new(reading["since"]), {}, {}
    for transcript in reading["transcripts"].values():
        transcript["done"] = False


def advance(scan: Scan, reading: Reading, *, agents_may_run: bool = True) -> bool:
    """Reads what is new into the table. False if time ran out first."""
    if scan.is_ahead(reading["table"]["horizon"]):
        reading["table"]["horizon"] = reading["table"]["forgotten_until"] = reading["since"] = 0
    try:
        caught_up = _read_all(scan, reading)
    except cursors.Rewritten:
        restart(scan, reading)
        caught_up = _read_all(scan, reading)
    if caught_up:
        task_table.settle(reading["table"])
        for transcript in list(reading["transcripts"].values())[:-1]:
            transcript["done"] = True
        agent_files.retire(scan, reading, agents_may_run)
    return caught_up


def _read_all(scan: Scan, reading: Reading) -> bool:
    """Agents' files come first: starts are there whose ends are in the session's file."""
    agent_files.find(scan, reading)
    while True:
        known = len(reading["agent_files"])
        files = list(_files(scan, reading))  # asks for every cursor, so that none is lost if time runs out
        began_a_file = False
        for cursor, agent_file, since in files:
            if began_a_file and not scan.has_budget():
                scan.catching_up = True
                return False
            began_a_file = began_a_file or cursor["behind"]
            for offset, record in scan.read(cursor):
                _enter_record(scan, reading["table"], record, agent_file, since, (cursor["path"], offset))
            if cursor["behind"]:
                return False
        agent_files.find(scan, reading)
        if len(reading["agent_files"]) == known:
            return True


def _files(scan: Scan, reading: Reading) -> Iterator[tuple[Cursor, AgentFile | None, int]]:
    for path, agent_file in sorted(reading["agent_files"].items(), key=lambda item: not item[1]["agent"]):
        markers = task_events.WORKFLOW_AGENT_MARKERS if agent_file["workflow"] else task_events.MARKERS
        yield (
            scan.cursor((*reading["key"], path), path, markers if agent_file["agent"] else _JOURNAL_MARKERS),
            agent_file,
            0,
        )
    for id, transcript in reading["transcripts"].items():
        if transcript["path"] and not transcript["done"]:
            yield (
                scan.cursor((*reading["key"], id), transcript["path"], task_events.MARKERS),
                None,
                transcript["since"],
            )


def _enter_record(
    scan: Scan, table: Table, record: Json, agent_file: AgentFile | None, since: int, place: tuple[str, int]
) -> None:
    at = fields.timestamp(record) or scan.now
    owner, workflow = (agent_file["agent"], agent_file["workflow"]) if agent_file else ("", "")
    if agent_file and not owner:
        if record.get("type") != "started":
            task_table.close(table, fields.text(record, "agentId"), "completed", at)
        return
    for event in task_events.in_record(record, at, in_workflow=bool(workflow)):
        if event["event"] == "end":
            task_table.end(table, event)
        elif event["at"] >= since:
            task_table.start(table, event, owner, workflow, place)
