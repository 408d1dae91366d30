"""Parses JSON that other programs wrote, and saves what it can of damaged lines."""

import _json
import os
from collections.abc import Iterator
from typing import Any

from ccstatus import probes
from ccstatus.model import limits
from ccstatus.model.schema import Json

_RECOVERY_ATTEMPTS = 200

# orjson parses fastest, but its import costs more than a refresh's few lines could repay.
ORJSON_PAYS_FROM_BYTES = 2 * limits.MIB
_bytes_parsed = 0


class _ScannerOptions:
    """The defaults of `json`, for the C scanner behind it. `json` itself costs a refresh a third more."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


_scan = _json.make_scanner(_ScannerOptions)  # type: ignore[arg-type]


def encode(plain_data: object) -> bytes:
    """Compact JSON, from the C encoder behind `json`."""
    # markers, default, string encoder, indent, the two separators, sort_keys, skipkeys, allow_nan
    options: Any = (None, repr, _json.encode_basestring, None, ":", ",", False, False, False)
    return "".join(_json.make_encoder(*options)(plain_data, 0)).encode(errors="replace")


def parse(line: bytes) -> list[Json]:
    """The records on a line. Usually one; a crash can leave two, or a cut one before a whole one."""
    global _bytes_parsed
    _bytes_parsed += len(line)
    values = _parse_with_orjson(line) if _bytes_parsed > ORJSON_PAYS_FROM_BYTES else None
    return [value for value in values or _parse_leniently(line) if isinstance(value, dict)]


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


def _parse_with_orjson(line: bytes) -> list[object]:
    import orjson

    try:
        return [orjson.loads(line)]
    except orjson.JSONDecodeError:
        return []


def _parse_leniently(content: bytes) -> list[object]:
    """The whole values at both ends of a line. Unlike orjson, this also takes lone surrogates."""
    line = content.decode(errors="replace").strip()

    def value_at(start: int) -> tuple[object, int]:
        try:
            return _scan(line, start)
        except (ValueError, RecursionError, StopIteration, SystemError):  # the last if `json` is not loaded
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
    path: str, end: int, containing: bytes = b"", reach: int = limits.LOOK_BACK_BYTES
) -> Iterator[Json]:
    """The records before an offset, last first, from the lines that hold these bytes."""
    for line in lines_backward(path, end, reach):
        if containing in line:
            yield from reversed(parse(line))


def lines_backward(path: str, end: int, reach: int = limits.LOOK_BACK_BYTES) -> Iterator[bytes]:
    """The whole lines before an offset, last first, within so many bytes of it."""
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
