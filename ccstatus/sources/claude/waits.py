"""Finds what a blocked session asks. The registry says only that it waits.

A general label is right where the exact one is not certain. The label of another call is wrong.
"""

import itertools
from typing import TypedDict

from ccstatus import probes
from ccstatus.model import fields, sessions
from ccstatus.model.schema import Json, Wait, WaitKind
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.client import Client
from ccstatus.sources.claude.transcript import agents, last_turn, tool_calls
from ccstatus.sources.claude.transcript.agents import Agent
from ccstatus.sources.claude.transcript.tool_calls import Call


class Thread(TypedDict):
    at: int  # the time of its last message
    is_open: bool
    calls: list[Call]  # of its last reply


_CALL_TO_PROMPT_MS = 10_000  # an older call of an agent is running, not asking
_AT_ONCE_MS = 500
_INPUT = "input needed"
_PERMISSION = "permission prompt"
_ASKED_TOGETHER = ("Read", "Glob", "Grep", "WebFetch", "WebSearch")
_SHELLS = ("Bash", "PowerShell")
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# Once allowed, these are over at once. So one that has no result is asking.
_INSTANT = (*_EDITS, "Read", "Monitor", "AskUserQuestion", "ExitPlanMode")


class Evidence:
    """What is known of one wait. The registry tells when it began, and the files which calls are open."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.reason = client.entry.waiting_for
        self.since = client.status_since
        self.threads: dict[str, Thread] = {}  # by agent id, the main one under ""
        self.commands: int | None = None  # how many run in the foreground; None if that cannot be told
        self.command_began = False  # during the wait, so one of several prompts may have been approved

    def read_files(self, scan: Scan, found: dict[str, Agent]) -> None:
        reader = self.client.reader
        paths = {id: agent["path"] for id, agent in found.items() if not agents.outcome(agent)}
        for id, path in {"": reader.current_path(), **paths}.items():
            if path:
                stamp = scan.stamp(path)
                last = last_turn.read(scan, path, stamp, of_agent=bool(id))
                calls = tool_calls.of_last_reply(scan, path, stamp, of_agent=not _logs_its_starts(id))
                self.threads[id] = {"at": last["at"], "is_open": last["turn"] == "open", "calls": calls}
        if paths and reader.outputs.folder and (stamp := scan.stamp(reader.outputs.folder)):
            self.command_began = probes.modified_ms(stamp) > self.since
            self.commands = len(reader.outputs.unlisted(scan, reader.table))

    def waits(self, hooked: list[Json]) -> list[Wait]:
        """From the hooks' labels, or else from the unanswered calls of every thread."""
        found = []
        if self.reason in (_INPUT, _PERMISSION, "", "worker request") or self.reason.startswith("approve"):
            found = _from_hooks(self, hooked) or _from_calls(self)
        return found or [self.wait(*_general(self.reason))]

    def wait(self, kind: WaitKind, label: str, description: str = "") -> Wait:
        wait: Wait = {"kind": kind, "label": label, "since": self.since}
        return {**wait, "description": description} if description else wait


def _general(reason: str) -> tuple[WaitKind, str]:
    if reason in (_INPUT, _PERMISSION):
        return "question" if reason == _INPUT else "permission", ""
    if reason.startswith("approve") or reason in ("sandbox request", "worker request"):
        return "permission", reason
    return "other", reason


def _from_hooks(evidence: Evidence, hooked: list[Json]) -> list[Wait]:
    """The hooks' labels, less those that were answered already. Prompts queue within one wait."""
    asked = []
    for note in hooked:
        label = fields.text(note, "label")
        agent = fields.text(note, "agent")
        at = fields.number(note, "at")
        thread = evidence.threads.get(agent)
        calls = [call for call in thread["calls"] if call["label"] == label] if thread else []
        settled = [max(call["allowed_at"], call["answered_at"]) for call in calls]
        is_over = (
            at < evidence.client.unblocked_at
            or (settled and min(settled) >= evidence.since)
            or (thread and not calls and thread["at"] > at)
            or (agent and evidence.command_began and note is not hooked[-1])
        )
        kinds = [kind for kind in sessions.GENERAL_LABELS if kind == note.get("kind")]
        if kinds and not is_over:
            asked.append(evidence.wait(kinds[0], label, fields.text(note, "description")))
    return asked


