"""The panel's layout and keys, and the loops that keep it up to date."""

import asyncio
import contextlib
import functools
import os
import threading
from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer, Input

from ccstatus import collect, jump, probes
from ccstatus.commands import _table
from ccstatus.commands.panel import attach
from ccstatus.commands.panel.background import in_thread
from ccstatus.commands.panel.handover import Handover, WaitEnded
from ccstatus.commands.panel.keyboard import TAKE_BACK, Keyboard, TakenBack
from ccstatus.commands.panel.places import NUMBERED, Places
from ccstatus.commands.panel.preview import Label, Preview
from ccstatus.commands.panel.session_list import SessionList
from ccstatus.commands.panel.task_view import TaskView
from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Pane, Session, Snapshot
from ccstatus.render import theme, words
from ccstatus.store import marks
from ccstatus.system import process, programs, tmux
from ccstatus.task_output import activity
from ccstatus.task_output.status import Progress

_INTERVAL_SECONDS = 1
_ACTIVITY_SECONDS = 2
_CLOSING_TENTHS = 30
_ROWS_OF_A_DIALOG = 20  # with fewer for its screen, a hand-over hides the list
_LONGEST_LIST = 1 << 30
_WHILE_FILTERING = ("move", "enter", "escape", "quit", "take_back")


def _key(keys: str, action: str, hint: str = "", shown_as: str | None = None) -> Binding:
    """A binding that acts before the next key is looked at, however fast that one follows."""
    return Binding(keys, action, hint, show=bool(hint), key_display=shown_as, priority=True)


