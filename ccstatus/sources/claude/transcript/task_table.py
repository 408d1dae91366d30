"""The tasks of one process, from starts and ends that come late, twice and out of order. Pure."""

from __future__ import annotations

from ccstatus.model import limits
from ccstatus.sources.claude.transcript import task_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.sources.claude.transcript.task_events import End, Start

    class Running(TypedDict):
        start: Start
        owner: str  # the agent that started it; empty for the main thread
        workflow: str  # the workflow that the owner works for
        call_before: tuple[str, int] | None  # where to look for its call, until that has been done
        command: str
        agent_type: str

    class Finished(TypedDict):
        task: Running
        end: End

    class Table(TypedDict):
        horizon: int  # anything older belongs to an earlier process, or ended too long ago to remember
        forgotten_until: int  # becomes the horizon when all files have been read
        running: dict[str, Running]
        ended_at: dict[str, int]
        undelivered: dict[str, str]  # id -> status, of notifications whose second copy is still to come
        recent: list[Finished]
        overflowed: bool


_REMEMBERED_ENDS = 500
_RECENT = 5


def new(horizon: int) -> Table:
    return {
        "horizon": horizon,
        "forgotten_until": 0,
        "running": {},
        "ended_at": {},
        "undelivered": {},
        "recent": [],
        "overflowed": False,
    }


def start(table: Table, event: Start, owner: str, workflow: str, place: tuple[str, int]) -> None:
    id, running = event["id"], table["running"]
    if event["resumed"]:
        latest = max(table["ended_at"].get(id, 0), running[id]["start"]["at"] if id in running else 0)
        is_new = event["at"] >= latest
    else:
        is_new = id not in running and id not in table["ended_at"]
    if not is_new or event["at"] < table["horizon"]:
        return
    if len(running) >= limits.TASKS_PER_SESSION:
        table["overflowed"] = True
        return
    running[id] = {
        "start": event,
        "owner": owner,
        "workflow": workflow,
        "call_before": place,
        "command": "",
        "agent_type": "",
    }


def end(table: Table, event: End) -> None:
    id = event["id"]
    if event["carrier"] == "typed":
        _take_back(table, event)
    elif event["carrier"] == "delivered" and table["undelivered"].get(id) == event["status"]:
        del table["undelivered"][id]  # the agent may have been resumed since the first copy
        for finished in table["recent"]:
            if finished["end"]["id"] == id:
                finished["end"]["carrier"] = "delivered"  # so it was no quote
    elif event["at"] >= table["horizon"] or id in table["running"]:
        task = table["running"].get(id)
        if task and task["start"]["resumed"] and event["at"] < task["start"]["at"]:
            return
        _remember(table, id, event["at"])
        if event["carrier"] == "queued":
            table["undelivered"][id] = event["status"]
        if task:
            del table["running"][id]
            table["recent"].append({"task": task, "end": event})
            del table["recent"][:-_RECENT]
            table["overflowed"] &= bool(table["running"])
        for finished in table["recent"]:
            if (finished["end"]["id"], finished["end"]["status"]) == (id, task_events.UNEXPLAINED):
                finished["end"]["status"] = event["status"]  # the registry was quicker than the transcript


def close(table: Table, id: str, status: str, at: int) -> None:
    """Ends a task on evidence from outside the transcripts."""
    end(table, {"event": "end", "id": id, "status": status, "at": at, "carrier": "result", "checksum": 0})


def settle(table: Table) -> None:
    """Draws the conclusions that have to wait until every file is read to its end."""
    table["horizon"] = max(table["horizon"], table["forgotten_until"])
    # A workflow agent's tasks are killed when it answers, and no notification says so.
    for id, task in list(table["running"].items()):
        if task["workflow"]:
            ended_at = table["ended_at"].get(task["owner"]) or table["ended_at"].get(task["workflow"])
            if ended_at:
                close(table, id, "killed", ended_at)


def _remember(table: Table, id: str, at: int) -> None:
    ended_at = table["ended_at"]
    ended_at[id] = max(at, ended_at.pop(id, 0))
    if len(ended_at) > _REMEMBERED_ENDS:
        oldest = next(iter(ended_at))
        table["forgotten_until"] = max(table["forgotten_until"], ended_at.pop(oldest))
        table["undelivered"].pop(oldest, None)


def _take_back(table: Table, typed: End) -> None:
    """What was queued as a notification turns out to be the person's own message."""
    id = typed["id"]
    for finished in table["recent"]:
        ended_by = finished["end"]
        if (ended_by["id"], ended_by["checksum"], ended_by["carrier"]) == (id, typed["checksum"], "queued"):
            table["recent"].remove(finished)
            table["undelivered"].pop(id, None)
            table["ended_at"].pop(id, None)
            table["running"][id] = finished["task"]
            return
