"""What a working session or a task is doing right now, how far along it is, and a task's silence.

That changes with every write, so it is read when a list is drawn and is never part of the snapshot.
"""

import contextlib
import os
from typing import NamedTuple

from ccstatus.model import sessions, text
from ccstatus.model.schema import Session, Snapshot, Task
from ccstatus.render import words
from ccstatus.sources.claude.transcript import outputs, tool_calls
from ccstatus.sources.codex import threads
from ccstatus.task_output import session_progress
from ccstatus.task_output.file import OutputFile
from ccstatus.task_output.session_progress import SessionProgress
from ccstatus.task_output.steps import Steps

SILENT_AFTER_MS = 3 * words.MINUTE_MS
_LAST_LINES = 10  # among which to look for one that is not blank


class Activity(NamedTuple):
    text: str = ""  # the call in progress, or a task's last line or step
    at: int = 0  # a task's last sign of life, if that is known. A session's silence is its `held_up`.
    progress: SessionProgress = SessionProgress()

    def silence(self, now: int) -> str:
        """Such as `silent for 6m`. Empty for the first few minutes."""
        is_silent = self.at and now - self.at >= SILENT_AFTER_MS
        return f"silent for {words.age(now - self.at)}" if is_silent else ""


Activities = dict[tuple[str, str], Activity]  # by session key and task id, which is empty for the session


def read(snapshot: Snapshot, hide_labels: bool) -> Activities:
    """The activity of every session and task of this machine. A file that cannot be read gives none."""
    found: Activities = {}
    for session in snapshot["sessions"]:
        if session["host"]:
            continue
        with contextlib.suppress(OSError, UnicodeError):
            found[session["key"], ""] = _of_session(session)
        for task in (*session["tasks"], *sessions.failed_tasks(session)):
            with contextlib.suppress(OSError, UnicodeError):
                found[session["key"], task["id"]] = _of_task(task)
    return {key: _without_words(activity) for key, activity in found.items()} if hide_labels else found


def _without_words(activity: Activity) -> Activity:
    return activity._replace(text="", progress=activity.progress._replace(in_hand=""))


def _of_session(session: Session) -> Activity:
    path = session["transcript"]
    if not path or not os.path.isfile(path):
        return Activity()
    progress = session_progress.read(session, path)
    if session["state"] != "working":
        return Activity(progress=progress)
    if session["agent"] == "codex":
        calls = threads.steps_in_progress(path)
    else:
        calls = [call["step"] for call in tool_calls.open_calls(path)]
    return Activity(words.joined(*calls[:1], f"+{len(calls) - 1}" if calls[1:] else ""), progress=progress)


def _of_task(task: Task) -> Activity:
    if task["transcript"]:
        at, step = Steps().latest(task)
        return Activity(step, max(at, task["started_at"]) if at else 0)
    if not task["output"]:
        return Activity()
    output = OutputFile()
    lines = [line for line in (*output.read(task, _LAST_LINES), output.unfinished) if line.strip()]
    if lines[1:] and outputs.status_in(lines[-1].encode()):
        lines.pop()  # the command's own last words say more than its exit code
    written_at = int(os.path.getmtime(task["output"]) * 1000)
    return Activity(text.label(lines[-1] if lines else ""), max(written_at, task["started_at"]))
