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
from ccstatus.sources.claude.transcript import agents, labels, last_turn
from ccstatus.sources.claude.transcript.agents import Agent
from ccstatus.sources.claude.transcript.last_turn import Call

Asked = list[tuple[WaitKind, str, str]]  # each with its label and the call's description


class Thread(TypedDict):
    at: int  # the time of its last message
    is_open: bool
    calls: list[Call]  # of its last reply


class Evidence(TypedDict):
    since: int  # when the wait began
    unblocked_at: int
    answered_at: int
    threads: dict[str, Thread]  # by agent id, the main one under ""
    commands: int | None  # how many run in the foreground; None if that cannot be told
    command_began: bool  # during the wait, so one of several prompts may have been approved


_CALL_TO_PROMPT_MS = 10_000  # an older call of an agent is running, not asking
_AT_ONCE_MS = 500
_INPUT = "input needed"
_PERMISSION = "permission prompt"
_ASKED_TOGETHER = ("Read", "Glob", "Grep", "WebFetch", "WebSearch")
_DELEGATING = ("Agent", "Task")
_SHELLS = ("Bash", "PowerShell")
# Once allowed, these are over at once. So one that has no result is asking.
_INSTANT = (
    "Read",
    "Edit",
    "MultiEdit",
    "Write",
    "NotebookEdit",
    "Monitor",
    "AskUserQuestion",
    "ExitPlanMode",
)


def find(scan: Scan, client: Client, reason: str, found: dict[str, Agent], hooked: list[Json]) -> list[Wait]:
    """The waits, from the hooks' labels or else from the unanswered calls of every thread."""
    reader = client.reader
    evidence = _no_evidence(client)
    paths = {id: agent["path"] for id, agent in found.items() if not agents.outcome(agent)}
    for id, path in {"": reader.current_path(), **paths}.items():
        if path:
            stamp = scan.stamp(path)
            of_agent = not _logs_its_starts(id)
            last = last_turn.read(scan, path, stamp, of_agent=bool(id))
            calls = last_turn.calls(scan, path, stamp, of_agent=of_agent)
            evidence["threads"][id] = {"at": last["at"], "is_open": last["turn"] == "open", "calls": calls}
    if paths and reader.outputs.folder and (stamp := scan.stamp(reader.outputs.folder)):
        evidence["command_began"] = probes.modified_ms(stamp) > evidence["since"]
        evidence["commands"] = len(reader.outputs.unlisted(scan, reader.table))
    return _waits(reason, evidence, hooked)


def without_files(client: Client, reason: str, hooked: list[Json]) -> list[Wait]:
    return _waits(reason, _no_evidence(client), hooked)


def _no_evidence(client: Client) -> Evidence:
    return {
        "since": client.status_since,
        "unblocked_at": client.unblocked_at,
        "answered_at": client.answered_at,
        "threads": {},
        "commands": None,
        "command_began": False,
    }


def _waits(reason: str, evidence: Evidence, hooked: list[Json]) -> list[Wait]:
    asked: Asked = []
    if reason in (_INPUT, _PERMISSION, "", "worker request") or reason.startswith("approve"):
        asked = _from_hooks(evidence, hooked) or _from_calls(reason, evidence)
    found = []
    for kind, label, description in asked or [(*_general(reason), "")]:
        wait: Wait = {"kind": kind, "label": label, "since": evidence["since"]}
        if description:
            wait["description"] = description
        found.append(wait)
    return found


def _general(reason: str) -> tuple[WaitKind, str]:
    if reason in (_INPUT, _PERMISSION):
        return "question" if reason == _INPUT else "permission", ""
    if reason.startswith("approve") or reason in ("sandbox request", "worker request"):
        return "permission", reason
    return "other", reason


