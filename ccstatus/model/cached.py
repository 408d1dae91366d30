"""The types of what the cache holds. Quiet and growing refreshes import them for type checking only."""

from typing import Any, TypedDict

from ccstatus.model.schema import Options
from ccstatus.probes import Inputs, Stamp

Words = tuple[bytes, ...]
Markers = tuple[tuple[bytes, Words, Words, bytes], ...]


class Cursor(TypedDict):
    path: str
    markers: Markers
    offset: int
    fingerprint: int  # of the bytes before the offset
    stamp: Stamp | None  # the file's, when it was last read to its end; None if there was no file
    behind: bool  # it has not reached the end
    in_long_line: bool
    long_lines: int


class Cache(TypedDict):
    inputs: Inputs
    cursors: dict[tuple[str, ...], Cursor]
    since: int  # the result holds between these two times, if its inputs do
    until: int
    result: bytes | dict[str, Any]  # packed until it is needed, which a quiet refresh never does
    revision: str  # a digest of what lines are drawn from
    scan_id: bytes  # ties a progress file to the cursors that it continues


class Line(TypedDict):
    text: str
    revision: str
    since: int
    until: int


class Request(TypedDict):
    key: str
    options: Options
    lines: dict[str | None, Line]  # by the session whose status line asks
