"""Tells whether a `!` command or `/compact` runs, while agents keep the status at `busy` anyway.

Neither is in the transcript until it ends. The prompt history shows that one was typed, and another file
that it still runs.
"""

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.client import Client
from ccstatus.sources.claude.transcript import agents, tool_calls
from ccstatus.sources.claude.transcript.agents import Agent
from ccstatus.sources.claude.transcript.reader import Reader

_HISTORY_REACH_BYTES = 256 << 10


def running_since(scan: Scan, client: Client, found: dict[str, Agent], after: int) -> int:
    """When the command was typed that runs now, or 0. `after` is the time of the last record."""
    reader, session_id = client.reader, client.entry.session_id
    history = f"{client.entry.root}/history.jsonl"
    version = scan.folder_stamp(history)  # asks for a second look, by when the command has its file
    command, typed_at = scan.memo(("typed", session_id), version, lambda: _last_typed(history, session_id))
    if typed_at <= after:
        return 0
    if command == "!":
        return typed_at if _shell_command_runs(scan, reader, found) else 0
    return typed_at if command == "/compact" and _compaction_runs(scan, reader) else 0


def _last_typed(history: str, session_id: str) -> tuple[str, int]:
    """`!`, `/compact` or "" for any other input, and its time. The words themselves are not kept."""
    for record in jsonl.backward(history, session_id.encode(), reach=_HISTORY_REACH_BYTES):
        if record.get("sessionId") == session_id:
            typed = fields.text(record, "display")
            command = next((start for start in ("!", "/compact") if typed.startswith(start)), "")
            return command, fields.number(record, "timestamp")
    return "", 0


def _shell_command_runs(scan: Scan, reader: Reader, found: dict[str, Agent]) -> bool:
    """Whether more commands run in the foreground than the agents have asked for."""
    of_agents = sum(
        bool(call["command"]) and not call["answered_at"]
        for id, agent in found.items()
        if agent["path"] and not agents.outcome(agent) and not agents.is_in_pane(id)
        for call in tool_calls.of_last_reply(scan, agent["path"], probes.peek(agent["path"]), of_agent=True)
    )
    runs = len(reader.outputs.unlisted(scan, reader.table)) > of_agents
    if runs:
        scan.folder_stamp(reader.outputs.folder)
    return runs


def _compaction_runs(scan: Scan, reader: Reader) -> bool:
    """Whether the last request for a summary has neither been answered nor cancelled."""
    path = f"{agents.folder_of(reader.current_path() or '')}/model-calls/calls.jsonl.record"
    scan.stamp(path)  # makes it an input
    for record in jsonl.backward(path, b'"model_call"'):
        call = fields.child(record, "attachment")
        if call.get("source") == "compact":
            return "sent" in call
    return False
