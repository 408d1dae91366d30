"""What agents have left running. This decides when to look; `search` reads the process table."""

from typing import Any

from ccstatus import probes, store
from ccstatus.collect import names, settings
from ccstatus.model import sessions
from ccstatus.model.schema import Leftover, Session
from ccstatus.reading.scan import Scan
from ccstatus.store import leftovers as stored
from ccstatus.store.leftovers import Origin, Orphan
from ccstatus.system import process

_AGENTS = ("claude", "codex", "opencode")  # those whose commands can be tied to a session
_GENERAL_LABEL = "process"
_PAUSE_MS = 1000  # a look waits this long after a new prompt, and after the last look for a turn


def find(scan: Scan, found: list[Session], memory: dict[str, Any]) -> list[Leftover]:
    """The leftovers of this machine, and then those of remotes. `found` are the sessions, already named."""
    local = {s["key"]: s for s in found if s["agent"] in _AGENTS and store.owner(s)}
    orphans = _orphans(scan, local, memory, may_look=not _has_new_prompt(found, memory))
    by_key: dict[str, Leftover] = {}
    for each in (*_pipelines(scan, orphans, local), *scan.leftovers):
        command = "" if scan.settings["hide_labels"] else each["command"]
        by_key.setdefault(each["key"], {**each, "command": command or _GENERAL_LABEL})  # a remote may be us
    return [each for each in by_key.values() if not settings.is_ignored(scan, each)]


def _orphans(
    scan: Scan, local: dict[str, Session], memory: dict[str, Any], may_look: bool
) -> dict[int, Orphan]:
    """The orphans that run: those that are stored, and those that a look finds, if one is due."""
    origins: dict[str, Origin] = memory.setdefault("origins", {})
    origins.update((key, origin) for key, session in local.items() if (origin := _origin(scan, session)))
    orphans = stored.read(scan)
    running = {pid: orphan for pid, orphan in orphans.items() if scan.lives(pid, orphan["start"])}

    # A look is due for a session that is new, has ended or has ended a turn, and for an orphan's children.
    rests: dict[str, int] = memory.setdefault("rests", {})  # when each was at rest, at its last look
    rests.update((key, 0) for key, s in local.items() if s["state"] == "working" and key in rests)
    new_rests = {key: s["since"] for key, s in local.items() if s["state"] in ("idle", "error")}
    turns_ended = [origins[key] for key, since in new_rests.items() if rests.get(key, since) != since]
    first_seen = [origins[key] for key in origins.keys() - rests.keys()]
    ended = [origin for origin in origins.values() if not _is_live(scan, origin, local)]
    lost = orphans.keys() - running.keys()
    due = [*first_seen, *ended, *(orphans[pid]["origin"] for pid in lost)]
    is_too_soon = 0 <= scan.now - memory.get("turn_looked_at", 0) < _PAUSE_MS

    if (due or turns_ended) and (not may_look or (is_too_soon and not due)):
        scan.expire_at(scan.now + _PAUSE_MS)
    elif due or turns_ended:
        for pid in lost:
            stored.remove(pid)
        running |= _look(scan, [*origins.values(), *due], set(running))
        for origin in ended:
            del origins[origin["key"]]
        memory["rests"] = {key: new_rests.get(key, 0) for key in origins}
        if turns_ended:
            memory["turn_looked_at"] = scan.now
    return running


def _origin(scan: Scan, session: Session) -> Origin | None:
    pid = session["pid"]
    start = scan.memo(("start", session["key"]), pid, lambda: process.start_time(pid))
    if not start:
        return None
    return {
        "key": session["key"],
        "id": session["id"],
        "agent": session["agent"],
        "name": session["name"],
        "short_name": names.storable(session),
        "cwd": session["cwd"],
        "pid": pid,
        "start": start,
        "start_order": scan.memo(("start order", session["key"]), pid, lambda: process.start_order(pid)),
    }


def _is_live(scan: Scan, origin: Origin, local: dict[str, Session]) -> bool:
    """Claude Code's session lasts as long as its process, which outlives its registry entry by a moment."""
    if origin["key"] in local:
        return True
    return origin["agent"] == "claude" and scan.lives(origin["pid"], origin["start"])


def _has_new_prompt(found: list[Session], memory: dict[str, Any]) -> bool:
    """Whether a session is blocked that was not in the last scan. Its alert must not wait for a look."""
    earlier = memory.get("prompts", set())
    memory["prompts"] = {(s["key"], s["since"]) for s in found if s["state"] == "blocked"}
    return bool(memory["prompts"] - earlier)


def _look(scan: Scan, origins: list[Origin], known: set[int]) -> dict[int, Orphan]:
    from ccstatus.collect.leftovers import search

    orphans = search.orphans(origins, known)
    try:
        for orphan in orphans.values():
            stored.put(orphan)
    except OSError as error:
        scan.problem("leftovers", f"cannot be stored: {error.strerror}")
    return orphans


def _pipelines(scan: Scan, orphans: dict[int, Orphan], local: dict[str, Session]) -> list[Leftover]:
    """One for each pipeline of orphans, less those that are marked or are sessions themselves."""
    clients = {session["pid"] for session in local.values()}
    by_id = {session["id"]: session for session in local.values()}
    readers = {orphan["piped_from"]: orphan for orphan in orphans.values()}
    leftovers: list[Leftover] = []
    for pid, orphan in sorted(orphans.items(), key=lambda item: (item[1]["started_at"], item[0])):
        origin = orphan["origin"]
        session = local.get(origin["key"]) or by_id.get(origin["id"])  # the latter has resumed it
        if orphan["marked"] or orphan["piped_from"] in orphans or pid in clients:
            continue
        pipeline = [orphan]
        while reader := readers.get(pipeline[-1]["pid"]):
            pipeline.append(reader)
        leftovers.append(
            {
                "key": sessions.key(probes.machine(), "leftover", pid, orphan["start"]),
                "pid": pid,
                "piped_to": [reader["pid"] for reader in pipeline[1:]],
                "command": "" if scan.settings["hide_labels"] else _command(scan, pipeline),
                "started_at": orphan["started_at"],
                "name": (session or origin)["name"],
                "short_name": (session or origin)["short_name"],
                "cwd": origin["cwd"],
                "host": None,
                "session_ended": not session and not _is_live(scan, origin, local),
            }
        )
    return leftovers


def _command(scan: Scan, pipeline: list[Orphan]) -> str:
    def read() -> str:
        from ccstatus.collect.leftovers import programs

        return programs.label([orphan["pid"] for orphan in pipeline])

    return scan.memo(("command", pipeline[0]["pid"]), [orphan["start"] for orphan in pipeline], read)
