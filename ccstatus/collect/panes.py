"""Whose pane it is. An inherited TMUX_PANE proves nothing: editors and helpers have it too."""

import os
import sys
from functools import partial
from typing import TypedDict

from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.system import process


class Terminal(TypedDict):
    """A pane, as tmux describes it."""

    pid: int
    size: tuple[int, int]


def is_in(scan: Scan, session: Session, terminal: Terminal | None) -> bool:
    """Whether a session runs in the pane that it names, which is None if tmux has no such pane."""
    pid = scan.pane_claims.get(session["key"])
    if pid is None:
        return True  # its source knows
    if not terminal:
        return False
    return scan.memo(("in pane", session["key"]), (pid, terminal["pid"]), partial(_runs_in, pid, terminal))


def _runs_in(pid: int, terminal: Terminal) -> bool:
    session_leader = _session_leader(pid)
    if session_leader == terminal["pid"]:
        return True
    if session_leader == 0 and _session_leader(terminal["pid"]) != terminal["pid"]:
        return True  # we are in a sandbox, where tmux's pids say nothing
    # `sudo`, `script` and sandboxes pass the whole pane on. An editor's terminal has another size.
    return _terminal_size(pid) == terminal["size"] and (
        terminal["pid"] in process.ancestry(pid) or _is_in_container(pid)
    )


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

        device = (terminals.of(pid) or {}).get("device", "")
    try:
        descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        with open(descriptor, "rb"):
            columns, rows = os.get_terminal_size(descriptor)
    except OSError:
        return None
    return columns, rows
