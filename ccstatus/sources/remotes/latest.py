"""A refresh's part: reads a host's latest result, and sees that a fetcher runs."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.cache import private
from ccstatus.reading import jsonl
from ccstatus.sources.remotes import result
from ccstatus.system import detach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ccstatus.config import Remote
    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.remotes.result import Result

_RESTART_MS = 2000


def sessions(scan: Scan, remote: Remote, started_at: dict[str, int]) -> list[Session]:
    stem, prefix = result.stem(scan.directory, remote["host"]), f"{result.PROBLEM_PREFIX}{remote['host']}"
    path = f"{stem}.json"
    latest = _read(scan, path)
    fetcher_runs = latest is not None and scan.lives(latest["pid"], latest["process_start"])
    if detach.in_child or result.FETCHING in os.environ:
        _leave_to_a_bar(scan, stem, fetcher_runs)
    else:
        _ask(scan, stem)
        if not fetcher_runs:
            _start_fetcher(scan, remote, started_at)

    if not latest or not fetcher_runs or latest["remote"] != remote:
        scan.report(f"{prefix}: {result.CONNECTING}", on_line=False)
        return []
    if latest["sessions"] and not _is_fresh(scan, path):
        scan.report(f"{prefix}: no recent answer", on_line=False)
        return []
    for problem, on_line in latest["problems"].items():
        scan.report(f"{prefix}: {problem}", on_line=on_line)
    return latest["sessions"]


def _read(scan: Scan, path: str) -> Result | None:
    latest: Any = scan.parsed(path, jsonl.parse_file, result.BYTES)
    return latest or None


def _ask(scan: Scan, stem: str) -> None:
    os.makedirs(scan.directory, 0o700, exist_ok=True)
    os.makedirs(os.path.dirname(stem), 0o700, exist_ok=True)
    with open(f"{stem}.lock", "ab", opener=private) as lock:
        os.utime(lock.fileno())
    scan.expire_at(scan.now + result.FRESH_MS)


def _leave_to_a_bar(scan: Scan, stem: str, fetcher_runs: bool) -> None:
    """Bars reuse this scan's result, so it must expire when one of them has something to do."""
    scan.expire_at(_modified_at(f"{stem}.lock") + result.FRESH_MS if fetcher_runs else scan.now)


def _start_fetcher(scan: Scan, remote: Remote, started_at: dict[str, int]) -> None:
    host = remote["host"]
    if not 0 <= scan.now - started_at.get(host, 0) < _RESTART_MS:
        started_at[host] = scan.now
        detach.start(lambda: _fetch_alone(scan.directory, remote), scan.directory)
    scan.expire_at(started_at[host] + _RESTART_MS)


def _fetch_alone(directory: str, remote: Remote) -> None:
    """Runs detached. Of many that start at once, all but one end before they have imported anything."""
    import fcntl

    with open(f"{result.stem(directory, remote['host'])}.lock", "ab", opener=private) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        from ccstatus.sources.remotes.fetcher import Fetcher

        Fetcher(directory, remote, lock.fileno()).run()


def _is_fresh(scan: Scan, path: str) -> bool:
    """A fresh result's time is no input, or each answer would cost a new scan."""
    answered_at = _modified_at(path)
    if abs(scan.now - answered_at) >= result.FRESH_MS:
        stamp = scan.stamp(path)  # now it is one, so that the next answer shows
        answered_at = probes.modified_ms(stamp) if stamp else 0
    if abs(scan.now - answered_at) >= result.FRESH_MS:
        return False
    scan.expire_at(answered_at + result.FRESH_MS)
    return True


def _modified_at(path: str) -> int:
    try:
        return probes.modified_ms(probes.stamp(path))
    except FileNotFoundError:
        return 0
