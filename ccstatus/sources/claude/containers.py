"""Finds the process behind a registry entry from another pid namespace, such as a container's."""

import contextlib
import functools
import os

from ccstatus import probes
from ccstatus.reading.scan import Scan


def our_pid(scan: Scan, pid_domain: str, inner_pid: int, started: str) -> int:
    """Our pid for the process that has `inner_pid` there, or 0. It is sought once, and kept past its end."""
    namespace = pid_domain.split(":", 2)[-1]
    if not pid_domain.startswith("linux:") or probes.machine().endswith(namespace):
        return 0  # another machine

    def search() -> int:
        return next((pid for pid in _by_start(scan).get(started, []) if _is(pid, inner_pid, namespace)), 0)

    return scan.memo(("container", pid_domain, inner_pid, started), None, search)


@functools.lru_cache(maxsize=1)
def _by_start(_scan: Scan) -> dict[str, list[int]]:
    """Linux's processes by their start times, read once in a scan."""
    table: dict[str, list[int]] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if isinstance(found := probes.probe("process", pid), tuple):
            table.setdefault(found[0].decode(), []).append(pid)
    return table


def _is(pid: int, inner_pid: int, namespace: str) -> bool:
    try:
        with contextlib.suppress(PermissionError):  # another user's, whose start time and pid must do
            if os.readlink(f"/proc/{pid}/ns/pid") != namespace:
                return False
        status = probes.read_start(f"/proc/{pid}/status", 64 << 10)
    except OSError:
        return False
    pids = status.partition(b"\nNSpid:")[2].partition(b"\n")[0].split()  # ours first, the innermost last
    return len(pids) > 1 and int(pids[-1]) == inner_pid
