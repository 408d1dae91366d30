"""Keeps a process's tasks in sight when its session changes id, place or process."""

from __future__ import annotations

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.reading import jsonl
from ccstatus.sources.claude import locate
from ccstatus.sources.claude import track as tracks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.track import Track


def first_track(scan: Scan, key: tuple[str, ...], root: str, entry: Entry, others: list[Track]) -> Track:
    """A session that was sent to the background brings its tasks, which are older than its process."""
    earlier_id = locate.predecessor(root, entry) if entry["in_background"] else None
    if not earlier_id:
        return tracks.new(key, entry["started_at"])
    left = next((other for other in others if list(other["transcripts"])[-1:] == [earlier_id]), None)
    track = tracks.new(key, left["since"] if left else 0)
    for id, transcript in left["transcripts"].items() if left else ():  # as from before a `/clear`
        tracks.enter(track, id, transcript["since"])["path"] = transcript["path"]
    tracks.enter(track, earlier_id)
    tracks.enter(track, entry["session_id"])
    return track


def follow_session(scan: Scan, track: Track, root: str, entry: Entry) -> None:
    """Points the track at the session's transcript, and at those it left that are not read yet."""
    transcripts = track["transcripts"]
    # What a resumed session started before we switched to it belongs to some other process.
    current = tracks.enter(track, entry["session_id"], entry["session_since"] if transcripts else 0)
    for id, transcript in transcripts.items():
        if not transcript["done"]:
            transcript["path"] = locate.transcript(scan, root, entry, id, transcript["path"])
    if entry["session_since"] and len(transcripts) == 1 and current["path"]:
        first_id = _first_session_id(current["path"])  # the id changed before we first looked
        if not first_id:
            scan.stamp(current["path"])
        elif first_id != entry["session_id"] and "/" not in first_id:
            tracks.enter(track, first_id)
            tracks.restart(scan, track)
            follow_session(scan, track, root, entry)


def _first_session_id(path: str) -> str:
    """Replies name the session that their process began with."""
    stamp = probes.peek(path)
    for line in jsonl.lines_backward(path, stamp[probes.SIZE] if stamp else 0):
        for record in jsonl.parse(line) if b'"session_id"' in line else ():
            if id := fields.text(record, "session_id"):
                return text.label(id)
    return ""