def _from_calls(evidence: Evidence) -> list[Wait]:
    """The call that brought the prompt up, which is the last one made before it."""
    reason, since, threads = evidence.reason, evidence.since, evidence.threads
    earliest = max(evidence.client.unblocked_at, since - _CALL_TO_PROMPT_MS)
    waiting = {id: _next_calls(thread, reason, len(threads) > 1) for id, thread in threads.items()}
    waiting = {id: calls for id, calls in waiting.items() if calls}
    if reason != _INPUT:
        waiting = _without_running(waiting, evidence, earliest)
    made_at = {id: threads[id]["at"] for id in waiting if threads[id]["at"] >= earliest}
    if not made_at:
        # An approved call runs on, and can still bring up a form.
        was_approved = "" in waiting and threads[""]["at"] <= evidence.client.answered_at and reason != _INPUT
        return [] if was_approved else _asked(evidence, waiting.get("", []))
    first = min(made_at, key=lambda id: (made_at[id] > since, abs(since - made_at[id])))
    has_rival = any(made_at[first] - _AT_ONCE_MS < at <= since for id, at in made_at.items() if id != first)
    return [] if first and has_rival else _asked(evidence, waiting[first])


def _next_calls(thread: Thread, reason: str, has_agents: bool) -> list[Call]:
    """The calls of a thread that could be asking. They take turns, but those that only read ask together."""
    calls = [call for call in thread["calls"] if not call["answered_at"]]
    if has_agents:
        calls = [call for call in calls if call["tool"] not in tool_calls.AGENT_TOOLS]
    if reason == _INPUT:
        calls = [call for call in calls if call["kind"] == "question" or tool_calls.mcp_server(call["tool"])]
        return sorted(calls, key=lambda call: not call["allowed_at"])[:1]
    if any(call["allowed_at"] for call in calls):
        calls = [call for call in calls if not call["allowed_at"] and call["tool"] in _ASKED_TOGETHER]
    return list(itertools.takewhile(lambda call: call["tool"] in _ASKED_TOGETHER, calls)) or calls[:1]


def _without_running(
    waiting: dict[str, list[Call]], evidence: Evidence, earliest: int
) -> dict[str, list[Call]]:
    """Drops the calls of subagents that may be running. In their transcripts those look like asking ones."""
    threads = evidence.threads
    main_calls = [call for call in threads[""]["calls"] if not call["answered_at"]] if "" in threads else []
    unsure = [
        id for id, calls in waiting.items() if not _logs_its_starts(id) and calls[0]["tool"] not in _INSTANT
    ]
    kept = {id: calls for id, calls in waiting.items() if id not in unsure}
    if evidence.commands is not None:
        # Every running command has a file. If the older calls account for all files, the newer ones ask.
        in_shells = [id for id in unsure if waiting[id][0]["tool"] in _SHELLS]
        newer = [id for id in in_shells if threads[id]["at"] >= earliest]
        of_main = sum(
            call["tool"] in _SHELLS and call["is_recorded"] and not call["in_background"]
            for call in main_calls
            if call["allowed_at"]
        )
        if evidence.commands <= of_main + len(in_shells) - len(newer):
            kept |= {id: waiting[id] for id in newer}
        if newer:
            return kept
    # The call that asks for the main thread is often not in its transcript yet.
    main_may_ask = (
        "" in threads and threads[""]["is_open"] and all(call["in_background"] for call in main_calls)
    )
    recent = [id for id in unsure if threads[id]["at"] >= earliest]
    return kept if kept or main_may_ask or len(recent) > 1 else waiting


def _logs_its_starts(agent: str) -> bool:
    """Whether a thread writes `call-started`, as a session does."""
    return not agent or agents.is_in_pane(agent)


def _asked(evidence: Evidence, calls: list[Call]) -> list[Wait]:
    if evidence.reason == _INPUT and calls and calls[0]["kind"] != "question":
        return [evidence.wait("elicitation", tool_calls.form(tool_calls.mcp_server(calls[0]["tool"])))]
    return [evidence.wait(call["kind"], call["label"], call["description"]) for call in calls]
