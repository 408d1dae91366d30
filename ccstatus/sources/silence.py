"""The one rule for when a working session is silent."""

from collections.abc import Iterable
from functools import partial

from ccstatus import probes
from ccstatus.model.schema import Session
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
            written_at = scan.memo(("last record", path), stamp, partial(jsonl.last_record_at, path))
            modified_at = probes.modified_ms(stamp)
            moved_at = max(moved_at, min(written_at or modified_at, modified_at))
    if scan.now < moved_at + AFTER_MS:
        scan.expire_at(moved_at + AFTER_MS)
    elif any(stamps.values()):
        session.update({"held_up": "silent", "held_up_since": moved_at})
        for path, stamp in stamps.items():
            scan.depend_on(path, stamp)
