"""Gives a session its tasks: those that records tell of, and those that only the client's other files show.

A task ends by a record, which the reader enters, or else here, in `_end_of`.
"""

import os

from ccstatus import probes
from ccstatus.model import fields, limits, sessions, text
from ccstatus.model.schema import Session, Task, TaskKind
from ccstatus.reading.scan import Scan
from ccstatus.sources.claude.registry import AT_REST, Entry, version_numbers
from ccstatus.sources.claude.transcript import agents, last_turn, outputs, task_events
from ccstatus.sources.claude.transcript.agents import Agent
from ccstatus.sources.claude.transcript.reader import Reader
from ccstatus.sources.claude.transcript.task_events import Start

_COMMAND_KINDS = ("shell", "monitor")
# From these versions on, the status is known to tell whether such tasks run.
_SHELL_STATUS_SINCE = (2, 1, 197)
_AGENT_STATUS_SINCE = (2, 1, 358)
_HURRIED_LOOK_BACK_BYTES = 256 << 10
_TAKEOVER_MS = 5000  # a new process says `idle` just before it takes over the tasks of another


def add_to(scan: Scan, reader: Reader, session: Session, entry: Entry) -> dict[str, Agent]:
    """Adds the running and the recently ended tasks. Returns what was found out about the agents."""
    table = reader.table
    found = reader.survey(scan)
    if reader.caught_up:
        table.drop_wrong_guesses()
        _start_agents(reader, found)
        _start_commands(scan, reader, entry.status)
    is_starting = entry.status_since < entry.started_at + _TAKEOVER_MS
    for id, task in reversed(list(table.running.items())):  # a child before its parent
        end = _end_of(scan, reader, task, found.get(id), entry)
        may_be_taken_over = is_starting and task["at"] < entry.started_at
        if not end:
            session["tasks"].append(_shown(scan, reader, task, found.get(id)))
        elif reader.caught_up and not may_be_taken_over:  # else a record further on may know better
            table.end(task_events.end(id, *end, carrier="inferred"))
    typed_at = max(entry.prompted_at, entry.session_since)  # a change of id drops `promptedAt`
    for task, how in table.recent:
        ended = sessions.ended(_shown(scan, reader, task, found.get(task["id"])), how["status"], how["at"])
        ended["unseen"] &= ended["ended_at"] >= typed_at
        session["ended_tasks"].append(ended)
    if reader.caught_up:
        reader.agents.retire(scan, table, found, agents_may_run=entry.status not in AT_REST)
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
            table.start(start | {"owner": meta["parent"] if meta else ""})


def _start_commands(scan: Scan, reader: Reader, status: str) -> None:
    """Starts the background commands that have a file, and no record of their start."""
    unlisted = reader.outputs.unlisted(scan, reader.table) if status != "idle" else {}
    if not unlisted:
        return
    from ccstatus.sources.claude.transcript import tool_calls

    table = reader.table
    cursor = reader.current_cursor(scan)
    calls = tool_calls.of_last_reply(scan, cursor["path"], cursor["stamp"]) if cursor else []
    matched = {start.get("call_id") for start in table.starts()}
    # The client may write a call's result, which has the id, only after the next reply.
    for call in calls:
        has_begun = call["in_background"] and call["allowed_at"] and not call["answered_at"]
        later = [id for id, at in unlisted.items() if at + agents.CLOCK_TICK_MS >= call["allowed_at"]]
        if has_begun and later and call["id"] not in matched:
            id = min(later, key=unlisted.__getitem__)
            kind: TaskKind = "monitor" if call["tool"] == "Monitor" else "shell"
            start = task_events.start(id, kind, call["allowed_at"], call["description"])
            table.start(start | {"command": call["command"], "call_id": call["id"], "inferred": True})
            del unlisted[id]
    # Another process may share the folder, so a file alone counts only if the status needs explaining.
    has_command = any(task["kind"] in _COMMAND_KINDS for task in table.running.values())
    if status == "shell" and not has_command:
        for id, at in unlisted.items():
            table.start(task_events.start(id, "shell", at) | {"inferred": True})


