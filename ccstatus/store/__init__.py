"""Small JSON files for what cannot be rebuilt. Every later release must be able to read them."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.cache import private
from ccstatus.model import fields
from ccstatus.reading import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Json
    from ccstatus.reading.scan import Scan

VERSION = 1
_ABANDONED_DRAFT_MS = 60_000


def write(folder: str, name: str, note: Json) -> None:
    """Replaces `name`.json atomically."""
    import orjson

    os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    draft = f"{folder}/{name}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb", opener=private) as file:
            file.write(orjson.dumps({"version": VERSION, **note}))
        os.replace(draft, f"{folder}/{name}.json")
    finally:
        remove(draft)


def name_for(*parts: object) -> str:
    """A safe file name that stands for outside text, such as a session's id."""
    import hashlib

    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def paths(scan: Scan, folder: str) -> list[str]:
    """The notes in a folder. Also sweeps up the drafts of writers that were killed."""
    found = [f"{folder}/{name}" for name in scan.names(folder)]
    for path in found:
        stamp = scan.stamp(path) if path.endswith(".tmp") else None
        if stamp and probes.modified_ms(stamp) < scan.now - _ABANDONED_DRAFT_MS:
            remove(path)
    return [path for path in found if path.endswith(".json")]


def current(scan: Scan, folder: str) -> dict[str, Json]:
    """The notes whose `until` has not come, by path. The others are removed."""
    found = {}
    try:
        for path in paths(scan, folder):
            note = scan.parsed(path, jsonl.parse_file) or {}
            if (until := fields.number(note, "until")) > scan.now:
                scan.expire_at(until)
                found[path] = note
            else:
                remove(path)
    except OSError as error:
        scan.report(f"{error.filename or folder}: {error.strerror}")
    return found


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass  # already gone, or a read-only home
