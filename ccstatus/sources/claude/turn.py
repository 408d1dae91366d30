"""Lets the transcript settle what the status leaves open: whether the turn is over, and how it ended."""

from __future__ import annotations

from ccstatus import probes
from ccstatus.sources.claude import ending, tasks
from ccstatus.sources.claude import track as tracks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.registry import Entry
    from ccstatus.sources.claude.track import Track


def refine(scan: Scan, track: Track, entry: Entry, shown: Session) -> None:
    cursor, status = tracks.current_cursor(scan, track), entry["status"]
    if shown["state"] == "working":
        shown["since"] = max(shown["since"], entry["prompted_at"])
        if not any(task["kind"] in tasks.AGENT_KINDS for task in shown["tasks"]):
            return  # nothing but a turn keeps it busy
    if not cursor or (status and shown["state"] == "unknown"):
        return
    stamp = probes.peek(cursor["path"])
    last = ending.read(scan, cursor["path"], stamp)
    is_ours = last["at"] >= entry["started_at"]
    is_open = last["turn"] == "open" and is_ours
    if is_open and status in ("busy", ""):
        shown["state"] = "working"
        cursor["markers"] += ending.TURN_END_MARKERS
        return
    scan.depend_on(cursor["path"], stamp)
    if status == "busy" and entry["prompted_at"] > last["at"]:
        return  # a prompt that is not in the file yet
    if status or last["turn"] != "none":
        shown["state"] = "error" if last["turn"] == "error" and is_ours else "idle"
    if is_ours and last["turn"] not in ("open", "none"):
        shown["since"], shown["unseen"] = last["at"], last["turn"] == "finished"
        shown["error"] = last["error"] or None
