"""Tells from a transcript's end whether the API keeps refusing a request.

The client writes an `api-request` for each attempt, and none but the first has new messages in its `tail`.
Some versions write an `api_error` for each refusal instead.
"""

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.model.schema import Cursor, Session
from ccstatus.reading import cursors, jsonl
from ccstatus.reading.scan import Scan

_AFTER_MS = 60_000
_NEXT_ATTEMPT_MS = 120_000  # well beyond the client's longest usual pause
_MARKERS = cursors.not_followed_by(b'"type":"api-request"', b'"tail":["') + cursors.any_of(b'"api_error"')
_MAIN_THREAD = ("repl_main_thread", "sdk")
_PROGRESS = (b'"type":"user"', b'"type":"assistant"', b'"type":"call-started"')


def mark(scan: Scan, session: Session, cursor: Cursor) -> None:
    """Marks a working session as retrying, once its attempts at one request span a minute."""
    path = cursor["path"]
    stamp = probes.peek(path)
    if session["state"] != "working" or not stamp:
        return
    cursor["markers"] += _MARKERS
    attempts = scan.memo(("attempts", path), stamp, lambda: _attempts(path))
    if len(attempts) < 2 or attempts[-1] - attempts[0] < _AFTER_MS or attempts[-1] < session["since"]:
        return
    # An attempt that gets through writes nothing until its reply ends. It shows only in that none follows.
    overdue_at = attempts[-1] + max(_NEXT_ATTEMPT_MS, 2 * (attempts[-1] - attempts[-2]))
    if scan.now < overdue_at:
        session.update({"held_up": "retrying", "held_up_since": attempts[0]})
        scan.expire_at(overdue_at)
        scan.depend_on(path, stamp)


def _attempts(path: str) -> list[int]:
    """The times of the attempts at the request that is still open, oldest first."""
    times = set()
    for line in jsonl.lines_backward(path):
        if b'"type":"api-request"' in line or b'"api_error"' in line:
            record = next(iter(jsonl.parse(line)), {})
            is_request = fields.text(record, "querySource").startswith(_MAIN_THREAD)
            if is_request or (record.get("subtype") == "api_error" and not record.get("isSidechain")):
                times.add(fields.timestamp(record))
            if is_request and record.get("tail"):
                break
        if any(mark in line for mark in _PROGRESS):
            break
    return sorted(times - {0})
