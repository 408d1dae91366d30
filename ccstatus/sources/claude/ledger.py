"""The tasks of one process, from starts and ends that come late, twice and out of order. Pure."""

from __future__ import annotations

from ccstatus.model import limits
from ccstatus.sources.claude import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.sources.claude.events import End, Start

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

    class Ledger(TypedDict):
        horizon: int  # anything older belongs to an earlier process, or ended too long ago to remember
        forgotten_until: int  # becomes the horizon when all files have been read
        running: dict[str, Running]
        ended_at: dict[str, int]
        undelivered: dict[str, str]  # id -> status, of notifications whose second copy is still to come
        recent: list[Finished]
        overflowed: bool


_REMEMBERED_ENDS = 500
_RECENT = 5


def new(horizon: int) -> Ledger:
    return {
        "horizon": horizon,
        "forgotten_until": 0,
        "running": {},
        "ended_at": {},
        "undelivered": {},
        "recent": [],
        "overflowed": False,
    }


def start(ledger: Ledger, event: Start, owner: str, workflow: str, place: tuple[str, int]) -> None:
    id, running = event["id"], ledger["running"]
    if event["resumed"]:
        latest = max(ledger["ended_at"].get(id, 0), running[id]["start"]["at"] if id in running else 0)
        is_new = event["at"] >= latest
    else:
        is_new = id not in running and id not in ledger["ended_at"]
    if not is_new or event["at"] < ledger["horizon"]:
        return
    if len(running) >= limits.TASKS_PER_SESSION:
        ledger["overflowed"] = True
        return
    running[id] = {
        "start": event,
        "owner": owner,
        "workflow": workflow,
        "call_before": place,
        "command": "",
        "agent_type": "",
    }


def end(ledger: Ledger, event: End) -> None:
    id = event["id"]
    if event["carrier"] == "typed":
        _take_back(ledger, event)
    elif event["carrier"] == "delivered" and ledger["undelivered"].get(id) == event["status"]:
        del ledger["undelivered"][id]  # the agent may have been resumed since the first copy
        for finished in ledger["recent"]:
            if finished["end"]["id"] == id:
                finished["end"]["carrier"] = "delivered"  # so it was no quote
    elif event["at"] >= ledger["horizon"] or id in ledger["running"]:
        task = ledger["running"].get(id)
        if task and task["start"]["resumed"] and event["at"] < task["start"]["at"]:
            return
        _remember(ledger, id, event["at"])
        if event["carrier"] == "queued":
            ledger["undelivered"][id] = event["status"]
        if task:
            del ledger["running"][id]
            ledger["recent"].append({"task": task, "end": event})
            del ledger["recent"][:-_RECENT]
            ledger["overflowed"] &= bool(ledger["running"])
        for finished in ledger["recent"]:
            if (finished["end"]["id"], finished["end"]["status"]) == (id, events.UNEXPLAINED):
                finished["end"]["status"] = event["status"]  # the registry was quicker than the transcript


def close(ledger: Ledger, id: str, status: str, at: int) -> None:
    """Ends a task on evidence from outside the transcripts."""
    end(ledger, {"event": "end", "id": id, "status": status, "at": at, "carrier": "result", "checksum": 0})


def settle(ledger: Ledger) -> None:
    """Draws the conclusions that have to wait until every file is read to its end."""
    ledger["horizon"] = max(ledger["horizon"], ledger["forgotten_until"])
    # A workflow agent's tasks are killed when it answers, and no notification says so.
    for id, task in list(ledger["running"].items()):
        if task["workflow"]:
            ended_at = ledger["ended_at"].get(task["owner"]) or ledger["ended_at"].get(task["workflow"])
            if ended_at:
                close(ledger, id, "killed", ended_at)


def _remember(ledger: Ledger, id: str, at: int) -> None:
    ended_at = ledger["ended_at"]
    ended_at[id] = max(at, ended_at.pop(id, 0))
    if len(ended_at) > _REMEMBERED_ENDS:
        oldest = next(iter(ended_at))
        ledger["forgotten_until"] = max(ledger["forgotten_until"], ended_at.pop(oldest))
        ledger["undelivered"].pop(oldest, None)


def _take_back(ledger: Ledger, typed: End) -> None:
    """What was queued as a notification turns out to be the person's own message."""
    id = typed["id"]
    for finished in ledger["recent"]:
        ended_by = finished["end"]
        if (ended_by["id"], ended_by["checksum"], ended_by["carrier"]) == (id, typed["checksum"], "queued"):
            ledger["recent"].remove(finished)
            ledger["undelivered"].pop(id, None)
            ledger["ended_at"].pop(id, None)
            ledger["running"][id] = finished["task"]
            return