def _end_of(
    scan: Scan, reader: Reader, task: Start, agent: Agent | None, entry: Entry
) -> tuple[str, int] | None:
    """How and when a task ended, if something other than a record shows that it has."""
    ended_at = reader.table.ended_at
    deadline = task["at"] + task["timeout"] if task.get("timeout") else 0
    if 0 < deadline <= scan.now:
        return "expired", deadline
    if task["kind"] in _COMMAND_KINDS and (end := _exit(scan, reader, task)):
        return end
    if agent and (outcome := agents.outcome(agent)) and _is_over(reader, task, agent):
        return outcome, max(agent["at"], task["at"])
    # A workflow agent's tasks are killed when it answers.
    if task.get("workflow") and (at := ended_at.get(task["owner"]) or ended_at.get(task["workflow"])):
        return "killed", at
    if _is_ruled_out(task, entry):
        return task_events.UNEXPLAINED, entry.status_since
    if deadline:
        scan.expire_at(deadline)
    return None


def _is_ruled_out(task: Start, entry: Entry) -> bool:
    """Whether the registry shows that a task is over. A status says nothing about what started after it."""
    if task["kind"] == "task":
        return task["at"] < entry.started_at  # an MCP call does not outlive its process
    if not entry.in_terminal or task["at"] >= entry.status_since:
        return False
    if task["kind"] in _COMMAND_KINDS:
        return entry.status == "idle" and version_numbers(entry.version) >= _SHELL_STATUS_SINCE
    return entry.status in AT_REST and version_numbers(entry.version) >= _AGENT_STATUS_SINCE


def _is_over(reader: Reader, task: Start, agent: Agent) -> bool:
    """Whether the end that an agent's files show is that of this run, and it waits for no subagent."""
    meta = agent["meta"]
    if task.get("resumed") and max(agent["at"], meta["at"] if meta and meta["end"] else 0) < task["at"]:
        return False
    if agent["turn"] != "finished" or (meta and meta["end"]):
        return True
    running = reader.table.running.values()
    return not any(other.get("owner") == task["id"] and other["kind"] == "subagent" for other in running)


def _exit(scan: Scan, reader: Reader, task: Start) -> tuple[str, int] | None:
    """How and when a command ended, from its output file."""
    path = task.get("output") or reader.outputs.path_of(task["id"]) or ""
    if not os.path.isabs(path):
        return None
    stamp = probes.peek(path)
    if task.get("owner"):
        scan.depend_on(path, stamp)  # the end of an agent's command may be in no transcript
    if not stamp:
        return (task_events.UNEXPLAINED, scan.now) if task.get("inferred") else None
    status = outputs.exit_status(scan, path, stamp)
    return (status, probes.modified_ms(stamp)) if status else None


def _shown(scan: Scan, reader: Reader, task: Start, agent: Agent | None) -> Task:
    if place := task.pop("place", None):
        _describe_by_call(scan, task, place)
    if agent and agent["path"]:
        task["transcript"] = agent["path"]
    elif "transcript" not in task and (current := reader.current_path()):
        task["transcript"] = agents.path_of(current, task) or ""
    if agent and agent["meta"]:
        task["description"] = task["description"] or agent["meta"]["description"]
        task["agent_type"] = task.get("agent_type") or agent["meta"]["agent_type"]
    shown = sessions.new_task(task["id"], task["kind"], task["at"], task["description"])
    shown["command"] = task.get("command") or None
    shown["agent_type"] = task.get("agent_type") or None
    shown["transcript"] = task.get("transcript") or None
    if task["kind"] != "task" and not agents.is_in_pane(task["id"]):
        shown["output"] = task.get("output") or reader.outputs.path_of(task["id"])
    return shown


def _describe_by_call(scan: Scan, task: Start, place: tuple[str, int]) -> None:
    """Looks back for a task's call. That waits until now, since most tasks in a backlog are never shown."""
    reach = limits.LOOK_BACK_BYTES if scan.has_budget() else _HURRIED_LOOK_BACK_BYTES
    if task.get("call_id"):
        arguments = last_turn.arguments(task["call_id"], *place, reach)
    else:
        arguments = {"command": last_turn.typed_command(*place)} if task["kind"] == "shell" else {}
    task["description"] = task["description"] or text.label(fields.text(arguments, "description"))
    task["command"] = text.label(fields.text(arguments, "command"))
    task["agent_type"] = text.label(fields.text(arguments, "subagent_type"))
