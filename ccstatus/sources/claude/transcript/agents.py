"""Finds the files of a process's agents, and tells from them which agents are at work.

However an agent began, it has a transcript and a `.meta.json` under `subagents/`. A file is followed
only while more may come in it, so that finished agents cost nothing.
"""

import os
from collections.abc import Callable
from typing import TypedDict

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.probes import Stamp
from ccstatus.reading import jsonl
from ccstatus.reading.scan import FOREVER, Saved, Scan
from ccstatus.sources.claude.transcript import last_turn, task_events
from ccstatus.sources.claude.transcript.last_turn import Turn
from ccstatus.sources.claude.transcript.task_events import Start
from ccstatus.sources.claude.transcript.task_table import TaskTable
from ccstatus.system import files


class AgentFile(TypedDict):
    agent: str  # empty for a workflow's journal
    workflow: str
    kept_until: int | None  # None while it is needed


class Meta(TypedDict):
    at: int  # when it was written
    in_background: bool
    is_teammate: bool
    end: str  # how the agent's run ended, or empty
    parent: str
    description: str
    agent_type: str


class Agent(TypedDict):
    path: str | None  # its newest transcript: each session of the process can hold a part
    turn: Turn
    at: int  # its last sign of life
    meta: Meta | None
    workflow: str


Owns = Callable[[str, int, str, str], bool]  # asks as `stays.Owners.owner` does

GRACE_MS = 1500  # an agent's last records, and its waking, come a moment after the notification
_PREFIX = "agent-"
CLOCK_TICK_MS = 20  # a file's time can be this far behind a record's
_WORKING_MARKERS = task_events.WORDED_MARKERS + last_turn.TURN_END_MARKERS


class AgentFiles(Saved):
    """The files that are followed. `key` begins the keys of their cursors."""

    def __init__(self, key: tuple[str, ...], since: int) -> None:
        self.key = key
        self.since = since
        self.files: dict[str, AgentFile] = {}  # by path
        self.listings: dict[str, tuple[object, int]] = {}  # folder -> its version, and when it was listed

    def __contains__(self, agent: str) -> bool:
        return any(file["agent"] == agent for file in self.files.values())

    def follow(self, path: str, agent: str, workflow: str = "", until: int | None = None) -> None:
        self.files.setdefault(path, {"agent": agent, "workflow": workflow, "kept_until": until})

    def find(
        self, scan: Scan, transcripts: dict[str, str], table: TaskTable, owns: Owns, status_since: int
    ) -> None:
        """Follows the files of running tasks, and those that have changed in the sessions' folders.

        A folder is listed again when it or the process's status changes.
        """
        paths = list(transcripts.values())
        folders = {folder_of(path): (session, "") for session, path in transcripts.items()}
        followed = {file["agent"] for file in self.files.values()}
        for id, task in table.running.items():
            if task.get("run_id"):
                for folder in filter(None, (path_of(path, task) for path in paths)):
                    folders[folder] = "", id
                    self.follow(f"{folder}/journal.jsonl", "", id)
            elif paths and id not in followed and (path := path_of(paths[-1], task)):
                self.follow(path, id)
        earlier, self.listings = self.listings, {}
        for folder, (session, workflow) in folders.items():
            version = scan.folder_stamp(folder), status_since
            listed_version, listed_at = earlier.get(folder, (None, self.since))
            if version[0] and version != listed_version:
                for path in changed_transcripts(folder, min(listed_at, scan.now) - probes.FILE_CLOCK_MS):
                    if path in self.files or not path.startswith(f"{folder}/{_PREFIX}"):
                        continue
                    id, written_at = id_of(path), files.modified_at(path)
                    at = jsonl.last_record_at(path) or written_at
                    if workflow or id in table.running or owns(session, at, "", id):
                        self.follow(path, id, workflow, written_at + GRACE_MS)
                listed_at = scan.now
            self.listings[folder] = version, listed_at

    def survey(self, scan: Scan) -> dict[str, Agent]:
        """What the followed files say about each agent."""
        by_agent: dict[str, list[tuple[int, str, Stamp]]] = {}
        for path, file in self.files.items():
            cursor = scan.cursors[(*self.key, path)]
            stamp = probes.peek(path) if cursor["behind"] else cursor["stamp"]
            if file["agent"] and stamp:
                by_agent.setdefault(file["agent"], []).append((stamp[probes.MODIFIED_NS], path, stamp))
        found: dict[str, Agent] = {}
        for agent, parts in by_agent.items():
            parts.sort(reverse=True)
            for _, path, stamp in parts:
                last = last_turn.read(scan, path, stamp, of_agent=True)
                if last["turn"] != "none":
                    break
            found[agent] = {
                "path": path,
                "turn": last["turn"],
                "at": last["at"],
                "meta": next(filter(None, (read_meta(scan, part) for _, part, _ in parts)), None),
                "workflow": self.files[path]["workflow"],
            }
        return found

    def retire(self, scan: Scan, table: TaskTable, found: dict[str, Agent], agents_may_run: bool) -> None:
        """Drops the files in which nothing more is expected, and says what to wait for in the rest."""
        needed = {*table.running, *(task.get("owner") for task in table.running.values())}
        for id, agent in found.items():
            # Agents in the foreground or in a workflow are no tasks, and a teammate may wake at any time.
            works = not outcome(agent) and agent["at"] > table.ended_at.get(id, 0)
            is_teammate = is_in_pane(id) or (agent["meta"] and agent["meta"]["is_teammate"])
            if (works and agents_may_run) or is_teammate:
                needed.add(id)
        for path, file in list(self.files.items()):
            key = (*self.key, path)
            if (file["agent"] or file["workflow"]) in needed:
                file["kept_until"] = None
            else:
                kept_until = file["kept_until"] = min(file["kept_until"] or FOREVER, scan.now + GRACE_MS)
                if kept_until <= scan.now:
                    del self.files[path], scan.cursors[key]
                    continue
            known = found.get(file["agent"])
            if known and known["turn"] == "open" and known["path"] == path:
                scan.cursors[key]["markers"] = _WORKING_MARKERS
            elif file["agent"]:
                scan.depend_on(path, scan.cursors[key]["stamp"])  # whatever comes may be its waking


