"""Finds the transcripts of a process, whose session can change id, folder or process."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.reading import jsonl
from ccstatus.sources.claude.transcript import reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.transcript.reader import Reading

_STUB_BYTES = 1024
_SEARCH_COST = 2 << 20  # of looking in a thousand projects
_SEARCH_AGAIN_MS = 30_000
_HANDOVER_MS = 60_000
_HANDOVER_LINES = 50


def folder_name(cwd: str) -> str:
    """The client's name for a project. Only a guess: long ones get a hash, and the rule has changed."""
    units = (c if c.isascii() and c.isalnum() else "-" * (1 + (ord(c) > 0xFFFF)) for c in cwd)
    return "".join(units)[:200]


def first_reading(
    scan: Scan, key: tuple[str, ...], root: str, entry: Entry, others: list[Reading]
) -> Reading:
    """A session that was sent to the background brings its tasks, which are older than its process."""
    earlier_id = _predecessor(root, entry) if entry["in_background"] else None
    if not earlier_id:
        return reader.new(key, entry["started_at"])
    left = next((other for other in others if list(other["transcripts"])[-1:] == [earlier_id]), None)
    reading = reader.new(key, left["since"] if left else 0)
    for id, transcript in left["transcripts"].items() if left else ():  # as from before a `/clear`
        reader.enter(reading, id, transcript["since"])["path"] = transcript["path"]
    reader.enter(reading, earlier_id)
    reader.enter(reading, entry["session_id"])
    return reading


def follow_session(scan: Scan, reading: Reading, root: str, entry: Entry) -> None:
    """Points the reading at the session's transcript, and at those it left that are not read yet."""
    transcripts = reading["transcripts"]
    # What a resumed session started before we switched to it belongs to some other process.
    current = reader.enter(reading, entry["session_id"], entry["session_since"] if transcripts else 0)
    for id, transcript in transcripts.items():
        if not transcript["done"]:
            transcript["path"] = _transcript(scan, root, entry, id, transcript["path"])
    if entry["session_since"] and len(transcripts) == 1 and current["path"]:
        first_id = _first_session_id(current["path"])  # the id changed before we first looked
        if not first_id:
            scan.stamp(current["path"])
        elif first_id != entry["session_id"] and "/" not in first_id:
            reader.enter(reading, first_id)
            reader.restart(scan, reading)
            follow_session(scan, reading, root, entry)


def _first_session_id(path: str) -> str:
    """Replies name the session that their process began with."""
    stamp = probes.peek(path)
    for line in jsonl.lines_backward(path, stamp[probes.SIZE] if stamp else 0):
        for record in jsonl.parse(line) if b'"session_id"' in line else ():
            if id := fields.text(record, "session_id"):
                return text.label(id)
    return ""


def _transcript(scan: Scan, root: str, entry: Entry, session_id: str, known: str | None) -> str | None:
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
        version = entry, again_at, largest < 0, scan.folder_stamp(projects)
        if scan.remembers(key, version) or scan.affords_slow_work(_SEARCH_COST):
            candidates |= dict.fromkeys(scan.memo(key, version, lambda: _search(projects, file_name)))
    sizes = {path: _size(path) for path in candidates}
    best = max(sizes, key=sizes.__getitem__)
    for path, size in sizes.items():
        if path != best or size < 0:
            stamp = scan.stamp(path)
            if (stamp[probes.SIZE] if stamp else -1) != size:
                scan.expire_at(scan.now)  # it changed while we chose
    return best if sizes[best] >= 0 else None


def _predecessor(root: str, entry: Entry) -> str | None:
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
