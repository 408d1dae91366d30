"""Finds where a process has its transcript, which can move, its tasks' output and its tmux pane."""

import os
import sys

from ccstatus import probes
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.registry import Entry
from ccstatus.system import process

HOOK_LABELS = "labels"  # the folder of the store in which `hooks` keeps them
_STUB_BYTES = 1024
SEARCH_COST = 2 << 20  # of looking in a thousand projects
_SEARCH_AGAIN_MS = 30_000


def folder_name(cwd: str) -> str:
    """The client's name for a project. Only a guess: long ones get a hash, and the rule has changed."""
    units = (c if c.isascii() and c.isalnum() else "-" * (1 + (ord(c) > 0xFFFF)) for c in cwd)
    return "".join(units)[:200]


def outputs(scan: Scan, entry: Entry, first_cwd: str, session_id: str) -> str:
    """Where the client puts the output of tasks. On macOS it pays no heed to TMPDIR."""
    variables = scan.variables(entry.pid, entry.process_start)
    usual = variables.get("TMPDIR") if sys.platform != "darwin" else None
    temporary = variables.get("CLAUDE_CODE_TMPDIR") or usual or "/tmp"
    return os.path.join(temporary, f"claude-{os.getuid()}", folder_name(first_cwd), session_id, "tasks")


def project(entry: Entry) -> str:
    return f"{entry.root}/projects/{folder_name(entry.cwd)}"


def transcript(scan: Scan, entry: Entry, session_id: str, known: str | None) -> str | None:
    """The largest file of that session. Searches every project at first, and if the likely places fail."""
    projects = f"{entry.root}/projects"
    file_name = f"{session_id}.jsonl"
    candidates = dict.fromkeys(filter(None, [known, f"{project(entry)}/{file_name}"]))
    largest = max(map(_size, candidates))
    if largest <= _STUB_BYTES or not known:
        # A session that nobody has prompted has no file, and its entry will change when it gets one.
        again_at = 0 if entry.status == "idle" else (scan.now // _SEARCH_AGAIN_MS + 1) * _SEARCH_AGAIN_MS
        if again_at and largest <= _STUB_BYTES:
            scan.expire_at(again_at)
        key = ("transcripts", entry.root, session_id)
        version = vars(entry), again_at, largest < 0, scan.folder_stamp(projects)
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


def claim_pane(scan: Scan, session: Session, entry: Entry) -> None:
    """Sets the pane that the session claims. `collect` checks the claim."""
    pid, started = entry.pid, entry.process_start
    if entry.in_background:  # its own variables are those of whoever started the daemon
        pid = _attached_client(scan, entry) if entry.is_watched else 0
        session["pane"] = process.pane(scan.variables(pid)) if pid else None
    elif not entry.in_terminal and not entry.by_sdk:
        return  # an editor's or an app's
    elif entry.in_container:
        variables = scan.memo(("launched with", pid), started, lambda: _launched_with(pid))
        session["pane"] = process.pane(variables)
    else:
        session["pane"] = process.pane(scan.variables(pid, started), entry.pane_id)
    scan.pane_claims[session["key"]] = pid


def _launched_with(pid: int) -> dict[str, str]:
    """The variables of the nearest ancestor that knows its tmux. A sandbox may clear the environment."""
    return next((found for found in map(process.variables, process.ancestry(pid)) if "TMUX" in found), {})


def _attached_client(scan: Scan, entry: Entry) -> int:
    """The pid of `claude attach JOB`, or 0. Until there is one, each sign of an attach brings a look."""
    job = entry.job_id
    known = scan.memo(("attached", job), None, lambda: {"pid": 0})
    if not scan.lives(known["pid"]):
        # Now and then an entry never says `unwatched`. Then an attach shows only in the journal.
        signs = scan.stamp(entry.path()), scan.names(f"{entry.root}/daemon/attach-journal"), known["pid"]
        known["pid"] = scan.memo(("look for attached", job), signs, lambda: _find_attached(job))
    return known["pid"] if scan.lives(known["pid"]) else 0


def _find_attached(job_id: str) -> int:
    """The pid of the job's latest attach, or 0. Its children have the same arguments for a moment."""
    import psutil

    def attaches(words: list[str]) -> bool:
        return "attach" in words[1:3] and any(
            len(word) > 3 and job_id.startswith(word[:8]) for word in words[2:]
        )

    table = [each.info for each in psutil.process_iter(["pid", "ppid", "uids", "cmdline"])]
    ours = [each for each in table if each["uids"] and each["uids"].real == os.getuid()]
    parents = {each["pid"]: each["ppid"] for each in ours if attaches(each["cmdline"] or [])}
    return max((pid for pid in parents if parents[pid] not in parents), key=process.start_order, default=0)