def _from_hooks(evidence: Evidence, hooked: list[Json]) -> Asked:
    """The hooks' labels, less those that were answered already. Prompts queue within one wait."""
    asked: Asked = []
    for note in hooked:
        label = fields.text(note, "label")
        agent = fields.text(note, "agent")
        at = fields.number(note, "at")
        thread = evidence["threads"].get(agent)
        calls = [call for call in thread["calls"] if call["label"] == label] if thread else []
        settled = [max(call["allowed_at"], call["answered_at"]) for call in calls]
        is_over = (
            at < evidence["unblocked_at"]
            or (settled and min(settled) >= evidence["since"])
            or (thread and not calls and thread["at"] > at)
            or (agent and evidence["command_began"] and note is not hooked[-1])
        )
        kinds = [kind for kind in sessions.GENERAL_LABELS if kind == note.get("kind")]
        if kinds and not is_over:
            asked.append((kinds[0], label, fields.text(note, "description")))
    return asked


def _from_calls(reason: str, evidence: Evidence) -> Asked:
    """The call that brought the prompt up, which is the last one made before it."""
    since = evidence["since"]
    threads = evidence["threads"]
    earliest = max(evidence["unblocked_at"], since - _CALL_TO_PROMPT_MS)
    waiting = {id: _next_calls(thread, reason, len(threads) > 1) for id, thread in threads.items()}
    waiting = {id: calls for id, calls in waiting.items() if calls}
    if reason != _INPUT:
        waiting = _without_running(waiting, evidence, earliest)
    made_at = {id: threads[id]["at"] for id in waiting if threads[id]["at"] >= earliest}
    if not made_at:
        # An approved call runs on, and can still bring up a form.
        was_approved = "" in waiting and threads[""]["at"] <= evidence["answered_at"] and reason != _INPUT
        return [] if was_approved else _asked(waiting.get("", []), reason)
    first = min(made_at, key=lambda id: (made_at[id] > since, abs(since - made_at[id])))
    has_rival = any(made_at[first] - _AT_ONCE_MS < at <= since for id, at in made_at.items() if id != first)
    return [] if first and has_rival else _asked(waiting[first], reason)


def _next_calls(thread: Thread, reason: str, has_agents: bool) -> list[Call]:
    """The calls of a thread that could be asking. They take turns, but those that only read ask together."""
    calls = [call for call in thread["calls"] if not call["answered_at"]]
    if has_agents:
        calls = [call for call in calls if call["tool"] not in _DELEGATING]
    if reason == _INPUT:
        calls.sort(key=lambda call: not call["allowed_at"])
        return [call for call in calls if call["kind"] == "question" or labels.mcp_server(call["tool"])][:1]
    if any(call["allowed_at"] for call in calls):
        calls = [call for call in calls if not call["allowed_at"] and call["tool"] in _ASKED_TOGETHER]
    return list(itertools.takewhile(lambda call: call["tool"] in _ASKED_TOGETHER, calls)) or calls[:1]


def _without_running(
    waiting: dict[str, list[Call]], evidence: Evidence, earliest: int
) -> dict[str, list[Call]]:
    """Drops the calls of subagents that may be running. In their transcripts those look like asking ones."""
    threads = evidence["threads"]
    main_calls = [call for call in threads[""]["calls"] if not call["answered_at"]] if "" in threads else []
    unsure = [
        id for id, calls in waiting.items() if not _logs_its_starts(id) and calls[0]["tool"] not in _INSTANT
    ]
    kept = {id: calls for id, calls in waiting.items() if id not in unsure}
    if evidence["commands"] is not None:
        # Every running command has a file. If the older calls account for all files, the newer ones ask.
        in_shells = [id for id in unsure if waiting[id][0]["tool"] in _SHELLS]
        newer = [id for id in in_shells if threads[id]["at"] >= earliest]
        of_main = sum(
            call["tool"] in _SHELLS and call["is_recorded"] and not call["in_background"]
            for call in main_calls
            if call["allowed_at"]
        )
        if evidence["commands"] <= of_main + len(in_shells) - len(newer):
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


def _asked(calls: list[Call], reason: str) -> Asked:
    if reason == _INPUT and calls and calls[0]["kind"] != "question":
        return [("elicitation", labels.form(labels.mcp_server(calls[0]["tool"])), "")]
    return [(call["kind"], call["label"], call["description"]) for call in calls]
