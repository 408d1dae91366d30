"""Finds a session's transcript, which can move, be doubled by a stub, or not exist yet."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.reading import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry

_STUB_BYTES = 1024
_SEARCH_COST = 2 << 20  # of looking in a thousand projects
_SEARCH_AGAIN_MS = 30_000
_HANDOVER_MS = 60_000
_HANDOVER_LINES = 50


def folder_name(cwd: str) -> str:
    """The client's name for a project. Only a guess: long ones get a hash, and the rule has changed."""
    units = (c if c.isascii() and c.isalnum() else "-" * (1 + (ord(c) > 0xFFFF)) for c in cwd)
    return "".join(units)[:200]


def transcript(scan: Scan, root: str, entry: Entry, session_id: str, known: str | None) -> str | None:
    """The largest file of that session. Searches every project at first, and if the likely places fail."""
    projects, file_name = f"{root}/projects", f"{session_id}.jsonl"
    likely = [*filter(None, [known]), f"{projects}/{folder_name(entry['cwd'])}/{file_name}"]
    candidates = dict.fromkeys(likely)
    largest = max(map(_size, candidates))
    if largest <= _STUB_BYTES or not known:
        # A session that nobody has prompted has no file, and its entry will change when it gets one.
        again_at = 0 if entry["status"] == "idle" else (scan.now // _SEARCH_AGAIN_MS + 1) * _SEARCH_AGAIN_MS
        if again_at and largest <= _STUB_BYTES:
            scan.expire_at(again_at)
        key = ("transcripts", root, session_id)
        occasion = entry, again_at, largest < 0, scan.folder_stamp(projects)
        if scan.remembers(key, occasion) or scan.affords_slow_work(_SEARCH_COST):
            candidates |= dict.fromkeys(scan.memo(key, occasion, lambda: _search(projects, file_name)))
    sizes = {path: _size(path) for path in candidates}
    best = max(sizes, key=sizes.__getitem__)
    for path, size in sizes.items():
        if path != best or size < 0:
            stamp = scan.stamp(path)
            if (stamp[probes.SIZE] if stamp else -1) != size:
                scan.expire_at(scan.now)  # it changed while we chose
    return best if sizes[best] >= 0 else None


def predecessor(root: str, entry: Entry) -> str | None:
    """The id of the session that was sent to the background to become this one."""
    folder = f"{root}/projects/{folder_name(entry['cwd'])}"
    for name in _names(folder):
        try:
            status = os.stat(f"{folder}/{name}")
            if not name.endswith(".jsonl") or status.st_mtime * 1000 < entry["started_at"] - _HANDOVER_MS:
                continue
            last_lines = jsonl.lines_backward(f"{folder}/{name}", status.st_size)
            for line, _ in zip(last_lines, range(_HANDOVER_LINES), strict=False):
                for record in jsonl.parse(line) if b'"continued-in"' in line else ():
                    if record.get("continuedInSessionId") == entry["session_id"]:
                        return name.removesuffix(".jsonl")
        except OSError:
            continue  # not a file of this session's
    return None


def _search(projects: str, file_name: str) -> list[str]:
    paths = (f"{projects}/{folder}/{file_name}" for folder in _names(projects))
    return [path for path in paths if os.access(path, os.F_OK)]


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return -1
