"""Follows one process through all its files: the transcripts of its sessions, subagents and workflows."""

from __future__ import annotations

from ccstatus.model import fields
from ccstatus.reading import cursors
from ccstatus.sources.claude import events, ledger, side_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypedDict

    from ccstatus.model.schema import Json
    from ccstatus.reading.cursors import Cursor
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.ledger import Ledger
    from ccstatus.sources.claude.side_files import SideFile

    class Transcript(TypedDict):
        path: str | None
        since: int  # earlier starts in it are not this process's
        done: bool  # the process has left it, and it was read to its end

    class Track(TypedDict):
        key: tuple[str, ...]  # begins the keys of its cursors
        since: int
        transcripts: dict[str, Transcript]  # by session id; the last is the current one
        side_files: dict[str, SideFile]  # by path
        listings: dict[str, tuple[object, int]]  # folder -> its stamp and the time when it was listed
        ledger: Ledger


_JOURNAL_MARKERS = cursors.any_of(b'"agentId"')
_REMEMBERED_SESSIONS = 20


def new(key: tuple[str, ...], since: int) -> Track:
    return {
        "key": key,
        "since": since,
        "transcripts": {},
        "side_files": {},
        "listings": {},
        "ledger": ledger.new(since),
    }


def enter(track: Track, session_id: str, since: int = 0) -> Transcript:
    """Makes a session the process's current one."""
    transcripts = track["transcripts"]
    transcript = transcripts.pop(session_id, None) or {"path": None, "since": since, "done": False}
    transcript["done"] = False
    transcripts[session_id] = transcript
    if len(transcripts) > _REMEMBERED_SESSIONS:
        del transcripts[list(transcripts)[1]]  # the first one names the folder of the tasks' output
    return transcript


def current_path(track: Track) -> str | None:
    return next(reversed(track["transcripts"].values()))["path"]


def current_cursor(scan: Scan, track: Track) -> Cursor | None:
    return scan.cursors.get((*track["key"], next(reversed(track["transcripts"]))))


def restart(scan: Scan, track: Track) -> None:
    """Forgets all that was read, but not where to read."""
    scan.forget_cursors(*track["key"])
    track["ledger"], track["side_files"], track["listings"] = ledger.new(track["since"]), {}, {}
    for transcript in track["transcripts"].values():
        transcript["done"] = False


def advance(scan: Scan, track: Track, *, agents_may_run: bool = True) -> bool:
    """Reads what is new into the ledger. False if time ran out first."""
    if scan.is_ahead(track["ledger"]["horizon"]):
        track["ledger"]["horizon"] = track["ledger"]["forgotten_until"] = track["since"] = 0
    try:
        caught_up = _read_all(scan, track)
    except cursors.Rewritten:
        restart(scan, track)
        caught_up = _read_all(scan, track)
    if caught_up:
        ledger.settle(track["ledger"])
        for transcript in list(track["transcripts"].values())[:-1]:
            transcript["done"] = True
        side_files.retire(scan, track, agents_may_run)
    return caught_up


def _read_all(scan: Scan, track: Track) -> bool:
    """Agents' files come first: starts are there whose ends are in the session's file."""
    side_files.find(scan, track)
    while True:
        known = len(track["side_files"])
        files = list(_files(scan, track))  # asks for every cursor, so that none is lost if time runs out
        began_a_file = False
        for cursor, side, since in files:
            if began_a_file and not scan.has_budget():
                scan.catching_up = True
                return False
            began_a_file = began_a_file or cursor["behind"]
            for offset, record in scan.read(cursor):
                _enter_record(scan, track["ledger"], record, side, since, (cursor["path"], offset))
            if cursor["behind"]:
                return False
        side_files.find(scan, track)
        if len(track["side_files"]) == known:
            return True


def _files(scan: Scan, track: Track) -> Iterator[tuple[Cursor, SideFile | None, int]]:
    for path, side in sorted(track["side_files"].items(), key=lambda item: not item[1]["agent"]):
        markers = events.WORKFLOW_AGENT_MARKERS if side["workflow"] else events.MARKERS
        yield (
            scan.cursor((*track["key"], path), path, markers if side["agent"] else _JOURNAL_MARKERS),
            side,
            0,
        )
    for id, transcript in track["transcripts"].items():
        if transcript["path"] and not transcript["done"]:
            yield (
                scan.cursor((*track["key"], id), transcript["path"], events.MARKERS),
                None,
                transcript["since"],
            )


def _enter_record(
    scan: Scan, book: Ledger, record: Json, side: SideFile | None, since: int, place: tuple[str, int]
) -> None:
    at = fields.timestamp(record) or scan.now
    owner, workflow = (side["agent"], side["workflow"]) if side else ("", "")
    if side and not owner:
        if record.get("type") != "started":
            ledger.close(book, fields.text(record, "agentId"), "completed", at)
        return
    for event in events.in_record(record, at, in_workflow=bool(workflow)):
        if event["event"] == "end":
            ledger.end(book, event)
        elif event["at"] >= since:
            ledger.start(book, event, owner, workflow, place)
