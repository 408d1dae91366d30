"""What a task has printed or done, as lines that are safe to show, and how it ends. Files are only read."""

from ccstatus.model import text
from ccstatus.model.schema import Session, Snapshot, Task
from ccstatus.task_output import leftovers
from ccstatus.task_output.file import OutputFile
from ccstatus.task_output.steps import Steps

Reader = OutputFile | Steps
_GRACE_MS = 2000  # a task is out of sight for a moment when another process takes it over


def reader(task: Task) -> Reader:
    """A reader for a task of this machine. A remote task's paths mean nothing here."""
    return Steps() if task["transcript"] else OutputFile()


def why_empty(task: Task) -> str:
    if task["transcript"]:
        return "no steps yet"
    return "no output yet" if task["output"] else "this task has no output file"


def why_unreadable(error: OSError) -> str:
    return text.clean(f"cannot read {error.filename or 'its output'}: {error.strerror}")


class Progress:
    """Follows a task through snapshots. `outcome` says how it ended, and is empty until then."""

    def __init__(self, session: Session, task: Task, now: int) -> None:
        self.session = session
        self.task = task
        self.outcome = ""
        self.alive_at = now

    def update(self, snapshot: Snapshot, now: int) -> None:
        for session in snapshot["sessions"]:
            for task in session["tasks"]:
                if self.follows(session, task):
                    self.session, self.task = session, task
                    self.outcome = ""
                    self.alive_at = now
                    return
        if any(each["key"] == self.session["key"] for each in snapshot["leftovers"]):
            self.alive_at = now
            return
        if self.outcome or snapshot["catching_up"]:
            return
        owners = [session for session in snapshot["sessions"] if session["key"] == self.session["key"]]
        ends = [task for owner in owners for task in owner["ended_tasks"] if task["id"] == self.task["id"]]
        if ends:
            self.task = last = max(ends, key=lambda task: task["ended_at"])
            self.alive_at = last["ended_at"]
            self.outcome = last["status"]
        elif now - self.alive_at >= _GRACE_MS:
            self.outcome = "ended" if owners or leftovers.is_stand_in(self.session) else "lost its session"

    def follows(self, session: Session, task: Task) -> bool:
        """Whether this is the task that is followed. An id may be unique only within its session."""
        same_run = session["key"] == self.session["key"] or task["started_at"] == self.task["started_at"]
        return task["id"] == self.task["id"] and same_run
