"""Other machines and containers. A refresh reads only what each host's fetcher has left in a file."""

import os

from ccstatus import probes, store
from ccstatus.model import fields
from ccstatus.model.schema import Remote, Session
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources.remotes import host_file
from ccstatus.system import files, workers

_RESTART_MS = 2000


def collect(scan: Scan, memory: dict[str, int]) -> list[Session]:
    """The sessions of all hosts. `memory` holds when a fetcher was last started for each."""
    return [session for remote in scan.settings["remote"] for session in _of_host(scan, remote, memory)]


def _of_host(scan: Scan, remote: Remote, started_at: dict[str, int]) -> list[Session]:
    host = remote["host"]
    path = store.path(host_file.name(host))
    latest = scan.parsed(path, jsonl.parse_file, host_file.BYTES) or {}
    fetcher_runs = scan.lives(fields.number(latest, "pid"), fields.text(latest, "process_start"))
    if workers.is_worker or host_file.FETCHING in os.environ:
        # Bars reuse this scan's result, so it must expire when one of them has something to do.
        asked_at = files.modified_at(workers.lock_path(host_file.worker(host)))
        scan.expire_at(asked_at + host_file.FRESH_MS if fetcher_runs else scan.now)
    else:
        try:
            _keep_fetching(scan, host, fetcher_runs, started_at)
        except OSError as error:
            scan.problem(host_file.subject(host), f"cannot be recorded in {path}: {error.strerror}")
            return []

    is_ours = host_file.is_for(latest, remote)
    found: list[Session] = latest["sessions"] if is_ours else []
    unanswered = host_file.out_of_reach(found)
    if not fetcher_runs or not is_ours:
        scan.problem(host_file.subject(host), host_file.CONNECTING, "pending")
        return unanswered
    if (found != unanswered or latest["leftovers"]) and not _is_fresh(scan, path):
        scan.problem(host_file.subject(host), "no recent answer", "note")
        return unanswered
    for problem in latest["problems"]:
        scan.problem(host_file.subject(host), *problem)
    scan.leftovers += latest["leftovers"]
    return found


def _keep_fetching(scan: Scan, host: str, fetcher_runs: bool, started_at: dict[str, int]) -> None:
    """Tells the fetcher that a bar still asks, or starts one. Raises OSError if one could write nothing."""
    scan.expire_at(scan.now + (host_file.FRESH_MS if fetcher_runs else _RESTART_MS))
    files.touch(workers.lock_path(host_file.worker(host)))
    if fetcher_runs:
        return
    # A fetcher on a full disk would have no way to say so.
    files.check_writable(f"{store.path(host_file.name(host))}.tmp")
    if not 0 <= scan.now - started_at.get(host, 0) < _RESTART_MS:
        started_at[host] = scan.now
        workers.ensure(host_file.worker(host), "ccstatus.sources.remotes.fetcher", host)


def _is_fresh(scan: Scan, path: str) -> bool:
    """Whether the host has answered lately. While it has, the file's time is no input: answers change it."""
    answered_at = files.modified_at(path)
    if abs(scan.now - answered_at) >= host_file.FRESH_MS:
        answered_at = probes.modified_ms(scan.stamp(path))  # an input now: the next answer causes a scan
    if abs(scan.now - answered_at) >= host_file.FRESH_MS:
        return False
    scan.expire_at(answered_at + host_file.FRESH_MS)
    return True
