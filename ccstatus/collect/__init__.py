"""Builds the snapshot: asks every source, then tidies, names, marks and orders the sessions."""

from __future__ import annotations

import marshal

from ccstatus import cache, config, probes, sources
from ccstatus.cache import pack
from ccstatus.collect import names
from ccstatus.model import limits, sessions, text
from ccstatus.reading.scan import Scan
from ccstatus.store import seen_snoozed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ccstatus.cache import Cache
    from ccstatus.config import Settings
    from ccstatus.model.schema import Session, Snapshot
    from ccstatus.reading.scan import Memos

    class Result(TypedDict):
        snapshot: Snapshot
        settings: Settings
        config_file: str
        first_run: int  # what happened before it is not news
        memos: Memos
        memory: dict[str, dict[Any, Any]]  # each source's own


SCHEMA = 1
_RETRY_MS = 5000
_UNSAVED_TIMEOUT_MS = 10_000


def result() -> Result:
    """The snapshot and the settings, for commands and other programs."""
    state = cache.load()
    if update(state):
        cache.save(state)
    return unpack(state)


def snapshot() -> Snapshot:
    return result()["snapshot"]


def update(state: Cache) -> bool:
    """Brings the result up to date. True if that leaves something to save."""
    began = probes.now_ms()
    if (found := cache.check(state)) != "stale":
        return found == "grown"
    # Progress that cannot be saved would never add up, so then this run has to finish the backlog.
    while rebuild(state, probes.now_ms())["catching_up"] and not cache.save(state):
        if probes.now_ms() - began > _UNSAVED_TIMEOUT_MS:
            break
    return True


def unpack(state: Cache) -> Result:
    result: Result = marshal.loads(state["result"])
    return result


def begin_scan(state: Cache, now: int) -> tuple[Scan, Result]:
    """A scan that has read the settings, and the result that it continues from."""
    result = unpack(state) if state["result"] else _first_result(state["directory"], now)
    result["first_run"] = min(result["first_run"], now)  # the clock may have been set back
    scan = Scan(now, state["directory"], result["memos"], state["cursors"])
    scan.settings = _read_settings(scan, result["config_file"])
    return scan, result


def rebuild(state: Cache, now: int) -> Snapshot:
    scan, result = begin_scan(state, now)
    found = [session for name in sources.SOURCES for session in _ask(scan, name, result["memory"])]
    found = _presentable(scan, found, result["first_run"])
    snapshot = assemble(found, scan.problems, scan.catching_up)

    if (snapshot, scan.settings) != (result["snapshot"], result["settings"]):
        state["lines"] = {}
    result["snapshot"], result["settings"], result["memos"] = snapshot, scan.settings, scan.memos
    state["result"], state["inputs"], state["cursors"] = pack(result), scan.inputs, scan.cursors
    state["since"], state["until"] = now, now if scan.catching_up else scan.until
    return snapshot


def assemble(found: list[Session], problems: dict[str, bool], catching_up: bool) -> Snapshot:
    states = [session["state"] for session in found]
    return {
        "schema": SCHEMA,
        "catching_up": catching_up,
        "degraded": any(problems.values()),
        "problems": [text.label(problem, limits.PATH_CHARACTERS) for problem in problems],
        "counts": {
            "sessions": len(found),
            "blocked": states.count("blocked"),
            "error": states.count("error"),
            "working": states.count("working"),
            "idle": states.count("idle"),
            "unknown": states.count("unknown"),
            "unseen": sum(session["unseen"] for session in found),
            "tasks": sum(len(session["tasks"]) for session in found),
        },
        "sessions": found,
    }


def _first_result(directory: str, now: int) -> Result:
    from ccstatus.paths import config_file

    return {
        "snapshot": assemble([], {}, catching_up=False),
        "settings": config.defaults(),
        "config_file": config_file(),
        "first_run": seen_snoozed.first_run(directory, now),
        "memos": {},
        "memory": {},
    }


def _read_settings(scan: Scan, path: str) -> Settings:
    def parse(content: bytes) -> tuple[Settings, list[str]]:
        from ccstatus.config import reader

        return reader.parse(content)

    try:
        settings, mistakes = scan.parsed(path, parse) or (config.defaults(), [])
    except OSError as error:
        settings, mistakes = config.defaults(), [str(error.strerror)]
    for mistake in mistakes:
        scan.report(f"{path}: {mistake}")
    return settings


def _ask(scan: Scan, name: str, memory: dict[str, dict[Any, Any]]) -> list[Session]:
    """One source's sessions. If it fails, the others still count, and it starts afresh."""
    try:
        return sources.load(name).collect(scan, memory.setdefault(name, {}))
    except Exception as error:
        from ccstatus.store import last_error

        scan.report(f"{name}: {last_error.record(scan.directory, error)}")
        scan.forget_cursors(name)
        scan.expire_at(scan.now + _RETRY_MS)
        memory.pop(name, None)
        return []


def _presentable(scan: Scan, found: list[Session], first_run: int) -> list[Session]:
    settings = scan.settings
    found = [sessions.tidy(session, settings["hide_labels"]) for session in found]
    found = [session for session in found if not sessions.matches(session, settings["ignore"])]
    seen_snoozed.apply(scan, found, first_run)
    found.sort(key=sessions.need)
    if len(found) > limits.SESSIONS:
        scan.report(f"skipped {len(found) - limits.SESSIONS} sessions: the limit is {limits.SESSIONS}")
        del found[limits.SESSIONS :]
    names.tell_apart(found)
    return found
