"""Cheap looks at files and processes. A result is reused only while every look gives the same answer."""

from __future__ import annotations

import os
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Stamp = tuple[int, int, int, int]
    Inputs = dict[tuple[Any, ...], object]  # (probe, *arguments) -> its answer, or its error's text

SIZE, MODIFIED_NS = 0, 1  # places in a stamp
FILE_CLOCK_MS = 2000  # the coarsest tick of a file system's clock
CLOCK_SLACK_MS = 5000  # a time further ahead than this means that the clock has been set back


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def stamp(file: str | int) -> Stamp:
    status = os.stat(file)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def modified_ms(of: tuple[int, ...]) -> int:
    return of[MODIFIED_NS] // 1_000_000


def names(folder: str, prefix: str) -> list[str]:
    return sorted([name for name in os.listdir(folder) if name.startswith(prefix)])


def read_start(path: str, size: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a stray pipe must not hang the bar
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def checksum(path: str, size: int) -> int:
    """For small files, where a stamp would miss a rewrite within one tick of the file clock."""
    return zlib.crc32(read_start(path, size))


def process(pid: int) -> bytes | None:
    """The start time in ticks on Linux, and empty elsewhere. None for a zombie."""
    if sys.platform == "linux":
        status, *_, started, _ = read_start(f"/proc/{pid}/stat", 1024).rpartition(b")")[2].split(None, 20)
        return None if status in b"ZX" else started
    os.kill(pid, 0)
    return b""


PROBES: dict[str, Callable[..., Any]] = {
    probe.__name__: probe for probe in (stamp, names, checksum, process, os.readlink)
}


def probe(name: str, *arguments: object) -> object:
    try:
        return PROBES[name](*arguments)
    except OSError as error:
        return error.strerror


def unchanged(inputs: Inputs) -> bool:
    return all(probe(*question) == answer for question, answer in inputs.items())
