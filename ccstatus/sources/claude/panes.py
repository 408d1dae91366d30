"""Finds the tmux pane that a Claude Code session claims. `collect.windows` checks the claim."""

import os

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.registry import Entry
from ccstatus.system import process


def claim(scan: Scan, session: Session, entry: Entry) -> None:
    pid, started = session["pid"], entry["process_start"]
    if entry["by_sdk"]:
        scan.by_sdk.add(session["key"])
    if entry["in_background"]:  # its own variables are those of whoever started the daemon
        pid = _attached_client(scan, entry["job_id"]) if entry["is_watched"] else 0
        session["pane"] = process.pane(scan.variables(pid)) if pid else None
    elif not entry["in_terminal"] and not entry["by_sdk"]:
        return  # an editor's or an app's
    elif entry["inner_pid"]:
        session["pane"] = process.pane(
            scan.memo(("launched with", pid), started, lambda: _launched_with(pid))
        )
    else:
        session["pane"] = process.pane(scan.variables(pid, started), entry["pane_id"])
    scan.pane_claims[session["key"]] = pid


def _launched_with(pid: int) -> dict[str, str]:
    """The variables of the nearest ancestor that knows its tmux. A sandbox may clear the environment."""
    return next((found for found in map(process.variables, process.ancestry(pid)) if "TMUX" in found), {})


def _attached_client(scan: Scan, job_id: str) -> int:
    """The pid of `claude attach JOB`, or 0. It is looked for when the job gains or loses a viewer."""
    known = scan.memo(("attached", job_id), None, lambda: {"pid": _find_attached(job_id)})
    if known["pid"] and not scan.lives(known["pid"]):
        known["pid"] = _find_attached(job_id)
    return known["pid"] if scan.lives(known["pid"]) else 0


def _find_attached(job_id: str) -> int:
    import psutil

    def attaches(words: list[str]) -> bool:
        return "attach" in words[1:3] and any(
            len(word) > 3 and job_id.startswith(word[:8]) for word in words[2:]
        )

    found = psutil.process_iter(["uids", "cmdline", "create_time"])
    ours = [each for each in found if each.info["uids"] and each.info["uids"].real == os.getuid()]
    ours.sort(key=lambda each: each.info["create_time"] or 0, reverse=True)
    return next((each.pid for each in ours if attaches(each.info["cmdline"] or [])), 0)