def folder_of(transcript: str) -> str:
    return f"{transcript.removesuffix('.jsonl')}/subagents"


def path_of(transcript: str, start: Start) -> str | None:
    """Where a session keeps a subagent's transcript, or the files of a workflow's agents."""
    if start["kind"] == "subagent" and "/" not in start["id"] and not is_in_pane(start["id"]):
        return f"{folder_of(transcript)}/{_PREFIX}{start['id']}.jsonl"
    run_id = start.get("run_id")
    if run_id and os.path.isabs(start["run_folder"]) and os.path.isdir(start["run_folder"]):
        return start["run_folder"]
    if run_id and "/" not in run_id:
        return f"{folder_of(transcript)}/workflows/{run_id}"
    return None


def is_in_pane(agent: str) -> bool:
    """Whether an id is that of a teammate with a process of its own."""
    return "@" in agent


def changed_transcripts(folder: str, since: int) -> list[str]:
    """The transcripts in a folder that were written since then, the oldest first."""
    try:
        paths = [f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(".jsonl")]
    except probes.MISSING:
        return []
    by_time = sorted((files.modified_at(path), path) for path in paths)
    return [path for at, path in by_time if at >= since and os.path.isfile(path)]


def id_of(transcript: str) -> str:
    return transcript.rpartition("/")[2].removeprefix(_PREFIX).removesuffix(".jsonl")


def read_meta(scan: Scan, transcript: str) -> Meta | None:
    """The file beside an agent's transcript. The client replaces it, which changes the folder's stamp."""
    path = f"{transcript.removesuffix('.jsonl')}.meta.json"
    stamp = probes.peek(path)
    if not stamp:
        return None

    def from_file() -> Meta:
        given = jsonl.read_file(path)
        return {
            "at": probes.modified_ms(stamp),
            "in_background": given.get("requestShape") == "background",
            "is_teammate": given.get("taskKind") == "in_process_teammate",
            "end": "killed" if given.get("stoppedByUser") else "completed" if given.get("finished") else "",
            "parent": text.label(fields.text(given, "parentAgentId")),
            "description": text.label(fields.text(given, "description")),
            "agent_type": text.label(fields.text(given, "agentType")),
        }

    return scan.memo(("meta", path), stamp, from_file)


def outcome(agent: Agent) -> str:
    """How an agent's last run ended, or "" if its files show no end."""
    meta = agent["meta"]
    status = {"finished": "completed", "error": "failed", "interrupted": "killed"}.get(agent["turn"], "")
    is_current = meta is not None and meta["at"] + CLOCK_TICK_MS >= agent["at"]
    return status or (meta["end"] if meta and is_current else "")
