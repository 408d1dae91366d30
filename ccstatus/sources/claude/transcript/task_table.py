"""Keeps the tasks of one process, from starts and ends that come late, twice and out of order. Pure."""

from ccstatus.model import limits
from ccstatus.reading.scan import Saved
from ccstatus.sources.claude.transcript import task_events
from ccstatus.sources.claude.transcript.task_events import End, Start

_REMEMBERED_ENDS = 500
_EARLY_ENDS = 50
_RECENT = 5
_RECENT_FAILURES = 100  # kept apart, so that other ends do not push them out


class TaskTable(Saved):
    def __init__(self, horizon: int) -> None:
        self.horizon = horizon  # anything older is an earlier process's, or ended too long ago to remember
        self.forgotten_until = 0  # becomes the horizon when all files have been read
        self.running: dict[str, Start] = {}
        self.ended_at: dict[str, int] = {}
        self.undelivered: dict[str, str] = {}  # id -> status, of notifications whose second copy is to come
        self.early_ends: dict[str, End] = {}  # whose starts are still to come
        self.recent: list[tuple[Start, End]] = []
        self.overflowed = False

    def start(self, task: Start) -> None:
        """Enters a start, unless it is known."""
        id = task["id"]
        if task["at"] < self.horizon:
            return
        if known := self.running.get(id):
            if known.get("inferred") or (task.get("resumed") and task["at"] >= known["at"]):
                self.running[id] = task
        elif id in self.ended_at and not (task.get("resumed") and task["at"] >= self.ended_at[id]):
            if early_end := self.early_ends.pop(id, None):
                self._add_recent(task, early_end)
        elif len(self.running) < limits.TASKS_PER_SESSION:
            self.running[id] = task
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
                _, queued = last
                queued["carrier"] = "delivered"  # so it was no quote
            return
        if not task and event["at"] < self.horizon:
            return
        if event["carrier"] == "queued":
            self.undelivered[id] = event["status"]
        if task and task.get("resumed") and event["at"] < task["at"]:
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
            self._end_again(*last, event)
        self._remember(id, event["at"])

    def drop_wrong_guesses(self) -> None:
        """Drops a command that was inferred for a call, once the call's result has named another."""
        recorded = {start.get("call_id") for start in self.starts() if not start.get("inferred")} - {"", None}
        for id, task in list(self.running.items()):
            if task.get("inferred") and task.get("call_id") in recorded:
                del self.running[id]

    def starts(self) -> list[Start]:
        """Those of the running and the recently ended tasks."""
        return [*self.running.values(), *(task for task, _ in self.recent)]

    def catch_up(self) -> None:
        """Says that every file is read to its end, so that no start can come for a forgotten end."""
        self.horizon = max(self.horizon, self.forgotten_until)

    def _end_again(self, task: Start, earlier: End, event: End) -> None:
        """Enters the end of a task that has ended before."""
        if event["status"] == task_events.UNEXPLAINED:
            return
        if earlier["carrier"] == "inferred" or earlier["status"] == task_events.UNEXPLAINED:
            earlier["status"] = event["status"]
            earlier["carrier"] = "result" if event["carrier"] == "result" else "delivered"
        elif task["kind"] == "subagent" and event["carrier"] == "queued":
            was_notified = earlier["carrier"] != "result"  # TaskStop's result comes with a notification
            if was_notified and event["at"] > earlier["at"]:
                self._add_recent(task, event)  # it woke and ran again, which no record told

    def _last_finished(self, id: str) -> tuple[Start, End] | None:
        return next(((task, end) for task, end in reversed(self.recent) if task["id"] == id), None)

    def _add_recent(self, task: Start, event: End) -> None:
        self.recent.append((task, event))
        failed = event["status"] == "failed"
        alike = [(task, end) for task, end in self.recent if (end["status"] == "failed") == failed]
        if len(alike) > (_RECENT_FAILURES if failed else _RECENT):
            self.recent.remove(alike[0])

    def _remember(self, id: str, at: int) -> None:
        self.ended_at[id] = max(at, self.ended_at.pop(id, 0))
        if len(self.ended_at) > _REMEMBERED_ENDS:
            oldest = next(iter(self.ended_at))
            self.forgotten_until = max(self.forgotten_until, self.ended_at.pop(oldest))
            self.undelivered.pop(oldest, None)

    def _take_back(self, typed: End) -> None:
        """Undoes an end that was queued as a notification, and turns out to be the person's own message."""
        id = typed["id"]
        for task, end in self.recent:
            if (end["id"], end["checksum"], end["carrier"]) == (id, typed["checksum"], "queued"):
                self.recent.remove((task, end))
                self.undelivered.pop(id, None)
                self.ended_at.pop(id, None)
                self.running[id] = task
                return
