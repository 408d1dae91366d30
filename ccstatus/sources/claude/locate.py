"""Finds the transcripts of a process, whose session can change id, folder or process."""

import os
import sys

from ccstatus import probes
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.registry import Entry, Process
from ccstatus.sources.claude.state import Place, Reading
from ccstatus.sources.claude.transcript import agents, ownership, reader

_STUB_BYTES = 1024
_SEARCH_COST = 2 << 20  # of looking in a thousand projects
_SEARCH_AGAIN_MS = 30_000


def folder_name(cwd: str) -> str:
    """The client's name for a project. Only a guess: long ones get a hash, and the rule has changed."""
    units = (c if c.isascii() and c.isalnum() else "-" * (1 + (ord(c) > 0xFFFF)) for c in cwd)
    return "".join(units)[:200]


def new_place(entry: Entry) -> Place:
    first_id = "" if entry["session_since"] else entry["session_id"]
    return {"first_id": first_id, "first_cwd": entry["cwd"], "is_confirmed": False, "searched": (0, "")}


def first_reading(key: tuple[str, ...], root: str, entry: Entry, others: list[Reading]) -> Reading:
    """A new process's reading. One that took over a session brings its tasks, which are older than it is."""
    earlier_id = None
    if entry["in_background"]:
        from ccstatus.sources.claude import earlier_sessions

        earlier_id = earlier_sessions.sent_to_background(_project(root, entry["cwd"]), entry)
    if not earlier_id:
        return reader.new(key, entry["started_at"])
    left = next((other for other in others if list(other["transcripts"])[-1:] == [earlier_id]), None)
    reading = reader.new(key, left["since"] if left else 0)
    for id, transcript in left["transcripts"].items() if left else ():  # as from before a `/clear`
        reader.enter(reading, id, transcript["since"])["path"] = transcript["path"]
    reader.enter(reading, earlier_id)
    return reading


def follow_session(scan: Scan, reading: Reading, place: Place, process: Process) -> None:
    """Points the reading at the session's transcript, at those left unread, and at the tasks' folder."""
    root = process["root"]
    entry = process["entry"]
    reader.enter(reading, entry["session_id"], entry["session_since"])
    for id, transcript in reading["transcripts"].items():
        if not transcript["done"]:
            transcript["path"] = _transcript(scan, root, entry, id, transcript["path"])
    if entry["session_since"]:
        _add_earlier_sessions(scan, reading, place, process)
    if reading["writer"]:
        ownership.note_visits(reading, process)
    _guess_outputs(scan, reading, place, process)


def _guess_outputs(scan: Scan, reading: Reading, place: Place, process: Process) -> None:
    """The `tasks` folder is named after the session in which the process first needed it."""
    if not reading["outputs_are_named"]:
        ids = filter(None, dict.fromkeys([place["first_id"], *reading["transcripts"]]))
        folders = [_outputs(scan, process, place["first_cwd"], id) for id in ids]
        reading["outputs"] = next(filter(os.path.isdir, folders), folders[0])


def _add_earlier_sessions(scan: Scan, reading: Reading, place: Place, process: Process) -> None:
    """After each change of id, looks for sessions that the process has had while nobody watched."""
    entry = process["entry"]
    if place["is_confirmed"] and place["searched"] == (entry["session_since"], place["first_id"]):
        return
    from ccstatus.sources.claude import earlier_sessions

    current = reader.current_path(reading)
    if not place["is_confirmed"] and current and (stamp := scan.stamp(current)):
        writer = earlier_sessions.last_writer(current, stamp, entry["session_since"])
        place["is_confirmed"] = writer is not None
        place["first_id"] = writer or place["first_id"]
    searched_at, searched_id = place["searched"]
    if place["searched"] == (entry["session_since"], place["first_id"]):
        return

    known = (transcript["path"] for transcript in reading["transcripts"].values())
    projects = {_project(process["root"], entry["cwd"]), *map(os.path.dirname, filter(None, known))}
    since = (searched_at if searched_id == place["first_id"] else 0) or entry["started_at"]
    changed = {
        path: stamp
        for project in projects
        for path, stamp in agents.changed_transcripts(project, since).items()
    }
    scan.spend(_SEARCH_COST)

    def outputs_of(id: str) -> str:
        return _outputs(scan, process, place["first_cwd"], id)

    first_id = place["first_id"] or earlier_sessions.guess_first_id(
        changed, entry, process["live_ids"], lambda id: os.path.isdir(outputs_of(id))
    )
    place["first_id"] = first_id
    place["searched"] = entry["session_since"], first_id
    if not first_id:
        return
    if searched_at and searched_id != first_id:  # what was read rested on a wrong guess, or on none
        reading["transcripts"] = {entry["session_id"]: reading["transcripts"][entry["session_id"]]}
        reader.restart(scan, reading)
    _guess_outputs(scan, reading, place, process)
    if reading["since"] >= entry["started_at"]:  # else it also has the tasks of the process that it took over
        reading["writer"] = first_id
    if first_id not in reading["transcripts"]:
        reader.enter(reading, first_id)["path"] = _transcript(scan, process["root"], entry, first_id, None)
    for path, stamp in changed.items():
        id = earlier_sessions.session_id(path)
        if id != entry["session_id"] and earlier_sessions.is_written_by(
            path, stamp, first_id, reading["outputs"], since
        ):
            reader.enter(reading, id)["path"] = path
    reader.enter(reading, entry["session_id"])


def _outputs(scan: Scan, process: Process, first_cwd: str, session_id: str) -> str:
    """Where the client puts the output of tasks. On macOS it pays no heed to TMPDIR."""
    variables = scan.variables(process["pid"], process["entry"]["process_start"])
    usual = variables.get("TMPDIR") if sys.platform != "darwin" else None
    temporary = variables.get("CLAUDE_CODE_TMPDIR") or usual or "/tmp"
    return os.path.join(temporary, f"claude-{os.getuid()}", folder_name(first_cwd), session_id, "tasks")


def _project(root: str, cwd: str) -> str:
    return f"{root}/projects/{folder_name(cwd)}"


def _transcript(scan: Scan, root: str, entry: Entry, session_id: str, known: str | None) -> str | None:
    """The largest file of that session. Searches every project at first, and if the likely places fail."""
    projects = f"{root}/projects"
    file_name = f"{session_id}.jsonl"
    likely = [*filter(None, [known]), f"{_project(root, entry['cwd'])}/{file_name}"]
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
