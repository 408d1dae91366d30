"""What the system says about one process. Nothing here scans the process table."""

import os
import sys
import time

from ccstatus import probes
from ccstatus.model.schema import Pane

LARGEST_PID = (1 << 31) - 1
_VARIABLES = ("TMUX", "TMUX_PANE", "TMPDIR", "CLAUDE_CODE_TMPDIR")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_first_boot_time = 0.0


def birth(pid: int) -> tuple[str, int] | None:
    """When a process began, as `Scan.lives` takes it and in epoch milliseconds. None if it has ended."""
    if not 0 < pid <= LARGEST_PID:
        return None
    if sys.platform == "linux":
        found = probes.probe("process", pid)
        if not isinstance(found, tuple):
            return None
        ticks, _ = found
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - int(ticks) / os.sysconf("SC_CLK_TCK")
        return ticks.decode(), int((time.time() - age) * 1000)
    import psutil

    try:
        began = psutil.Process(pid).create_time()
    except (psutil.Error, OSError):
        return None
    return time.asctime(time.gmtime(began)), int(began * 1000)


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
        _, month, day, clock, year = date.split()
        hour, minute, second = map(int, clock.split(":"))
        expected = calendar.timegm((int(year), _MONTHS.index(month) + 1, int(day), hour, minute, second))
        return abs(found.create_time() - expected) < tolerance
    except psutil.NoSuchProcess:
        return False
    except (psutil.AccessDenied, OSError, ValueError):
        return True  # a check that cannot be made keeps the session


def is_stopped(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    except (psutil.Error, OSError):
        return False


def variables(pid: int) -> dict[str, str]:
    """The few variables of a process that we need. The rest, which may hold secrets, are not kept."""
    if sys.platform == "linux":
        try:
            with open(f"/proc/{pid}/environ", "rb") as file:
                pairs = (entry.partition("=") for entry in os.fsdecode(file.read()).split("\0"))
        except OSError:
            return {}
        return {name: value for name, _, value in pairs if name in _VARIABLES}
    return {name: value for name, value in all_variables(pid).items() if name in _VARIABLES}


def all_variables(pid: int) -> dict[str, str]:
    """A process's variables, or none if they are hidden. They may hold secrets, so do not keep them."""
    import psutil

    try:
        return psutil.Process(pid).environ()
    except (psutil.Error, OSError):
        return {}


def tmux_socket(tmux_variable: str) -> str | None:
    """The socket in a value of $TMUX: `socket,server pid,session`."""
    return tmux_variable.rsplit(",", 2)[0] or None


def own_tmux_socket() -> str | None:
    """The socket of the tmux server that we run in."""
    return tmux_socket(os.environ.get("TMUX", ""))


def tmux_server_pid(tmux_variable: str) -> int:
    """The server's pid in a value of $TMUX, or 0."""
    match tmux_variable.rsplit(",", 2):
        case [_, pid, _] if pid.isdecimal():
            return int(pid)
    return 0


def pane(environment: dict[str, str], pane_id: str = "") -> Pane | None:
    """The tmux pane that an environment names, or `pane_id` on that environment's server."""
    pane_id = pane_id or environment.get("TMUX_PANE", "")
    if not is_pane_id(pane_id):
        return None
    return {"socket": tmux_socket(environment.get("TMUX", "")), "id": pane_id}


def is_pane_id(text: str) -> bool:
    return text.startswith("%") and text.isascii() and text[1:].isdigit()


def parent(pid: int) -> int:
    """Raises OSError or psutil.Error. On Linux psutil takes four times as long, which adds up in a search."""
    if sys.platform == "linux":
        return int(probes.read_start(f"/proc/{pid}/stat", 1024).rpartition(b")")[2].split(None, 2)[1])
    import psutil

    return psutil.Process(pid).ppid()


def ancestry(pid: int) -> list[int]:
    """A process, its parent, and so on. Too slow for a refresh."""
    import psutil

    try:
        return [pid, *(parent.pid for parent in psutil.Process(pid).parents())]
    except (psutil.Error, OSError):
        return [pid]


def program_listening_on(socket_path: str) -> str:
    """The executable of our user's process behind a Unix socket, or empty."""
    import socket

    import psutil

    # The pid is the first number in either answer. The second option is macOS's LOCAL_PEERPID.
    option = (socket.SOL_SOCKET, socket.SO_PEERCRED, 12) if hasattr(socket, "SO_PEERCRED") else (0, 2, 4)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(0.5)
            connection.connect(socket_path)
            server = psutil.Process(int.from_bytes(connection.getsockopt(*option)[:4], sys.byteorder))
        return server.exe() if server.uids().real == os.getuid() else ""
    except (psutil.Error, OSError):
        return ""
