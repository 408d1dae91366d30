"""The lines of an output file, from near its end, while it grows, shrinks or is replaced."""

import codecs
import errno
import os
import re
import stat
from collections.abc import Iterator

from ccstatus.model import limits, text
from ccstatus.model.schema import Task

LINE_CHARACTERS = 16_384
_CHUNK_BYTES = 64 << 10
_BYTES_PER_LINE = 1024  # each line asked for adds this to the look-back limit
_FINGERPRINT_BYTES = 256
_TO_FIRST_COLUMN = re.compile(r"\r|\x1b\[[01]?G")
# Each form may also stop at the end of the line, since the rest may not be written yet.
_SEQUENCE = re.compile(
    r"""
      (?: \x1b\[ | \x9b ) [0-?]* [ -/]* (?: [@-~] | $ )           # colours and cursor movements
    | (?: \x1b[\]PX^_k] | [\x90\x98\x9d-\x9f] ) [^\a\x1b\x9c]*    # titles, links and other strings
    | \x1b [ -/]* (?: [0-~] | $ )                                 # the rest, and the end of a string
    """,
    re.VERBOSE,
)


class OutputFile:
    def __init__(self) -> None:
        self._start_at(0)

    def _start_at(self, offset: int) -> None:
        self._offset = offset
        self._fingerprint = b""  # the bytes before the offset
        self._pending = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    @property
    def unfinished(self) -> str:
        """The line that has no newline yet. A later `read` gives it whole."""
        return plain(self._pending)

    def read(self, task: Task, last: int | None = None) -> Iterator[str]:
        """The lines finished since the previous call, or only the `last` of them. Raises OSError."""
        file = _open_regular(task["output"]) if task["output"] else None
        if file is None:
            return
        try:
            size = os.fstat(file).st_size
            known = len(self._fingerprint)
            if os.pread(file, known, self._offset - known) != self._fingerprint:
                if self.unfinished:
                    yield self.unfinished
                self._start_at(0)
            if last is not None and (start := _start_of_last(file, last, self._offset, size)) > self._offset:
                self._start_at(start)
                self._fingerprint = os.pread(file, 1, start - 1)
            while chunk := os.pread(file, min(_CHUNK_BYTES, max(0, size - self._offset)), self._offset):
                yield from self._take(chunk)
        finally:
            os.close(file)
        if len(self._pending) >= LINE_CHARACTERS and "\r" not in self._pending:
            yield self.unfinished  # an endless line goes on as a new one
            self._pending = ""

    def _take(self, chunk: bytes) -> Iterator[str]:
        self._offset += len(chunk)
        self._fingerprint = (self._fingerprint + chunk)[-_FINGERPRINT_BYTES:]
        *lines, self._pending = map(_end_of, (self._pending + self._decoder.decode(chunk)).split("\n"))
        return map(plain, lines)


def _open_regular(path: str) -> int | None:
    """Opens a file, if it exists. Refuses a pipe or a device: merely opening one can disturb its owner."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(errno.EINVAL, "not a regular file", path)
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return None


def _start_of_last(file: int, lines: int, floor: int, size: int) -> int:
    """Where the last lines begin, counting an unfinished one, but not before `floor`."""
    if not lines:
        return size
    floor = max(floor, size - limits.LOOK_BACK_BYTES - lines * _BYTES_PER_LINE)
    end = size - 1  # a newline in the last byte begins no line
    while end > floor:
        start = max(floor, end - _CHUNK_BYTES)
        before, *found = os.pread(file, end - start, start).rsplit(b"\n", lines)
        lines -= len(found)
        if not lines:
            return start + len(before) + 1
        end = start
    return floor


def _end_of(line: str) -> str:
    return line if len(line) <= LINE_CHARACTERS else f"…{line[1 - LINE_CHARACTERS :]}"


def plain(line: str) -> str:
    """The text that a line would leave on a terminal, such as a progress bar's last state. Tabs stay."""
    if line.isprintable():
        return line
    states = (_SEQUENCE.sub("", state) for state in reversed(_TO_FIRST_COLUMN.split(line)))
    last = _without_backspaces(next(filter(None, states), ""))
    return text.clean_except("\t", last)


def _without_backspaces(line: str) -> str:
    first, *later = line.split("\b")
    kept = list(first)
    for piece in later:
        kept[-1:] = piece
    return "".join(kept)
