"""What the system says about one process. Nothing here scans the process table."""

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ccstatus import probes
from ccstatus.model.schema import Pane

if TYPE_CHECKING:
    from psutil import Process

T = TypeVar("T")
LARGEST_PID = (1 << 31) - 1
_VARIABLES = ("TMUX", "TMUX_PANE", "TMPDIR", "CLAUDE_CODE_TMPDIR")
_first_boot_time = 0.0


def ask(pid: int, question: "Callable[[Process], T]") -> T | None:
    """What psutil says about a process. None if that has ended, or hides from us."""
    import psutil

    try:
        return question(psutil.Process(pid))
    except (psutil.Error, OSError):
        return None


def birth(pid: int) -> tuple[str, int] | None:
    """When a process began, as `Scan.lives` takes it and in epoch milliseconds. None if it has ended."""
    if not 0 < pid <= LARGEST_PID:
        return None
    if sys.platform != "linux":
        began = ask(pid, lambda found: found.create_time())
        return (time.asctime(time.gmtime(began)), int(began * 1000)) if began else None
    found = probes.probe("process", pid)
    if not isinstance(found, tuple):
        return None
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - int(found[0]) / os.sysconf("SC_CLK_TCK")
    return found[0].decode(), int((time.time() - age) * 1000)


def start_order(pid: int) -> int:
    """A number that sorts births, or 0. On Linux it is the ticks, which setting the clock leaves alone."""
    start, began = birth(pid) or ("", 0)
    return int(start) if start.isdigit() else began


def start_time(pid: int) -> str:
    """When a process began, as `Scan.lives` takes it. Empty if it has ended."""
    born = birth(pid)
    return born[0] if born else ""


def started_at_date(pid: int, date: str) -> bool:
    """Whether a process is no zombie and began at a UTC date such as `Thu Jul  2 04:26:55 2026`."""
    import calendar

    import psutil

    # In a process that stays, psutil adds every later correction of the clock to a start time.
    global _first_boot_time
    _first_boot_time = _first_boot_time or psutil.boot_time()
    tolerance = 2 + abs(psutil.boot_time() - _first_boot_time)
    try:
        found = psutil.Process(pid)
        if found.status() == psutil.STATUS_ZOMBIE:
            return False
        return abs(found.create_time() - calendar.timegm(time.strptime(date))) < tolerance
    except psutil.NoSuchProcess:
        return False
    except (psutil.AccessDenied, OSError, ValueError):
        return True  # a check that cannot be made keeps the session


def variables(pid: int) -> dict[str, str]:
    """The few variables of a process that we need, and that may be kept."""
    return {name: value for name, value in all_variables(pid).items() if name in _VARIABLES}


def all_variables(pid: int) -> dict[str, str]:
    """A process's variables, or none if they are hidden. They may hold secrets, so do not keep them."""
    if sys.platform != "linux":
        return ask(pid, lambda found: found.environ()) or {}
    try:
        with open(f"/proc/{pid}/environ", "rb") as file:  # spares an event the import of psutil
            return dict(entry.partition("=")[::2] for entry in os.fsdecode(file.read()).split("\0"))
    except OSError:
        return {}


def tmux_socket(tmux_variable: str) -> str | None:
    """The socket in a value of $TMUX: `socket,server pid,session`."""
    return tmux_variable.rsplit(",", 2)[0] or None


def own_tmux_socket() -> str | None:
    """The socket of the tmux server that we run in."""
    return tmux_socket(os.environ.get("TMUX", ""))


def pane(environment: dict[str, str], pane_id: str = "") -> Pane | None:
    """The tmux pane that an environment names, or `pane_id` on that environment's server."""
    pane_id = pane_id or environment.get("TMUX_PANE", "")
    if not is_pane_id(pane_id):
        return None
    return {"socket": tmux_socket(environment.get("TMUX", "")), "id": pane_id}


def is_pane_id(text: str) -> bool:
    return text.startswith("%") and text.isascii() and text[1:].isdigit()


def parent(pid: int) -> int | None:
    """Its parent's pid. Raises OSError. On Linux psutil takes four times as long, which adds up."""
    return int(probes.process_status(pid)[1]) if sys.platform == "linux" else ask(pid, lambda p: p.ppid())


def ancestry(pid: int) -> list[int]:
    """A process, its parent, and so on. Too slow for a refresh."""
    return [pid, *(parent.pid for parent in ask(pid, lambda found: found.parents()) or [])]


def boot_time() -> int:
    import psutil

    return int(psutil.boot_time() * 1000)


def program_listening_on(socket_path: str) -> str:
    """The executable of our user's process behind a Unix socket, or empty."""
    import socket

    # The pid is the first number in either answer. The second option is macOS's LOCAL_PEERPID.
    option = (socket.SOL_SOCKET, socket.SO_PEERCRED, 12) if hasattr(socket, "SO_PEERCRED") else (0, 2, 4)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(0.5)
            connection.connect(socket_path)
            pid = int.from_bytes(connection.getsockopt(*option)[:4], sys.byteorder)
    except OSError:
        return ""
    return ask(pid, lambda server: server.exe() if server.uids().real == os.getuid() else "") or ""
