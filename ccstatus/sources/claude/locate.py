"""Finds a session's transcript, which can move, and the folder for a process's task output."""

import os
import sys

from ccstatus import probes
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.registry import Entry

_STUB_BYTES = 1024
SEARCH_COST = 2 << 20  # of looking in a thousand projects
_SEARCH_AGAIN_MS = 30_000


def folder_name(cwd: str) -> str:
    """The client's name for a project. Only a guess: long ones get a hash, and the rule has changed."""
    units = (c if c.isascii() and c.isalnum() else "-" * (1 + (ord(c) > 0xFFFF)) for c in cwd)
    return "".join(units)[:200]


def outputs(scan: Scan, pid: int, entry: Entry, first_cwd: str, session_id: str) -> str:
    """Where the client puts the output of tasks. On macOS it pays no heed to TMPDIR."""
    variables = scan.variables(pid, entry["process_start"])
    usual = variables.get("TMPDIR") if sys.platform != "darwin" else None
    temporary = variables.get("CLAUDE_CODE_TMPDIR") or usual or "/tmp"
    return os.path.join(temporary, f"claude-{os.getuid()}", folder_name(first_cwd), session_id, "tasks")


def project(root: str, entry: Entry) -> str:
    return f"{root}/projects/{folder_name(entry['cwd'])}"


def transcript(scan: Scan, root: str, entry: Entry, session_id: str, known: str | None) -> str | None:
    """The largest file of that session. Searches every project at first, and if the likely places fail."""
    projects = f"{root}/projects"
    file_name = f"{session_id}.jsonl"
    likely = [*filter(None, [known]), f"{project(root, entry)}/{file_name}"]
    candidates = dict.fromkeys(likely)
    largest = max(map(_size, candidates))
    if largest <= _STUB_BYTES or not known:
        # A session that nobody has prompted has no file, and its entry will change when it gets one.
        again_at = 0 if entry["status"] == "idle" else (scan.now // _SEARCH_AGAIN_MS + 1) * _SEARCH_AGAIN_MS
        if again_at and largest <= _STUB_BYTES:
            scan.expire_at(again_at)
        key = ("transcripts", root, session_id)
        version = entry, again_at, largest < 0, scan.folder_stamp(projects)
        if scan.remembers(key, version) or scan.affords_slow_work(SEARCH_COST):
            candidates |= dict.fromkeys(scan.memo(key, version, lambda: _search(projects, file_name)))
    sizes = {path: _size(path) for path in candidates}
    best = max(sizes, key=sizes.__getitem__)
    for path, size in sizes.items():
        if path != best or size < 0:
            stamp = scan.stamp(path)
            if (stamp[probes.SIZE] if stamp else -1) != size:
                scan.expire_at(scan.now)  # it changed while we chose
    return best if sizes[best] >= 0 else None


def _search(projects: str, file_name: str) -> list[str]:
    try:
        paths = [f"{projects}/{folder}/{file_name}" for folder in os.listdir(projects)]
    except probes.MISSING:
        return []
    return [path for path in paths if os.access(path, os.F_OK)]


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return -1
