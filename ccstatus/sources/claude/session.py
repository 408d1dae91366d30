"""One live Claude Code process as a session: its registry entry, checked against its transcripts."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.sources.claude import locate, registry, waits
from ccstatus.sources.claude.transcript import last_turn, reader, task_events, task_table, tasks
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypedDict

    from ccstatus.model.schema import Json, Session, SessionState, TaskKind
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.transcript.last_turn import Turn
    from ccstatus.sources.claude.transcript.reader import Reading
    from ccstatus.sources.claude.waits import Evidence

    class Client(TypedDict):
        reading: Reading
        first_cwd: str
        status: tuple[str, int]  # with the time when it was first seen, for entries that give none
        unblocked_at: int
        answered_at: int
        left_at: int


# From these versions on, the status is known to tell whether such tasks run.
_SHELL_STATUS_SINCE, _AGENT_STATUS_SINCE = (2, 1, 197), (2, 1, 358)
_RETRY_MS = 5000
_TAKEOVER_MS = 5000  # a new process says `idle` just before it takes over the tasks of another


def new(scan: Scan, key: tuple[str, ...], root: str, entry: Entry, others: Iterable[Client]) -> Client:
    return {
        "reading": locate.first_reading(scan, key, root, entry, [other["reading"] for other in others]),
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


def state_of(status: str, turn: Turn, agents_run: bool) -> SessionState:
    """A session's state, from its registry status and the last turn in its transcript."""
    match status, turn:
        case "waiting", _:
            return "blocked"
        case "busy", _ if not agents_run:
            return "working"
        case "busy" | "", "open":
            return "working"
        case "busy" | "idle" | "shell" | "", "error":
            return "error"
        case "", "none":
            return "unknown"
        case "busy" | "idle" | "shell" | "", _:
            return "idle"
    return "unknown"


def read(scan: Scan, client: Client, root: str, pid: int, entry: Entry, hooked: list[Json]) -> Session:
    """The session of one live process. If its files cannot be read, the registry alone decides."""
    if scan.is_ahead(entry["started_at"]):
        entry = {**entry, "started_at": 0}
    _note_status(client, entry, scan.now)
    status = entry["status"]
    if status == "waiting" and entry["waiting_for"] == waits.MENU and not scan.settings["menu_alerts"]:
        status = "idle"
    shown = bare_session(entry, pid, state_of(status, "none", agents_run=False))
    shown["since"] = entry["status_since"] or client["status"][1]
    variables = scan.variables(pid, entry["process_start"])
    if not entry["in_background"]:  # those inherit the pane of whoever started the daemon
        shown["pane"] = process.pane(variables, entry["pane_id"])

    evidence: Evidence = {
        "since": shown["since"],
        "unblocked_at": client["unblocked_at"],
        "answered_at": client["answered_at"],
        "last_turns": {},
        "hooked": hooked,
        "command_began": False,
    }
    try:
        locate.follow_session(scan, client["reading"], root, entry)
        shown["transcript"] = reader.current_path(client["reading"])
        caught_up = reader.advance(
            scan, client["reading"], agents_may_run=entry["status"] not in ("idle", "shell")
        )
        output_folder = _output_folder(client, variables)
        hidden = _end_by_status(client["reading"], entry, caught_up)
        tasks.add_to(scan, client["reading"], shown, output_folder)
        shown["tasks"] = [task for task in shown["tasks"] if task["id"] not in hidden]
        if status == "waiting":
            _gather(scan, client["reading"], output_folder, evidence)
        else:
            _add_turn(scan, client["reading"], entry, status, shown)
    except OSError as error:
        scan.unreadable(shown["transcript"] or root, error)
        scan.expire_at(scan.now + _RETRY_MS)  # the file that failed may not be among the inputs
    if status == "waiting":
        shown["waits"] = waits.find(entry["waiting_for"], evidence)
    return shown


