"""Reads what was appended to a file of lines, and hands over only the lines that bear a marker."""

import os
import zlib

from ccstatus import probes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ccstatus.model.schema import Cursor, Markers, Words


_CHUNK_BYTES = 256 << 10
_FINGERPRINT_BYTES = 1024  # all records of a session end in the same few hundred bytes
_QUICK_BYTES = 4 << 20
_NEAR_BYTES = 384


def any_of(*markers: bytes) -> "Markers":
    """Matches a line that holds any of these. Each costs a pass over every byte."""
    return tuple((marker, (), (), b"") for marker in markers)


def followed_by(marker: bytes, *, anywhere: "Words", near: "Words" = ()) -> "Markers":
    """Matches `marker` only if one of the words follows on its line. Those that come `near` cost less."""
    return ((marker, anywhere, near, b""),)


def not_followed_by(marker: bytes, word: bytes) -> "Markers":
    """Matches `marker` unless the word follows on its line."""
    return ((marker, (), (), word),)


def new_cursor(path: str, markers: "Markers") -> "Cursor":
    return {
        "path": path,
        "markers": markers,
        "offset": 0,
        "fingerprint": 0,
        "stamp": None,
        "behind": True,
        "in_long_line": False,
        "long_lines": 0,
    }


class Rewritten(Exception):
    """The bytes before the cursor are not those that were read."""


def read_marked(cursor: "Cursor", go_on: "Callable[[int], bool]") -> "Iterator[tuple[int, bytes]]":
    """Yields the offset and bytes of each new marked line. After a chunk, asks `go_on(its size)`."""
    if not cursor["behind"] and probes.probe("stamp", cursor["path"]) == cursor["stamp"]:
        return
    try:
        file = os.open(cursor["path"], os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        cursor["stamp"] = None
        cursor["behind"] = False
        return
    try:
        stamp = probes.stamp(file)
        if _fingerprint(file, cursor["offset"]) != cursor["fingerprint"]:
            raise Rewritten(cursor["path"])
        cursor["behind"] = True
        while cursor["behind"]:
            start = cursor["offset"]
            chunk, end = _next_lines(file, cursor)
            for first, last in _marked_spans(chunk, end, cursor["markers"]):
                yield start + first, chunk[first:last]
            cursor["offset"] += end
            if cursor["offset"] == start or cursor["offset"] >= stamp[probes.SIZE]:
                cursor["stamp"] = stamp
                cursor["behind"] = False
            if not go_on(cursor["offset"] - start):
                break
        cursor["fingerprint"] = _fingerprint(file, cursor["offset"])
    finally:
        os.close(file)


def skip_unmarked(cursor: "Cursor") -> bool:
    """Moves the cursor to the end of its file, if that is near and nothing on the way matters."""
    moved = cursor.copy()
    try:
        if any(read_marked(moved, lambda _: moved["offset"] - cursor["offset"] < _QUICK_BYTES)):
            return False
    except (OSError, Rewritten):
        return False
    if moved["behind"] or not moved["stamp"] or moved["long_lines"] != cursor["long_lines"]:
        return False
    cursor.update(moved)
    return True


def _fingerprint(file: int, offset: int) -> int:
    size = min(offset, _FINGERPRINT_BYTES)
    return zlib.crc32(os.pread(file, size, offset - size))


def _next_lines(file: int, cursor: "Cursor") -> tuple[bytes, int]:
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
    from ccstatus.model import limits  # two modules that a growing refresh rarely needs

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


def _marked_spans(chunk: bytes, end: int, markers: "Markers") -> list[tuple[int, int]]:
    spans = set()
    for marker, anywhere, near, unless in markers:
        hits = []  # each with the end of its line
        hit = chunk.find(marker, 0, end)
        while hit >= 0:
            line_end = chunk.find(b"\n", hit)
            if not unless or chunk.find(unless, hit, line_end) < 0:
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
