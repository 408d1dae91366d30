"""Finds the process behind a registry entry from another pid namespace, such as a container's."""

import contextlib
import os

from ccstatus import probes


class ProcessTable:
    """Linux's processes by their start times. It is read when it is first asked."""

    def __init__(self) -> None:
        self._by_start: dict[str, list[int]] = {}

    def find(self, pid_domain: str, inner_pid: int, started: str) -> int:
        """Our pid for the process that has `inner_pid` in that domain, or 0."""
        namespace = pid_domain.split(":", 2)[-1]
        if not pid_domain.startswith("linux:") or probes.machine().endswith(namespace):
            return 0  # another machine
        self._by_start = self._by_start or _by_start()
        return next((pid for pid in self._by_start.get(started, []) if _is(pid, inner_pid, namespace)), 0)


def _by_start() -> dict[str, list[int]]:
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
