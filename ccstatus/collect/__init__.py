"""Builds the snapshot: asks every source, then tidies, names and orders the sessions."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from ccstatus import cache, config, paths, probes, sources, store
from ccstatus.collect import deaths, leftovers, names, settings, visits, windows
from ccstatus.model import limits, sessions, text
from ccstatus.model.schema import Cache, Leftover, Memory, Problem, Result, Session, Snapshot
from ccstatus.reading.scan import Scan
from ccstatus.store import marks

T = TypeVar("T")


SCHEMA = 1
_RETRY_MS = 5000
_UNSAVED_SCANS = 50  # so many in one run, if the cache cannot be written


def result() -> Result:
    """The current snapshot and settings, for commands and other programs."""
    cached = cache.load()
    if cache.check(cached) == "stale":
        scan_and_save(cached)
    return cache.result_of(cached)


def scan_and_save(cached: Cache) -> None:
    """Scans once. Progress that cannot be saved would never add up, so then it goes on through a backlog."""
    for _ in range(_UNSAVED_SCANS):
        snapshot = rebuild(cached, probes.now_ms())
        if cache.save(cached) or not snapshot["catching_up"]:
            return


def begin_scan(cached: Cache, now: int) -> tuple[Scan, Result]:
    """A scan that has read the settings, and the result that it continues from."""
    cached["result"] = cached["result"] or {
        "snapshot": assemble([], [], catching_up=False),
        "problems": [],
        "settings": config.defaults(),
        "config_files": paths.config_files(),
        "config_file": "",
        "first_run": store.first_run(now),
        "unread": {},
        "memos": {},
        "memory": {},
    }
    last = cache.result_of(cached)
    last["first_run"] = min(last["first_run"], now)  # the clock may have been set back
    scan = Scan(now, last["memos"], cached["cursors"])
    scan.source = "settings"
    last["config_file"], scan.settings = settings.read(scan, last["config_files"])
    return scan, last


def rebuild(cached: Cache, now: int) -> Snapshot:
    """Runs one scan, and puts its result in `cached`."""
    scan, last = begin_scan(cached, now)
    found = []
    for name in sources.SOURCES:
        scan.source = name
        found += _guarded(scan, name, last["memory"], partial(sources.collect, name, scan))
    scan.source = "ccstatus"
    presentable = _presentable(scan, found, last, cached["since"])
    left = _guarded(scan, "leftovers", last["memory"], partial(leftovers.find, scan, presentable))
    snapshot = assemble(presentable, scan.problems, scan.catching_up, left)
    cached["result"] = {
        **last,
        "snapshot": snapshot,
        "problems": scan.problems,
        "settings": scan.settings,
        "memos": scan.memos,
    }
    cached["revision"] = probes.digest(snapshot, scan.settings, last["unread"])
    cached["scan_id"] = os.urandom(8)
    cached["inputs"] = scan.inputs
    cached["cursors"] = scan.cursors
    cached["since"] = now
    cached["until"] = now if scan.catching_up else scan.until
    return snapshot


def assemble(
    everyone: list[Session], problems: list[Problem], catching_up: bool, left: Iterable[Leftover] = ()
) -> Snapshot:
    """The snapshot of sessions that are in order, the live ones and those that died."""
    found = [session for session in everyone if session["need"] != "died"]
    states = [session["state"] for session in found]
    sentences = (f"{problem['subject']}: {problem['text']}{problem['quote']}" for problem in problems)
    return {
        "schema": SCHEMA,
        "catching_up": catching_up,
        "degraded": any(problem["level"] == "fault" for problem in problems),
        "problems": [text.label(sentence, limits.PATH_CHARACTERS) for sentence in sentences],
        "problem_details": [{"source": problem["source"], "level": problem["level"]} for problem in problems],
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
        "died": [session for session in everyone if session["need"] == "died"],
        "leftovers": list(left),
    }


def with_failure(snapshot: Snapshot, summary: str) -> Snapshot:
    """The snapshot with a fault of ccstatus itself, which shows the marker."""
    sentence = text.label(f"ccstatus failed: {summary}", limits.PATH_CHARACTERS)
    return {
        **snapshot,
        "degraded": True,
        "problems": [*snapshot["problems"], sentence],
        "problem_details": [*snapshot["problem_details"], {"source": "ccstatus", "level": "fault"}],
    }


def _guarded(scan: Scan, name: str, memory: dict[str, Memory], find: Callable[[Memory], list[T]]) -> list[T]:
    """What one part finds with its own memory. If it fails, the others still count, and it starts afresh."""
    try:
        return find(memory.setdefault(name, {}))
    except Exception as error:
        from ccstatus.system import last_error

        scan.problem(name, last_error.record(error))
        scan.forget_cursors(name)
        scan.expire_at(scan.now + _RETRY_MS)
        memory.pop(name, None)
        return []


def _presentable(scan: Scan, found: list[Session], last: Result, last_scan: int) -> list[Session]:
    """The live sessions and then those that died: tidied, assessed, in order and named."""
    marked = marks.read(scan, found)
    own_marks = ((session, marked[session["key"]]) for session in found if session["key"] in marked)
    last["unread"] = {s["key"]: own.is_held for s, own in own_marks if own.unread == s["since"]}
    named = {session["key"] for session in found if session["name"] or session["short_name"]}
    live = _tidied(scan, [session for session in found if session["need"] != "died"])
    for session in filter(store.owner, live):
        if scan.is_stopped(session["pid"]):  # nothing records since when, so that is the first look
            session["held_up"] = "suspended"
            session["held_up_since"] = scan.memo(("suspended", session["key"]), None, lambda: scan.now)
    their_windows, in_view = windows.find(scan, live, last["memory"].setdefault("windows", {}))
    died = deaths.current(scan, live, marked, last["snapshot"]["sessions"], last_scan)
    died = _tidied(scan, died + [session for session in found if session["need"] == "died"])

    live, died = (visits.assess(scan, some, marked, last["first_run"], in_view) for some in (live, died))
    if len(live) > limits.SESSIONS:
        scan.problem(f"skipped {len(live) - limits.SESSIONS} sessions", f"the limit is {limits.SESSIONS}")
        del live[limits.SESSIONS :]
    names.fill_in(scan, live, named, their_windows)
    names.tell_apart(live, last["memory"].setdefault("names", {}))
    return live + [session for session in died if session["need"]]


def _tidied(scan: Scan, found: list[Session]) -> list[Session]:
    """Clean copies of the sessions, less those that are ignored. Each counts once, as a remote may be us.

    A known state wins over `unknown`: a container that shares our files knows more of its own sessions.
    """
    by_key: dict[str, Session] = {}
    for session in sorted(found, key=lambda session: session["state"] == "unknown"):
        by_key.setdefault(session["key"], session)
    tidied = (sessions.tidy(session, scan.settings["hide_labels"]) for session in by_key.values())
    return [session for session in tidied if not settings.is_ignored(scan, session)]
