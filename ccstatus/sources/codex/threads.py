"""Finds the threads that some process has loaded, and reads their rollouts."""

import os
import time

from ccstatus import probes
from ccstatus.model import fields, limits, sessions, text
from ccstatus.reading import cursors, jsonl
from ccstatus.reading.scan import Saved, Scan
from ccstatus.sources.codex import locks, rollout

_DAY_SECONDS = 86_400
_LOCK_SLACK_MS = 1000  # files and records are not timed by the same clock
_FILE_TICK_MS = 10  # a file's time can lag behind the record that was just written to it


class Thread(Saved):
    def __init__(self) -> None:
        self.holder: locks.Holder | None = None
        self.pid = 0
        self.tty = 0  # the device number of that process's terminal; 0 for the daemon
        self.shell = 0  # the pid of that terminal's first process
        self.name = ""
        self.path = ""  # of its rollout
        self.loaded_at = 0  # by the holder
        self.abandoned_at = 0  # what was written before this time is from a process that has ended
        self.summary = rollout.Summary()


def loaded(scan: Scan, home: str, threads: dict[str, Thread]) -> dict[str, Thread]:
    """The threads that are loaded. One that has had no prompt is left out: nothing on disk describes it."""
    summaries = {}
    for id, thread in threads.items():
        lock = f"{home}/thread-writer-locks/{id}.lock"
        was_held = thread.holder is not None
        try:
            if _locate(scan, home, id, lock, thread) and (summary := _current_summary(scan, id, thread)):
                summaries[id] = summary
            elif was_held and not thread.holder and not _was_closed(thread):
                last = _current_summary(scan, id, thread)
                if last and last.turn == "open":
                    scan.cut_off.add(key(id))
        except OSError as error:
            scan.unreadable(lock, error)
    if summaries:
        _read_names(scan, home, {id: threads[id] for id in summaries})
    found = {id: Thread().restore(threads[id].save()) for id in summaries}
    for id, thread in found.items():
        thread.summary = summaries[id]  # during a backlog, that is not the one to read on with
    return found


def key(thread_id: str) -> str:
    return sessions.key(probes.machine(), "codex", thread_id)


def _was_closed(thread: Thread) -> bool:
    """Whether its terminal has closed. That leaves the lock file behind, as a kill does and no exit."""
    return thread.shell not in (0, thread.pid) and locks.terminal(thread.shell) == (0, 0)


def _locate(scan: Scan, home: str, id: str, lock: str, thread: Thread) -> bool:
    """Finds the thread's process and rollout. False unless it has both."""
    stamp = scan.stamp(lock)
    if not stamp:
        return False
    # A new lock file is looked at again once it has settled, since it is locked only after it is made.
    version = scan.folder_stamp(lock)
    locked_at = probes.modified_ms(stamp)
    path = _find_rollout(scan, home, id, version, locked_at)
    if not path or not _is_held(scan, lock, version, path, thread):
        return False
    # Codex makes the lock file when it loads the thread, unless a killed process has left one.
    loaded_at = max(locked_at - _LOCK_SLACK_MS, thread.abandoned_at)
    if (thread.path, thread.loaded_at) != (path, loaded_at):
        scan.forget_cursors("codex", id)
        thread.path, thread.loaded_at = path, loaded_at
    return True


def _find_rollout(scan: Scan, home: str, thread_id: str, lock_version: object, locked_at: int) -> str | None:
    """Finds `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`. A revert begins a new one, with a new lock."""

    def search() -> str | None:
        return _newest(f"{home}/sessions", thread_id, depth=3)

    if path := scan.memo(("codex rollout", home, thread_id), lock_version, search):
        return path
    # It comes with the first prompt, under the day on which the thread began in Codex's time zone.
    days = (time.gmtime(locked_at // 1000 + shift) for shift in (-_DAY_SECONDS, 0, _DAY_SECONDS))
    folders = [scan.folder_stamp(f"{home}/sessions/{time.strftime('%Y/%m/%d', day)}") for day in days]
    return scan.memo(("codex awaited rollout", home, thread_id), (lock_version, folders), search)


def _newest(folder: str, thread_id: str, depth: int) -> str | None:
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except (FileNotFoundError, NotADirectoryError):
        return None
    for name in names:
        if depth:
            if found := _newest(f"{folder}/{name}", thread_id, depth - 1):
                return found
        elif name.endswith(f"-{thread_id}.jsonl") or (f"-{thread_id}_" in name and name.endswith(".jsonl")):
            return f"{folder}/{name}"
    return None


def _is_held(scan: Scan, lock: str, version: object, path: str, thread: Thread) -> bool:
    if thread.holder and locks.still_holds(scan, thread.holder):
        return True
    # Whoever takes over a leftover lock has nothing to show until it writes to the rollout.
    stamp = probes.peek(path)
    holder = scan.memo(("codex holder", lock), (version, stamp), lambda: locks.find(lock))
    if holder and locks.still_holds(scan, holder):
        thread.holder, thread.pid = holder, holder[0]
        thread.shell, thread.tty = locks.terminal(holder[0])
        return True
    scan.depend_on(path, stamp)
    if stamp:
        thread.abandoned_at = probes.modified_ms(stamp) + _FILE_TICK_MS
    thread.holder = None
    return False


def _current_summary(scan: Scan, id: str, thread: Thread) -> rollout.Summary | None:
    """Reads on in the rollout, and says what the thread does now."""
    path, loaded_at = thread.path, thread.loaded_at
    cursor = scan.cursor(("codex", id), path, rollout.MARKERS)
    if not cursor["offset"]:
        thread.summary = rollout.Summary()
    summary = thread.summary
    try:
        for _, record in scan.read(cursor):
            summary.apply(record, loaded_at)
    except cursors.Rewritten:
        scan.forget_cursors("codex", id)
        return _current_summary(scan, id, thread)
    stamp = cursor["stamp"]
    if cursor["behind"]:
        stamp = probes.stamp(path)
        summary = _from_the_end(summary, path, loaded_at)
    if not stamp or not summary.since:
        return None
    if probes.modified_ms(stamp) < loaded_at:  # resuming a thread writes nothing
        summary.abandon()
    return summary


def _from_the_end(known: rollout.Summary, path: str, loaded_at: int) -> rollout.Summary:
    """A summary by the rollout's end alone. If no turn begins or ends there, one is under way."""
    summary = rollout.Summary().restore(known.save())
    summary.shells, summary.ended = {}, []
    summary.set_turn("open", known.since)
    for record in reversed(list(jsonl.backward(path, reach=limits.MIB))):
        summary.apply(record, loaded_at)
    return summary


def steps_in_progress(path: str) -> list[str]:
    """What the unanswered calls at the end of a rollout do, oldest first. Raises OSError."""
    summary = _from_the_end(rollout.Summary(), path, 0)
    return [call["step"] for call in summary.calls.values() if call["step"]]


def _read_names(scan: Scan, home: str, found: dict[str, Thread]) -> None:
    """Sets the threads' names from the index, which is read from its start for each new set of threads."""
    cursor_key = ("codex", "names", *found)
    path = f"{home}/session_index.jsonl"
    markers = cursors.any_of(*(id.encode(errors="replace") for id in found))
    try:
        for _, record in scan.read(scan.cursor(cursor_key, path, markers)):
            if thread := found.get(fields.text(record, "id")):
                thread.name = text.label(fields.text(record, "thread_name"))
    except cursors.Rewritten:
        scan.forget_cursors(*cursor_key)
        _read_names(scan, home, found)
    except OSError as error:
        scan.unreadable(path, error)
