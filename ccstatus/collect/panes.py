"""Whose pane it is. An inherited TMUX_PANE proves nothing: editors and helpers have it too.

A helper is an SDK session that another session has started. It has no pane, and its turns are no news.
"""

import os
import sys
from functools import partial

from ccstatus.model.schema import Pane, Session
from ccstatus.reading.scan import Scan
from ccstatus.system import process


def quiet_helpers(scan: Scan, found: list[Session], claimed: dict[str, Pane | None]) -> None:
    """Takes the helpers' panes and news away. `claimed` has the panes that sessions named, by their keys."""
    # One stays a helper when its parent has gone, and it is no death if its parent ends it.
    known = {key for key in scan.by_sdk | scan.cut_off if scan.remembers(("helper", key), True)}
    scan.cut_off -= known
    local = [session for session in found if not session["host"] and session["state"] != "unknown"]
    for session in local:
        key = session["key"]
        if key in scan.by_sdk and (key in known or _has_parent(scan, session, claimed[key], local)):
            scan.memo(("helper", key), True, lambda: None)
            session.update({"pane": None, "unseen": False, "question": None, "asked_at": None})
            for task in session["ended_tasks"]:
                task["unseen"] = False


def _has_parent(scan: Scan, session: Session, pane: Pane | None, local: list[Session]) -> bool:
    others = [other for other in local if other["pid"] != session["pid"]]
    # Two SDK sessions side by side in a pane are not each other's helpers.
    if pane and any(other["pane"] == pane and other["key"] not in scan.by_sdk for other in others):
        return True
    if not others:
        return False
    ancestry = scan.memo(("ancestry", session["key"]), None, partial(process.ancestry, session["pid"]))
    return any(other["pid"] in ancestry for other in others)


def runs_in(pid: int, pane_pid: int, pane_size: tuple[int, int]) -> bool:
    session_leader = _session_leader(pid)
    if session_leader == pane_pid:
        return True
    if session_leader == 0 and _session_leader(pane_pid) != pane_pid:
        return True  # we are in a sandbox, where tmux's pids say nothing
    # `sudo`, `script` and sandboxes pass the whole pane on. An editor's terminal has another size.
    return _terminal_size(pid) == pane_size and (pane_pid in process.ancestry(pid) or _is_in_container(pid))


def _session_leader(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _is_in_container(pid: int) -> bool:
    """Docker and Podman start a container from a daemon, so it descends from no pane."""
    try:
        return sys.platform == "linux" and not os.path.samefile(f"/proc/{pid}/ns/pid", "/proc/self/ns/pid")
    except OSError:
        return False


def _terminal_size(pid: int) -> tuple[int, int] | None:
    if sys.platform == "linux":
        device = f"/proc/{pid}/fd/0"  # a container's own devices have no name here
    else:
        from ccstatus.system import terminals

        device = terminals.device_of(pid)
    try:
        descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        with open(descriptor, "rb"):
            columns, rows = os.get_terminal_size(descriptor)
    except OSError:
        return None
    return columns, rows
