"""Writes to a terminal that another program is using. Never reads from it, and never waits for it."""

import os

import psutil

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.model.schema import Json


def of(pid: int) -> Json | None:
    """A process's terminal: its `device`, and two signs to know it by, since devices are soon reused."""
    try:
        leader = psutil.Process(os.getsid(pid))
        if device := leader.terminal():
            return {"device": device, "made": _made(device), "leader": leader.pid, "began": _began(leader)}
    except (psutil.Error, OSError):
        pass  # it has just ended
    return None


def is_still_open(terminal: Json) -> bool:
    """Either sign will do. A tab can outlast its leader, and a device's date changes with its mode."""
    try:
        if _made(fields.text(terminal, "device")) == terminal.get("made"):
            return True
        return _began(psutil.Process(fields.number(terminal, "leader"))) == terminal.get("began")
    except (psutil.Error, OSError):
        return False


def write(path: str, sequences: str) -> None:
    """In one piece, and only if the terminal is our user's. Raises OSError."""
    descriptor = os.open(path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        if os.fstat(descriptor).st_uid == os.getuid():
            os.write(descriptor, sequences.encode())
    finally:
        os.close(descriptor)


def _made(device: str) -> str:
    return str(os.stat(device).st_ctime_ns)


def _began(process: psutil.Process) -> str:
    """Linux counts in ticks since boot, which stay the same when the clock is set."""
    ticks, _ = probes.process(process.pid) or (b"", False)
    return ticks.decode() if ticks else str(process.create_time())
