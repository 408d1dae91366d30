"""Gives a session its tasks: those that records tell of, and those that only the client's other files show.

A task ends by a record, which the reader enters, or else here, in `_end_of`.
"""

import os
from collections.abc import Collection
from typing import NamedTuple

from ccstatus import probes
from ccstatus.model import fields, limits, sessions, text
from ccstatus.model.schema import Session, Task, TaskKind
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.transcript import agents, last_turn, outputs, task_events
from ccstatus.sources.claude.transcript.agents import Agent
from ccstatus.sources.claude.transcript.reader import Reader
from ccstatus.sources.claude.transcript.task_table import Running


class Status(NamedTuple):
    """What the registry says about the process."""

    word: str = ""
    since: int = 0
    started_at: int = 0
    not_running: Collection[TaskKind] = ()  # the kinds of task that it rules out


COMMAND_KINDS: tuple[TaskKind, ...] = ("shell", "monitor")
_HURRIED_LOOK_BACK_BYTES = 256 << 10
_TAKEOVER_MS = 5000  # a new process says `idle` just before it takes over the tasks of another


def add_to(scan: Scan, reader: Reader, session: Session, status: Status) -> dict[str, Agent]:
    """Adds the running and the recently ended tasks. Returns what was found out about the agents."""
    table = reader.table
    found = reader.survey(scan)
    if reader.caught_up:
        table.drop_wrong_guesses()
        _start_agents(reader, found)
        _start_commands(scan, reader, status.word)
    is_starting = status.since < status.started_at + _TAKEOVER_MS
    for id, task in reversed(list(table.running.items())):  # a child before its parent
        end = _end_of(scan, reader, task, found.get(id), status)
        may_be_taken_over = is_starting and task["start"]["at"] < status.started_at
        if not end:
            session["tasks"].append(_shown(scan, reader, task, found.get(id)))
        elif reader.caught_up and not may_be_taken_over:  # else a record further on may know better
            table.end(task_events.end(id, *end, carrier="inferred"))
    for finished in table.recent:
        shown = _shown(scan, reader, finished["task"], found.get(finished["end"]["id"]))
        session["ended_tasks"].append(sessions.ended(shown, finished["end"]["status"], finished["end"]["at"]))
    if reader.caught_up:
        reader.agents.retire(scan, table, found, agents_may_run=status.word not in ("idle", "shell"))
    if table.overflowed:
        scan.problem(
            f"session {session['id']}", f"skipped tasks past the limit of {limits.TASKS_PER_SESSION}"
        )
    return found


def _start_agents(reader: Reader, found: dict[str, Agent]) -> None:
    """Starts every background agent that has been at work since its last known end."""
    table = reader.table
    for id, agent in found.items():
        meta = agent["meta"]
        ended_at = table.ended_at.get(id, 0)
        if id in table.running or agent["workflow"] or agent["turn"] != "open" or agent["at"] <= ended_at:
            continue
        if (ended_at or (meta and meta["in_background"])) and not agents.outcome(agent):
            began_at = min(meta["at"], agent["at"]) if meta and meta["at"] > ended_at else agent["at"]
            start = task_events.start(id, "subagent", began_at) | {"resumed": True, "inferred": True}
            table.start(start, meta["parent"] if meta else "")


def _start_commands(scan: Scan, reader: Reader, status: str) -> None:
    """Starts the background commands that have a file, and no record of their start."""
    unlisted = reader.outputs.unlisted(scan, reader.table) if status != "idle" else {}
    if not unlisted:
        return
    table = reader.table
    cursor = reader.current_cursor(scan)
    calls = last_turn.calls(scan, cursor["path"], cursor["stamp"]) if cursor else []
    matched = {start.get("call_id") for start in table.starts()}
    # The client may write a call's result, which has the id, only after the next reply.
    for call in calls:
        if (
            not call["in_background"]
            or not call["allowed_at"]
            or call["answered_at"]
            or call["id"] in matched
        ):
            continue
        later = [id for id, at in unlisted.items() if at + agents.CLOCK_TICK_MS >= call["allowed_at"]]
        if later:
            id = min(later, key=unlisted.__getitem__)
            kind: TaskKind = "monitor" if call["tool"] == "Monitor" else "shell"
            start = task_events.start(id, kind, call["allowed_at"], call["description"])
            table.start(start | {"command": call["command"], "call_id": call["id"], "inferred": True})
            del unlisted[id]
    # Another process may share the folder, so a file alone counts only if the status needs explaining.
    has_command = any(task["start"]["kind"] in COMMAND_KINDS for task in table.running.values())
    if status == "shell" and not has_command:
        for id, at in unlisted.items():
            table.start(task_events.start(id, "shell", at) | {"inferred": True})


