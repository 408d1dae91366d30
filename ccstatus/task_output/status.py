"""Keeps sight of one task from snapshot to snapshot, until it has ended."""

from ccstatus.model.schema import EndedTask, Session, Snapshot, Task

_GRACE_MS = 2000  # a task is out of sight for a moment when another process takes it over


class Progress:
    """`session` and `task` are as last seen. `ending` says how it ended, and is empty until then."""

    def __init__(self, session: Session, task: Task, now: int) -> None:
        self.session, self.task = session, task
        self.ending = ""
        self.alive_at = now

    def update(self, snapshot: Snapshot, now: int) -> None:
        for session in snapshot["sessions"]:
            for task in session["tasks"]:
                if self.follows(session, task):
                    self.session, self.task, self.ending, self.alive_at = session, task, "", now
                    return
        if self.ending or snapshot["catching_up"]:
            return
        owners = list(filter(self._same_process, snapshot["sessions"]))
        if ended := self._end_in(owners):
            self.ending, self.alive_at = ended["status"], ended["ended_at"]
        elif now - self.alive_at >= _GRACE_MS:
            self.ending = "ended" if owners else "lost its session"

    def follows(self, session: Session, task: Task) -> bool:
        """Ids that agents report need not be unique beyond their own process."""
        same_run = self._same_process(session) or task["started_at"] == self.task["started_at"]
        return task["id"] == self.task["id"] and same_run

    def _same_process(self, session: Session) -> bool:
        """Not by the session's id, which /clear changes."""
        return (session["host"], session["pid"]) == (self.session["host"], self.session["pid"])

    def _end_in(self, owners: list[Session]) -> EndedTask | None:
        ends = (ended for owner in owners for ended in owner["ended_tasks"] if ended["id"] == self.task["id"])
        return max(ends, key=lambda ended: ended["ended_at"], default=None)
