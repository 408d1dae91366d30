"""Prints the end of a background task's output, or a subagent's recent steps.

examples:
  ccstatus tail            the only task that runs
  ccstatus tail -f b90f    follow one; `ccstatus list` shows the ids
"""

from __future__ import annotations

import argparse
import shutil
import sys
from typing import TYPE_CHECKING

from ccstatus import collect, jump, probes, task_output, watch
from ccstatus.commands import CommandError, _lookup, _table
from ccstatus.model import text
from ccstatus.model.schema import EndedTask, Session, Task
from ccstatus.task_output.status import Progress

if TYPE_CHECKING:
    from ccstatus.model.schema import Settings

_USUAL_LINES = 10
_INTERVAL_MS = 250
_LAST_STEPS_MS = 1000  # an agent's answer reaches its transcript after the news of its end


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", default="", metavar="TASK", help="its id or the start of it")
    parser.add_argument(
        "-n",
        "--lines",
        type=_count,
        default=_USUAL_LINES,
        metavar="N",
        help="how many (default: %(default)s)",
    )
    parser.add_argument("-f", "--follow", action="store_true", help="go on until it ends, and say how")


def run(given: argparse.Namespace) -> int:
    result = _lookup.caught_up_result()
    found = result["snapshot"]["sessions"]
    if result["snapshot"]["catching_up"]:
        _say(_table.CATCHING_UP)
    ended = _lookup.ended_task(found, given.task)
    session, task = ended or _lookup.task(found, given.task)
    if session["host"]:
        print(_remote_command(session, task, result["settings"], given))
        return 0
    reader, printer = task_output.reader(task), _Printer()
    try:
        printer.show(reader, task, given.lines)
        if given.lines and not printer.has_printed:
            _say(task_output.why_empty(task))
        ending = _how_it_ended(ended[1]) if ended else ""
        if given.follow and not ended:
            ending = _follow(Progress(session, task, probes.now_ms()), reader, printer)
    finally:
        printer.end_line()
    if ending:
        _say(ending)
    return 0


def _how_it_ended(task: EndedTask) -> str:
    ago = _table.duration(probes.now_ms() - task["ended_at"])
    return f"{task['kind']} {task['id']} {task['status']} {ago} ago"


def _follow(progress: Progress, reader: task_output.Reader, printer: _Printer) -> str:
    """Returns how the task ended, or nothing if our reader left first."""
    while not progress.ending:
        if watch.reader_leaves(_INTERVAL_MS):
            return ""
        progress.update(collect.result()["snapshot"], probes.now_ms())
        printer.show(reader, progress.task)  # after the update, so that the last words are not missed
    task = progress.task
    if task["transcript"] and not watch.reader_leaves(_LAST_STEPS_MS):
        printer.show(reader, task)
    lasted = _table.duration(progress.alive_at - task["started_at"])
    return f"{task['kind']} {task['id']} {progress.ending} after {lasted}"


class _Printer:
    """Prints lines, and keeps an unfinished one up to date."""

    def __init__(self) -> None:
        self.has_printed = False
        self._open_line = ""

    def show(self, reader: task_output.Reader, task: Task, last: int | None = None) -> None:
        try:
            for line in reader.read(task, last):
                self._write(line, "\n")
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(task_output.why_unreadable(error)) from None
        if reader.unfinished:
            self._write(reader.unfinished, "")
        sys.stdout.flush()

    def end_line(self) -> None:
        if self._open_line:
            print(flush=True)

    def _write(self, line: str, end: str) -> None:
        if line.startswith(self._open_line):
            print(line.removeprefix(self._open_line), end=end)
        else:
            print(self._fresh_start() + line, end=end)
        self.has_printed, self._open_line = True, "" if end else line

    def _fresh_start(self) -> str:
        """A terminal has a progress bar redrawn in place. A pipe gets a line for each state."""
        cells = text.width(self._open_line.expandtabs())
        fits = sys.stdout.isatty() and cells <= shutil.get_terminal_size().columns
        return f"\r{' ' * cells}\r" if fits else "\n"


def _remote_command(session: Session, task: Task, settings: Settings, given: argparse.Namespace) -> str:
    options = ["-n", str(given.lines)] * (given.lines != _USUAL_LINES) + ["-f"] * given.follow
    try:
        return jump.remote_command(session, settings, "tail", *options, task["id"])
    except jump.CannotJump as reason:
        raise CommandError(f"the task runs on {session['host']}, and {reason}") from None


def _count(typed: str) -> int:
    if not typed.isdecimal():
        raise argparse.ArgumentTypeError(f"{typed!r} is not a number of lines")
    return min(int(typed), sys.maxsize - 1)


def _say(message: str) -> None:
    print(f"ccstatus tail: {message}", file=sys.stderr)
