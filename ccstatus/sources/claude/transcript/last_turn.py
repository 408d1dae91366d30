"""What the end of a transcript says: whether the turn is over, how, and which calls are unanswered."""

from __future__ import annotations

import itertools

from ccstatus import probes
from ccstatus.model import fields, limits, text
from ccstatus.reading import cursors, jsonl
from ccstatus.sources.claude.transcript import labels, task_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Literal, TypedDict

    from ccstatus.model.schema import Json, WaitKind
    from ccstatus.probes import Stamp
    from ccstatus.reading.scan import Scan

    Turn = Literal["none", "open", "finished", "interrupted", "error"]

    class Call(TypedDict):
        tool: str
        kind: WaitKind
        label: str
        allowed_at: int  # 0 while it may still be asking
        answered_at: int  # 0 while it has no result

    class LastTurn(TypedDict):
        turn: Turn
        at: int  # the time of the last message
        error: str
        calls: list[Call]  # of the last reply, in order


_FINAL_STOPS = ("end_turn", "stop_sequence", "refusal")
# An open turn stays open until one of these is written. Every reply has a key named `stop_sequence`.
TURN_END_MARKERS = cursors.any_of(
    b'"end_turn"',
    b':"stop_sequence"',
    b'"refusal"',
    b'"turn_duration"',
    b'"isApiErrorMessage"',
    b"[Request interrupted",
)
_PROGRESS = b'"type":"progress"'  # older clients write these by the thousand
_LOCAL_COMMANDS = ("<command-name>", "<local-command-")
_CALL_RECORDS = ("user", "assistant", "call-started", "declined-call")
_RECORDS_BEFORE_REPLY = 40  # `call-started` can be written ahead of a whole batch of messages
_CALLS = 50


def none() -> LastTurn:
    return {"turn": "none", "at": 0, "error": "", "calls": []}


def read(scan: Scan, path: str, stamp: Stamp | None, *, of_agent: bool = False) -> LastTurn:
    """`stamp` is the file's, or says that there is no file."""
    if not stamp:
        return none()

    def from_file() -> LastTurn:
        lines = (line for line in jsonl.lines_backward(path, stamp[probes.SIZE]) if _PROGRESS not in line)
        found = (record for line in lines for record in reversed(jsonl.parse(line)))
        try:
            last = interpret(record for record in found if of_agent or not record.get("isSidechain"))
        except FileNotFoundError:
            return none()  # just moved; the next scan finds it
        if last["turn"] == "none" and stamp[probes.SIZE] > limits.LOOK_BACK_BYTES:
            last["turn"] = "open"  # so much without a message is a tool's huge result, or its progress
        if last["turn"] != "none":
            last["at"] = last["at"] or probes.modified_ms(stamp)
        return last

    return scan.memo(("last", path), stamp, from_file)


def interpret(last_first: Iterable[Json]) -> LastTurn:
    last, closed_at = none(), None
    remaining = iter(last_first)
    passed: list[Json] = []
    for record in remaining:
        if record.get("subtype") == "turn_duration":
            closed_at = closed_at or fields.timestamp(record)
        elif record.get("type") in _CALL_RECORDS:
            passed.append(record)
        if turn := _turn_after(record):
            last["turn"], last["at"] = turn, fields.timestamp(record)
            last["error"] = _error(record) if turn == "error" else ""
            break
    if closed_at is not None and last["turn"] in ("open", "none"):
        last["turn"], last["at"] = "finished", closed_at
    if last["turn"] == "open":
        last["calls"] = _calls(itertools.chain(passed, remaining))
    return last


def _turn_after(record: Json) -> Turn | None:
    """None for a record that neither starts, continues nor ends a turn."""
    message = fields.child(record, "message")
    if record.get("type") == "assistant":
        if record.get("isApiErrorMessage"):
            return "error"
        return "finished" if message.get("stop_reason") in _FINAL_STOPS else "open"
    if record.get("type") != "user" or record.get("queueTranscriptOnly") or record.get("isCompactSummary"):
        return None
    said = next(iter(task_events.texts(message.get("content"))), "")
    if said.startswith(_LOCAL_COMMANDS) or (record.get("isMeta") and "origin" not in record):
        return None
    return "interrupted" if said.startswith("[Request interrupted") else "open"


def _error(record: Json) -> str:
    if record.get("error") == "rate_limit":
        return "usage limit"
    return f"API error {fields.number(record, 'apiErrorStatus') or ''}".rstrip()


def _calls(last_first: Iterator[Json]) -> list[Call]:
    """The calls of the last reply. One that has started may be known from `call-started` alone."""
    asked: dict[str, Json] = {}
    started: dict[str, Json] = {}
    answered: dict[str, int] = {}
    reply_ids, reply_start = set(), 0
    for record in last_first:
        kind, message = record.get("type"), fields.child(record, "message")
        blocks, at = fields.children(message, "content"), fields.timestamp(record) or 1
        results = [fields.text(b, "tool_use_id") for b in blocks if b.get("type") == "tool_result"]
        answered |= dict.fromkeys(results, at)
        if kind == "call-started":
            started[fields.text(record, "toolUseId")] = record
        elif kind == "declined-call":
            answered[fields.text(fields.child(record, "call"), "id")] = at
        elif kind == "assistant":
            reply_ids.add(fields.text(message, "id"))
            if len(reply_ids) > 1 or len(asked) > _CALLS or _turn_after(record) != "open":
                reply_start = at
                break
            asked |= {fields.text(b, "id"): b for b in reversed(blocks) if b.get("type") == "tool_use"}
        elif not results and _turn_after(record):
            reply_start = at
            break
    for record in itertools.islice(last_first, _RECORDS_BEFORE_REPLY):
        id = fields.text(record, "toolUseId")
        if record.get("type") == "call-started" and (id in asked or fields.timestamp(record) > reply_start):
            started[id] = record
    calls: list[Call] = []
    for id, use in reversed((asked | started).items()):
        tool = text.label(fields.text(use, "name"))
        kind, label = labels.describe(tool, fields.child(use, "input"))
        allowed_at = (fields.timestamp(started[id]) or 1) if id in started else 0
        calls.append(
            {
                "tool": tool,
                "kind": kind,
                "label": label,
                "allowed_at": allowed_at,
                "answered_at": answered.get(id, 0),
            }
        )
    return calls
