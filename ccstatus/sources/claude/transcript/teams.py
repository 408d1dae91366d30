"""Follows teammates that have a pane of their own. They have no registry entry and no files of a subagent."""

import os

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.transcript import agents
from ccstatus.sources.claude.transcript.agents import Agent, AgentFiles
from ccstatus.sources.claude.transcript.task_events import Start

_NAME_REACH_BYTES = 512 << 10
_START_UP_MS = 30_000  # a new teammate's first message comes within this time
_RETRY_MS = 2000


def find_files(scan: Scan, project: str, teammates: list[Start], followed: AgentFiles) -> None:
    """Follows each teammate's own transcript, which lies beside the lead's."""
    for teammate in teammates:
        if teammate["id"] not in followed and (path := _transcript(scan, project, teammate)):
            followed.follow(path, teammate["id"])


def add_members(scan: Scan, project: str, teammates: list[Start], found: dict[str, Agent]) -> None:
    """Adds what the team's file says about each teammate. It serves as their meta file."""
    root = os.path.dirname(os.path.dirname(project))
    for teammate in teammates:
        path = f"{root}/teams/{os.path.basename(teammate['team'])}/config.json"
        active = scan.parsed(path, _active_members)
        stamp = probes.peek(path)
        if active is None or not stamp:
            continue
        written_at = probes.modified_ms(stamp)
        starting: Agent = {"path": None, "turn": "open", "at": written_at, "meta": None, "workflow": ""}
        found.setdefault(teammate["id"], starting)["meta"] = {
            "at": written_at,
            "in_background": True,
            "is_teammate": True,
            "end": "" if teammate["id"] in active else "completed",
            "parent": "",
            "description": teammate["description"],
            "agent_type": "",
        }


def _active_members(content: bytes) -> list[str]:
    members = fields.children(jsonl.parse_file(content), "members")
    return [fields.text(member, "agentId") for member in members if member.get("isActive") is not False]


def _transcript(scan: Scan, project: str, teammate: Start) -> str | None:
    def search() -> str | None:
        for path in agents.changed_transcripts(project, teammate["at"] - probes.FILE_CLOCK_MS):
            named = jsonl.backward(path, b'"teamName"', reach=_NAME_REACH_BYTES)
            record = next(named, {})
            if (record.get("teamName"), record.get("agentName")) == (teammate["team"], teammate["name"]):
                return path
        return None

    is_starting = 0 <= scan.now - teammate["at"] < _START_UP_MS
    version = scan.folder_stamp(project), scan.now if is_starting else 0
    path = scan.memo(("teammate", project, teammate["id"]), version, search)
    if is_starting and not path:
        scan.expire_at(scan.now + _RETRY_MS)
    return path
