"""What the person has done about a session: seen its finished turn, or snoozed its alert."""

from __future__ import annotations

import os

from ccstatus import probes, store
from ccstatus.model import fields, limits
from ccstatus.reading import jsonl
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Json, Session, Snapshot
    from ccstatus.reading.scan import Scan

UNSEEN_MS = 30 * 60_000


def first_run(directory: str, now: int) -> int:
    """When ccstatus first ran, which outlasts the state file."""
    try:
        content = probes.read_start(f"{directory}/first-run.json", limits.SMALL_FILE_BYTES)
        return fields.number(jsonl.parse_file(content), "at") or now
    except (OSError, ValueError):
        try:
            store.write(directory, "first-run", {"at": now})
        except OSError:
            pass  # then every run is the first, and nothing counts as news
        return now


def see(directory: str, session: Session) -> None:
    """Marks the session's finished turn as seen."""
    _write(directory, session, {"mark": "seen", "turn": session["since"]}, session["since"] + UNSEEN_MS)


def snooze(directory: str, session: Session, until: int) -> None:
    _write(directory, session, {"mark": "snooze"}, until)


def see_pane(directory: str, snapshot: Snapshot, pane_id: str) -> bool:
    """Marks what finished in a pane of the tmux server that runs us. True if there was any."""
    socket = process.tmux_socket(os.environ.get("TMUX", ""))
    in_view = [
        session
        for session in snapshot["sessions"]
        if session["unseen"] and not session["host"] and (pane := session["pane"]) and pane["id"] == pane_id
        if pane["socket"] == socket or None in (pane["socket"], socket)
    ]
    try:
        for session in in_view:
            see(directory, session)
    except OSError:
        return False
    return bool(in_view)


def apply(scan: Scan, sessions: list[Session], first_run: int) -> None:
    """Sets `unseen` and `snoozed_until`, and removes the marks of processes that have ended."""
    marks: dict[str, Json] = {}
    for path, note in store.current(scan, f"{scan.directory}/marks").items():
        if note.get("machine") == os.uname().nodename and not scan.lives(fields.number(note, "pid")):
            store.remove(path)
        else:
            marks[_subject(note, note.get("mark"))] = note
    for session in sessions:
        fades = session["since"] + UNSEEN_MS
        seen = fields.number(marks.get(_subject(session, "seen"), {}), "turn")
        session["unseen"] &= first_run <= session["since"] != seen and scan.now < fades
        if session["unseen"]:
            scan.expire_at(fades)
        if snoozed := marks.get(_subject(session, "snooze")):
            session["snoozed_until"] = fields.number(snoozed, "until")


def _subject(about: Session | Json, mark: object) -> str:
    return repr((mark, about.get("host"), about.get("agent"), about.get("id")))


def _write(directory: str, session: Session, mark: Json, until: int) -> None:
    about = {"host": session["host"], "agent": session["agent"], "id": session["id"], "pid": session["pid"]}
    machine = None if session["host"] else os.uname().nodename  # where the pid means something
    name = store.name_for(_subject(session, mark["mark"]))
    store.write(f"{directory}/marks", name, {**mark, **about, "machine": machine, "until": until})
