"""Reads what was appended to a file of lines, and hands over only the lines that bear a marker."""

from __future__ import annotations

import os
import zlib

from ccstatus import probes
from ccstatus.model import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypedDict

    Words = tuple[bytes, ...]
    Markers = tuple[tuple[bytes, Words, Words], ...]

    class Cursor(TypedDict):
        path: str
        markers: Markers
        offset: int
        fingerprint: int  # of the bytes before the offset
        stamp: object  # the file's, when it was last read to its end
        in_long_line: bool
        long_lines: int


_CHUNK_BYTES = 256 << 10
_FINGERPRINT_BYTES = 1024  # all records of a session end in the same few hundred bytes
_QUICK_CHUNKS = 16
_NEAR_BYTES = 384


def any_of(*markers: bytes) -> Markers:
    """Each marker costs a pass over every byte."""
    return tuple((marker, (), ()) for marker in markers)


def followed_by(marker: bytes, *, anywhere: Words, near: Words = ()) -> Markers:
    """A marker that counts only before one of these words. Those that come `near` are cheaper to find."""
    return ((marker, anywhere, near),)


def new_cursor(path: str, markers: Markers) -> Cursor:
    return {
        "path": path,
        "markers": markers,
        "offset": 0,
        "fingerprint": 0,
        "stamp": None,
        "in_long_line": False,
        "long_lines": 0,
    }


class Rewritten(Exception):
    """The bytes before the cursor are not those that were read."""


def is_current(cursor: Cursor) -> bool:
    return probes.probe("stamp", cursor["path"]) == cursor["stamp"]


def read_marked(cursor: Cursor, go_on: Callable[[], bool]) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and bytes of each new marked line. After each chunk, asks whether to go on.

    At the end of the file it sets the cursor's stamp; until then that is None.
    """
    if is_current(cursor):
        return
    try:
        file = os.open(cursor["path"], os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError as error:
        cursor["stamp"] = error.strerror
        return
    try:
        stamp = probes.stamp(file)
        if _fingerprint(file, cursor["offset"]) != cursor["fingerprint"]:
            raise Rewritten(cursor["path"])
        cursor["stamp"] = None
        while True:
            start = cursor["offset"]
            chunk, end = _next_lines(file, cursor)
            for first, last in _marked_spans(chunk, end, cursor["markers"]):
                yield start + first, chunk[first:last]
            cursor["offset"] += end
            if cursor["offset"] == start or cursor["offset"] >= stamp[probes.SIZE]:
                cursor["stamp"] = stamp
            if cursor["stamp"] or not go_on():
                break
        cursor["fingerprint"] = _fingerprint(file, cursor["offset"])
    finally:
        os.close(file)


def skip_unmarked(cursor: Cursor) -> bool:
    """Moves the cursor to the end of its file, if that is near and nothing on the way matters."""
    moved, chunks = cursor.copy(), iter(range(_QUICK_CHUNKS))
    try:
        if any(read_marked(moved, lambda: next(chunks, None) is not None)):
            return False
    except (OSError, Rewritten):
        return False
    if not isinstance(moved["stamp"], tuple) or moved["long_lines"] != cursor["long_lines"]:
        return False
    cursor.update(moved)
    return True


def _fingerprint(file: int, offset: int) -> int:
    size = min(offset, _FINGERPRINT_BYTES)
    return zlib.crc32(os.pread(file, size, offset - size))


def _next_lines(file: int, cursor: Cursor) -> tuple[bytes, int]:
    """The bytes at the cursor, and how many of them are whole lines. Steps over a line past the limit."""
    offset = cursor["offset"]
    chunk = os.pread(file, _CHUNK_BYTES, offset)
    if cursor["in_long_line"]:
        end = chunk.find(b"\n") + 1
        cursor["offset"] += end or len(chunk)
        cursor["in_long_line"] = not end
        return b"", 0
    if end := chunk.rfind(b"\n") + 1:
        return chunk, end
    # Measure a longer line before holding it in memory.
    length = 0
    while chunk and length + (end or len(chunk)) <= limits.LINE_BYTES:
        if end:
            return os.pread(file, length + end, offset), length + end
        length += len(chunk)
        chunk = os.pread(file, _CHUNK_BYTES, offset + length)
        end = chunk.find(b"\n") + 1
    if chunk:
        cursor["offset"] += length
        cursor["in_long_line"] = True
        cursor["long_lines"] += 1
    return b"", 0


def _marked_spans(chunk: bytes, end: int, markers: Markers) -> list[tuple[int, int]]:
    spans = set()
    for marker, anywhere, near in markers:
        hits = []  # each with the end of its line
        hit = chunk.find(marker, 0, end)
        while hit >= 0:
            line_end = chunk.find(b"\n", hit)
            hits.append((hit, line_end))
            hit = chunk.find(marker, line_end, end)
        if anywhere or near:
            close_by = [(hit, min(line_end, hit + _NEAR_BYTES)) for hit, line_end in hits]
            hits = _holding(chunk, hits, anywhere) + _holding(chunk, close_by, near)
        spans |= {(chunk.rfind(b"\n", 0, hit) + 1, chunk.find(b"\n", hit)) for hit, _ in hits}
    return sorted(spans)


def _holding(chunk: bytes, spans: list[tuple[int, int]], words: tuple[bytes, ...]) -> list[tuple[int, int]]:
    view = memoryview(chunk)
    # One long search rules a word out fastest. A huge line comes alone, and is not worth a copy.
    together = b"".join([view[a:b] for a, b in spans]) if len(chunk) <= _CHUNK_BYTES else chunk
    return [span for word in words if word in together for span in spans if chunk.find(word, *span) >= 0]
