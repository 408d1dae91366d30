"""Tells which records and agents are a process's own. Others may have had its sessions, before it or since.

Records name the id that their process began with. Two processes that began with the same session share that
id and the `tasks` folder, so only the times at which each came and went tell them apart.
"""

import os

from ccstatus import probes
from ccstatus.model import fields
from ccstatus.model.schema import Json
from ccstatus.sources.claude.registry import Process
from ccstatus.sources.claude.state import Reading, Transcript


def note_visits(reading: Reading, process: Process) -> None:
    """Notes when this process last came to each of its sessions, and when another one did."""
    entry = process["entry"]
    for id, transcript in reading["transcripts"].items():
        is_current = id == entry["session_id"]
        if is_current:
            transcript["came_at"] = entry["session_since"]
        elif id == reading["writer"]:
            transcript["came_at"] = transcript["came_at"] or entry["started_at"]
        for visit in process["visits"].get(id, ()):
            if visit["until"] < entry["started_at"] or (
                is_current and visit["since"] >= transcript["came_at"]
            ):
                continue  # it was over before this process began, or the two are there together
            if not transcript["taken_at"] or transcript["taken_at"] < transcript["came_at"] < visit["since"]:
                transcript["taken_at"] = visit["since"]


def was_elsewhere(reading: Reading, transcript: Transcript, at: int) -> bool:
    """Whether the process is known to have been in another session at that time."""
    current = _current(reading)
    if transcript is not current and reading["writer"] and at > current["came_at"] + probes.FILE_CLOCK_MS:
        return True
    was_taken = 0 < transcript["taken_at"] <= at
    was_back = transcript["taken_at"] < transcript["came_at"] <= at
    return was_taken and not was_back


def owns_record(reading: Reading, transcript: Transcript, record: Json, at: int) -> bool:
    writer = fields.text(record, "session_id")
    if writer and reading["writer"]:
        return writer == reading["writer"] and at >= reading["since"]
    return at >= max(transcript["since"], reading["since"])


def owns_agent(reading: Reading, transcript: Transcript, agent: str, modified_at: int) -> bool:
    """Whether the process started an agent that has a file under this session."""
    if agent in reading["table"]["running"]:
        return True
    try:
        linked_at = os.lstat(f"{reading['outputs']}/{agent}.output").st_mtime_ns // 1_000_000
    except OSError:
        linked_at = None
    if was_elsewhere(reading, transcript, min(modified_at, linked_at or modified_at)):
        return False
    if linked_at is not None:
        return True
    if transcript is not _current(reading):
        return not reading["writer"] or not os.path.isdir(reading["outputs"])
    return modified_at >= transcript["since"]


def _current(reading: Reading) -> Transcript:
    return next(reversed(reading["transcripts"].values()))