class Panel(App[None]):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None
    CSS_PATH = "panel.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        _key("up,k", "move(-1)"),
        _key("down,j", "move(1)"),
        _key("pageup", "page(-1)"),
        _key("pagedown", "page(1)"),
        _key("home", f"page(-{_LONGEST_LIST})"),
        _key("end", f"page({_LONGEST_LIST})"),
        _key("shift+up,K", "scroll_preview(-1)"),
        _key("shift+down,J", "scroll_preview(1)"),
        _key("a", "hand_over", "answer"),
        _key("ctrl+q", "take_back"),
        _key("enter", "enter", "jump", "Enter"),
        *(_key(str(number), f"jump_to({number})") for number in range(1, NUMBERED + 1)),
        _key("space", "toggle_task", "task", "Space"),
        _key("right,l", "open_task"),
        _key("left,h", "close_task"),
        _key("s", "snooze", "snooze"),
        _key("m", "mark_seen", "seen"),
        _key("slash", "filter", "filter"),
        _key("i", "toggle_idle", "idle"),
        _key("q", "quit", "close"),
        _key("ctrl+c", "quit"),
        _key("escape", "escape"),
    ]

    def __init__(self) -> None:
        super().__init__(driver_class=Keyboard, ansi_color=True)
        self.theme = "ansi-dark"  # the terminal's own colours, also where those are light
        self._result: collect.Result | None = None
        self._reading = threading.Lock()
        self._activities: activity.Activities = {}
        self._places = Places()
        self._with_idle = False
        self._message = ""  # about the last key
        self._handover: Handover | None = None
        self._answered: set[str] = set()  # session keys
        self._task_view: TaskView | None = None
        self._summary = Label("Reading sessions", id="summary", classes="line")
        self._filter = Input(compact=True, select_on_focus=False)
        self._list = SessionList()
        self._preview = Preview()
        self._notes = Label(id="notes")
        self._banner = Label(id="banner", classes="line")

    @property
    def _keyboard(self) -> Keyboard:
        assert isinstance(self._driver, Keyboard)
        return self._driver

    def compose(self) -> ComposeResult:
        yield from (self._summary, self._list, self._preview, self._notes, self._banner, Footer(compact=True))

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())
        self.run_worker(self._find_current_pane())

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def on_screen_view_changed(self) -> None:
        self._draw_preview()

    async def on_input_changed(self) -> None:
        await self._show_selected()

    async def on_option_list_option_selected(self) -> None:
        self._leave_filter()
        self._list.move(0)
        if self._list.selected and self._list.selected.task:
            await self.action_toggle_task()
        else:
            self._go_to_selected()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._keyboard.is_captured:
            return action == "take_back"  # Textual may still hold keys that were typed ahead
        return not self._filter.has_focus or action in _WHILE_FILTERING

    # Moving about

    async def action_move(self, steps: int) -> None:
        self._list.move(steps)
        await self._show_selected()

    async def action_page(self, pages: int) -> None:
        if self._task_view and self.has_class("-task-open"):
            output = self._task_view.output
            output.scroll_relative(y=pages * output.size.height, animate=False, immediate=True)
        else:
            await self.action_move(pages * self._list.size.height)

    def action_scroll_preview(self, steps: int) -> None:
        view = self._task_view.output if self._task_view else self._preview.view
        view.scroll_relative(y=steps * max(1, view.size.height // 2), animate=False, immediate=True)

    def action_toggle_idle(self) -> None:
        self._with_idle = not self._with_idle
        self._draw()

    async def action_filter(self) -> None:
        if not self._filter.is_attached:
            await self.mount(Horizontal(Label("Filter: "), self._filter, id="filter"), before=self._list)
        self.add_class("-filtered")
        self.screen.set_focus(self._filter)
        self._show_banner("Type to filter. Enter keeps the filter, and Esc clears it.")

    def action_escape(self) -> None:
        if self.has_class("-filtered"):
            self._filter.clear()
            self._leave_filter()
        else:
            self.exit()

    def action_enter(self) -> None:
        if self._filter.has_focus:
            self._leave_filter()
        else:
            self._go_to_selected()

    def _leave_filter(self) -> None:
        self.screen.set_focus(None)
        self.set_class(bool(self._filter.value), "-filtered")
        self._show_banner("")

    # Tasks

    async def action_toggle_task(self) -> None:
        row = self._list.selected
        is_another = row and row.task and not self._shows_task(row)
        if self.has_class("-task-open") and not is_another:
            await self.action_close_task()
        else:
            await self.action_open_task()

    async def action_open_task(self) -> None:
        self._list.move_to_first_task()
        await self._show_selected()
        self.set_class(bool(self._task_view), "-task-open")

    async def action_close_task(self) -> None:
        closing, self._task_view = self._task_view, None
        self.remove_class("-task-open")
        if closing:
            await closing.remove()
        self._draw()

    def _shows_task(self, row: _table.Row) -> bool:
        return bool(row.task and self._task_view and self._task_view.progress.follows(row.session, row.task))

    async def _show_selected(self) -> None:
        """Shows the selected row below the list, in place of a task that may have ended meanwhile."""
        row = self._list.selected
        self._message = ""
        if not (row and self._shows_task(row)):
            await self.action_close_task()
            if self._result and row and row.task:
                progress = Progress(row.session, row.task, probes.now_ms())
                self._task_view = TaskView(progress, self._result["settings"])
                await self.mount(self._task_view, after=self._list)
        self._draw()

    # Acting on a session

    def action_jump_to(self, number: int) -> None:
        if session := self._list.numbered(number):
            self._go_to(session)

    async def action_snooze(self) -> None:
        if row := self._list.selected:
            now = probes.now_ms()
            until = now if row.session["snoozed_until"] else now + marks.PLAIN_SNOOZE_MS
            outcome = f"is snoozed until {words.clock(until, now)}" if until > now else "is not snoozed"
            await self._record(
                row.session, lambda: marks.snooze(row.session, until, ends_with_alert=True), outcome
            )

    async def action_mark_seen(self) -> None:
        if row := self._list.selected:
            is_blocked = row.session["state"] == "blocked"
            outcome = "still waits for an answer; s snoozes it" if is_blocked else "is marked as seen"
            await self._record(row.session, lambda: marks.dismiss(row.session), outcome)

    async def _record(self, session: Session, write: Callable[[], None], outcome: str) -> None:
        try:
            await in_thread(write)
            self._message = f"{sessions.shown_name(session)} {outcome}."
        except OSError as error:
            self._message = f"cannot write {error.filename}: {error.strerror}"
        await self._refresh()

    def _go_to_selected(self) -> None:
        if self._list.selected:
            self._go_to(self._list.selected.session)

    def _go_to(self, session: Session) -> None:
        if attach.is_possible(session):
            self._attach_to(session)
        else:
            self.run_worker(self._jump(session))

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

    def _attach_to(self, session: Session) -> None:
        async def attached() -> None:
            with contextlib.suppress(TakenBack):
                await self._keyboard.drop_until_pause()
                with self.suspend():
                    self._message = attach.run(session)
            self._take_keyboard()
            await self._refresh()

        self._keyboard.capture()
        self._show_banner(f"Opening {sessions.shown_name(session)} with claude attach. ctrl-z comes back.")
        self.run_worker(attached())

    # The hand-over

    async def action_hand_over(self) -> None:
        if not self._list.selected:
            return
        session = self._list.selected.session
        if attach.is_possible(session):
            self._attach_to(session)
        elif not sessions.local_pane(session):
            self._message = f"No keys go to {sessions.shown_name(session)}: it has no tmux pane here."
            self._draw()
        else:
            self._keyboard.capture()
            self._handover = Handover(session, self._preview.view, self._keyboard, self._read)
            self._message = ""
            await self.action_close_task()
            self.run_worker(self._run_handover(self._handover))

    def action_take_back(self) -> None:
        if self._keyboard.is_captured:
            self._keyboard.press(TAKE_BACK)

    async def _run_handover(self, handover: Handover) -> None:
        def on_stage() -> None:
            self._show_banner(handover.banner(), has_keyboard=handover.stage == "passing")
            self._draw()
            if handover.stage == "passing" and attention.has_unseen_news(handover.session):
                with contextlib.suppress(OSError):  # as for a jump, a read-only home is no obstacle
                    marks.see(handover.session)

        on_stage()
        await handover.run(on_stage)
        await self._read()
        self._handover = None
        self._message = str(handover.ended or "")
        self._take_keyboard()
        self._draw()
        if isinstance(handover.ended, WaitEnded):
            if handover.was_answered:
                self._answered.add(handover.session["key"])
            if not self._select_next() and handover.was_answered and _is_in_popup():
                await self._close_soon()

    def _take_keyboard(self) -> None:
        self._keyboard.release()
        self._show_banner("")
        self.refresh_bindings()

    def _select_next(self) -> bool:
        """Selects who needs you most, if anyone does. One that has finished after an answer does not."""
        waiting = [
            session
            for session in self._list.sessions
            if attention.needs_you(session)
            and not (session["key"] in self._answered and session["need"] == "done")
        ]
        if waiting:
            self._list.select(attention.in_order(waiting)[0])
            self._draw()
        return bool(waiting)

    async def _close_soon(self) -> None:
        """Closes after a moment, unless a key is pressed or someone needs you by then."""
        last_key_at = self._keyboard.last_key_at
        self._show_banner("That was the last one. Closing; any key keeps the panel open.")
        for _ in range(_CLOSING_TENTHS):
            await asyncio.sleep(0.1)
            if self._keyboard.is_captured or self._filter.has_focus:
                return  # they have put up a banner of their own
            if self._keyboard.last_key_at != last_key_at or self._select_next():
                self._show_banner("")
                return
        self.exit()

    # Reading and drawing

    async def _read(self) -> Snapshot:
        def read() -> collect.Result:
            with self._reading:
                return collect.result()

        result = await in_thread(read)
        if self._result and result["settings"] != self._result["settings"]:
            self._activities = {}  # hide_labels may have been set
        self._result = result
        return result["snapshot"]

    async def _refresh(self) -> Snapshot:
        snapshot = await self._read()
        self._draw()
        return snapshot

    async def _keep_current(self) -> None:
        snapshot = await self._refresh()
        self._select_next()
        self.run_worker(self._keep_activities_current())
        while True:
            await asyncio.sleep(0 if snapshot["catching_up"] else _INTERVAL_SECONDS)
            snapshot = await self._refresh()

    async def _keep_activities_current(self) -> None:
        while result := self._result:
            read = functools.partial(activity.read, result["snapshot"], result["settings"]["hide_labels"])
            activities = await in_thread(read)
            if activities != self._activities and result["settings"] == self._result["settings"]:
                self._activities = activities
                self._draw()
            await asyncio.sleep(_ACTIVITY_SECONDS)

    async def _find_current_pane(self) -> None:
        self._list.current_pane = await in_thread(_current_pane)
        self._draw()

    def _draw(self) -> None:
        if not self._result:
            return
        snapshot = self._result["snapshot"]
        settings = self._result["settings"]
        now = probes.now_ms()
        icons = theme.ICONS[settings["icons"]]
        wanted = self._filter.value.strip()
        listed = self._places.arrange(snapshot["sessions"], with_idle=self._with_idle, wanted=wanted)
        table = _table.Table(listed, icons, now, with_idle=True, activities=self._activities)
        self._list.show(table, self._places.numbers, settings)
        self.set_class(not any(map(sessions.local_pane, listed)), "-no-screens")
        hidden = len(snapshot["sessions"]) - len(listed)
        aside = f"  ({hidden} {'filtered out' if wanted else 'idle'})" if hidden else ""
        self._summary.show(Text.assemble((_table.summary(snapshot, icons), "bold"), (aside, "dim")))
        notes = [*map(text.clean, self._message.splitlines())]
        notes += [f"{icons['problem']} {warning}" for warning in _table.warnings(snapshot)]
        self._notes.display = bool(notes) and not self._handover
        self._notes.show(Text("\n".join(notes)))
        if self._task_view:
            self._task_view.update(self._result, now)
        self._draw_preview()

    def _draw_preview(self) -> None:
        row = self._list.selected
        session = self._handover.session if self._handover else row.session if row else None
        self._preview.display = bool(session) and not self._task_view
        if not (self._result and session and self._preview.display):
            self._preview.view.follow(None)
            return
        stage = self._handover.stage if self._handover else ""
        doing = self._activities.get((session["key"], ""), activity.Activity())
        self._preview.show(session, self._result["settings"], doing, probes.now_ms(), stage)
        view = self._preview.view
        wants_room = self._handover and (self._handover.has_paged or view.size.height < _ROWS_OF_A_DIALOG)
        if not self._handover or (wants_room and any(view.hidden_rows)):
            self.set_class(bool(self._handover), "-screen-only")

    def _show_banner(self, words: str, *, has_keyboard: bool = False) -> None:
        """Says who has the keyboard, in place of the panel's keys. Without words, those are back."""
        self._banner.show(Text(f" {words}"))
        self.set_class(bool(words), "-has-banner")
        self.set_class(has_keyboard, "-handed-over")


def _is_in_popup() -> bool:
    """A popup has $TMUX, but no pane of its own."""
    return "TMUX" in os.environ and "TMUX_PANE" not in os.environ


def _current_pane() -> Pane | None:
    """The active pane of our tmux session."""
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
