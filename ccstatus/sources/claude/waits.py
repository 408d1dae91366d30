"""What a blocked session asks. The registry says only that it waits; this finds the call. Pure."""

from __future__ import annotations

import itertools

from ccstatus.model import fields, sessions
from ccstatus.sources.claude.transcript import labels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.model.schema import Json, Wait, WaitKind
    from ccstatus.sources.claude.transcript.last_turn import Call

    Asked = list[tuple[WaitKind, str]]

    class Thread(TypedDict):
        at: int
        calls: list[Call]

    class Evidence(TypedDict):
        since: int  # when the wait began
        unblocked_at: int  # the last time that the session is known not to have waited
        answered_at: int  # when we last saw a wait end
        last_turns: dict[str, Thread]  # by agent id, the main thread's under ''
        hooked: list[Json]  # labels from hooks, oldest first
        command_began: bool  # during the wait, so one of several prompts may have been approved


MENU = "dialog open"
CALL_TO_PROMPT_MS = 10_000  # an older call of an agent is running, not asking
_AT_ONCE_MS = 500
_INPUT = "input needed"
_ASKED_TOGETHER = ("Read", "Glob", "Grep", "WebFetch", "WebSearch")
_DELEGATING = ("Agent", "Task")


def find(reason: str, evidence: Evidence) -> list[Wait]:
    asked: Asked = []
    if reason in (_INPUT, "permission prompt", "") or reason.startswith("approve"):
        asked = _from_hooks(evidence) or _from_calls(reason, evidence)
    since = evidence["since"]
    return [{"kind": kind, "label": label, "since": since} for kind, label in asked or [_general(reason)]]


def _general(reason: str) -> tuple[WaitKind, str]:
    if reason in (_INPUT, "permission prompt"):
        return "question" if reason == _INPUT else "permission", ""
    if reason.startswith("approve") or reason in ("sandbox request", "worker request"):
        return "permission", reason
    return "other", reason


def _from_hooks(evidence: Evidence) -> Asked:
    """Prompts queue within one wait, so some of its labels may have been answered already."""
    asked: Asked = []
    for note in evidence["hooked"]:
        label, agent, at = (
            fields.text(note, "label"),
            fields.text(note, "agent"),
            fields.number(note, "at"),
        )
        last = evidence["last_turns"].get(agent)
        calls = [call for call in last["calls"] if call["label"] == label] if last else []
        settled = [max(call["allowed_at"], call["answered_at"]) for call in calls]
        is_over = (
            at < evidence["unblocked_at"]
            or (settled and min(settled) >= evidence["since"])
            or (last and not calls and last["at"] > at)
            or (agent and evidence["command_began"] and note is not evidence["hooked"][-1])
        )
        if not is_over:
            asked += [(kind, label) for kind in sessions.GENERAL_LABELS if kind == note.get("kind")]
    return asked


def _from_calls(reason: str, evidence: Evidence) -> Asked:
    """The call that brought a prompt up is the last one made before it."""
    since, last_turns = evidence["since"], evidence["last_turns"]
    asked: dict[str, Asked] = {}
    for agent, last in last_turns.items():
        unanswered = [call for call in last["calls"] if not call["answered_at"]]
        if len(last_turns) > 1:
            unanswered = [call for call in unanswered if call["tool"] not in _DELEGATING]
        asked[agent] = _asking_input(unanswered) if reason == _INPUT else _asking_permission(unanswered)

    earliest = max(evidence["unblocked_at"], since - CALL_TO_PROMPT_MS)
    made_at = {
        agent: end["at"] for agent, end in last_turns.items() if asked[agent] and end["at"] >= earliest
    }
    if not made_at:
        # An approved call runs on, and can still bring up a form.
        approved = "" in last_turns and last_turns[""]["at"] <= evidence["answered_at"] and reason != _INPUT
        return [] if approved else asked.get("", [])
    first = min(made_at, key=lambda agent: (made_at[agent] > since, abs(since - made_at[agent])))
    rivals = [at for agent, at in made_at.items() if agent != first and at > made_at[first] - _AT_ONCE_MS]
    # An agent's running call looks like its asking one, and the wait outlasts the first of two answers.
    if first and rivals and (evidence["command_began"] or min(rivals) <= since):
        return []
    return asked[first]


def _asking_input(calls: list[Call]) -> Asked:
    for call in sorted(calls, key=lambda call: not call["allowed_at"]):
        if call["kind"] == "question":
            return [("question", call["label"])]
        if server := labels.mcp_server(call["tool"]):
            return [("elicitation", labels.form(server))]
    return []


def _asking_permission(calls: list[Call]) -> Asked:
    """Calls take their turns, except that those which only read are asked about together."""
    if any(call["allowed_at"] for call in calls):
        calls = [call for call in calls if not call["allowed_at"] and call["tool"] in _ASKED_TOGETHER]
    together = list(itertools.takewhile(lambda call: call["tool"] in _ASKED_TOGETHER, calls))
    return [(call["kind"], call["label"]) for call in together or calls[:1]]
