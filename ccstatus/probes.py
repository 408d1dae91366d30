"""Cheap questions about files and processes. A result is reused only while each gets the same answer."""

import os
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

Stamp = tuple[int, int, int, int]
Question = tuple["Any", ...]  # a probe's name, then its arguments
Inputs = dict[Question, object]  # what `probe` answered

SIZE, MODIFIED_NS = 0, 1  # places in a stamp
FILE_CLOCK_MS = 2000  # the coarsest tick of a file system's clock
CLOCK_SLACK_MS = 5000  # a time further ahead than this means that the clock has been set back
MISSING = (FileNotFoundError, NotADirectoryError, ProcessLookupError)
_linux_machine = ""  # read once, since a scan asks for each session


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def stamp(file: str | int) -> Stamp:
    """A file's size, times and inode, which change when it does. Raises OSError."""
    status = os.stat(file)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def peek(path: str) -> Stamp | None:
    """A file's stamp, or None if there is none to be had."""
    try:
        return stamp(path)
    except OSError:
        return None


def modified_ms(of: Stamp | None) -> int:
    return of[MODIFIED_NS] // 1_000_000 if of else 0


def names(folder: str, prefix: str | tuple[str, ...]) -> list[str]:
    return sorted([name for name in os.listdir(folder) if name.startswith(prefix)])


def read_start(path: str, size: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a stray pipe must not hang the bar
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def checksum(path: str, size: int) -> int:
    """The checksum of a small file. A stamp would miss a rewrite within one tick of the file clock."""
    return zlib.crc32(read_start(path, size))


def process_status(pid: int) -> list[bytes]:
    """Linux's facts about a process: state, parent, group, session, terminal and so on. Raises OSError."""
    return read_start(f"/proc/{pid}/stat", 1024).rpartition(b")")[2].split(None, 20)


def process(pid: int) -> tuple[bytes, bool] | None:
    """A process's start time in ticks, and whether it is stopped. Only Linux tells. None for a zombie."""
    if sys.platform == "linux":
        state, *_, started, _ = process_status(pid)
        return None if state in b"ZX" else (started, state == b"T")
    os.kill(pid, 0)
    return b"", False


def machine() -> str:
    """The machine and pid namespace in which our pids count, as Claude Code spells its `pidDomain`.

    Empty if that cannot be told. It never holds the host name, which can change.
    """
    global _linux_machine
    if sys.platform != "linux":
        return sys.platform
    _linux_machine = _linux_machine or _read_linux_machine()
    return _linux_machine


def _read_linux_machine() -> str:
    try:
        machine_id = read_start("/etc/machine-id", 64).decode().strip()
    except OSError:
        machine_id = ""
    try:
        return f"linux:{machine_id}:{os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return ""


def digest(*parts: object) -> str:
    """Sixteen hex digits that stand for plain data, as in a file's name. hashlib is too slow to import."""
    spelled = ascii(parts).encode()
    return f"{zlib.crc32(spelled):08x}{zlib.crc32(spelled[::-1]):08x}"


PROBES: "dict[str, Callable[..., Any]]" = {
    "stamp": stamp,
    "names": names,
    "checksum": checksum,
    "process": process,
}


def probe(name: str, *arguments: object) -> object:
    """A probe's answer, or what stands for its error."""
    try:
        return PROBES[name](*arguments)
    except OSError as error:
        return error_answer(error)


def error_answer(error: OSError) -> str | None:
    return None if isinstance(error, MISSING) else error.strerror
