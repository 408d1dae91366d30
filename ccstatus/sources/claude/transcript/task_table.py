"""Keeps the tasks of one process, from starts and ends that come late, twice and out of order. Pure."""

from typing import TypedDict

from ccstatus.model import limits
from ccstatus.sources.claude.transcript import task_events
from ccstatus.sources.claude.transcript.task_events import End, Start


class Running(TypedDict):
    start: Start
    owner: str  # the agent that started it; empty for the main thread
    workflow: str  # the workflow that the owner works for
    call_before: tuple[str, int] | None  # where to look for its call, until that has been done


class Finished(TypedDict):
    task: Running
    end: End


class Table(TypedDict):
    horizon: int  # anything older belongs to an earlier process, or ended too long ago to remember
    forgotten_until: int  # becomes the horizon when all files have been read
    running: dict[str, Running]
    ended_at: dict[str, int]
    undelivered: dict[str, str]  # id -> status, of notifications whose second copy is still to come
    early_ends: dict[str, End]  # whose starts are still to come
    recent: list[Finished]
    disowned: set[str]  # tasks of another process that shares the files
    overflowed: bool


_REMEMBERED_ENDS = 500
_EARLY_ENDS = 50
_RECENT = 5
_RECENT_FAILURES = 100  # kept apart, so that other ends do not push them out


def new(horizon: int) -> Table:
    return {
        "horizon": horizon,
        "forgotten_until": 0,
        "running": {},
        "ended_at": {},
        "undelivered": {},
        "early_ends": {},
        "recent": [],
        "disowned": set(),
        "overflowed": False,
    }


def start(
    table: Table, event: Start, owner: str = "", workflow: str = "", place: tuple[str, int] | None = None
) -> None:
    """Enters a start, unless it is known. `place` is the file and offset of its record, if it has one."""
    id = event["id"]
    running = table["running"]
    task: Running = {"start": event, "owner": owner, "workflow": workflow, "call_before": place}
    if event["at"] < table["horizon"] or (event.get("inferred") and id in table["disowned"]):
        return
    table["disowned"].discard(id)
    if id in running:
        if not _has_record(table, id) or (event.get("resumed") and event["at"] >= running[id]["start"]["at"]):
            running[id] = task
    elif id in table["ended_at"] and not (event.get("resumed") and event["at"] >= table["ended_at"][id]):
        if early_end := table["early_ends"].pop(id, None):
            _add_recent(table, task, early_end)
    elif len(running) < limits.TASKS_PER_SESSION:
        running[id] = task
    else:
        table["overflowed"] = True


def end(table: Table, event: End) -> None:
    id = event["id"]
    task = table["running"].get(id)
    if event["carrier"] == "typed":
        _take_back(table, event)
        return
    if event["carrier"] == "delivered" and table["undelivered"].get(id) == event["status"]:
        del table["undelivered"][id]  # the agent may have been resumed since the first copy
        if last := _last_finished(table, id):
            last["end"]["carrier"] = "delivered"  # so it was no quote
        return
    if not task and event["at"] < table["horizon"]:
        return
    if event["carrier"] == "queued":
        table["undelivered"][id] = event["status"]
    if task and task["start"].get("resumed") and event["at"] < task["start"]["at"]:
        return  # the end of an earlier run
    if task:
        del table["running"][id]
        _add_recent(table, task, event)
        table["overflowed"] = table["overflowed"] and bool(table["running"])
    elif id not in table["ended_at"]:
        table["early_ends"][id] = event
        if len(table["early_ends"]) > _EARLY_ENDS:
            del table["early_ends"][next(iter(table["early_ends"]))]
    elif last := _last_finished(table, id):
        _end_again(table, last, event)
    _remember(table, id, event["at"])


def disown(table: Table, other: Table) -> set[str]:
    """Gives up the running tasks of which only another process has a record. Returns their ids."""
    running = table["running"].keys() | other["running"].keys()
    ids = {id for id in running if not _has_record(table, id) and _has_record(other, id)}
    for id in ids:
        table["running"].pop(id, None)
    table["disowned"] |= ids
    return ids


def _has_record(table: Table, id: str) -> bool:
    return id in table["ended_at"] or (
        id in table["running"] and not table["running"][id]["start"].get("inferred")
    )


def catch_up(table: Table) -> None:
    """Says that every file is read to its end, so that no start can come for an end that was forgotten."""
    table["horizon"] = max(table["horizon"], table["forgotten_until"])


def _end_again(table: Table, last: Finished, event: End) -> None:
    """Enters the end of a task that has ended before."""
    earlier = last["end"]
    if event["status"] == task_events.UNEXPLAINED:
        return
    if earlier["carrier"] == "inferred" or earlier["status"] == task_events.UNEXPLAINED:
        earlier["status"] = event["status"]
        earlier["carrier"] = "result" if event["carrier"] == "result" else "delivered"
    elif last["task"]["start"]["kind"] == "subagent" and event["carrier"] == "queued":
        was_notified = earlier["carrier"] != "result"  # TaskStop's result comes with a notification
        if was_notified and event["at"] > earlier["at"]:
            _add_recent(table, last["task"], event)  # it woke and ran again, which no record told


def _last_finished(table: Table, id: str) -> Finished | None:
    return next((done for done in reversed(table["recent"]) if done["end"]["id"] == id), None)


def _add_recent(table: Table, task: Running, event: End) -> None:
    recent = table["recent"]
    recent.append({"task": task, "end": event})
    failed = event["status"] == "failed"
    alike = [done for done in recent if (done["end"]["status"] == "failed") == failed]
    if len(alike) > (_RECENT_FAILURES if failed else _RECENT):
        recent.remove(alike[0])


def _remember(table: Table, id: str, at: int) -> None:
    ended_at = table["ended_at"]
    ended_at[id] = max(at, ended_at.pop(id, 0))
    if len(ended_at) > _REMEMBERED_ENDS:
        oldest = next(iter(ended_at))
        table["forgotten_until"] = max(table["forgotten_until"], ended_at.pop(oldest))
        table["undelivered"].pop(oldest, None)


def _take_back(table: Table, typed: End) -> None:
    """Undoes an end that was queued as a notification, and turns out to be the person's own message."""
    id = typed["id"]
    for finished in table["recent"]:
        ended_by = finished["end"]
        if (ended_by["id"], ended_by["checksum"], ended_by["carrier"]) == (id, typed["checksum"], "queued"):
            table["recent"].remove(finished)
            table["undelivered"].pop(id, None)
            table["ended_at"].pop(id, None)
            table["running"][id] = finished["task"]
            return