def _add_turn(scan: Scan, reading: Reading, entry: Entry, status: str, shown: Session) -> None:
    """Sets the state and its time from the last turn, where the status leaves them open."""
    agents_run = any(task["kind"] in tasks.AGENT_KINDS for task in shown["tasks"])
    cursor = reader.current_cursor(scan, reading)
    if status == "busy":
        shown["since"] = max(shown["since"], entry["prompted_at"])
    if not cursor or (status == "busy" and not agents_run):
        return
    stamp = probes.peek(cursor["path"])
    last = last_turn.read(scan, cursor["path"], stamp)
    turn = last["turn"]
    if turn != "none" and last["at"] < entry["started_at"]:
        turn = "interrupted"  # by the end of an earlier process
    if turn == "open" and status in ("busy", ""):
        cursor["markers"] += last_turn.TURN_END_MARKERS
    else:
        scan.depend_on(cursor["path"], stamp)
    if status == "busy" and entry["prompted_at"] > max(last["at"], last["command_at"]):
        turn = "open"  # the prompt is not in the file yet
    shown["state"] = state_of(status, turn, agents_run)
    if shown["state"] != "unknown" and turn not in ("open", "none") and last["at"] >= entry["started_at"]:
        shown["since"] = last["at"]
        shown["unseen"] = turn == "finished"
        shown["error"] = last.get("error")
        shown["resets_at"] = last.get("resets_at") or None
        shown["reply"] = last.get("reply") or None
        shown["asks"] = last.get("asks")


def _note_status(client: Client, entry: Entry, now: int) -> None:
    before, status = client["status"][0], entry["status"]
    if status != before:
        client["status"] = status, now
    if status != "waiting":
        client["unblocked_at"] = entry["status_since"]
        if before == "waiting":
            client["answered_at"] = entry["status_since"]
    client["left_at"] = 0


def _end_by_status(reading: Reading, entry: Entry, caught_up: bool) -> set[str]:
    """An end is sometimes never written, but the status gives it away. Returns the ids not to show."""
    over, hidden = _kinds_not_running(entry), set()
    taking_over = entry["status_since"] < entry["started_at"] + _TAKEOVER_MS
    for id, task in list(reading["table"]["running"].items()):
        kind, at = task["start"]["kind"], task["start"]["at"]
        inherited = at < entry["started_at"]
        # A status says nothing about what started after it.
        if (kind in over and at < entry["status_since"]) or (inherited and kind == "task"):
            hidden.add(id)
            if caught_up and not (inherited and taking_over):
                task_table.close(reading["table"], id, task_events.UNEXPLAINED, entry["status_since"])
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
    table = client["reading"]["table"]
    for task in (*table["running"].values(), *(finished["task"] for finished in table["recent"])):
        if task["start"]["output"]:
            return os.path.dirname(task["start"]["output"])
    temporary = variables.get("CLAUDE_CODE_TMPDIR") or variables.get("TMPDIR") or "/tmp"
    project, first_id = locate.folder_name(client["first_cwd"]), next(iter(client["reading"]["transcripts"]))
    return os.path.join(temporary, f"claude-{os.getuid()}", project, first_id, "tasks")


def _thread(scan: Scan, path: str, stamp: probes.Stamp | None, of_agent: bool) -> waits.Thread:
    last = last_turn.read(scan, path, stamp, of_agent=of_agent)
    return {"at": last["at"], "calls": last_turn.calls(scan, path, stamp, of_agent=of_agent)}


def _gather(scan: Scan, reading: Reading, output_folder: str, evidence: Evidence) -> None:
    """Adds the main thread's last, and those of the agents that could be asking."""
    last_turns, since = evidence["last_turns"], evidence["since"]
    if path := reader.current_path(reading):
        last_turns[""] = _thread(scan, path, scan.stamp(path), False)
    for path, agent_file in reading["agent_files"].items():
        stamp = scan.stamp(path) if agent_file["agent"] else None
        if stamp and probes.modified_ms(stamp) >= since - waits.CALL_TO_PROMPT_MS:
            last_turns[agent_file["agent"]] = _thread(scan, path, stamp, True)
    if len(last_turns) > 1 and (stamp := scan.stamp(output_folder)):  # every command gets a file there
        evidence["command_began"] = probes.modified_ms(stamp) > since