def _end_of(
    scan: Scan, reader: Reader, task: Running, agent: Agent | None, status: Status
) -> tuple[str, int] | None:
    """How and when a task ended, if something other than a record shows that it has."""
    start = task["start"]
    ended_at = reader.table.ended_at
    deadline = start["at"] + start["timeout"] if start.get("timeout") else 0
    if 0 < deadline <= scan.now:
        return "expired", deadline
    if start["kind"] in COMMAND_KINDS and (end := _exit(scan, reader, task)):
        return end
    if agent and (outcome := agents.outcome(agent)) and _is_over(reader, task, agent):
        return outcome, max(agent["at"], start["at"])
    # A workflow agent's tasks are killed when it answers.
    if task["workflow"] and (at := ended_at.get(task["owner"]) or ended_at.get(task["workflow"])):
        return "killed", at
    # A status says nothing about what started after it, and an MCP call does not outlive its process.
    is_ruled_out = start["kind"] in status.not_running and start["at"] < status.since
    if is_ruled_out or (start["kind"] == "task" and start["at"] < status.started_at):
        return task_events.UNEXPLAINED, status.since
    if deadline:
        scan.expire_at(deadline)
    return None


def _is_over(reader: Reader, task: Running, agent: Agent) -> bool:
    """Whether the end that an agent's files show is that of this run, and it waits for no subagent."""
    start = task["start"]
    meta = agent["meta"]
    if start.get("resumed") and max(agent["at"], meta["at"] if meta and meta["end"] else 0) < start["at"]:
        return False
    if agent["turn"] != "finished" or (meta and meta["end"]):
        return True
    running = reader.table.running.values()
    return not any(
        other["owner"] == start["id"] and other["start"]["kind"] == "subagent" for other in running
    )


def _exit(scan: Scan, reader: Reader, task: Running) -> tuple[str, int] | None:
    """How and when a command ended, from its output file."""
    start = task["start"]
    path = start.get("output") or reader.outputs.path_of(start["id"]) or ""
    if not os.path.isabs(path):
        return None
    stamp = probes.peek(path)
    if task["owner"]:
        scan.depend_on(path, stamp)  # the end of an agent's command may be in no transcript
    if not stamp:
        return (task_events.UNEXPLAINED, scan.now) if start.get("inferred") else None
    status = outputs.exit_status(scan, path, stamp)
    return (status, probes.modified_ms(stamp)) if status else None


def _shown(scan: Scan, reader: Reader, task: Running, agent: Agent | None) -> Task:
    start = task["start"]
    if task["call_before"]:
        _describe_by_call(scan, task, task["call_before"])
    if agent and agent["path"]:
        start["transcript"] = agent["path"]
    elif "transcript" not in start and (current := reader.current_path()):
        start["transcript"] = agents.path_of(current, start) or ""
    if agent and agent["meta"]:
        start["description"] = start["description"] or agent["meta"]["description"]
        start["agent_type"] = start.get("agent_type") or agent["meta"]["agent_type"]
    shown = sessions.new_task(start["id"], start["kind"], start["at"], start["description"])
    shown["command"] = start.get("command") or None
    shown["agent_type"] = start.get("agent_type") or None
    shown["transcript"] = start.get("transcript") or None
    if start["kind"] != "task" and not agents.is_in_pane(start["id"]):
        shown["output"] = start.get("output") or reader.outputs.path_of(start["id"])
    return shown


def _describe_by_call(scan: Scan, task: Running, place: tuple[str, int]) -> None:
    """Looks back for a task's call. That waits until now, since most tasks in a backlog are never shown."""
    start = task["start"]
    reach = limits.LOOK_BACK_BYTES if scan.has_budget() else _HURRIED_LOOK_BACK_BYTES
    if start.get("call_id"):
        arguments = last_turn.arguments(start["call_id"], *place, reach)
    else:
        arguments = {"command": last_turn.typed_command(*place)} if start["kind"] == "shell" else {}
    start["description"] = start["description"] or text.label(fields.text(arguments, "description"))
    start["command"] = text.label(fields.text(arguments, "command"))
    start["agent_type"] = text.label(fields.text(arguments, "subagent_type"))
    task["call_before"] = None
