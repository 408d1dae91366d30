"""Keeps the tasks of one process, from starts and ends that come late, twice and out of order. Pure."""

from typing import TypedDict

from ccstatus.model import limits
from ccstatus.reading.saved import Saved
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


_REMEMBERED_ENDS = 500
_EARLY_ENDS = 50
_RECENT = 5
_RECENT_FAILURES = 100  # kept apart, so that other ends do not push them out


class TaskTable(Saved):
    def __init__(self, horizon: int) -> None:
        self.horizon = horizon  # anything older is an earlier process's, or ended too long ago to remember
        self.forgotten_until = 0  # becomes the horizon when all files have been read
        self.running: dict[str, Running] = {}
        self.ended_at: dict[str, int] = {}
        self.undelivered: dict[str, str] = {}  # id -> status, of notifications whose second copy is to come
        self.early_ends: dict[str, End] = {}  # whose starts are still to come
        self.recent: list[Finished] = []
        self.overflowed = False

    def start(
        self, event: Start, owner: str = "", workflow: str = "", place: tuple[str, int] | None = None
    ) -> None:
        """Enters a start, unless it is known. `place` is the file and offset of its record, if it has one."""
        id = event["id"]
        running = self.running
        task: Running = {"start": event, "owner": owner, "workflow": workflow, "call_before": place}
        if event["at"] < self.horizon:
            return
        if id in running:
            known = running[id]["start"]
            if known.get("inferred") or (event.get("resumed") and event["at"] >= known["at"]):
                running[id] = task
        elif id in self.ended_at and not (event.get("resumed") and event["at"] >= self.ended_at[id]):
            if early_end := self.early_ends.pop(id, None):
                self._add_recent(task, early_end)
        elif len(running) < limits.TASKS_PER_SESSION:
            running[id] = task
        else:
            self.overflowed = True

    def end(self, event: End) -> None:
        id = event["id"]
        task = self.running.get(id)
        if event["carrier"] == "typed":
            self._take_back(event)
            return
        if event["carrier"] == "delivered" and self.undelivered.get(id) == event["status"]:
            del self.undelivered[id]  # the agent may have been resumed since the first copy
            if last := self._last_finished(id):
                last["end"]["carrier"] = "delivered"  # so it was no quote
            return
        if not task and event["at"] < self.horizon:
            return
        if event["carrier"] == "queued":
            self.undelivered[id] = event["status"]
        if task and task["start"].get("resumed") and event["at"] < task["start"]["at"]:
            return  # the end of an earlier run
        if task:
            del self.running[id]
            self._add_recent(task, event)
            self.overflowed = self.overflowed and bool(self.running)
        elif id not in self.ended_at:
            self.early_ends[id] = event
            if len(self.early_ends) > _EARLY_ENDS:
                del self.early_ends[next(iter(self.early_ends))]
        elif last := self._last_finished(id):
            self._end_again(last, event)
        self._remember(id, event["at"])

    def drop_wrong_guesses(self) -> None:
        """Drops a command that was inferred for a call, once the call's result has named another."""
        recorded = {start.get("call_id") for start in self.starts() if not start.get("inferred")} - {"", None}
        for id, task in list(self.running.items()):
            if task["start"].get("inferred") and task["start"].get("call_id") in recorded:
                del self.running[id]

    def starts(self) -> list[Start]:
        """Those of the running and the recently ended tasks."""
        return [task["start"] for task in (*self.running.values(), *(done["task"] for done in self.recent))]

    def catch_up(self) -> None:
        """Says that every file is read to its end, so that no start can come for a forgotten end."""
        self.horizon = max(self.horizon, self.forgotten_until)

    def _end_again(self, last: Finished, event: End) -> None:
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
                self._add_recent(last["task"], event)  # it woke and ran again, which no record told

    def _last_finished(self, id: str) -> Finished | None:
        return next((done for done in reversed(self.recent) if done["end"]["id"] == id), None)

    def _add_recent(self, task: Running, event: End) -> None:
        recent = self.recent
        recent.append({"task": task, "end": event})
        failed = event["status"] == "failed"
        alike = [done for done in recent if (done["end"]["status"] == "failed") == failed]
        if len(alike) > (_RECENT_FAILURES if failed else _RECENT):
            recent.remove(alike[0])

    def _remember(self, id: str, at: int) -> None:
        ended_at = self.ended_at
        ended_at[id] = max(at, ended_at.pop(id, 0))
        if len(ended_at) > _REMEMBERED_ENDS:
            oldest = next(iter(ended_at))
            self.forgotten_until = max(self.forgotten_until, ended_at.pop(oldest))
            self.undelivered.pop(oldest, None)

    def _take_back(self, typed: End) -> None:
        """Undoes an end that was queued as a notification, and turns out to be the person's own message."""
        id = typed["id"]
        for finished in self.recent:
            ended_by = finished["end"]
            if (ended_by["id"], ended_by["checksum"], ended_by["carrier"]) == (
                id,
                typed["checksum"],
                "queued",
            ):
                self.recent.remove(finished)
                self.undelivered.pop(id, None)
                self.ended_at.pop(id, None)
                self.running[id] = finished["task"]
                return
