"""Reads a transcript's end: whether the turn is over, and how it ended."""

import contextlib
from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

from ccstatus import probes
from ccstatus.model import fields, limits
from ccstatus.model.schema import Json
from ccstatus.probes import Stamp
from ccstatus.reading import cursors, jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.transcript import task_events

Turn = Literal["none", "open", "finished", "interrupted", "error"]


class LastTurn(TypedDict):
    turn: Turn
    at: int  # the time of the last message
    command_at: int  # of a later slash or `!` command, which started no turn; else 0
    reply: NotRequired[str]  # these four are for the main thread only
    asks: NotRequired[bool]
    error: NotRequired[str]
    resets_at: NotRequired[int]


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
_REQUEST_COPY = b'{"type":"api-request'
_LOCAL_COMMANDS = ("<command-name>", "<local-command-", "<bash-input>", "<bash-stdout>")
_SENDER_FIELDS = ("origin", "turnOrigin", "promptSource", "scheduledTaskId")


def read(scan: Scan, path: str, stamp: Stamp | None, *, of_agent: bool = False) -> LastTurn:
    """The last turn in a file as it was at `stamp`, which is None if there is no file."""
    if not stamp:
        return {"turn": "none", "at": 0, "command_at": 0}

    def from_file() -> LastTurn:
        last = _interpret(records(path, stamp[probes.SIZE], of_agent), of_agent)
        if last["turn"] == "none" and stamp[probes.SIZE] > limits.LOOK_BACK_BYTES:
            last["turn"] = "open"  # so much without a message is a tool's huge result, or its progress
        if last["turn"] != "none":
            last["at"] = last["at"] or probes.modified_ms(stamp)
        return last

    return scan.memo(("last turn", path), stamp, from_file)


def arguments(call_id: str, path: str, before: int, reach: int = limits.LOOK_BACK_BYTES) -> Json:
    """The input of the call that a result at this offset answers. Empty if it cannot be found."""
    with contextlib.suppress(OSError):
        for record in jsonl.backward(path, call_id.encode(), before, reach):
            for use in task_events.blocks(record, "tool_use"):
                if use.get("id") == call_id:
                    return fields.child(use, "input")
    return {}


def typed_command(path: str, before: int) -> str:
    """The `!` command whose output is at this offset."""
    try:
        record = next(jsonl.backward(path, b"<bash-input>", before, limits.SMALL_FILE_BYTES), {})
    except OSError:
        return ""
    return said(record).removeprefix("<bash-input>").removesuffix("</bash-input>")


def records(path: str, end: int, of_agent: bool) -> Iterator[Json]:
    """One thread's records, last first. Older clients mix those of subagents into the session's file."""
    try:
        for line in jsonl.lines_backward(path, end):
            if _PROGRESS not in line and not line.startswith(_REQUEST_COPY):
                yield from (r for r in reversed(jsonl.parse(line)) if of_agent or not r.get("isSidechain"))
    except FileNotFoundError:
        return  # just moved; the next scan finds it


def _interpret(last_first: Iterator[Json], of_agent: bool) -> LastTurn:
    last: LastTurn = {"turn": "none", "at": 0, "command_at": 0}
    closed_at = None
    was_at_rest = False
    for record in last_first:
        if record.get("subtype") == "turn_duration":
            closed_at = closed_at or fields.timestamp(record)
        elif is_local_command(record, after_output=bool(last["command_at"])):
            last["command_at"] = max(last["command_at"], fields.timestamp(record))
            was_at_rest = was_at_rest or said(record).startswith("<bash-input>") or _is_compaction(record)
        elif turn := turn_after(record, of_agent):
            last["turn"] = turn
            last["at"] = fields.timestamp(record)
            if not of_agent:
                _add_outcome(last, record)
            break
    if closed_at is not None and last["turn"] in ("open", "none"):
        last["turn"] = "finished"
        last["at"] = closed_at
    elif was_at_rest and last["turn"] == "open":
        last["turn"] = "interrupted"  # by Esc before any output, which writes nothing
    return last


def is_local_command(record: Json, after_output: bool = False) -> bool:
    """Whether a record is part of a command that the client ran itself, without the model."""
    if record.get("type") == "system":
        return record.get("subtype") == "local_command" or _is_compaction(record)
    if record.get("type") != "user" or "turnOrigin" in record:
        return False
    words = said(record)
    return words.startswith(_LOCAL_COMMANDS) or (after_output and words.startswith("/"))


def _is_compaction(record: Json) -> bool:
    return fields.child(record, "compactMetadata").get("trigger") == "manual"


def turn_after(record: Json, of_agent: bool = False) -> Turn | None:
    """The state in which a record leaves the turn. None if it neither starts, continues nor ends one."""
    message = fields.child(record, "message")
    if record.get("type") == "assistant":
        if record.get("isApiErrorMessage"):
            return "error"
        if message.get("model") == "<synthetic>":
            return "interrupted"  # the client's own reply to a turn that it found unfinished
        return "finished" if message.get("stop_reason") in _FINAL_STOPS else "open"
    if record.get("subtype") == "scheduled_task_fire":
        return "open"
    if record.get("type") != "user" or record.get("queueTranscriptOnly") or record.get("isCompactSummary"):
        return None
    if said(record).startswith("[Request interrupted") and "turnOrigin" not in record:
        return "interrupted"  # a queued one starts a turn
    # A hidden message is mere context, unless a hook, a schedule or the like has sent it.
    has_sender = any(field in record for field in _SENDER_FIELDS) or is_hook_feedback(record)
    return "open" if of_agent or has_sender or not record.get("isMeta") else None


def is_hook_feedback(record: Json) -> bool:
    return "hookFeedback" in record or said(record).startswith("Stop hook feedback:")


def reply_in(record: Json) -> tuple[str, bool]:
    """The end of a reply, and whether it asks something."""
    from ccstatus.model import replies

    return replies.summarize(_whole_text(record))


def _whole_text(record: Json) -> str:
    return "\n\n".join(task_events.message_texts(record))


def _add_outcome(last: LastTurn, record: Json) -> None:
    if last["turn"] == "finished" and said(record):
        last["reply"], last["asks"] = reply_in(record)
    elif last["turn"] == "error":
        from ccstatus.sources.claude.transcript import errors

        last["error"], last["resets_at"] = errors.describe(record, _whole_text(record))


def said(record: Json) -> str:
    return next(iter(task_events.message_texts(record)), "")
