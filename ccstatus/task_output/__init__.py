"""What a task has printed or done, as lines that are safe to show. Files are only ever read."""

from ccstatus.model import text
from ccstatus.model.schema import Task
from ccstatus.task_output.file import OutputFile
from ccstatus.task_output.steps import Steps

Reader = OutputFile | Steps


def reader(task: Task) -> Reader:
    """A reader for a task of this machine. A remote task's paths mean nothing here."""
    return Steps() if task["transcript"] else OutputFile()


def why_empty(task: Task) -> str:
    if task["transcript"]:
        return "no steps yet"
    return "no output yet" if task["output"] else "this task has no output file"


def why_unreadable(error: OSError) -> str:
    return text.clean(f"cannot read {error.filename or 'its output'}: {error.strerror}")
