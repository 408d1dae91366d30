"""Finds a thread's rollout: `sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl`."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.reading.scan import Scan

_DAY_SECONDS = 86_400


def rollout(scan: Scan, home: str, thread_id: str, lock_version: object, locked_at: int) -> str | None:
    """Looked for anew whenever the lock file changes, as it does when a revert begins a newer rollout."""

    def search() -> str | None:
        return _newest(f"{home}/sessions", thread_id, depth=3)

    if path := scan.memo(("codex rollout", thread_id), lock_version, search):
        return path
    # It comes with the first prompt, under the day on which the thread began in Codex's time zone.
    days = (time.gmtime(locked_at // 1000 + shift) for shift in (-_DAY_SECONDS, 0, _DAY_SECONDS))
    folders = [scan.folder_stamp(f"{home}/sessions/{time.strftime('%Y/%m/%d', day)}") for day in days]
    return scan.memo(("codex awaited rollout", thread_id), (lock_version, folders), search)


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
