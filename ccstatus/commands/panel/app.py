"""The panel's keys, and what they do to a session: jump, mark, snooze and answer."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType

from ccstatus import jump
from ccstatus.commands import mark, snooze
from ccstatus.commands.panel.handover import Handover, WaitEnded
from ccstatus.commands.panel.keyboard import TAKE_BACK, Keyboard, TakenBack
from ccstatus.commands.panel.overview import Overview
from ccstatus.commands.panel.screen_view import pane_of
from ccstatus.commands.panel.session_list import NUMBERED
from ccstatus.jump import hints, panes
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session

_CLOSING_TENTHS = 30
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
    BINDINGS: ClassVar[list[BindingType]] = [  # `screen` is the Overview
        _key("up,k", "screen.move(-1)"),
        _key("down,j", "screen.move(1)"),
        _key("pageup", "screen.page(-1)"),
        _key("pagedown", "screen.page(1)"),
        _key("home", f"screen.page(-{_LONGEST_LIST})"),
        _key("end", f"screen.page({_LONGEST_LIST})"),
        _key("shift+up,K", "screen.scroll_preview(-1)"),
        _key("shift+down,J", "screen.scroll_preview(1)"),
        _key("a", "hand_over", "answer"),
        _key("ctrl+q", "take_back"),
        _key("enter", "enter", "jump", "Enter"),
        *(_key(str(number), f"jump_to({number})") for number in range(1, NUMBERED + 1)),
        _key("space", "screen.toggle_task", "task", "Space"),
        _key("right,l", "screen.open_task"),
        _key("left,h", "screen.close_task"),
        _key("s", "snooze", "snooze"),
        _key("m", "mark", "mark"),
        _key("slash", "screen.filter", "filter"),
        _key("i", "screen.toggle_idle", "idle"),
        _key("q", "quit", "close"),
        _key("ctrl+c", "quit"),
        _key("escape", "screen.escape"),
    ]

    def __init__(self) -> None:
        super().__init__(driver_class=Keyboard, ansi_color=True)
        self.theme = "ansi-dark"  # the terminal's own colours, also where those are light
        self._overview = Overview()
        self._feed = self._overview.feed
        self._list = self._overview.list
        self._answered: set[str] = set()  # session keys

    @property
    def _keyboard(self) -> Keyboard:
        assert isinstance(self._driver, Keyboard)
        return self._driver

    def get_default_screen(self) -> Overview:
        return self._overview

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())

    async def _keep_current(self) -> None:
        await self._feed.refresh()
        self._select_next()
        self.run_worker(self._feed.follow_snapshots())
        self.run_worker(self._feed.follow_activities())
        self._list.client = await asyncio.to_thread(panes.asking_client)
        self._overview.draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._overview.draw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._keyboard.is_captured:
            return action == "take_back"  # Textual may still hold keys that were typed ahead
        return not self._overview.is_filtering or action in _WHILE_FILTERING

    # Marks

    async def action_snooze(self) -> None:
        if session := self._list.selected_session:
            await self._change(lambda: snooze.snooze(session, 0 if session["snoozed_until"] else None))

    async def action_mark(self) -> None:
        if session := self._list.selected_session:
            has_news = session["need"] or session["may_be_blocked"]
            await self._change(lambda: mark.mark(session, unread=not has_news))
        elif row := self._list.selected:
            await self._change(lambda: mark.mark_leftover(row.session["pid"], row.session["host"]))

    async def _change(self, change: Callable[[], str]) -> None:
        try:
            outcome = await asyncio.to_thread(change)
        except OSError as error:
            outcome = str(error)
        await self._feed.read()
        self._overview.say(f"{outcome}.")

    # Jumps

    async def on_option_list_option_selected(self) -> None:
        self._overview.leave_filter()
        self._list.move(0)
        if self._list.selected and self._list.selected.task:
            await self._overview.action_toggle_task()
        else:
            self._go_to(self._list.selected_session)

    def action_enter(self) -> None:
        if self._overview.is_filtering:
            self._overview.leave_filter()
        else:
            self._go_to(self._list.selected_session)

    def action_jump_to(self, number: int) -> None:
        self._go_to(self._list.numbered(number))

    def _go_to(self, session: Session | None) -> None:
        if session and jump.can_attach(session):
            self._keyboard.capture()
            self.run_worker(self._attach_to(session))
        elif session:
            self.run_worker(self._jump(session))

    async def _jump(self, session: Session) -> None:
        """Closes the panel, unless there is something to read."""
        try:
            advice = await asyncio.to_thread(jump.go_to, session)
        except hints.CannotJump as reason:
            advice = str(reason)
        if advice:
            self._overview.say(advice)
        else:
            self.exit()

    async def _attach_to(self, session: Session) -> None:
        name = sessions.shown_name(session)
        self._overview.show_banner(f"Opening {name} with claude attach. ctrl-z comes back.")
        failure = ""
        with contextlib.suppress(TakenBack):
            await self._keyboard.drop_until_pause()
            with self.suspend():
                failure = jump.attach(session)
        await self._take_keyboard(failure)

    # The hand-over

    async def action_hand_over(self) -> None:
        if not (session := self._list.selected_session):
            return
        if jump.can_attach(session):
            self._go_to(session)
        elif not pane_of(session):
            reason = sessions.DIED if session["need"] == "died" else "has no tmux pane here"
            self._overview.say(f"No keys go to {sessions.shown_name(session)}: it {reason}.")
        else:
            self._keyboard.capture()
            handover = Handover(session, self._overview.preview.view, self._keyboard, self._feed)
            self._overview.handover = handover
            await self._overview.action_close_task()
            self.run_worker(self._run_handover(handover))

    def action_take_back(self) -> None:
        if self._keyboard.is_captured:
            self._keyboard.press(TAKE_BACK)

    async def _run_handover(self, handover: Handover) -> None:
        def on_stage(banner: str) -> None:
            self._overview.show_banner(banner, has_keyboard=handover.stage == "passing")
            self._overview.draw()

        await handover.run(on_stage)
        await self._take_keyboard(str(handover.ended or ""))
        if isinstance(handover.ended, WaitEnded):
            if handover.was_answered:
                self._answered.add(handover.session["key"])
            if not self._select_next() and handover.was_answered and _is_in_popup():
                await self._close_soon()

    async def _take_keyboard(self, message: str) -> None:
        await self._feed.read()
        self._overview.handover = None
        self._keyboard.release()
        self._overview.show_banner("")
        self._overview.say(message)
        self.refresh_bindings()

    def _select_next(self) -> bool:
        """Selects who needs you most, if anyone does. One that has finished after an answer does not."""
        for session in filter(attention.needs_you, attention.in_order(self._list.sessions)):
            if not (session["key"] in self._answered and session["need"] == "done"):
                self._list.select(session)
                self._overview.draw()
                return True
        return False

    async def _close_soon(self) -> None:
        """Closes after a moment, unless a key is pressed or someone needs you by then."""
        last_key_at = self._keyboard.last_key_at
        self._overview.show_banner("That was the last one. Closing; any key keeps the panel open.")
        for _ in range(_CLOSING_TENTHS):
            await asyncio.sleep(0.1)
            if self._keyboard.is_captured or self._overview.is_filtering:
                return  # they have put up a banner of their own
            if self._keyboard.last_key_at != last_key_at or self._select_next():
                self._overview.show_banner("")
                return
        self.exit()


def _is_in_popup() -> bool:
    """A popup has $TMUX, but no pane of its own."""
    return "TMUX" in os.environ and "TMUX_PANE" not in os.environ
