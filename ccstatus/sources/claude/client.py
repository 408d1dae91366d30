"""One live Claude Code process as a session: its registry entry, checked against its transcripts."""

from __future__ import annotations

import os

from ccstatus import inputs, process, sessions
from ccstatus.sources.claude import ending, events, ledger, lineage, locate, registry, tasks, waits
from ccstatus.sources.claude import track as tracks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypedDict

    from ccstatus.model import Json, Session, SessionState, TaskKind
    from ccstatus.scan import Scan
    from ccstatus.sources.claude.ending import Ending
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.track import Track

    class Client(TypedDict):
        track: Track
        first_cwd: str
        title: str
        status: tuple[str, int]  # with the time when it was first seen, for entries that give none
        unblocked_at: int
        left_at: int


_STATES: dict[str, SessionState] = {"waiting": "blocked", "busy": "working", "idle": "idle", "shell": "idle"}
_AGENTS: tuple[TaskKind, ...] = ("subagent", "workflow")
# From these versions on, the status is known to tell whether such tasks run.
_SHELL_STATUS_SINCE, _AGENT_STATUS_SINCE = (2, 1, 197), (2, 1, 358)


def new(scan: Scan, key: tuple[str, ...], root: str, entry: Entry, others: Iterable[Client]) -> Client:
    return {
        "track": lineage.first_track(scan, key, root, entry, [other["track"] for other in others]),
        "first_cwd": entry["cwd"],
        "title": "",
        "status": ("", scan.now),
        "unblocked_at": 0,
        "left_at": 0,
    }


def bare_session(entry: Entry, pid: int, state: SessionState) -> Session:
    """What the registry alone says."""
    since = entry["status_since"] or entry["started_at"]
    session = sessions.new_session("claude", entry["session_id"], pid, entry["cwd"], state, since)
    session["name"], session["title"] = entry["name"], entry["title"] or None
    session["version"], session["desktop_id"] = entry["version"] or None, entry["desktop_id"] or None
    session["job_id"] = entry["job_id"] or None
    return session


def session(scan: Scan, client: Client, root: str, pid: int, entry: Entry, hooked: list[Json]) -> Session:
    if scan.is_ahead(entry["started_at"]):
        entry = {**entry, "started_at": 0}
    if client["status"][0] != entry["status"]:
        client["status"] = entry["status"], scan.now
    if entry["status"] != "waiting":
        client["unblocked_at"] = entry["status_since"]
    client["title"], client["left_at"] = entry["title"] or client["title"], 0

    state = _STATES.get(entry["status"], "unknown")
    if state == "blocked" and entry["waiting_for"] == waits.MENU and not scan.settings["menu_alerts"]:
        state = "idle"
    shown = bare_session(entry, pid, state)
    shown["since"], shown["title"] = entry["status_since"] or client["status"][1], client["title"] or None
    variables = scan.variables(pid, entry["process_start"])
    if not entry["in_background"]:  # those inherit the pane of whoever started the daemon
        shown["pane"] = process.pane(variables, entry["pane_id"])

    endings: dict[str, Ending] = {}
    try:
        _add_tasks(scan, client, root, entry, shown, variables)
        if state == "blocked":
            endings = _endings(scan, client["track"], shown["since"])
        else:
            _refine_state(scan, client["track"], entry, shown)
    except OSError as error:
        scan.report(f"{error.filename or shown['transcript']}: {error.strerror}")
    if state == "blocked":
        shown["waits"] = waits.find(entry, shown["since"], endings, hooked, client["unblocked_at"])
    return shown


def _add_tasks(
    scan: Scan, client: Client, root: str, entry: Entry, shown: Session, variables: dict[str, str]
) -> None:
    track = client["track"]
    lineage.follow_session(scan, track, root, entry)
    shown["transcript"] = tracks.current_path(track)
    caught_up = tracks.advance(scan, track, agents_may_run=entry["status"] not in ("idle", "shell"))

    # An end is sometimes never written, but the status gives it away.
    over, hidden = _kinds_not_running(entry), set()
    for id, task in list(track["ledger"]["running"].items()):
        kind, at = task["start"]["kind"], task["start"]["at"]
        inherited = at < entry["started_at"]
        if (kind in over and at <= entry["status_since"]) or (inherited and kind == "task"):
            hidden.add(id)
            if caught_up and not inherited:  # a process says `idle` just before it takes tasks over
                ledger.close(track["ledger"], id, events.UNEXPLAINED, entry["status_since"])
    tasks.add_to(scan, track, shown, _output_folder(client, variables))
    shown["tasks"] = [task for task in shown["tasks"] if task["id"] not in hidden]


def _kinds_not_running(entry: Entry) -> list[TaskKind]:
    version = registry.version_numbers(entry["version"]) if entry["in_terminal"] else ()
    kinds: list[TaskKind] = []
    if entry["status"] == "idle" and version >= _SHELL_STATUS_SINCE:
        kinds += ["shell", "monitor"]
    if entry["status"] in ("idle", "shell") and version >= _AGENT_STATUS_SINCE:
        kinds += _AGENTS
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


def _refine_state(scan: Scan, track: Track, entry: Entry, shown: Session) -> None:
    """Lets the transcript settle what the status leaves open."""
    cursor, status = tracks.current_cursor(scan, track), entry["status"]
    if shown["state"] == "working":
        shown["since"] = max(shown["since"], entry["prompted_at"])
        if not any(task["kind"] in _AGENTS for task in shown["tasks"]):
            return  # nothing but a turn keeps it busy
    if not cursor or (status and shown["state"] == "unknown"):
        return
    stamp = inputs.look("stamp", cursor["path"])
    last = ending.read(scan, cursor["path"], stamp)
    is_ours = last["at"] >= entry["started_at"]
    is_open = last["turn"] == "open" and is_ours
    if is_open and status in ("busy", ""):
        shown["state"] = "working"
        cursor["markers"] += ending.TURN_END_MARKERS
        return
    scan.inputs.setdefault(("stamp", cursor["path"]), stamp)
    if status == "busy" and entry["prompted_at"] > last["at"]:
        return  # a prompt that is not in the file yet
    if status or last["turn"] != "none":
        shown["state"] = "error" if last["turn"] == "error" and is_ours else "idle"
    if is_ours and last["turn"] not in ("open", "none"):
        shown["since"], shown["unseen"] = last["at"], last["turn"] == "finished"
        shown["error"] = last["error"] or None


def _endings(scan: Scan, track: Track, since: int) -> dict[str, Ending]:
    """The main thread's ending, and those of the agents that could be asking."""
    endings = {}
    if path := tracks.current_path(track):
        endings[""] = ending.read(scan, path, scan.stamp(path))
    for path, side in track["side_files"].items():
        stamp = scan.stamp(path) if side["agent"] else None
        if stamp and inputs.modified_ms(stamp) >= since - waits.CALL_TO_PROMPT_MS:
            endings[side["agent"]] = ending.read(scan, path, stamp, of_agent=True)
    return endings
