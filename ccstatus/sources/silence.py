"""The one rule for when a working session is silent."""

from collections.abc import Iterable
from functools import partial

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.model.schema import Session
from ccstatus.probes import Stamp
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Scan

AFTER_MS = 10 * 60_000


def mark(scan: Scan, session: Session, transcripts: Iterable[str], known_to_move_at: int = 0) -> None:
    """Marks a working session as silent if none of these transcripts has had a record for ten minutes.

    A write is no event. The scan comes back when the ten minutes are over, and looks again.
    """
    if session["state"] != "working" or session["held_up"]:
        return
    moved_at = max(session["since"], known_to_move_at)
    stamps = {}
    for path in transcripts:
        if scan.now < moved_at + AFTER_MS:
            break
        stamps[path] = stamp = probes.peek(path)
        if stamp:
            written_at = scan.memo(("last record", path), stamp, partial(_last_record_at, path, stamp))
            moved_at = max(moved_at, written_at)
    if scan.now < moved_at + AFTER_MS:
        scan.expire_at(moved_at + AFTER_MS)
    elif any(stamps.values()):
        session.update({"held_up": "silent", "held_up_since": moved_at})
        for path, stamp in stamps.items():
            scan.depend_on(path, stamp)


def _last_record_at(path: str, stamp: Stamp) -> int:
    """The time of the last record that has one. Others, such as titles, are no sign of work."""
    records = jsonl.backward(path, stamp[probes.SIZE], b'"timestamp"')
    modified_at = probes.modified_ms(stamp)
    try:
        return min(modified_at, next(filter(None, map(fields.timestamp, records)), modified_at))
    except FileNotFoundError:
        return modified_at  # just moved
