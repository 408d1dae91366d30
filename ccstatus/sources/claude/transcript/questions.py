"""Finds the question that the person still owes an answer: the last one since their own last prompt.

Turns that a task, a monitor or a schedule starts in between do not answer it.
"""

from ccstatus import probes
from ccstatus.model import fields, limits
from ccstatus.model.schema import Cursor, Json, Session
from ccstatus.reading import cursors, jsonl
from ccstatus.reading.scan import Saved
from ccstatus.sources.claude.transcript import last_turn

_RESULT = b'"type":"tool_result"'
_QUEUED_PROMPT = b'"commandMode":"prompt"'
_PROMPT_MARKERS = cursors.not_followed_by(b'"role":"user"', _RESULT) + cursors.any_of(_QUEUED_PROMPT)
_OTHER_SENDERS = ("<task-notification>", "<teammate-message")  # older clients give these no `origin`


class Question(Saved):
    def __init__(self) -> None:
        self.path = ""
        self.offset = 0  # how far that transcript has been looked through
        self.owed: tuple[str, int] | None = None  # its words and time
        self.is_last_reply = False

    def add_to(self, session: Session, cursor: Cursor, not_before: int) -> None:
        """Sets the session's question. It reads back to the person's prompt, and later only what is new."""
        if cursor["path"] != self.path:
            self.path, self.offset, self.owed = cursor["path"], 0, None
        end = probes.stamp(self.path)[probes.SIZE] if cursor["behind"] else cursor["offset"]
        if end > self.offset:
            for record in reversed(_back_to_prompt(self.path, end, end - self.offset + 1)):
                self._enter(record)
        self.offset = cursor["offset"]  # the file's own end may be in the middle of a line
        if self.owed and self.owed[1] >= not_before:
            session["question"], session["asked_at"] = self.owed
            cursor["markers"] += _PROMPT_MARKERS  # an older client's entry does not tell of a prompt

    def _enter(self, record: Json) -> None:
        # A Stop hook that sends the model back to work takes the question away before anyone was asked.
        if _is_persons_prompt(record) or (self.is_last_reply and last_turn.is_hook_feedback(record)):
            self.owed = None
        elif last_turn.turn_after(record) == "finished":
            words, self.is_last_reply = last_turn.reply_in(record)
            if self.is_last_reply:
                self.owed = words, fields.timestamp(record)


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
        return _RESULT not in line
    return b'"end_turn"' in line or b':"stop_sequence"' in line or _QUEUED_PROMPT in line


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
