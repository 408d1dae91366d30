"""An opened task: its status, duration and details above the end of its output."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from ccstatus import jump, task_output
from ccstatus.commands import _table
from ccstatus.commands.panel.background import in_thread
from ccstatus.commands.panel.lines import Lines
from ccstatus.model import sessions, text
from ccstatus.render import theme, words
from ccstatus.task_output.status import Progress

if TYPE_CHECKING:
    from ccstatus.collect import Result
    from ccstatus.model.schema import Settings

_KEPT_LINES = 1000
_INTERVAL_SECONDS = 1


class Output(Lines):
    """Stays at its last line until the person scrolls back."""

    def __init__(self, ellipsis: str) -> None:
        super().__init__()
        self.is_following = True
        self._ellipsis = ellipsis
        self._lines: list[str] = []

    def show(self, lines: list[str]) -> None:
        self._lines = lines
        self.redraw(len(lines))
        self.scroll_end(animate=False, immediate=True)

    def on_resize(self) -> None:
        if self.is_following:
            self.scroll_end(animate=False)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.is_following = self.is_vertical_scroll_end

    def segments(self, index: int, cells: int) -> list[Segment]:
        return [Segment(text.shorten(self._lines[index].expandtabs(), cells, self._ellipsis), Style())]


class TaskView(Vertical):
    DEFAULT_CSS = """
    TaskView {
        height: 13;
        max-height: 80%;
        border-top: solid ansi_bright_black;
        border-title-color: ansi_default;
        border-title-style: bold;
        padding-left: 2;
    }
    TaskView #details { height: 2; text-wrap: nowrap; text-overflow: ellipsis; }
    TaskView Output { height: 1fr; }
    """

    def __init__(self, progress: Progress, settings: Settings) -> None:
        super().__init__()
        self.progress, self._settings = progress, settings
        self._icons = theme.ICONS[settings["icons"]]
        self._details = Static(id="details")
        self._note = Static()
        self._note.display = False
        self.output = Output(self._icons["ellipsis"])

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
        status, lasted = self.progress.ending, self.progress.alive_at - task["started_at"]
        self.border_title = Text(f" {task['description']} ")
        facts = words.joined(
            f" {'after' if status else 'for'} {_table.duration(lasted)}",
            words.joined(task["kind"], task["id"]),
            sessions.full_name(session),
            time.strftime("started %H:%M:%S", time.localtime(task["started_at"] / 1000)),
            by=f" {self._icons['separator']} ",
        )
        what = f"$ {task['command']}" if task["command"] else task["agent_type"] or ""
        second = (what, "dim") if self.output.is_following else (" paused: End follows ", "reverse")
        self._details.update(Text.assemble((status or "running", "bold"), facts, "\n", second))

    async def _follow(self) -> None:
        reader = task_output.reader(self.progress.task)
        lines: deque[str] = deque(maxlen=_KEPT_LINES)
        while True:
            if note := self._why_not_shown():
                self.output.show([])
            else:
                try:
                    lines += await in_thread(lambda: list(reader.read(self.progress.task, _KEPT_LINES)))
                    note = "" if lines or reader.unfinished else task_output.why_empty(self.progress.task)
                except OSError as error:
                    note = task_output.why_unreadable(error)
                if self.output.is_following:  # what the person has scrolled back to holds still
                    self.output.show([*lines, *filter(None, [reader.unfinished])])
            self._note.display = bool(note)
            self._note.update(Text(note))
            await asyncio.sleep(_INTERVAL_SECONDS)

    def _why_not_shown(self) -> str:
        session, task = self.progress.session, self.progress.task
        if session["host"]:
            try:
                command = jump.remote_command(session, self._settings, "tail", "-f", task["id"])
            except jump.CannotJump as reason:
                return f"it runs on {session['host']}, and {reason}"
            return f"it runs on {session['host']}. For its output, run:\n{command}"
        return "hide_labels is set; `ccstatus tail` prints the output" * self._settings["hide_labels"]
