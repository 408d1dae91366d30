"""Reads what is new in the files of one process: the transcripts of its sessions, agents and workflows."""

import os
from collections.abc import Iterator

from ccstatus.model import fields
from ccstatus.model.schema import Cursor, Json
from ccstatus.reading import cursors
from ccstatus.reading.scan import Saved, Scan
from ccstatus.sources.claude.transcript import agents, last_turn, task_events
from ccstatus.sources.claude.transcript.agents import Agent, AgentFile, AgentFiles, Owns
from ccstatus.sources.claude.transcript.outputs import Outputs
from ccstatus.sources.claude.transcript.questions import Question
from ccstatus.sources.claude.transcript.task_events import End, Job, Start
from ccstatus.sources.claude.transcript.task_table import TaskTable

_JOURNAL_MARKERS = cursors.any_of(b'"agentId"')
# These calls start or stop a command at once, though their results may be written only after the next reply.
_LIVE_MARKERS = task_events.MARKERS + cursors.followed_by(
    b'"call-started"', anywhere=(b'"run_in_background"', b'"Monitor"', b'"TaskStop"')
)
_REMEMBERED_SESSIONS = 20
_JOBS = 100


class Reader(Saved):
    """Reads what one process has written from `since` on. `key` begins the keys of its cursors."""

    def __init__(self, key: tuple[str, ...], since: int = 0) -> None:
        self.key = key
        self.since = since
        self.has_moved = False  # the process has changed session
        self.transcripts: dict[str, str | None] = {}  # paths by session id; the last is the current one
        self.caught_up = False
        self.outputs = Outputs()
        self._forget()

    def _forget(self) -> None:
        """Forgets what was read, but not where to read."""
        self.outputs.is_named = False
        self.done: list[str] = []  # the sessions that the process has left, and that were read to the end
        self.table = TaskTable(self.since)
        self.agents = AgentFiles(self.key, self.since)
        self.teammates: dict[str, Start] = {}  # by name, at work or not
        self.jobs: dict[str, Job] = {}
        self.question = Question()

    def enter(self, session: str, path: str | None = None) -> None:
        """Makes a session the current one."""
        known = self.transcripts.pop(session, None)
        self.transcripts[session] = path or known
        self.done = [id for id in self.done if id != session]
        if self.done and len(self.transcripts) > _REMEMBERED_SESSIONS:
            del self.transcripts[self.done.pop(0)]

    def paths(self) -> dict[str, str]:
        return {id: path for id, path in self.transcripts.items() if path}

    def current_path(self) -> str | None:
        return next(reversed(self.transcripts.values()))

    def current_cursor(self, scan: Scan) -> Cursor | None:
        return scan.cursors.get((*self.key, next(reversed(self.transcripts))))

    def teammates_in_panes(self) -> list[Start]:
        return [teammate for teammate in self.teammates.values() if agents.is_in_pane(teammate["id"])]

    def survey(self, scan: Scan) -> dict[str, Agent]:
        """What their files say about the agents."""
        found = self.agents.survey(scan)
        if teammates := self.teammates_in_panes():
            from ccstatus.sources.claude.transcript import teams

            teams.add_members(scan, self._project(), teammates, found)
        return found

    def advance(self, scan: Scan, owns: Owns, status_since: int = 0) -> None:
        """Reads what is new, as far as the budget allows. A new status makes it list the agents again."""
        if scan.is_ahead(self.table.horizon):
            self.table.horizon = self.table.forgotten_until = self.since = self.agents.since = 0
        try:
            self.caught_up = self._read_all(scan, owns, status_since)
        except cursors.Rewritten:
            scan.forget_cursors(*self.key)
            self._forget()
            self.caught_up = self._read_all(scan, owns, status_since)
        if self.caught_up:
            self.table.catch_up()
            self.done = list(self.transcripts)[:-1]

    def _read_all(self, scan: Scan, owns: Owns, status_since: int) -> bool:
        """Reads every file, and then those that the new records lead to. False if the budget ran out."""
        self._find_agents(scan, owns, status_since)
        while True:
            files = list(self._files(scan))  # asks for every cursor, so that none is lost if the budget ends
            began_a_file = False
            has_news = False
            for cursor, file in files:
                if began_a_file and not scan.has_budget():
                    scan.catching_up = True
                    return False
                began_a_file = began_a_file or cursor["behind"]
                for offset, record in scan.read(cursor):
                    self._enter_record(scan, owns, record, file, (cursor["path"], offset))
                    has_news = True
                if cursor["behind"]:
                    return False
            known = len(self.agents.files)
            if has_news:
                self._find_agents(scan, owns, status_since)
            if len(self.agents.files) == known:
                break
        if current := self.current_cursor(scan):
            current["markers"] = _LIVE_MARKERS
        return True

    def _find_agents(self, scan: Scan, owns: Owns, status_since: int) -> None:
        self.agents.find(scan, self.paths(), self.table, owns, status_since)
        if teammates := self.teammates_in_panes():
            from ccstatus.sources.claude.transcript import teams

            teams.find_files(scan, self._project(), teammates, self.agents)

    def _project(self) -> str:
        return os.path.dirname(next(reversed(self.paths().values()), ""))

    def _files(self, scan: Scan) -> Iterator[tuple[Cursor, AgentFile | str]]:
        """Each cursor with its agent, or its session's id. Agents' come first: the ends are in the others."""
        for path, file in sorted(self.agents.files.items(), key=lambda item: not item[1]["agent"]):
            markers = task_events.WORDED_MARKERS if file["agent"] else _JOURNAL_MARKERS
            yield scan.cursor((*self.key, path), path, markers), file
        markers = _LIVE_MARKERS if self.caught_up else task_events.MARKERS
        for id, path in self.paths().items():
            if id not in self.done:
                yield scan.cursor((*self.key, id), path, markers), id

    def _enter_record(
        self, scan: Scan, owns: Owns, record: Json, file: AgentFile | str, place: tuple[str, int]
    ) -> None:
        at = fields.timestamp(record) or scan.now
        if not isinstance(file, str) and not file["agent"]:  # a workflow's journal
            if record.get("type") != "started":
                self.table.end(task_events.end(fields.text(record, "agentId"), "completed", at))
            return
        events = list(task_events.in_record(record, at))
        is_fresh = scan.now - agents.GRACE_MS < at <= scan.now
        if is_fresh and not (events and all(map(self._is_about_a_subagent, events))):
            scan.expire_at(at + agents.GRACE_MS)  # the files that show its effects may come a moment later
        for event in events:
            if event["event"] == "end":
                self._enter_end(event)
            elif not isinstance(file, str):
                if event["event"] == "start":
                    self._enter_start(event | {"owner": file["agent"], "workflow": file["workflow"]}, place)
            elif not owns(file, at, fields.text(record, "session_id"), event["id"]):
                continue
            elif event["event"] == "start":
                self._enter_start(event, place)
            else:
                self._enter_job(event, place)

    def _is_about_a_subagent(self, event: Start | End | Job) -> bool:
        """Whether it starts or ends a subagent in this process. The files of those are inputs of the scan."""
        if agents.is_in_pane(event["id"]):
            return False
        return event["kind"] == "subagent" if event["event"] == "start" else event["id"] in self.agents

    def _enter_start(self, start: Start, place: tuple[str, int]) -> None:
        start["place"] = place
        self.table.start(start)
        if "name" in start:
            self.teammates[start["name"]] = start
        if "owner" not in start and (folder := os.path.dirname(start.get("output", ""))):
            self.outputs.folder = folder
            self.outputs.is_named = True

    def _enter_end(self, end: End) -> None:
        if teammate := self.teammates.get(end["id"]):
            end["id"] = teammate["id"]
        # Resuming a session declares its open tasks stopped, though they may run on or have ended elsewhere.
        if not (self.has_moved and end["status"] == "stopped" and end["carrier"] != "result"):
            self.table.end(end)

    def _enter_job(self, job: Job, place: tuple[str, int]) -> None:
        self.jobs.pop(job["id"], None)
        if not job["due"]:
            return
        if job["recurs"]:
            job["cron"] = fields.text(last_turn.arguments(job["call_id"], *place), "cron")[:200]
        self.jobs[job["id"]] = job
        if len(self.jobs) > _JOBS:
            del self.jobs[next(iter(self.jobs))]
