"""What the person has done about a session: seen its news, or snoozed its alert.

Its news is a finished turn, an error or a failed task.
"""

import os

from ccstatus import probes, store
from ccstatus.model import fields, sessions
from ccstatus.model.schema import Json, Session, Snapshot
from ccstatus.reading.scan import Scan
from ccstatus.system import process

UNSEEN_MS = 30 * 60_000  # how long news stays where a visit cannot be told
_KEPT_MS = 365 * 24 * 3600_000  # for an entry that is meant to end with its owner
_KEPT_WITHOUT_OWNER_MS = 30 * 24 * 3600_000
_FOLLOW_UP_MS = 2 * 3600_000  # a later turn, such as a nightly job's, is no sequel to this one
_MARKS = "marks"
_VIEWERS = "viewers"  # one entry for each tmux server whose bar says which pane is in view
_VERSION_1_IDENTITY = ("host", "agent", "id", "pid")


def see(session: Session) -> None:
    """Records that the person has seen all of a session's news. Raises OSError."""
    _put(session, _seen_entry(session))


def snooze(session: Session, until: int) -> None:
    """Raises OSError."""
    _put(session, {"mark": "snooze", "until": until})


def see_pane(snapshot: Snapshot, pane_id: str) -> bool:
    """Records that a pane of our own tmux server is in view, or none. True if that changed the store."""
    variable = os.environ.get("TMUX", "")
    socket = process.tmux_socket(variable)
    in_view = [s for s in snapshot["sessions"] if _has_news(s) and sessions.is_in_pane(s, socket, pane_id)]
    try:
        for session in in_view:
            see(session)
        return _add_viewer(variable) or bool(in_view)
    except OSError:
        return False


def apply(scan: Scan, found: list[Session], first_run: int, in_view: set[str]) -> None:
    """Clears the news that is seen, old or not due yet, and sets the snoozes. `in_view` holds keys."""
    entries = store.current(scan, _MARKS)
    viewers = store.current(scan, _VIEWERS)
    _migrate(entries, found)
    for session in found:
        viewer = viewers.get(_viewer_name(session["pane"]["socket"]), {}) if session["pane"] else {}
        _clear_old(scan, session, first_run, fields.number(viewer, "since"))
        _clear_seen(scan, session, entries.get(_name(session, "seen"), {}))
        if session["key"] in in_view and _has_news(session):
            _clear_seen(scan, session, _seen_entry(session))
            _try_to_put(session, _seen_entry(session))
        if session["unseen"] and _goes_on_by_itself(scan, session):
            session["unseen"] = False
        if snoozed := entries.get(_name(session, "snooze")):
            session["snoozed_until"] = fields.number(snoozed, "until")


def _has_news(session: Session) -> bool:
    has_new_error = session["state"] == "error" and not session["error_seen"]
    return session["unseen"] or has_new_error or bool(sessions.failed_tasks(session))


def _clear_old(scan: Scan, session: Session, first_run: int, viewed_since: int) -> None:
    """Clears news that predates the first run or has faded. `viewed_since` is when its bar began, or 0."""

    def is_recent(moment: int) -> bool:
        fades_at = moment + UNSEEN_MS
        if moment < first_run:
            return False
        if session["host"] or 0 < viewed_since < fades_at:  # a remote lets its own news fade
            return True
        if scan.now < fades_at:
            scan.expire_at(fades_at)
        return scan.now < fades_at

    session["unseen"] = session["unseen"] and is_recent(session["since"])
    for task in sessions.failed_tasks(session):
        task["unseen"] = is_recent(task["ended_at"])


def _clear_seen(scan: Scan, session: Session, seen: Json) -> None:
    for task in sessions.failed_tasks(session):
        task["unseen"] = task["ended_at"] > fields.number(seen, "tasks_until")
    if fields.number(seen, "turn") != session["since"]:
        return
    session["unseen"] = False
    if session["state"] == "error":
        # A limit that has reset is news again, unless it was seen as such.
        has_reset = sessions.limit_has_reset(session, scan.now)
        session["error_seen"] = not has_reset or sessions.limit_has_reset(session, fields.number(seen, "at"))
        if session["resets_at"] and not has_reset:
            scan.expire_at(session["resets_at"] + sessions.RESET_GRACE_MS)


def _goes_on_by_itself(scan: Scan, session: Session) -> bool:
    """Whether another turn will follow without the person, so that this one is not done yet."""
    wakes_at = session["wakes_at"]
    if wakes_at and wakes_at - session["since"] <= _FOLLOW_UP_MS:
        overdue_at = wakes_at + sessions.WAKE_UP_GRACE_MS
        if scan.now < overdue_at:
            scan.expire_at(overdue_at)
            return True
    return any(task["kind"] in sessions.AGENT_KINDS for task in session["tasks"])


def _add_viewer(tmux_variable: str) -> bool:
    """Records that a server reports visits, for as long as it runs. False if that was known."""
    name = _viewer_name(process.tmux_socket(tmux_variable))
    server_pid = process.tmux_server_pid(tmux_variable)
    if not server_pid or os.path.exists(store.path(name)):
        return False
    owner = {"machine": probes.machine(), "pid": server_pid}
    now = probes.now_ms()
    store.put(name, {"owner": owner, "since": now, "until": now + _KEPT_MS})
    return True


def _viewer_name(socket: str | None) -> str:
    return f"{_VIEWERS}/{probes.digest(probes.machine(), socket)}"


def _seen_entry(session: Session) -> Json:
    now = probes.now_ms()
    last_end = max((task["ended_at"] for task in session["ended_tasks"]), default=0)
    kept = _KEPT_MS if store.owner(session) else _KEPT_WITHOUT_OWNER_MS
    return {"mark": "seen", "turn": session["since"], "tasks_until": last_end, "at": now, "until": now + kept}


def _migrate(entries: dict[str, Json], found: list[Session]) -> None:
    """Renames the entries of version 1, which know their session by its id and pid, after its key."""
    by_identity = {repr([session.get(field) for field in _VERSION_1_IDENTITY]): session for session in found}
    for old_name, old in list(entries.items()):
        session = by_identity.get(repr([old.get(field) for field in _VERSION_1_IDENTITY]))
        if not session or _name(session, old.get("mark")) in entries:
            continue
        new: Json = {field: old[field] for field in ("mark", "turn", "until") if field in old}
        if new.get("mark") == "seen":
            # It must not expire as it did, since the turn may no longer fade.
            new = _seen_entry(session) | {"turn": old.get("turn")}
        entries[_name(session, old.get("mark"))] = new
        if _try_to_put(session, new):
            store.remove(old_name)


def _name(session: Session, mark: object) -> str:
    return f"{_MARKS}/{session['key']}-{'snooze' if mark == 'snooze' else 'seen'}"


def _put(session: Session, entry: Json) -> None:
    store.put(_name(session, entry.get("mark")), {**entry, "owner": store.owner(session)})


def _try_to_put(session: Session, entry: Json) -> bool:
    try:
        _put(session, entry)
    except OSError:
        return False  # the entry still counts for this scan
    return True
