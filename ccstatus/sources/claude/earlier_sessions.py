"""Finds the sessions that a process had before its present one, whose tasks may still run.

`/clear`, `/resume` and `/branch` change the id, and nothing lists the earlier ones. But every reply has the
id that its process began with in `session_id`.
"""

import itertools
import os
from collections.abc import Callable, Collection

from ccstatus import probes
from ccstatus.model import fields, text
from ccstatus.probes import Stamp
from ccstatus.reading import jsonl
from ccstatus.sources.claude.registry import Entry
from ccstatus.sources.claude.transcript import agents, last_turn

_HANDOVER_MS = 60_000  # a session that is left gets a last record within this time
_HANDOVER_LINES = 50


def sent_to_background(project: str, entry: Entry) -> str | None:
    """The id of the session that was sent to the background to become this one."""
    for path, stamp in agents.changed_transcripts(project, entry["started_at"] - _HANDOVER_MS).items():
        for line in itertools.islice(jsonl.lines_backward(path, stamp[probes.SIZE]), _HANDOVER_LINES):
            records = jsonl.parse(line) if b'"continued-in"' in line else []
            if any(record.get("continuedInSessionId") == entry["session_id"] for record in records):
                return session_id(path)
    return None


def last_writer(path: str, stamp: Stamp, since: int) -> str | None:
    """The `session_id` of a transcript's last reply. None if there is none since then, "" if it has none."""
    for record in jsonl.backward(path, stamp[probes.SIZE], b'"assistant"'):
        if (
            record.get("type") == "assistant"
            and fields.child(record, "message").get("model") != "<synthetic>"
        ):
            writer = text.label(fields.text(record, "session_id")).replace("/", "")
            return writer if fields.timestamp(record) >= since else None
    return None


def guess_first_id(
    changed: dict[str, Stamp], entry: Entry, live_ids: Collection[str], has_outputs: Callable[[str], bool]
) -> str:
    """The process's first id, before a reply names it. Follows the sessions back by when each was left."""
    candidates = {path: stamp for path, stamp in changed.items() if session_id(path) not in live_ids}
    switched_at = entry["session_since"]
    while candidates:
        path = min(candidates, key=lambda path: abs(probes.modified_ms(candidates[path]) - switched_at))
        stamp = candidates.pop(path)
        if not -probes.FILE_CLOCK_MS <= probes.modified_ms(stamp) - switched_at <= _HANDOVER_MS:
            continue
        last_record_at = last_turn.last_record_at(path, stamp[probes.SIZE])
        if last_record_at > switched_at + probes.FILE_CLOCK_MS:
            continue  # some other process wrote on
        if writer := last_writer(path, stamp, entry["started_at"]):
            return writer
        if has_outputs(session_id(path)):
            return session_id(path)
        switched_at = last_record_at  # it had no turn, so that is about when it began
    # The process may have come back to the session that it had before those without a turn.
    for path, stamp in changed.items():
        if session_id(path) == entry["session_id"] and switched_at != entry["session_since"]:
            return last_writer(path, stamp, entry["started_at"]) or ""
    return ""


def is_written_by(path: str, stamp: Stamp, first_id: str, outputs: str, since: int) -> bool:
    """Whether the process that began with this id has used a session, by a reply or by an agent."""
    if session_id(path) == first_id:
        return True
    marked = jsonl.backward(path, stamp[probes.SIZE], first_id.encode())
    record = next((record for record in marked if record.get("session_id") == first_id), {})
    if fields.timestamp(record) >= max(since, 1):
        return True
    if last_writer(path, stamp, since):
        return False  # two processes can share a `tasks` folder, so a reply is the better proof
    files = agents.changed_transcripts(agents.folder_of(path), since)
    return any(os.path.lexists(f"{outputs}/{agents.id_of(file)}.output") for file in files)


def session_id(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")
