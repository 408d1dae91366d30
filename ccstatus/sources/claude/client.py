"""One live Claude Code process as a session: its registry entry, checked against its transcripts."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.sources.claude import ending, events, ledger, lineage, locate, registry, tasks, turn, waits
from ccstatus.sources.claude import track as tracks
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypedDict

    from ccstatus.model.schema import Json, Session, SessionState, TaskKind
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.track import Track
    from ccstatus.sources.claude.waits import Evidence

    class Client(TypedDict):
        track: Track
        first_cwd: str
        status: tuple[str, int]  # with the time when it was first seen, for entries that give none
        unblocked_at: int
        answered_at: int
        left_at: int


_STATES: dict[str, SessionState] = {"waiting": "blocked", "busy": "working", "idle": "idle", "shell": "idle"}
# From these versions on, the status is known to tell whether such tasks run.
_SHELL_STATUS_SINCE, _AGENT_STATUS_SINCE = (2, 1, 197), (2, 1, 358)
_RETRY_MS = 5000
_TAKEOVER_MS = 5000  # a new process says `idle` just before it takes over the tasks of another


def new(scan: Scan, key: tuple[str, ...], root: str, entry: Entry, others: Iterable[Client]) -> Client:
    return {
        "track": lineage.first_track(scan, key, root, entry, [other["track"] for other in others]),
        "first_cwd": entry["cwd"],
        "status": ("", scan.now),
        "unblocked_at": 0,
        "answered_at": 0,
        "left_at": 0,
    }


def bare_session(entry: Entry, pid: int, state: SessionState) -> Session:
    """What the registry alone says."""
    since = entry["status_since"] or entry["started_at"]
    session = sessions.new_session(
        registry.key(pid, entry), "claude", entry["session_id"], pid, entry["cwd"], state, since
    )
    session["name"], session["title"] = entry["name"], entry["title"] or None
    session["version"], session["desktop_id"] = entry["version"] or None, entry["desktop_id"] or None
    session["job_id"] = entry["job_id"] or None
    return session


def session(scan: Scan, client: Client, root: str, pid: int, entry: Entry, hooked: list[Json]) -> Session:
    if scan.is_ahead(entry["started_at"]):
        entry = {**entry, "started_at": 0}
    _note_status(client, entry, scan.now)
    state = _STATES.get(entry["status"], "unknown")
    if state == "blocked" and entry["waiting_for"] == waits.MENU and not scan.settings["menu_alerts"]:
        state = "idle"
    shown = bare_session(entry, pid, state)
    shown["since"] = entry["status_since"] or client["status"][1]
    variables = scan.variables(pid, entry["process_start"])
    if not entry["in_background"]:  # those inherit the pane of whoever started the daemon
        shown["pane"] = process.pane(variables, entry["pane_id"])

    evidence: Evidence = {
        "since": shown["since"],
        "unblocked_at": client["unblocked_at"],
        "answered_at": client["answered_at"],
        "endings": {},
        "hooked": hooked,
        "command_began": False,
    }
    try:
        lineage.follow_session(scan, client["track"], root, entry)
        shown["transcript"] = tracks.current_path(client["track"])
        caught_up = tracks.advance(
            scan, client["track"], agents_may_run=entry["status"] not in ("idle", "shell")
        )
        output_folder = _output_folder(client, variables)
        hidden = _end_by_status(client["track"], entry, caught_up)
        tasks.add_to(scan, client["track"], shown, output_folder)
        shown["tasks"] = [task for task in shown["tasks"] if task["id"] not in hidden]
        if state == "blocked":
            _gather(scan, client["track"], output_folder, evidence)
        else:
            turn.refine(scan, client["track"], entry, shown)
    except OSError as error:
        scan.unreadable(shown["transcript"] or root, error)
        scan.expire_at(scan.now + _RETRY_MS)  # the file that failed may not be among the inputs
    if state == "blocked":
        shown["waits"] = waits.find(entry["waiting_for"], evidence)
    return shown


def _note_status(client: Client, entry: Entry, now: int) -> None:
    before, status = client["status"][0], entry["status"]
    if status != before:
        client["status"] = status, now
    if status != "waiting":
        client["unblocked_at"] = entry["status_since"]
        if before == "waiting":
            client["answered_at"] = entry["status_since"]
    client["left_at"] = 0


def _end_by_status(track: Track, entry: Entry, caught_up: bool) -> set[str]:
    """An end is sometimes never written, but the status gives it away. Returns the ids not to show."""
    over, hidden = _kinds_not_running(entry), set()
    taking_over = entry["status_since"] < entry["started_at"] + _TAKEOVER_MS
    for id, task in list(track["ledger"]["running"].items()):
        kind, at = task["start"]["kind"], task["start"]["at"]
        inherited = at < entry["started_at"]
        # A status says nothing about what started after it.
        if (kind in over and at < entry["status_since"]) or (inherited and kind == "task"):
            hidden.add(id)
            if caught_up and not (inherited and taking_over):
                ledger.close(track["ledger"], id, events.UNEXPLAINED, entry["status_since"])
    return hidden


def _kinds_not_running(entry: Entry) -> list[TaskKind]:
    version = registry.version_numbers(entry["version"]) if entry["in_terminal"] else ()
    kinds: list[TaskKind] = []
    if entry["status"] == "idle" and version >= _SHELL_STATUS_SINCE:
        kinds += ["shell", "monitor"]
    if entry["status"] in ("idle", "shell") and version >= _AGENT_STATUS_SINCE:
        kinds += tasks.AGENT_KINDS
    return kinds


def _output_folder(client: Client, variables: dict[str, str]) -> str:
    """Beside any output file that the transcript named, or else where the client puts them."""
    book = client["track"]["ledger"]
    for task in (*book["running"].values(), *(finished["task"] for finished in book["recent"])):
        if task["start"]["output"]:
            return os.path.dirname(task["start"]["output"])
    temporary = variables.get("CLAUDE_CODE_TMPDIR") or variables.get("TMPDIR") or "/tmp"
    project, first_id = locate.folder_name(client["first_cwd"]), next(iter(client["track"]["transcripts"]))
    return os.path.join(temporary, f"claude-{os.getuid()}", project, first_id, "tasks")


def _gather(scan: Scan, track: Track, output_folder: str, evidence: Evidence) -> None:
    """Adds the main thread's ending, and those of the agents that could be asking."""
    endings, since = evidence["endings"], evidence["since"]
    if path := tracks.current_path(track):
        endings[""] = ending.read(scan, path, scan.stamp(path))
    for path, side in track["side_files"].items():
        stamp = scan.stamp(path) if side["agent"] else None
        if stamp and probes.modified_ms(stamp) >= since - waits.CALL_TO_PROMPT_MS:
            endings[side["agent"]] = ending.read(scan, path, stamp, of_agent=True)
    if len(endings) > 1 and (stamp := scan.stamp(output_folder)):  # every command gets a file there
        evidence["command_began"] = probes.modified_ms(stamp) > since
