"""A refresh's part: reads a host's latest result, and sees that a fetcher runs."""

from __future__ import annotations

import os

from ccstatus import probes, store
from ccstatus.reading import jsonl
from ccstatus.sources.remotes import result
from ccstatus.system import files, workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccstatus.model.schema import Remote, Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.remotes.result import Result

_RESTART_MS = 2000


def sessions(scan: Scan, remote: Remote, started_at: dict[str, int]) -> list[Session]:
    host = remote["host"]
    path = store.path(result.name(host))
    lock = workers.lock_path(result.worker(host))
    latest = _read(scan, path)
    fetcher_runs = latest is not None and scan.lives(latest["pid"], latest["process_start"])
    if workers.is_worker or result.FETCHING in os.environ:
        # Bars reuse this scan's result, so it must expire when one of them has something to do.
        scan.expire_at(_modified_at(lock) + result.FRESH_MS if fetcher_runs else scan.now)
    else:
        files.touch(lock)  # tells the fetcher that a bar still asks
        scan.expire_at(scan.now + result.FRESH_MS)
        if not fetcher_runs:
            _start_fetcher(scan, host, started_at)

    if not latest or not fetcher_runs or latest["remote"] != remote:
        scan.problem(result.subject(host), result.CONNECTING, "pending")
        return []
    if latest["sessions"] and not _is_fresh(scan, path):
        scan.problem(result.subject(host), "no recent answer", "note")
        return []
    for problem, level in latest["problems"].items():
        scan.problem(result.subject(host), problem, level)
    return latest["sessions"]


def _read(scan: Scan, path: str) -> Result | None:
    latest: Any = scan.parsed(path, jsonl.parse_file, result.BYTES)
    return latest or None


def _start_fetcher(scan: Scan, host: str, started_at: dict[str, int]) -> None:
    if not 0 <= scan.now - started_at.get(host, 0) < _RESTART_MS:
        started_at[host] = scan.now
        workers.ensure(result.worker(host), "ccstatus.sources.remotes.fetcher", host)
    scan.expire_at(started_at[host] + _RESTART_MS)


def _is_fresh(scan: Scan, path: str) -> bool:
    """Whether the host has answered lately. The file's time changes every 2 s, so it is no input."""
    answered_at = _modified_at(path)
    if abs(scan.now - answered_at) >= result.FRESH_MS:
        stamp = scan.stamp(path)  # now it is one, so that the next answer shows
        answered_at = probes.modified_ms(stamp) if stamp else 0
    if abs(scan.now - answered_at) >= result.FRESH_MS:
        return False
    scan.expire_at(answered_at + result.FRESH_MS)
    return True


def _modified_at(path: str) -> int:
    stamp = probes.peek(path)
    return probes.modified_ms(stamp) if stamp else 0
