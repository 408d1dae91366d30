"""The panel's layout and keys, and the loop that keeps it up to date."""

import asyncio
import os
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, Static

from ccstatus import collect, jump, probes
from ccstatus.commands import _table
from ccstatus.commands.panel.background import in_thread
from ccstatus.commands.panel.session_list import NUMBERED, SessionList
from ccstatus.commands.panel.task_view import TaskView
from ccstatus.model import text
from ccstatus.model.schema import Pane, Session
from ccstatus.render import theme
from ccstatus.system import process, programs, tmux
from ccstatus.task_output.status import Progress

_INTERVAL_SECONDS = 1
_LONGEST_LIST = 1 << 30


class Panel(App[None]):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS_PATH = "panel.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", f"page(-{_LONGEST_LIST})"),
        Binding("end", f"page({_LONGEST_LIST})"),
        Binding("enter", "jump", "jump", key_display="Enter/1-9"),
        *(Binding(str(number), f"jump_to({number})") for number in range(1, NUMBERED + 1)),
        Binding("space", "toggle_task", "output", key_display="Space"),
        Binding("right,l", "open_task"),
        Binding("left,h", "close_task"),
        Binding("i", "toggle_idle", "idle"),
        Binding("q,escape,ctrl+c", "quit", "close"),
    ]

    def __init__(self) -> None:
        super().__init__(ansi_color=True)  # the terminal's own colours, whether dark or light
        self._result: collect.Result | None = None
        self._with_idle = False
        self._message = ""  # from the last jump
        self._opened: TaskView | None = None
        self._summary = Static("Reading sessions", id="summary")
        self._list = SessionList()
        self._notes = Static(id="notes")

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._list, self._notes, Footer())

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())
        self.run_worker(self._find_current_pane())

    async def on_option_list_option_selected(self) -> None:
        self._list.move(0)
        if self._list.selected and self._list.selected.task:
            await self.action_toggle_task()
        else:
            self.action_jump()

    def action_move(self, steps: int) -> None:
        self._list.move(steps)
        if self._message:
            self._message = ""
            self._draw()

    def action_page(self, pages: int) -> None:
        if self._opened:
            output = self._opened.output
            output.scroll_relative(y=pages * output.size.height, animate=False, immediate=True)
        else:
            self._list.move(pages * self._list.size.height)

    def action_jump(self) -> None:
        if self._list.selected:
            self.run_worker(self._jump(self._list.selected.session))

    def action_jump_to(self, number: int) -> None:
        if number <= len(numbered := self._list.numbered()):
            self.run_worker(self._jump(numbered[number - 1]))

    async def action_toggle_task(self) -> None:
        row = self._list.selected
        opened = self._opened
        is_another = row and row.task and opened and not opened.progress.follows(row.session, row.task)
        if opened and not is_another:
            await self.action_close_task()
        else:
            await self.action_open_task()

    async def action_open_task(self) -> None:
        if (row := self._list.selected) and row.is_heading and row.session["tasks"]:
            self._list.move(1)  # to the session's first task
        row = self._list.selected
        if self._result and row and row.task:
            await self.action_close_task()
            self._opened = TaskView(
                Progress(row.session, row.task, probes.now_ms()), self._result["settings"]
            )
            await self.mount(self._opened, after=self._list)

    async def action_close_task(self) -> None:
        closing, self._opened = self._opened, None
        if closing:
            await closing.remove()

    def action_toggle_idle(self) -> None:
        self._with_idle = not self._with_idle
        self._draw()

    async def _keep_current(self) -> None:
        while True:
            self._result = await in_thread(collect.result)
            self._draw()
            await asyncio.sleep(0 if self._result["snapshot"]["catching_up"] else _INTERVAL_SECONDS)

    async def _find_current_pane(self) -> None:
        self._list.current_pane = await in_thread(_current_pane)
        self._draw()

    async def _jump(self, session: Session) -> None:
        """Closes the panel, unless there is something to read."""
        try:
            self._message = await in_thread(lambda: jump.go_to(session))
        except jump.CannotJump as reason:
            self._message = str(reason)
        if self._message:
            self._draw()
        else:
            self.exit()

    def _draw(self) -> None:
        if not self._result:
            return
        snapshot = self._result["snapshot"]
        settings = self._result["settings"]
        now = probes.now_ms()
        icons = theme.ICONS[settings["icons"]]
        table = _table.Table(snapshot, icons, now, with_idle=self._with_idle)
        idle = f"  ({table.hidden} idle)" if table.hidden else ""
        self._summary.update(Text.assemble((_table.summary(snapshot), "bold"), (idle, "dim")))
        self._list.show(table, settings)
        notes = [*map(text.clean, self._message.splitlines())]
        notes += [f"{icons['problem']} {warning}" for warning in _table.warnings(snapshot)]
        self._notes.display = bool(notes)
        self._notes.update(Text("\n".join(notes)))
        if self._opened:
            self._opened.update(self._result, now)


def _current_pane() -> Pane | None:
    """The active pane of our tmux session. A popup has $TMUX, but no pane of its own."""
    variable = os.environ.get("TMUX", "")
    socket = process.tmux_socket(variable)
    session_number = variable.rpartition(",")[2]
    if not session_number.isdecimal():
        return None
    try:
        pane_id = tmux.run(socket, ["display-message", "-p", "-t", f"${session_number}:", "#{pane_id}"])
    except programs.Failed:
        return None
    return {"socket": socket, "id": pane_id.strip()}
