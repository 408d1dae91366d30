"""Which files of subagents and workflows are worth following, so that finished ones cost nothing."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.sources.claude import ending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.probes import Stamp
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.ledger import Running
    from ccstatus.sources.claude.track import Track

    class SideFile(TypedDict):
        agent: str  # empty for a workflow's journal
        workflow: str
        kept_until: int | None  # None while it is needed


_GRACE_MS = 1500  # an agent's last records, and its waking, come a moment after the notification


def path_of(transcript: str, task: Running) -> str | None:
    """A subagent's transcript, or the folder of a workflow's agents."""
    start = task["start"]
    if start["kind"] == "subagent" and "/" not in start["id"]:
        return f"{_folder(transcript)}/agent-{start['id']}.jsonl"
    if start["run_id"] and os.path.isabs(start["run_folder"]) and os.path.isdir(start["run_folder"]):
        return start["run_folder"]
    if start["run_id"] and "/" not in start["run_id"]:
        return f"{_folder(transcript)}/workflows/{start['run_id']}"
    return None


def find(scan: Scan, track: Track) -> None:
    """Adds the files of running tasks, and those that are new in their folders."""
    folders: dict[str, str] = {}  # -> the workflow whose agents are there
    for transcript in track["transcripts"].values():
        if transcript["path"] and not transcript["done"]:
            folders[_folder(transcript["path"])] = ""
            for id, task in track["ledger"]["running"].items():
                path = path_of(transcript["path"], task)
                if path and task["start"]["run_id"]:
                    folders[path] = id
                    _add(track, f"{path}/journal.jsonl", "", id, None)
                elif path:
                    _add(track, path, id, "", None)
    earlier, track["listings"] = track["listings"], {}
    for folder, workflow in folders.items():
        stamp = scan.folder_stamp(folder)
        listed_stamp, listed_at = earlier.get(folder, (None, track["since"]))
        if stamp and stamp != listed_stamp:
            _add_changed(track, folder, workflow, min(listed_at, scan.now) - probes.FILE_CLOCK_MS)
            listed_at = scan.now
        track["listings"][folder] = stamp, listed_at


def retire(scan: Scan, track: Track, agents_may_run: bool) -> None:
    """Drops the files, all read to their ends, in which nothing more is expected."""
    running = track["ledger"]["running"]
    owners = {task["owner"] for task in running.values()}
    for path, side in list(track["side_files"].items()):
        key, agent = (*track["key"], path), side["agent"]
        stamp = scan.cursors[key]["stamp"]
        if not agent:
            needed = side["workflow"] in running
        else:
            needed = agent in running or agent in owners
            needed = needed or (agents_may_run and _mid_turn(scan, track, path, agent, stamp))
        if needed:
            side["kept_until"] = None
            continue
        side["kept_until"] = kept_until = min(
            side["kept_until"] or scan.now + _GRACE_MS, scan.now + _GRACE_MS
        )
        if kept_until > scan.now:
            scan.expire_at(kept_until)
        else:
            del track["side_files"][path], scan.cursors[key]


def _mid_turn(scan: Scan, track: Track, path: str, agent: str, stamp: Stamp | None) -> bool:
    """True of an agent that is no task but works: in the foreground, in a workflow, or woken by its shell."""
    ended_at = track["ledger"]["ended_at"].get(agent, 0)
    if not stamp or probes.modified_ms(stamp) <= ended_at:
        return False
    last = ending.read(scan, path, stamp, of_agent=True)
    return last["turn"] == "open" and last["at"] > ended_at


def _folder(transcript: str) -> str:
    return f"{transcript.removesuffix('.jsonl')}/subagents"


def _add_changed(track: Track, folder: str, workflow: str, after: int) -> None:
    for name in sorted(os.listdir(folder)):
        if name.startswith("agent-") and name.endswith(".jsonl"):
            stamp = probes.peek(f"{folder}/{name}")
            if stamp and probes.modified_ms(stamp) >= after:
                agent = name.removeprefix("agent-").removesuffix(".jsonl")
                _add(track, f"{folder}/{name}", agent, workflow, probes.modified_ms(stamp) + _GRACE_MS)


def _add(track: Track, path: str, agent: str, workflow: str, kept_until: int | None) -> None:
    track["side_files"].setdefault(path, {"agent": agent, "workflow": workflow, "kept_until": kept_until})
