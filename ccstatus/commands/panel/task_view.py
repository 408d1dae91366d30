"""An opened task: its status, duration and details above the end of its output."""

import asyncio
import time
from collections import deque

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Log, Static

from ccstatus import task_output
from ccstatus.commands import _table
from ccstatus.jump import hints
from ccstatus.model import sessions
from ccstatus.model.schema import Result, Settings
from ccstatus.render import theme, words
from ccstatus.task_output import Progress

_KEPT_LINES = 1000
_INTERVAL_SECONDS = 1


class TaskView(Vertical):
    def __init__(self, progress: Progress, settings: Settings) -> None:
        super().__init__()
        self.progress = progress
        self._settings = settings
        self._details = Static(id="details")
        self._note = Static()
        self._note.display = False
        self.output = Log()
        self.output.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self._details, self._note, self.output)

    def on_mount(self) -> None:
        self.watch(self.output, "scroll_y", self._describe)
        self.run_worker(self._follow())

    def update(self, result: Result, now: int) -> None:
        self.progress.update(result["snapshot"], now)
        self._settings = result["settings"]
        self._describe()

    def _describe(self) -> None:
        session, task = self.progress.session, self.progress.task
        if self._settings["hide_labels"]:  # snapshots do not renew a leftover's words, or an ended task's
            task = {**task, "description": task["kind"], "command": None}
        status = self.progress.outcome
        lasted = self.progress.alive_at - task["started_at"]
        self.border_title = Text(f" {task['description']} ")
        facts = words.joined(
            f" {'after' if status else 'for'} {_table.duration(lasted)}",
            words.joined(task["kind"], task["id"]),
            sessions.shown_name(session, "name"),
            time.strftime("started %H:%M:%S", time.localtime(task["started_at"] / 1000)),
            by=f" {theme.ICONS[self._settings['icons']]['separator']} ",
        )
        what = f"$ {task['command']}" if task["command"] else task["agent_type"] or ""
        second = (what, "dim") if self.output.is_vertical_scroll_end else (" paused: End follows ", "reverse")
        self._details.update(Text.assemble((status or "running", "bold"), facts, "\n", second))

    async def _follow(self) -> None:
        reader = task_output.reader(self.progress.task)
        lines: deque[str] = deque(maxlen=_KEPT_LINES)
        while True:
            if note := self._why_not_shown():
                self._show([])
            else:
                try:
                    lines += await asyncio.to_thread(lambda: [*reader.read(self.progress.task, _KEPT_LINES)])
                    note = "" if lines or reader.unfinished else task_output.why_empty(self.progress.task)
                except OSError as error:
                    note = task_output.why_unreadable(error)
                if self.output.is_vertical_scroll_end:  # what the person has scrolled back to holds still
                    self._show([*lines, *filter(None, [reader.unfinished])])
            self._note.display = bool(note)
            self._note.update(Text(note))
            await asyncio.sleep(_INTERVAL_SECONDS)

    def _show(self, lines: list[str]) -> None:
        lines = [line or " " for line in lines]  # Log would drop an empty one
        if lines != self.output.lines:
            self.output.clear().write_lines(lines).anchor()  # at the end, until the person scrolls back

    def _why_not_shown(self) -> str:
        session, task = self.progress.session, self.progress.task
        if session["host"]:
            try:
                command = hints.remote_command(session, self._settings, "tail", "-f", task["id"])
            except hints.CannotJump as reason:
                return f"it runs on {session['host']}, and {reason}"
            return f"it runs on {session['host']}. For its output, run:\n{command}"
        if self._settings["hide_labels"]:
            return "hide_labels is set; `ccstatus tail` prints the output"
        return ""
