"""Which files of subagents and workflows are worth following, so that finished ones cost nothing."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.sources.claude.transcript import last_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.probes import Stamp
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.transcript.reader import Reading
    from ccstatus.sources.claude.transcript.task_table import Running

    class AgentFile(TypedDict):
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


def find(scan: Scan, reading: Reading) -> None:
    """Adds the files of running tasks, and those that are new in their folders."""
    folders: dict[str, str] = {}  # -> the workflow whose agents are there
    for transcript in reading["transcripts"].values():
        if transcript["path"] and not transcript["done"]:
            folders[_folder(transcript["path"])] = ""
            for id, task in reading["table"]["running"].items():
                path = path_of(transcript["path"], task)
                if path and task["start"]["run_id"]:
                    folders[path] = id
                    _add(reading, f"{path}/journal.jsonl", "", id, None)
                elif path:
                    _add(reading, path, id, "", None)
    earlier, reading["listings"] = reading["listings"], {}
    for folder, workflow in folders.items():
        stamp = scan.folder_stamp(folder)
        listed_stamp, listed_at = earlier.get(folder, (None, reading["since"]))
        if stamp and stamp != listed_stamp:
            _add_changed(reading, folder, workflow, min(listed_at, scan.now) - probes.FILE_CLOCK_MS)
            listed_at = scan.now
        reading["listings"][folder] = stamp, listed_at


def retire(scan: Scan, reading: Reading, agents_may_run: bool) -> None:
    """Drops the files, all read to their ends, in which nothing more is expected."""
    running = reading["table"]["running"]
    owners = {task["owner"] for task in running.values()}
    for path, agent_file in list(reading["agent_files"].items()):
        key, agent = (*reading["key"], path), agent_file["agent"]
        stamp = scan.cursors[key]["stamp"]
        if not agent:
            needed = agent_file["workflow"] in running
        else:
            needed = agent in running or agent in owners
            needed = needed or (agents_may_run and _mid_turn(scan, reading, path, agent, stamp))
        if needed:
            agent_file["kept_until"] = None
            continue
        agent_file["kept_until"] = kept_until = min(
            agent_file["kept_until"] or scan.now + _GRACE_MS, scan.now + _GRACE_MS
        )
        if kept_until > scan.now:
            scan.expire_at(kept_until)
        else:
            del reading["agent_files"][path], scan.cursors[key]


def _mid_turn(scan: Scan, reading: Reading, path: str, agent: str, stamp: Stamp | None) -> bool:
    """True of an agent that is no task but works: in the foreground, in a workflow, or woken by its shell."""
    ended_at = reading["table"]["ended_at"].get(agent, 0)
    if not stamp or probes.modified_ms(stamp) <= ended_at:
        return False
    last = last_turn.read(scan, path, stamp, of_agent=True)
    return last["turn"] == "open" and last["at"] > ended_at


def _folder(transcript: str) -> str:
    return f"{transcript.removesuffix('.jsonl')}/subagents"


def _add_changed(reading: Reading, folder: str, workflow: str, after: int) -> None:
    for name in sorted(os.listdir(folder)):
        if name.startswith("agent-") and name.endswith(".jsonl"):
            stamp = probes.peek(f"{folder}/{name}")
            if stamp and probes.modified_ms(stamp) >= after:
                agent = name.removeprefix("agent-").removesuffix(".jsonl")
                _add(reading, f"{folder}/{name}", agent, workflow, probes.modified_ms(stamp) + _GRACE_MS)


def _add(reading: Reading, path: str, agent: str, workflow: str, kept_until: int | None) -> None:
    reading["agent_files"].setdefault(path, {"agent": agent, "workflow": workflow, "kept_until": kept_until})
