"""Writes to a terminal that another program is using. Never reads from it, and never waits for it."""

from __future__ import annotations

import os

import psutil

from ccstatus import inputs


def leader(pid: int) -> str | None:
    """Names a process's terminal by the process that leads it, since a device is soon given out again."""
    try:
        first = psutil.Process(os.getsid(pid))
        return f"{first.pid} {_started(first)}" if first.terminal() else None
    except (psutil.Error, OSError):
        return None


def device(terminal_leader: str) -> str | None:
    """The terminal's path, for as long as it has that leader."""
    pid, _, started = terminal_leader.partition(" ")
    try:
        first = psutil.Process(int(pid))
        return first.terminal() if _started(first) == started else None
    except (psutil.Error, OSError, ValueError):
        return None


def write(path: str, sequences: str) -> None:
    """In one piece, and only if the terminal is our user's. Raises OSError."""
    descriptor = os.open(path, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        if os.fstat(descriptor).st_uid == os.getuid():
            os.write(descriptor, sequences.encode())
    finally:
        os.close(descriptor)


def _started(process: psutil.Process) -> str:
    """Linux counts in ticks since boot, which stay the same when the clock is set."""
    ticks = inputs.process(process.pid)
    return ticks.decode() if ticks else str(process.create_time())
