"""Reads what is new in the files of one process: the transcripts of its sessions, agents and workflows."""

import os
from collections.abc import Iterator

from ccstatus.model import fields
from ccstatus.model.cached import Cursor
from ccstatus.model.schema import Json
from ccstatus.reading import cursors
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.state import AgentFile, Reading, Transcript
from ccstatus.sources.claude.transcript import agents, last_turn, ownership, task_events, task_table
from ccstatus.sources.claude.transcript.task_events import End, Job, Start

_JOURNAL_MARKERS = cursors.any_of(b'"agentId"')
# These calls start or stop a command at once, though their results may be written only after the next reply.
_LIVE_MARKERS = task_events.MARKERS + cursors.followed_by(
    b'"call-started"', anywhere=(b'"run_in_background"', b'"Monitor"', b'"TaskStop"')
)
_REMEMBERED_SESSIONS = 20
_JOBS = 100


def new(key: tuple[str, ...], since: int) -> Reading:
    return {
        "key": key,
        "since": since,
        "writer": "",
        "outputs": "",
        "outputs_are_named": False,
        "transcripts": {},
        "agent_files": {},
        "listings": {},
        "table": task_table.new(since),
        "teammates": {},
        "jobs": {},
        "caught_up": False,
    }


def enter(reading: Reading, session_id: str, since: int = 0) -> Transcript:
    """Makes a session the process's current one."""
    transcripts = reading["transcripts"]
    unread: Transcript = {"path": None, "since": since, "came_at": 0, "taken_at": 0, "done": False}
    transcript = transcripts.pop(session_id, unread)
    transcript["done"] = False
    transcripts[session_id] = transcript
    left = [id for id, other in transcripts.items() if other["done"]]
    if left and len(transcripts) > _REMEMBERED_SESSIONS:
        del transcripts[left[0]]
    return transcript


def current_path(reading: Reading) -> str | None:
    return next(reversed(reading["transcripts"].values()))["path"]


def current_cursor(scan: Scan, reading: Reading) -> Cursor | None:
    return scan.cursors.get((*reading["key"], next(reversed(reading["transcripts"]))))


def restart(scan: Scan, reading: Reading) -> None:
    """Forgets all that was read, but not where to read."""
    scan.forget_cursors(*reading["key"])
    reading["table"] = task_table.new(reading["since"])
    reading.update(
        {"agent_files": {}, "listings": {}, "teammates": {}, "jobs": {}, "outputs_are_named": False}
    )
    for transcript in reading["transcripts"].values():
        transcript["done"] = False


def advance(scan: Scan, reading: Reading, status_since: int = 0) -> None:
    """Reads what is new, as far as the budget allows. A new status makes it list the agents again."""
    table = reading["table"]
    if scan.is_ahead(table["horizon"]):
        table["horizon"] = table["forgotten_until"] = reading["since"] = 0
    try:
        reading["caught_up"] = _read_all(scan, reading, status_since)
    except cursors.Rewritten:
        restart(scan, reading)
        reading["caught_up"] = _read_all(scan, reading, status_since)
    if reading["caught_up"]:
        task_table.catch_up(reading["table"])
        for transcript in list(reading["transcripts"].values())[:-1]:
            transcript["done"] = True


def _read_all(scan: Scan, reading: Reading, status_since: int) -> bool:
    """Reads every file, and then those that the new records lead to. False if the budget ran out."""
    _find_files(scan, reading, status_since)
    while True:
        files = list(_files(scan, reading))  # asks for every cursor, so that none is lost if the budget ends
        began_a_file = False
        has_news = False
        for cursor, file in files:
            if began_a_file and not scan.has_budget():
                scan.catching_up = True
                return False
            began_a_file = began_a_file or cursor["behind"]
            for offset, record in scan.read(cursor):
                _enter_record(scan, reading, record, file, (cursor["path"], offset))
                has_news = True
            if cursor["behind"]:
                return False
        known = len(reading["agent_files"])
        if has_news:
            _find_files(scan, reading, status_since)
        if len(reading["agent_files"]) == known:
            break
    if cursor_now := current_cursor(scan, reading):
        cursor_now["markers"] = _LIVE_MARKERS
    return True


