"""Prints the end of a task's or a leftover's output, or a subagent's last steps.

examples:
  ccstatus tail            the only task that runs
  ccstatus tail build      by a word of its description or command
  ccstatus tail -f b90f    follow one; `ccstatus list` shows the ids
  ccstatus tail 4242       what was left running, by its pid
"""

import argparse
import contextlib
import shutil
import sys

from ccstatus import collect, probes, task_output, watch
from ccstatus.commands import CommandError, _lookup, _table
from ccstatus.jump import hints
from ccstatus.model import text
from ccstatus.model.schema import Session, Settings, Snapshot, Task
from ccstatus.task_output import Progress, leftovers

_LINES = 10
_INTERVAL_MS = 250
_LAST_STEPS_MS = 1000  # an agent's answer reaches its transcript after the news of its end


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = "any part of its description, its command or its session's name; or the start of its id"
    parser.add_argument("task", nargs="?", default="", metavar="TASK", help=names)
    parser.add_argument("-n", "--lines", type=_count, default=_LINES, metavar="N", help=f"default: {_LINES}")
    parser.add_argument("-f", "--follow", action="store_true", help="go on until it ends, and say how")


def run(given: argparse.Namespace) -> int:
    result = _lookup.result(with_tasks=True)
    if result["snapshot"]["catching_up"]:
        _say(_table.CATCHING_UP)
    session, task = _find(result["snapshot"], given.task)
    ended = next((each for each in session["ended_tasks"] if each is task), None)
    if session["host"]:
        print(_remote_command(session, task, result["settings"], given))
        return 0
    printer = _Printer(task_output.reader(task))
    outcome = ""
    try:
        printer.show(task, given.lines)
        if given.lines and not printer.has_printed:
            _say(task_output.why_empty(task))
        if ended:
            outcome = f"{ended['status']} {_table.duration(probes.now_ms() - ended['ended_at'])} ago"
        elif given.follow:
            outcome = _follow(Progress(session, task, probes.now_ms()), printer)
    finally:
        printer.end_line()
    if outcome:
        _say(f"{task['kind']} {task['id']} {outcome}")
    return 0


def _find(snapshot: Snapshot, wanted: str) -> _lookup.OwnedTask:
    """Finds a task or a leftover. A task that fits wins, unless the leftover's pid is given."""
    left = snapshot["leftovers"]
    if wanted not in (str(each["pid"]) for each in left):
        with contextlib.suppress(CommandError):
            return _lookup.task(snapshot["sessions"], wanted)
    usages = leftovers.usages(left)
    stand_ins = [leftovers.as_session(each, usages.get(each["key"])) for each in left]
    return _lookup.task([*snapshot["sessions"], *stand_ins], wanted)


def _follow(progress: Progress, printer: "_Printer") -> str:
    """Prints output until the task ends. Returns how it ended, or nothing if stdout was closed first."""
    while not progress.outcome:
        if watch.reader_leaves(_INTERVAL_MS):
            return ""
        progress.update(collect.result()["snapshot"], probes.now_ms())
        printer.show(progress.task)  # after the update, so that the last words are not missed
    task = progress.task
    if task["transcript"] and not watch.reader_leaves(_LAST_STEPS_MS):
        printer.show(task)
    return f"{progress.outcome} after {_table.duration(progress.alive_at - task['started_at'])}"


class _Printer:
    """Prints lines, and keeps an unfinished one up to date."""

    def __init__(self, reader: task_output.Reader) -> None:
        self._reader = reader
        self.has_printed = False
        self._open_line = ""

    def show(self, task: Task, last: int | None = None) -> None:
        try:
            for line in self._reader.read(task, last):
                self._write(line, "\n")
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(task_output.why_unreadable(error)) from None
        if self._reader.unfinished:
            self._write(self._reader.unfinished, "")
        sys.stdout.flush()

    def end_line(self) -> None:
        if self._open_line:
            print(flush=True)

    def _write(self, line: str, end: str) -> None:
        if line.startswith(self._open_line):
            print(line.removeprefix(self._open_line), end=end)
        else:
            print(self._fresh_start() + line, end=end)
        self.has_printed = True
        self._open_line = "" if end else line

    def _fresh_start(self) -> str:
        """What to print before a line that replaces the open one: a terminal erases it, a pipe keeps it."""
        cells = text.width(self._open_line.expandtabs())
        fits = sys.stdout.isatty() and cells <= shutil.get_terminal_size().columns
        return f"\r{' ' * cells}\r" if fits else "\n"


def _remote_command(session: Session, task: Task, settings: Settings, given: argparse.Namespace) -> str:
    options = [] if given.lines == _LINES else ["-n", str(given.lines)]
    if given.follow:
        options.append("-f")
    try:
        return hints.remote_command(session, settings, "tail", *options, task["id"])
    except hints.CannotJump as reason:
        raise CommandError(f"the task runs on {session['host']}, and {reason}") from None


def _count(typed: str) -> int:
    if not typed.isdecimal():
        raise argparse.ArgumentTypeError(f"{typed!r} is not a number of lines")
    return min(int(typed), sys.maxsize - 1)


def _say(message: str) -> None:
    print(f"ccstatus tail: {message}", file=sys.stderr)
