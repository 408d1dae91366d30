"""What the person has done about a session: seen its finished turn, or snoozed its alert."""

from __future__ import annotations

import os

from ccstatus import store
from ccstatus.model import fields
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Json, Session, Snapshot
    from ccstatus.reading.scan import Scan

UNSEEN_MS = 30 * 60_000
_FOLDER = "marks"
_VERSION_1_IDENTITY = ("host", "agent", "id", "pid")


def see(session: Session) -> None:
    """Records that the session's finished turn was seen. Raises OSError."""
    _put(session, {"mark": "seen", "turn": session["since"], "until": session["since"] + UNSEEN_MS})


def snooze(session: Session, until: int) -> None:
    """Raises OSError."""
    _put(session, {"mark": "snooze", "until": until})


def see_pane(snapshot: Snapshot, pane_id: str) -> bool:
    """Records as seen what finished in a pane of the tmux server that runs us. True if there was any."""
    socket = process.tmux_socket(os.environ.get("TMUX", ""))
    in_view = [s for s in snapshot["sessions"] if s["unseen"] and _is_in_pane(s, socket, pane_id)]
    try:
        for session in in_view:
            see(session)
    except OSError:
        return False
    return bool(in_view)


def apply(scan: Scan, sessions: list[Session], first_run: int) -> None:
    """Sets each session's `unseen` and `snoozed_until`."""
    entries = store.current(scan, _FOLDER)
    _migrate(entries, sessions)
    for session in sessions:
        seen_turn = fields.number(entries.get(_name(session, "seen"), {}), "turn")
        fades = session["since"] + UNSEEN_MS
        if session["since"] < first_run or session["since"] == seen_turn or scan.now >= fades:
            session["unseen"] = False
        if session["unseen"]:
            scan.expire_at(fades)
        if snoozed := entries.get(_name(session, "snooze")):
            session["snoozed_until"] = fields.number(snoozed, "until")


def _is_in_pane(session: Session, socket: str | None, pane_id: str) -> bool:
    pane = session["pane"]
    if session["host"] or not pane or pane["id"] != pane_id:
        return False
    return pane["socket"] == socket or None in (pane["socket"], socket)


def _migrate(entries: dict[str, Json], sessions: list[Session]) -> None:
    """Renames the entries of version 1, which know their session by its id and pid, after its key."""
    for name, entry in list(entries.items()):
        for session in sessions:
            if "id" in entry and all(entry.get(f) == session.get(f) for f in _VERSION_1_IDENTITY):
                kept: Json = {field: entry[field] for field in ("mark", "turn", "until") if field in entry}
                if entries.setdefault(_name(session, entry.get("mark")), kept) is not kept:
                    continue
                try:
                    _put(session, kept)
                    store.remove(name)
                except OSError:
                    pass  # it still counts, and the next scan tries again


def _name(session: Session, mark: object) -> str:
    return f"{_FOLDER}/{session['key']}-{'snooze' if mark == 'snooze' else 'seen'}"


def _put(session: Session, entry: Json) -> None:
    store.put(_name(session, entry.get("mark")), {**entry, "owner": store.owner(session)})