def _find_files(scan: Scan, reading: Reading, status_since: int) -> None:
    agents.find_files(scan, reading, status_since)
    if reading["teammates"]:
        from ccstatus.sources.claude.transcript import teams

        teams.find_files(scan, reading)


def _files(scan: Scan, reading: Reading) -> Iterator[tuple[Cursor, AgentFile | Transcript]]:
    """Agents' files come first, since they hold starts whose ends are in the session's file."""
    key = reading["key"]
    for path, file in sorted(reading["agent_files"].items(), key=lambda item: not item[1]["agent"]):
        markers = task_events.WORDED_MARKERS if file["agent"] else _JOURNAL_MARKERS
        yield scan.cursor((*key, path), path, markers), file
    markers = _LIVE_MARKERS if reading["caught_up"] else task_events.MARKERS
    for id, transcript in reading["transcripts"].items():
        if transcript["path"] and not transcript["done"]:
            yield scan.cursor((*key, id), transcript["path"], markers), transcript


def _enter_record(
    scan: Scan, reading: Reading, record: Json, file: AgentFile | Transcript, place: tuple[str, int]
) -> None:
    at = fields.timestamp(record) or scan.now
    if "agent" in file and not file["agent"]:  # a workflow's journal
        if record.get("type") != "started":
            task_table.end(reading["table"], task_events.end(fields.text(record, "agentId"), "completed", at))
        return
    events = list(task_events.in_record(record, at))
    is_fresh = scan.now - agents.GRACE_MS < at <= scan.now
    if is_fresh and not (events and all(_is_about_a_subagent(reading, event) for event in events)):
        scan.expire_at(at + agents.GRACE_MS)  # the files that show its effects may come a moment later
    for event in events:
        if event["event"] == "end":
            _enter_end(reading, event)
        elif "agent" in file:
            if event["event"] == "start":
                _enter_start(reading, event, file["agent"], file["workflow"], place)
        elif ownership.was_elsewhere(reading, file, at):
            reading["table"]["disowned"].add(event["id"])  # or its output file would make it a task
        elif not ownership.owns_record(reading, file, record, at):
            continue
        elif event["event"] == "start":
            _enter_start(reading, event, "", "", place)
        else:
            _enter_job(reading, event, place)


def _is_about_a_subagent(reading: Reading, event: Start | End | Job) -> bool:
    """Whether it starts or ends a subagent in this process. The files of those are inputs of the scan."""
    if agents.is_in_pane(event["id"]):
        return False
    if event["event"] == "start":
        return event["kind"] == "subagent"
    return any(file["agent"] == event["id"] for file in reading["agent_files"].values())


def _enter_start(reading: Reading, start: Start, owner: str, workflow: str, place: tuple[str, int]) -> None:
    task_table.start(reading["table"], start, owner, workflow, place)
    if "name" in start:
        reading["teammates"][start["name"]] = start
    folder = os.path.dirname(start.get("output", ""))
    if folder and not owner:
        if folder != reading["outputs"]:
            reading["listings"] = {}  # the folder tells which agents are this process's
        reading["outputs"] = folder
        reading["outputs_are_named"] = True


def _enter_end(reading: Reading, end: End) -> None:
    if teammate := reading["teammates"].get(end["id"]):
        end["id"] = teammate["id"]
    # Resuming a session declares its open tasks stopped, though they may run on or have ended elsewhere.
    is_hearsay = end["status"] == "stopped" and end["carrier"] != "result" and bool(reading["writer"])
    table = reading["table"]
    is_known = end["id"] in table["running"] or end["id"] in table["ended_at"]
    if not (is_hearsay and is_known):
        task_table.end(table, end)


def _enter_job(reading: Reading, job: Job, place: tuple[str, int]) -> None:
    jobs = reading["jobs"]
    jobs.pop(job["id"], None)
    if not job["due"]:
        return
    if job["recurs"]:
        job["cron"] = fields.text(last_turn.arguments(job["call_id"], *place), "cron")[:200]
    jobs[job["id"]] = job
    if len(jobs) > _JOBS:
        del jobs[next(iter(jobs))]
