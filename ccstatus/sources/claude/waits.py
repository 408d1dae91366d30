"""What a blocked session asks. The registry says only that it waits; this finds the call. Pure."""

from __future__ import annotations

import itertools

from ccstatus import records, sessions
from ccstatus.sources.claude import labels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model import Json, Wait, WaitKind
    from ccstatus.sources.claude.ending import Call, Ending
    from ccstatus.sources.claude.registry import Entry

    Asked = list[tuple[WaitKind, str]]

MENU = "dialog open"
CALL_TO_PROMPT_MS = 10_000  # an older call of an agent is running, not asking
_INPUT = "input needed"
_ASKED_TOGETHER = ("Read", "Glob", "Grep", "WebFetch", "WebSearch")
_DELEGATING = ("Agent", "Task")


def find(
    entry: Entry, since: int, endings: dict[str, Ending], hooked: list[Json], unblocked_at: int
) -> list[Wait]:
    """`endings` are by agent id, the main thread's under ''. `unblocked_at` is the last known answer."""
    reason = entry["waiting_for"]
    hooked = [note for note in hooked if records.number(note, "at") >= unblocked_at]
    asked: Asked = []
    if reason in (_INPUT, "permission prompt", "") or reason.startswith("approve"):
        asked = _from_hooks(hooked, endings, since) or _from_calls(endings, reason, since, unblocked_at)
    return [{"kind": kind, "label": label, "since": since} for kind, label in asked or [_general(reason)]]


def _general(reason: str) -> tuple[WaitKind, str]:
    if reason in (_INPUT, "permission prompt"):
        return "question" if reason == _INPUT else "permission", ""
    if reason.startswith("approve") or reason in ("sandbox request", "worker request"):
        return "permission", reason
    return "other", reason


def _from_hooks(hooked: list[Json], endings: dict[str, Ending], since: int) -> Asked:
    """Prompts queue within one wait, so some of its labels may have been answered already."""
    asked: Asked = []
    for note in hooked:
        label, ending = records.text(note, "label"), endings.get(records.text(note, "agent"))
        calls = [call for call in ending["calls"] if call["label"] == label] if ending else []
        settled = [max(call["allowed_at"], call["answered_at"]) for call in calls]
        moved_on = ending is not None and not calls and ending["at"] > records.number(note, "at")
        if not moved_on and not (settled and min(settled) >= since):
            asked += [(kind, label) for kind in sessions.GENERAL_LABELS if kind == note.get("kind")]
    return asked


def _from_calls(endings: dict[str, Ending], reason: str, since: int, unblocked_at: int) -> Asked:
    """Nothing on disk tells an agent's running call from its asking one, except when it was made."""
    candidates = []
    for agent, ending in endings.items():
        unanswered = [call for call in ending["calls"] if not call["answered_at"]]
        if len(endings) > 1:
            unanswered = [call for call in unanswered if call["tool"] not in _DELEGATING]
        asked = _asking_input(unanswered) if reason == _INPUT else _asking_permission(unanswered)
        is_fresh = ending["at"] >= max(unblocked_at, since - CALL_TO_PROMPT_MS)
        if asked and (is_fresh or not agent):
            # The call that brought the prompt up is the last one made before it.
            candidates.append(((not is_fresh, ending["at"] > since, abs(since - ending["at"])), asked))
    return min(candidates)[1] if candidates else []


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
