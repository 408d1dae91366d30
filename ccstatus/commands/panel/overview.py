"""The panel's layout, and looking around in it: moving, filtering and opening a task."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer, Input

from ccstatus import probes
from ccstatus.commands import _table
from ccstatus.commands.panel.feed import Feed
from ccstatus.commands.panel.handover import Handover
from ccstatus.commands.panel.preview import Label, Preview
from ccstatus.commands.panel.screen_view import pane_of
from ccstatus.commands.panel.session_list import SessionList, matches
from ccstatus.commands.panel.task_view import TaskView
from ccstatus.model import attention, text
from ccstatus.render import theme
from ccstatus.task_output import Progress, leftovers
from ccstatus.task_output.activity import Activity

_ROWS_OF_A_DIALOG = 20  # with fewer for its screen, a hand-over hides the list


class Overview(Screen[None]):
    """The list, and below it the selected session or task. During a `handover`, that one's session."""

    def __init__(self) -> None:
        super().__init__()
        self.feed = Feed(self.draw)
        self.handover: Handover | None = None
        self._filter = Input(compact=True, select_on_focus=False)
        self.list = SessionList()
        self.preview = Preview()
        self._with_idle = False
        self._message = ""
        self._task_view: TaskView | None = None
        self._summary = Label("Reading sessions", id="summary", classes="line")
        self._notes = Label(id="notes")
        self._banner = Label(id="banner", classes="line")

    @property
    def is_filtering(self) -> bool:
        """Whether keys are the filter's text. Its `has_focus` is set too late for keys that come at once."""
        return self.focused is self._filter

    def compose(self) -> ComposeResult:
        yield from (self._summary, self.list, self.preview, self._notes, self._banner, Footer(compact=True))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.app.check_action(action, parameters)

    def on_screen_view_changed(self) -> None:
        self._draw_preview()

    # Moving and filtering

    async def action_move(self, steps: int) -> None:
        self.list.move(steps)
        await self._show_selected()

    async def action_page(self, pages: int) -> None:
        if self._task_view and self.has_class("-task-open"):
            output = self._task_view.output
            output.scroll_relative(y=pages * output.size.height, animate=False, immediate=True)
        else:
            await self.action_move(pages * self.list.size.height)

    def action_scroll_preview(self, steps: int) -> None:
        view = self._task_view.output if self._task_view else self.preview.view
        view.scroll_relative(y=steps * max(1, view.size.height // 2), animate=False, immediate=True)

    def action_toggle_idle(self) -> None:
        self._with_idle = not self._with_idle
        self.draw()

    async def action_filter(self) -> None:
        if not self._filter.is_attached:
            await self.mount(Horizontal(Label("Filter: "), self._filter, id="filter"), before=self.list)
        self.add_class("-filtered")
        self.set_focus(self._filter)
        self.show_banner("Type to filter. Enter keeps the filter, and Esc clears it.")

    async def on_input_changed(self) -> None:
        self.set_class(bool(self._filter.value) or self.is_filtering, "-filtered")  # Enter may overtake text
        await self._show_selected()

    def action_escape(self) -> None:
        if self.has_class("-filtered"):
            self._filter.clear()
            self.leave_filter()
        else:
            self.app.exit()

    def leave_filter(self) -> None:
        self.set_focus(None)
        self.set_class(bool(self._filter.value), "-filtered")
        self.show_banner("")

    # Tasks

    async def action_toggle_task(self) -> None:
        row = self.list.selected
        is_another = row and row.task and not self._shows_task(row)
        if self.has_class("-task-open") and not is_another:
            await self.action_close_task()
        else:
            await self.action_open_task()

    async def action_open_task(self) -> None:
        self.list.move_to_first_task()
        await self._show_selected()
        self.set_class(bool(self._task_view), "-task-open")

    async def action_close_task(self) -> None:
        closing, self._task_view = self._task_view, None
        self.remove_class("-task-open")
        if closing:
            await closing.remove()
        self.draw()

    def _shows_task(self, row: _table.Row) -> bool:
        return bool(row.task and self._task_view and self._task_view.progress.follows(row.session, row.task))

    async def _show_selected(self) -> None:
        """Shows the selected row below the list, in place of a task that may have ended meanwhile."""
        row = self.list.selected
        if not (row and self._shows_task(row)):
            await self.action_close_task()
            if self.feed.result and row and row.task:
                progress = Progress(row.session, row.task, probes.now_ms())
                self._task_view = TaskView(progress, self.feed.result["settings"])
                await self.mount(self._task_view, after=self.list)
        self.say("")

    # Drawing

    def say(self, message: str) -> None:
        """Shows what came of the last key, until the selection moves."""
        self._message = message
        self.draw()

    def show_banner(self, words: str, *, has_keyboard: bool = False) -> None:
        """Says who has the keyboard, in place of the panel's keys. Without words, those are back."""
        self._banner.show(Text(f" {words}"))
        self.set_class(bool(words), "-has-banner")
        self.set_class(has_keyboard, "-handed-over")

    def draw(self) -> None:
        if not (result := self.feed.result):
            return
        snapshot, settings = result["snapshot"], result["settings"]
        icons = theme.ICONS[settings["icons"]]
        wanted = self._filter.value.strip()
        everyone = attention.everyone(snapshot)
        listed = self.list.places.arrange(everyone, with_idle=self._with_idle, wanted=wanted)
        usages = self.feed.usages
        left = [
            each
            for each in snapshot["leftovers"]
            # One of this machine waits for its usage, which names the file of its output.
            if (each["host"] or each["key"] in usages) and matches(leftovers.as_session(each, None), wanted)
        ]
        table = _table.Table(listed, self.feed.activities, left, usages, icons)
        self.list.show(table, settings)
        self.set_class(not any(map(pane_of, listed)), "-no-screens")
        hidden = len(everyone) - len(listed)
        aside = f"  ({hidden} {'filtered out' if wanted else 'idle'})" if hidden else ""
        self._summary.show(Text.assemble((_table.summary(snapshot, icons), "bold"), (aside, "dim")))
        notes = [*map(text.clean, self._message.splitlines())]
        notes += [f"{icons['problem']} {warning}" for warning in _table.warnings(snapshot)]
        self._notes.display = bool(notes) and not self.handover
        self._notes.show(Text("\n".join(notes)))
        if self._task_view:
            self._task_view.update(result, probes.now_ms())
        self._draw_preview()

    def _draw_preview(self) -> None:
        handover, view = self.handover, self.preview.view
        session = handover.session if handover else self.list.selected_session
        self.preview.display = bool(session) and not self._task_view
        if not (self.feed.result and session and self.preview.display):
            view.follow(None)
            return
        doing = self.feed.activities.get((session["key"], ""), Activity())
        stage = handover.stage if handover else ""
        self.preview.show(session, self.feed.result["settings"], doing, probes.now_ms(), stage)
        if not handover:
            self.remove_class("-screen-only")
        elif any(view.hidden_rows) and (handover.has_paged or view.size.height < _ROWS_OF_A_DIALOG):
            self.add_class("-screen-only")
