"""Finds the question that the person still owes an answer: the last one since their own last prompt.

Turns that a task, a monitor or a schedule starts in between do not answer it.
"""

from typing import TypedDict

from ccstatus import probes
from ccstatus.model import fields, limits
from ccstatus.model.cached import Cursor
from ccstatus.model.schema import Json, Session
from ccstatus.reading import cursors, jsonl
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.transcript import last_turn


class Known(TypedDict):
    offset: int  # how far the transcript has been looked through
    question: tuple[str, int] | None  # its words and time
    is_last_reply: bool


_QUEUED_PROMPT = b'"commandMode":"prompt"'
_PROMPT_MARKERS = cursors.not_followed_by(b'"role":"user"', b'"tool_result"') + cursors.any_of(_QUEUED_PROMPT)
_OTHER_SENDERS = ("<task-notification>", "<teammate-message")  # older clients give these no `origin`


def add_to(scan: Scan, session: Session, cursor: Cursor, not_before: int) -> None:
    """Sets the session's question. It reads back to the person's prompt, and later only what is new."""
    path = cursor["path"]
    stamp = probes.peek(path)
    if not stamp:
        return
    unread: Known = {"offset": 0, "question": None, "is_last_reply": False}
    known = scan.memo(("question", session["key"], path), None, lambda: unread)
    end = stamp[probes.SIZE] if cursor["behind"] else cursor["offset"]
    if end < known["offset"]:
        known.update(unread)
    if end > known["offset"]:
        for record in reversed(_back_to_prompt(path, end, end - known["offset"] + 1)):
            _apply(known, record)
        known["offset"] = end
    if known["question"] and known["question"][1] >= not_before:
        session["question"], session["asked_at"] = known["question"]
        cursor["markers"] += _PROMPT_MARKERS  # an older client's entry does not tell of a prompt


def _back_to_prompt(path: str, end: int, reach: int) -> list[Json]:
    """The main thread's messages that may matter, last first."""
    found = []
    for line in jsonl.lines_backward(path, end, min(reach, limits.LOOK_BACK_BYTES)):
        if _may_matter(line):
            found += [record for record in reversed(jsonl.parse(line)) if not record.get("isSidechain")]
            if found and _is_persons_prompt(found[-1]):
                break
    return found


def _may_matter(line: bytes) -> bool:
    if b'"type":"user"' in line:
        return b'"tool_result"' not in line
    return b'"end_turn"' in line or b':"stop_sequence"' in line or _QUEUED_PROMPT in line


def _apply(known: Known, record: Json) -> None:
    # A Stop hook that sends the model back to work takes the question away before anyone was asked.
    if _is_persons_prompt(record) or (known["is_last_reply"] and last_turn.is_hook_feedback(record)):
        known["question"] = None
    elif last_turn.turn_after(record) == "finished":
        words, asks = last_turn.reply_in(record)
        known["is_last_reply"] = asks
        if asks:
            known["question"] = words, fields.timestamp(record)


def _is_persons_prompt(record: Json) -> bool:
    if queued := fields.child(record, "attachment"):  # typed during a turn
        return (
            queued.get("commandMode") == "prompt"
            and not queued.get("isMeta")
            and _sender(queued) in ("", "human")
        )
    if record.get("type") != "user" or last_turn.turn_after(record) != "open":
        return False
    if sender := _sender(record):
        return sender in ("human", "sdk")
    is_automatic = record.get("isMeta") or last_turn.said(record).startswith(_OTHER_SENDERS)
    return not is_automatic and not last_turn.is_local_command(record)


def _sender(message: Json) -> str:
    return fields.text(fields.child(message, "origin"), "kind") or fields.text(message, "turnOrigin")
