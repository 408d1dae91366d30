"""Finds who holds a thread's writer lock. Trying the lock ourselves could make Codex fail to take it."""

import contextlib
import glob
import os

from ccstatus import probes
from ccstatus.reading.scan import Scan

Holder = tuple[int, str, int]  # a pid, its descriptor of the lock file, and the file's inode


def find(lock: str) -> Holder | None:
    """The holder of a lock file. Slow: reading /proc/locks makes the kernel wait for every processor."""
    try:
        status = os.stat(lock)
    except FileNotFoundError:
        return None
    with open("/proc/locks", "rb") as table:
        pids = _holders(table.read(), status.st_ino)
    # The table's device numbers are not stat's on btrfs or overlayfs, so ask the process.
    for pid in pids:
        for path in glob.glob(f"/proc/{pid}/fd/*"):
            with contextlib.suppress(OSError):  # closed meanwhile
                if os.path.samestat(os.stat(path), status):
                    return pid, os.path.basename(path), status.st_ino
    return None


def still_holds(scan: Scan, holder: Holder) -> bool:
    """Whether the lock is still held. It reads one descriptor's entry, so other locks cause no scan."""
    pid, descriptor, inode = holder
    try:
        # The scan remembers the bytes, not the verdict: a descriptor can pass to another lock file.
        info = scan.parsed(f"/proc/{pid}/fdinfo/{descriptor}", bytes) or b""
    except OSError:
        return False
    return bool(_holders(info, inode))


def terminal(pid: int) -> tuple[int, int]:
    """The leader of a process's terminal session, and the terminal's device number. Zeros if it has none."""
    try:
        leader, device = probes.process_status(pid)[3:5]
    except OSError:
        return 0, 0
    return (int(leader), int(device)) if int(device) else (0, 0)


def _holders(table: bytes, inode: int) -> list[int]:
    """The pids in lines such as `3: FLOCK  ADVISORY  WRITE 2698 fe:00:1745469 0 EOF`, less the waiters."""
    rows = [line.removeprefix(b"lock:").split() for line in table.splitlines() if b":%d " % inode in line]
    return [int(row[4]) for row in rows if row[1] == b"FLOCK" and row[3] == b"WRITE"]
