"""The threads that some process has loaded, each with its rollout read up to date."""

from __future__ import annotations

from ccstatus import probes
from ccstatus.model import fields, limits, text
from ccstatus.reading import cursors, jsonl
from ccstatus.sources.codex import locate, locks, rollout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from ccstatus.reading.cursors import Cursor
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.codex.locks import Hold
    from ccstatus.sources.codex.rollout import Track

    class Thread(TypedDict):
        hold: Hold | None
        pid: int
        name: str
        reading: tuple[str, int]  # the rollout and the hold's start, to which the track belongs
        abandoned_at: int  # when the rollout was last written, as of the last time that nobody held it
        track: Track


_LOCK_SLACK_MS = 1000  # files and records are not timed by the same clock
_FILE_TICK_MS = 10  # a file's time can lag behind the record that was just written to it


def live(scan: Scan, memory: dict[Any, Any], home: str, lock_files: dict[str, str]) -> dict[str, Thread]:
    """Those that have had a prompt. Until then, nothing on disk says where a thread is."""
    known = {id: memory.get(id) or _new_thread() for id in lock_files}
    memory.clear()
    memory.update(known)
    held, tracks = {}, {}
    for id, thread in known.items():
        try:
            if _locate(scan, home, id, lock_files[id], thread) and (track := _present(scan, id, thread)):
                held[id], tracks[id] = thread, track
        except OSError as error:
            scan.unreadable(lock_files[id], error)
    if held:
        _read_names(scan, home, held)
    return {id: {**thread, "track": tracks[id]} for id, thread in held.items()}


def _new_thread() -> Thread:
    return {
        "hold": None,
        "pid": 0,
        "name": "",
        "reading": ("", 0),
        "abandoned_at": 0,
        "track": rollout.new_track(),
    }


def _locate(scan: Scan, home: str, id: str, lock: str, thread: Thread) -> bool:
    """Finds the thread's process and rollout. False unless it has both."""
    stamp = scan.stamp(lock)
    if not stamp:
        return False
    # A new lock file is looked at again once it has settled, since it is locked only after it is made.
    version, locked_at = scan.folder_stamp(lock), probes.modified_ms(stamp)
    path = locate.rollout(scan, home, id, version, locked_at)
    if not path or not _is_held(scan, lock, version, path, thread):
        return False
    # Codex makes the lock file when it loads the thread, unless a killed process has left one.
    reading = path, max(locked_at - _LOCK_SLACK_MS, thread["abandoned_at"])
    if thread["reading"] != reading:
        scan.forget_cursors("codex", id)
        thread["reading"] = reading
    return True


def _is_held(scan: Scan, lock: str, version: object, path: str, thread: Thread) -> bool:
    if thread["hold"] and locks.lasts(scan, thread["hold"]):
        return True
    # Whoever takes over a leftover lock has nothing to show until it writes to the rollout.
    stamp = probes.peek(path)
    hold = scan.memo(("codex hold", lock), (version, stamp), lambda: locks.find(lock))
    if hold and locks.lasts(scan, hold):
        thread["hold"], thread["pid"] = hold, hold[0]
        return True
    scan.depend_on(path, stamp)
    if stamp:
        thread["abandoned_at"] = probes.modified_ms(stamp) + _FILE_TICK_MS
    thread["hold"] = None
    return False


def _present(scan: Scan, id: str, thread: Thread) -> Track | None:
    """What the thread does now."""
    cursor = _read_rollout(scan, id, thread)
    stamp = cursor["stamp"]
    track = thread["track"]
    path, loaded_at = thread["reading"]
    if cursor["behind"]:
        stamp = probes.stamp(path)
        track = _skip_backlog(track, path, stamp[probes.SIZE], loaded_at)
    if not stamp or not track["since"]:
        return None
    if probes.modified_ms(stamp) < loaded_at:  # resuming a thread writes nothing
        rollout.abandon(track)
    return track


def _skip_backlog(behind: Track, path: str, size: int, loaded_at: int) -> Track:
    """A track from the rollout's end alone. If no turn begins or ends there, one is under way."""
    track: Track = {**behind, "turn": "open", "error": "", "calls": {}, "shells": {}, "ended": []}
    for line in reversed(list(jsonl.lines_backward(path, size, limits.MIB))):
        if any(marker in line for marker, _, _ in rollout.MARKERS):
            for record in jsonl.parse(line):
                rollout.apply(track, record, loaded_at)
    return track


def _read_rollout(scan: Scan, id: str, thread: Thread) -> Cursor:
    path, loaded_at = thread["reading"]
    cursor = scan.cursor(("codex", id), path, rollout.MARKERS)
    if not cursor["offset"]:
        thread["track"] = rollout.new_track()
    try:
        for _, record in scan.read(cursor):
            rollout.apply(thread["track"], record, loaded_at)
    except cursors.Rewritten:
        scan.forget_cursors("codex", id)
        return _read_rollout(scan, id, thread)
    return cursor


def _read_names(scan: Scan, home: str, found: dict[str, Thread]) -> None:
    """The index gains a line for each naming. It is read from its start for each new set of threads."""
    key, path = ("codex", "names", *found), f"{home}/session_index.jsonl"
    markers = cursors.any_of(*(id.encode(errors="replace") for id in found))
    try:
        for _, record in scan.read(scan.cursor(key, path, markers)):
            if thread := found.get(fields.text(record, "id")):
                thread["name"] = text.label(fields.text(record, "thread_name"))
    except cursors.Rewritten:
        scan.forget_cursors(*key)
        _read_names(scan, home, found)
    except OSError as error:
        scan.unreadable(path, error)
