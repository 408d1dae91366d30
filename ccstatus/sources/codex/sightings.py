"""What pane titles last said about each thread. All bars share one record of it, and one call to tmux."""

from __future__ import annotations

import os

from ccstatus import probes, store
from ccstatus.model import fields, limits
from ccstatus.reading import jsonl
from ccstatus.system import files, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.model.schema import Pane, Wait
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.codex.rollout import Call
    from ccstatus.sources.codex.threads import Thread
    from ccstatus.sources.codex.titles import Subject

    Family = dict[str, Thread]

    class Sighting(TypedDict):
        pane: Pane | None  # None once it has closed on an unanswered prompt
        at: int
        wait: Wait | None
        calls: list[str]  # of which one was asking

    class Record(TypedDict):
        asked_at: int
        due: dict[str, int]  # when to ask each tmux server next
        sightings: dict[str, Sighting]


INTERVAL_MS = 2000
_SILENT_SERVER_MS = 10_000


def current(scan: Scan, home: str, families: dict[str, Family]) -> dict[str, Sighting]:
    """By the id of each family's root. tmux is asked only while a turn is open."""
    name = f"codex-titles-{probes.digest(probes.machine(), home)}"
    try:
        if any(map(_is_open, families.values())) and (sockets := _sockets(scan, families)):
            scan.expire_at(_ask_if_due(scan, name, sockets, families))
        record = scan.parsed(store.path(name), jsonl.parse_file, limits.MIB)
    except OSError:
        return {}  # without a shared record, the bars could not keep to one call between them
    return fields.child(record or {}, "sightings")


def approval(sighting: Sighting, family: Family) -> Wait | None:
    """What the title was asking, unless the rollouts have since shown it answered."""
    if sighting["calls"]:
        return sighting["wait"] if calls(family).keys() & sighting["calls"] else None
    is_latest = all(thread["track"]["last_event"] < sighting["at"] for thread in family.values())
    return sighting["wait"] if is_latest and _is_open(family) else None


def calls(family: Family) -> dict[str, Call]:
    return {id: call for thread in family.values() for id, call in thread["track"]["calls"].items()}


def terminal(scan: Scan, pid: int) -> int:
    """The device number of a process's terminal, or 0."""

    def read() -> int:
        try:
            return int(probes.read_start(f"/proc/{pid}/stat", 1024).rpartition(b")")[2].split()[4])
        except OSError:
            return 0

    return scan.memo(("codex terminal", pid), None, read)


def _is_open(family: Family) -> bool:
    return any(thread["track"]["turn"] == "open" for thread in family.values())


def _sockets(scan: Scan, families: dict[str, Family]) -> list[str]:
    """The servers in which Codex started, the bar's own, and the default one."""
    named = [scan.variables(family[id]["pid"]).get("TMUX", "") for id, family in families.items()]
    default = f"{os.environ.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}/default"
    sockets = dict.fromkeys([*map(process.tmux_socket, [*named, os.environ.get("TMUX", "")]), default])
    return [socket for socket in sockets if socket and scan.stamp(socket)]


def _ask_if_due(scan: Scan, name: str, sockets: list[str], families: dict[str, Family]) -> int:
    """Asks the server that has waited longest. Returns when to come back."""
    lock = files.try_lock(f"{store.path(name)}.lock")
    if lock is None:
        return scan.now + INTERVAL_MS  # another bar is asking
    with open(lock, "rb"):
        now = probes.now_ms()
        record = _read(name)
        if record["asked_at"] > now:  # the clock was set back
            record["asked_at"], record["due"] = 0, {}
        due = dict.fromkeys(sockets, 0) | {s: at for s, at in record["due"].items() if os.path.exists(s)}
        socket = min(due, key=due.__getitem__)
        if now < (earliest := max(due[socket], record["asked_at"] + INTERVAL_MS)):
            return earliest
        record["asked_at"], record["due"] = now, due | {socket: now}
        store.put(name, dict(record))  # first, since tmux may kill us at any moment
        _ask(scan, record, socket, families)
        store.put(name, dict(record))
    return now + INTERVAL_MS


def _ask(scan: Scan, record: Record, socket: str, families: dict[str, Family]) -> None:
    from ccstatus.sources.codex import titles

    now, panes = record["asked_at"], titles.read(socket)
    if not panes:
        record["due"][socket] = now + _SILENT_SERVER_MS
    everyone = [_subject(scan, id, family) for id, family in families.items()]
    earlier, record["sightings"] = record["sightings"], {}
    for subject in everyone:
        id, before = subject["id"], earlier.get(subject["id"])
        if pane := titles.match(subject, everyone, panes):
            sighting: Sighting = {
                "pane": {"socket": socket, "id": pane["id"]},
                "at": now,
                "wait": None,
                "calls": [],
            }
            if pane["asks"]:
                _add_wait(sighting, before, families[id])
            record["sightings"][id] = sighting
        elif not before:
            continue
        elif not before["pane"] or before["pane"]["socket"] != socket:
            record["sightings"][id] = before
        elif before["calls"] and before["pane"]["id"] not in [pane["id"] for pane in panes]:
            record["sightings"][id] = {**before, "pane": None}  # the daemon goes on waiting


def _subject(scan: Scan, id: str, family: Family) -> Subject:
    root = family[id]
    return {
        "id": id,
        "name": root["name"],
        "cwd": root["track"]["cwd"],
        "terminal": terminal(scan, root["pid"]),
        "is_open": _is_open(family),
    }


def _add_wait(sighting: Sighting, before: Sighting | None, family: Family) -> None:
    """The title does not say which call asks, so the wait is named only if no other could."""
    pending = calls(family)
    asking = {id: call for id, call in pending.items() if call["wait"]["kind"] == "question"} or pending
    waits = [call["wait"] for call in asking.values()]
    since = min((wait["since"] for wait in waits), default=sighting["at"])
    if before:
        continued = approval(before, family)
        since = continued["since"] if continued else max(since, before["at"])
    sighting["calls"] = list(asking)
    sighting["wait"] = {
        "kind": "permission",
        "label": waits[0]["label"] if len(waits) == 1 else "",
        "since": since,
    }


def _read(name: str) -> Record:
    stored = store.get(name)
    return {
        "asked_at": fields.number(stored, "asked_at"),
        "due": fields.child(stored, "due"),
        "sightings": fields.child(stored, "sightings"),
    }
