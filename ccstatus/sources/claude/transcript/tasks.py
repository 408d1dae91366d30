"""Turns a reading's table into the snapshot's tasks, with what only other files can tell about them."""

from __future__ import annotations

import os

from ccstatus import probes
from ccstatus.model import fields, limits, sessions, text
from ccstatus.reading import jsonl
from ccstatus.sources.claude.transcript import agent_files, reader, task_events, task_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ccstatus.model.schema import Json, Session, Task, TaskKind
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.claude.transcript.reader import Reading
    from ccstatus.sources.claude.transcript.task_table import Running

AGENT_KINDS: tuple[TaskKind, ...] = ("subagent", "workflow")
_LAST_WORDS, _LAST_WORDS_BYTES = (b"[exited with code ", b"[killed]", b"[process exited while detached"), 100
_HURRIED_LOOK_BACK_BYTES = 256 << 10
_EXITS = {
    b"[exited with code 0]": "completed",
    b"[killed]": "killed",
    b"[process exited while detached; exit code unknown]": task_events.UNEXPLAINED,
}


def add_to(scan: Scan, reading: Reading, session: Session, output_folder: str | None = None) -> None:
    """`output_folder` is where output goes if the transcript names no file."""
    table = reading["table"]
    for id, task in list(table["running"].items()):
        # An agent's shell may end unrecorded, and one that is new to us in a file that we never saw.
        if (task["owner"] or task["call_before"]) and (ended := _exit(scan, task)):
            task_table.close(table, id, *ended)
        elif not (timeout := task["start"]["timeout"]):
            session["tasks"].append(_shown(scan, reading, task, output_folder))
        elif (deadline := task["start"]["at"] + timeout) > scan.now:
            session["tasks"].append(_shown(scan, reading, task, output_folder))
            scan.expire_at(deadline)
        elif not scan.catching_up:  # an earlier end may be further on
            task_table.close(table, id, "expired", deadline)
    for finished in table["recent"]:
        shown, end = _shown(scan, reading, finished["task"], output_folder), finished["end"]
        session["ended_tasks"].append(sessions.ended(shown, end["status"], end["at"]))
    if table["overflowed"]:
        scan.problem(
            f"session {session['id']}", f"skipped tasks past the limit of {limits.TASKS_PER_SESSION}"
        )


def _shown(scan: Scan, reading: Reading, task: Running, output_folder: str | None) -> Task:
    start, current = task["start"], reader.current_path(reading)
    own_files = agent_files.path_of(current, task) if current else None
    if task["call_before"]:
        reach = limits.LOOK_BACK_BYTES if scan.has_budget() else _HURRIED_LOOK_BACK_BYTES
        _describe(task, jsonl.lines_backward(*task["call_before"], reach), own_files)
        task["call_before"] = None
    shown = sessions.new_task(start["id"], start["kind"], start["at"], start["description"])
    shown["command"], shown["agent_type"] = task["command"] or None, task["agent_type"] or None
    shown["transcript"] = own_files
    if start["output"]:
        shown["output"] = start["output"]
    elif output_folder and start["kind"] != "task" and "/" not in start["id"]:
        shown["output"] = f"{output_folder}/{start['id']}.output"
    return shown


def _describe(task: Running, lines_before: Iterator[bytes], own_files: str | None) -> None:
    """Goes back for the call only now, since most tasks in a backlog end before anyone asks."""
    start = task["start"]
    try:
        if start["resumed"] and own_files:  # its call is only a message to it
            about = jsonl.read_file(f"{own_files.removesuffix('.jsonl')}.meta.json")
        else:
            about = _arguments(start["call_id"], lines_before)
    except (OSError, ValueError):
        return
    start["description"] = start["description"] or text.label(fields.text(about, "description"))
    task["command"] = text.label(fields.text(about, "command"))
    task["agent_type"] = text.label(fields.text(about, "subagent_type") or fields.text(about, "agentType"))


def _arguments(call_id: str, lines_before: Iterator[bytes]) -> Json:
    marker = call_id.encode()
    for line in lines_before if call_id else ():
        for record in jsonl.parse(line) if marker in line else ():
            for block in fields.children(fields.child(record, "message"), "content"):
                if block.get("id") == call_id:
                    return fields.child(block, "input")
    return {}


def _exit(scan: Scan, task: Running) -> tuple[str, int] | None:
    """How and when a command ended, from what the client appends to its output."""
    path = task["start"]["output"]
    if task["start"]["kind"] != "shell" or not os.path.isabs(path):
        return None
    try:
        stamp = scan.stamp(path) if task["owner"] else probes.stamp(path)
        last = next(jsonl.lines_backward(path, stamp[probes.SIZE], _LAST_WORDS_BYTES), b"") if stamp else b""
    except OSError:
        return None
    if not stamp or not last.startswith(_LAST_WORDS):
        return None
    return _EXITS.get(last, "failed"), probes.modified_ms(stamp)
