"""Parses JSON that other programs wrote, and saves what it can of damaged lines."""

import json
import os
from collections.abc import Iterator

from ccstatus import probes
from ccstatus.model import fields, limits
from ccstatus.model.schema import Json

_RECOVERY_ATTEMPTS = 200
_decoder = json.JSONDecoder()


def encode(plain_data: object) -> bytes:
    return json.dumps(plain_data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def parse(line: bytes) -> list[Json]:
    """The records on a line. Usually one; a crash can leave two, or a cut one before a whole one."""
    values = _values_at_both_ends(line.decode(errors="replace").strip())
    return [value for value in values if isinstance(value, dict)]


def parse_in_bulk(line: bytes) -> list[Json]:
    """As `parse`, in a third of the time. But the first call costs as much as parsing some megabytes."""
    import orjson

    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        return parse(line)  # it is damaged, or has a lone surrogate
    return [value] if isinstance(value, dict) else []


def parse_file(content: bytes) -> Json:
    """The object that a small file starts with. Raises ValueError if there is none."""
    if found := parse(content):
        return found[0]
    raise ValueError("not a JSON object")


def read_file(path: str, limit: int = limits.SMALL_FILE_BYTES) -> Json:
    """The object in a small file. Empty if that is missing, unreadable or damaged."""
    try:
        return parse_file(probes.read_start(path, limit))
    except (OSError, ValueError):
        return {}


def _values_at_both_ends(line: str) -> list[object]:
    def value_at(start: int) -> tuple[object, int]:
        try:
            return _decoder.raw_decode(line, start)
        except (ValueError, RecursionError):
            return None, 0

    first, first_end = value_at(0)
    start = len(line)
    for _ in range(_RECOVERY_ATTEMPTS if line.endswith("}") else 0):
        start = line.rfind('{"', first_end, start)
        if start <= 0:
            break
        last, end = value_at(start)
        if end == len(line):
            return [first, last]
        if not end and line[start + 2] not in ",]}":  # those follow a string that ends in a brace
            break  # every object inside a whole record is whole
    return [first]


def backward(
    path: str, containing: bytes = b"", end: int | None = None, reach: int = limits.LOOK_BACK_BYTES
) -> Iterator[Json]:
    """The records before an offset or the file's end, last first, from the lines that hold these bytes."""
    for line in lines_backward(path, end, reach):
        if containing in line:
            yield from reversed(parse(line))


def last_record_at(path: str) -> int:
    """The time of a file's last record that has one, or 0. A title has none."""
    return next(filter(None, map(fields.timestamp, backward(path, b'"timestamp"'))), 0)


def lines_backward(path: str, end: int | None = None, reach: int = limits.LOOK_BACK_BYTES) -> Iterator[bytes]:
    """The whole lines before an offset or the file's end, last first, within so many bytes of it."""
    if end is None:
        end, *_ = probes.peek(path) or (0,)
    floor = max(0, end - reach)
    size = 32 << 10
    cut_line: bytes | None = None
    if not end:
        return  # without opening it, for it may be a pipe
    with open(path, "rb", buffering=0) as file:
        while end > floor:
            start = max(floor, end - size)
            lines = (os.pread(file.fileno(), end - start, start) + (cut_line or b"")).split(b"\n")
            if cut_line is None:
                lines.pop()  # still being written
            if lines:
                cut_line = lines.pop(0) if start else b""
            yield from reversed(lines)
            end = start
            size *= 2
