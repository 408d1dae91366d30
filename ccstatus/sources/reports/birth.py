"""When a process began, which tells it from a later one with the same pid."""

from __future__ import annotations

import os
import sys
import time

from ccstatus import inputs


def of(pid: int) -> tuple[str, int] | None:
    """As `Scan.lives` takes it, and in epoch milliseconds. None if there is no such process."""
    if sys.platform == "linux":
        ticks = inputs.look("process", pid)
        if not isinstance(ticks, bytes):
            return None
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - int(ticks) / os.sysconf("SC_CLK_TCK")
        return ticks.decode(), int((time.time() - age) * 1000)
    import psutil

    try:
        began = psutil.Process(pid).create_time()
    except psutil.Error:
        return None
    return time.asctime(time.gmtime(began)), int(began * 1000)
