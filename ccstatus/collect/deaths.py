"""Remembers the sessions whose process ended in mid-turn, until they are seen or resumed.

A source says that a turn was cut off. That is a death only if the last scan saw the session alive.
"""

import contextlib

from ccstatus import probes, store
from ccstatus.collect import names
from ccstatus.model import fields, sessions
from ccstatus.model.attention import Marks
from ccstatus.model.schema import Json, Session
from ccstatus.reading.scan import Scan
from ccstatus.store import marks
from ccstatus.system import process

_FOLDER = "died"
_KEPT_FIELDS = ("key", "id", "agent", "pid", "cwd", "name", "branch", "pane", "transcript")


def current(
    scan: Scan, live: list[Session], marked: dict[str, Marks], last_alive: list[Session], last_scan: int
) -> list[Session]:
    """The deaths on this machine, with those since the last scan. Removes the seen and the resumed."""
    entries = {}
    for session in last_alive:
        if session["key"] not in scan.cut_off or session["host"]:
            continue
        # Another bar may have noticed the death already, and the person may have seen it there.
        is_known = marked.get(session["key"], Marks()).at > last_scan or store.get(_name(session))
        if not is_known and process.boot_time() <= last_scan:  # a reboot is no death
            twins = [
                other["key"] for other in last_alive if other["id"] == session["id"] and other is not session
            ]
            entries[_name(session)] = _record(session, twins, last_scan, scan.now)
    died = []
    for name, entry in (entries | store.current(scan, _FOLDER)).items():
        if entry.get("machine") != probes.machine():
            continue
        session = _session(scan, entry)
        is_seen = marked.get(session["key"], Marks()).turn == session["since"]
        holders = {other["key"] for other in live if other["id"] == session["id"] and not other["host"]}
        if is_seen or holders.difference(fields.text(entry, "twins").split()):  # another has resumed it
            store.remove(name)
        else:
            died.append(session)
    return died


def _record(session: Session, twins: list[str], alive_at: int, now: int) -> Json:
    """Stores a death. `twins` are the keys of those that had the same session open already."""
    entry: Json = {field: session.get(field) for field in _KEPT_FIELDS}
    entry |= {"short_name": names.storable(session), "alive_at": alive_at, "twins": " ".join(twins)}
    entry |= {"machine": probes.machine(), "since": now, "until": now + marks.KEPT_WITHOUT_OWNER_MS}
    with contextlib.suppress(OSError):  # it still shows until the next scan
        store.put(_name(session), entry)
    return entry


def _session(scan: Scan, entry: Json) -> Session:
    key, agent, id, cwd = (fields.text(entry, field) for field in ("key", "agent", "id", "cwd"))
    pid, since, alive_at = (fields.number(entry, field) for field in ("pid", "since", "alive_at"))
    session = sessions.new_session(key, agent, id, pid, cwd, "error", since)
    session["name"] = fields.text(entry, "name")
    session["short_name"] = fields.text(entry, "short_name")
    session["branch"] = fields.text(entry, "branch") or None
    session["transcript"] = fields.text(entry, "transcript") or None
    pane = fields.child(entry, "pane")
    socket = fields.text(pane, "socket")
    with contextlib.suppress(OSError):
        stamp = scan.stamp(socket)
        is_later_server = stamp and probes.modified_ms(stamp) > alive_at  # it uses the same pane ids again
        if pane and not is_later_server:
            session["pane"] = {"socket": socket or None, "id": fields.text(pane, "id")}
    return sessions.died(session)


def _name(session: Session) -> str:
    return f"{_FOLDER}/{session['key']}"
