"""Makes a session of one live Claude Code process, from its registry entry and its files."""

import contextlib

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.model.schema import Json, Session, SessionState, Wait
from ccstatus.reading.scan import Scan
from ccstatus.sources import silence
from ccstatus.sources.claude import locate
from ccstatus.sources.claude.client import Client
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.stays import Owners
from ccstatus.sources.claude.transcript import last_turn, retries, tasks
from ccstatus.sources.claude.transcript.agents import Agent
from ccstatus.sources.claude.transcript.last_turn import LastTurn, Turn
from ccstatus.sources.claude.transcript.reader import Reader

_RETRY_MS = 5000


def state_of(status: str, turn: Turn, has_agents: bool) -> SessionState:
    """A session's state, from its registry status and the last turn in its transcript.

    `has_agents` says that agents keep the status at `busy`, whether or not a turn is open.
    """
    match status, turn:
        case "waiting", _:
            return "blocked"
        case "busy", _ if not has_agents:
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


def bare_session(entry: Entry, state: SessionState) -> Session:
    """The session as far as its registry entry tells."""
    since = entry.status_since or entry.started_at
    session = sessions.new_session(
        entry.key(), "claude", entry.session_id, entry.pid, entry.cwd, state, since
    )
    session["name"] = entry.name
    session["title"] = entry.title or None
    session["version"] = entry.version or None
    session["desktop_id"] = entry.desktop_id or None
    session["job_id"] = entry.job_id or None
    return session


def out_of_reach(entry: Entry) -> Session:
    """The session of a process that cannot be found from here. It may have ended, so its state is unknown."""
    session = bare_session(entry, "unknown")
    if entry.is_prompting():
        session["waits"] = [{"kind": "other", "label": "", "since": session["since"]}]
    return session


def read(scan: Scan, client: Client, owners: Owners, hooked: list[Json]) -> Session:
    """The session of a live process. If its files cannot be read, the registry alone decides."""
    entry = client.entry
    reader = client.reader
    is_menu = entry.status == "waiting" and not entry.is_prompting()
    status = "idle" if is_menu and not scan.settings["menu_alerts"] else entry.status
    session = bare_session(entry, state_of(status, "none", has_agents=False))
    session["since"] = client.status_since
    locate.claim_pane(scan, session, entry)
    if entry.by_sdk:
        scan.by_sdk.add(session["key"])
    session["transcript"] = reader.current_path()
    try:
        reader.advance(scan, lambda *what: owners.owner(*what) == client.key, entry.status_since)
        found = tasks.add_to(scan, reader, session, entry)
        if status == "waiting":
            session["waits"] = _waits(scan, client, found, hooked)
        else:
            _add_turn(scan, client, status, found, session)
        _add_wake_up(scan, reader, session)
        if cursor := reader.current_cursor(scan):
            not_before = max(entry.started_at, entry.session_since, entry.prompted_at)
            with contextlib.suppress(FileNotFoundError):  # just moved; the next scan finds it
                reader.question.add_to(session, cursor, not_before)
                retries.mark(scan, session, cursor)
                silence.mark(scan, session, [cursor["path"], *reader.agents.files])
    except OSError as error:
        report(scan, session["transcript"] or entry.root, error)
        if status == "waiting":
            session["waits"] = _waits(scan, client, None, hooked)
    return session


def report(scan: Scan, path: str, error: OSError) -> None:
    scan.unreadable(path, error)
    scan.expire_at(scan.now + _RETRY_MS)  # the file that failed may not be among the inputs


def _waits(scan: Scan, client: Client, found: dict[str, Agent] | None, hooked: list[Json]) -> list[Wait]:
    """What a blocked session asks. `found` is None if its files cannot be read."""
    from ccstatus.sources.claude.waits import Evidence

    evidence = Evidence(client)
    if found is not None:
        evidence.read_files(scan, found)
    return evidence.waits(hooked)


def _add_turn(scan: Scan, client: Client, status: str, found: dict[str, Agent], session: Session) -> None:
    """Sets the state, its time and the turn's outcome, where the status leaves them open."""
    entry = client.entry
    agents_run = any(task["kind"] in sessions.AGENT_KINDS for task in session["tasks"])
    if status == "busy":
        session["since"] = max(session["since"], entry.prompted_at)
        if not agents_run and not client.reader.teammates_in_panes():
            return  # nothing but a turn can keep it busy
    last = _last_turn(scan, client, status)
    turn = last["turn"]
    # Teammates in panes keep it busy even at rest, but do not make it busy after the turn has ended.
    has_agents = agents_run or entry.status_since <= max(last["at"], entry.session_since)
    if status == "busy" and turn != "open":
        from ccstatus.sources.claude import local_commands

        written_at = max(last["at"], last["command_at"], entry.session_since)
        typed_at = local_commands.running_since(scan, client, found, written_at)
        if typed_at or entry.prompted_at > written_at:  # the prompt may not be in the file yet
            turn = "open"
            session["since"] = max(session["since"], typed_at)
    session["state"] = state_of(status, turn, has_agents)
    if session["state"] in ("idle", "error") and turn != "open" and last["at"] >= max(entry.started_at, 1):
        session["since"] = last["at"]
        session["unseen"] = turn == "finished" and last["at"] >= entry.session_since
        session["error"] = last.get("error")
        session["resets_at"] = last.get("resets_at") or None
        session["reply"] = last.get("reply") or None
        session["asks"] = last.get("asks")


def _last_turn(scan: Scan, client: Client, status: str) -> LastTurn:
    """The session's last turn. Also tells the scan which writes could change it."""
    entry = client.entry
    cursor = client.reader.current_cursor(scan)
    if not cursor:
        return last_turn.read(scan, "", None)
    stamp = probes.peek(cursor["path"])
    last = last_turn.read(scan, cursor["path"], stamp)
    is_ours = last["turn"] == "none" or last["at"] >= entry.started_at
    was_left_open = last["turn"] == "open" and last["at"] < max(entry.session_since, client.rested_at)
    if not is_ours or (was_left_open and status == "busy"):
        last = {"turn": "interrupted", "at": last["at"], "command_at": last["command_at"]}
    if last["turn"] == "open" and status in ("busy", ""):
        cursor["markers"] += last_turn.TURN_END_MARKERS
    else:
        scan.depend_on(cursor["path"], stamp)
    return last


def _add_wake_up(scan: Scan, reader: Reader, session: Session) -> None:
    """Sets the time of the next scheduled turn. One that is due counts until it has run, or is overdue."""
    if not reader.jobs:
        return
    from ccstatus.sources.claude.transcript import schedule

    is_resting = session["state"] in ("idle", "error")
    after = max(session["since"], scan.now - sessions.WAKE_UP_GRACE_MS) if is_resting else scan.now
    runs = (schedule.next_run(job, after) for job in reader.jobs.values())
    if wakes_at := min(filter(None, runs), default=0):
        session["wakes_at"] = wakes_at
        scan.expire_at(wakes_at + sessions.WAKE_UP_GRACE_MS if is_resting else wakes_at)
