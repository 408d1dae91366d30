"""Passes the person's keys to one session's pane, for as long as that is safe. It never chooses a key."""

import asyncio
import contextlib
import math
import re
import time
from collections.abc import Callable
from typing import Literal

from ccstatus.commands.panel import mirror
from ccstatus.commands.panel.feed import Feed
from ccstatus.commands.panel.keyboard import Keyboard, TakenBack
from ccstatus.commands.panel.screen_view import ScreenView
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session
from ccstatus.store import marks
from ccstatus.system import programs

_ANSWER_SECONDS = 0.2  # for a client to record that a key has ended its wait
_ANSWERED_WITHIN_SECONDS = 3
_CHECK_SECONDS = 0.2
_STEP_SECONDS = 0.03
_PAGE_UP = b"\x1b[5~"
_TEXT = re.compile(rb"[^\x00-\x1f0-9]+")  # with Backspace, and without the digits that pick an option
_ARROW = re.compile(rb"\x1b\x1b?[\[O][\d;]*[A-D]")


class Ended(Exception):
    """No more keys may pass. The message says why, in words for the person."""


class WaitEnded(Ended):
    """The prompt that the keys were for has gone."""


class Handover:
    """Passes the person's keys to one pane. `session` is as they saw it on pressing the key."""

    def __init__(self, session: Session, view: ScreenView, keyboard: Keyboard, feed: Feed) -> None:
        self.session = session
        self.stage: Literal["starting", "passing", "ending"] = "starting"
        self.ended: Ended | None = None  # stays None if the person takes the keyboard back
        self.was_answered = False  # the wait ended just after a key
        self.has_paged = False  # the person scrolls a dialog that fills the pane
        self._last_sent_at = -math.inf
        self._name = sessions.shown_name(session)
        self._view = view
        self._keyboard = keyboard
        self._feed = feed

    async def run(self, on_stage: Callable[[str], None]) -> None:
        """Returns when the captured keyboard is the panel's again. `on_stage` is told who has it."""
        with contextlib.suppress(TakenBack):
            try:
                on_stage(f"Pause a moment: keys typed ahead do not go to {self._name}.")
                first = await self._start()
                self.stage = "passing"
                on_stage(f"Your keys go to {self._name}. ctrl-q takes them back.")
                if attention.has_unseen_news(self.session):
                    with contextlib.suppress(OSError):  # a read-only home is no obstacle
                        marks.see(self.session)
                await self._pass_keys(first)
            except Ended as reason:
                self.ended = reason
                self.was_answered = time.monotonic() - self._last_sent_at < _ANSWERED_WITHIN_SECONDS
            self.stage = "ending"
            on_stage(f"{self.ended} Keys are dropped until you pause.")
            # The rest of an answer must not command the panel, nor one that was about to be typed.
            await self._keyboard.drop_until_pause(0 if self.was_answered else time.monotonic())

    async def _start(self) -> mirror.Frame:
        """Drops what is typed until the screen has been in view for a moment."""
        while not (self._view.frame or self._view.problem):
            await self._keyboard.next_key(_STEP_SECONDS)
        shown_at = time.monotonic()
        first = await self._check(None)
        await self._keyboard.drop_until_pause(shown_at)
        return first

    async def _pass_keys(self, first: mirror.Frame) -> None:
        is_typing_text = False
        while True:
            key = await self._keyboard.next_key(_CHECK_SECONDS)
            if key is None:
                await self._check(first)
                continue
            self.has_paged |= key == _PAGE_UP
            is_text = bool(_TEXT.fullmatch(key))
            may_answer = not (is_text and is_typing_text) and not _ARROW.fullmatch(key)
            is_typing_text = is_text
            while is_text and not may_answer and self._keyboard.queued:
                if not _TEXT.fullmatch(self._keyboard.queued[0]):
                    break
                key += self._keyboard.queued.popleft()  # so that fast typing does not fall behind
            await self._send(key, await self._check(first))
            if may_answer and self.session["state"] == "blocked":
                await asyncio.sleep(_ANSWER_SECONDS)

    async def _send(self, key: bytes, frame: mirror.Frame) -> None:
        pane = self.session["pane"]
        assert pane
        try:
            is_sent = await asyncio.to_thread(mirror.send, pane, frame, key)
        except programs.Failed as error:
            raise Ended(f"No keys go to {self._name}: {error}") from None
        if not is_sent:
            raise Ended(f"No keys go to {self._name}: its pane has ended.")
        self._last_sent_at = time.monotonic()
        self._view.hurry()

    async def _check(self, first: mirror.Frame | None) -> mirror.Frame:
        """The pane's latest frame. Raises Ended if a key would not reach what the person has in view."""
        snapshot = await self._feed.read()
        current = {s["key"]: s for s in snapshot["sessions"]}.get(self.session["key"])
        _check_session(self.session, current)
        frame = self._view.frame
        if not frame:
            obstacle = self._view.problem
        elif first and self._view.is_too_small:
            obstacle = "the panel is too small to show its screen"
        elif frame.input_off:
            obstacle = "its pane's input is off"
        elif current and current["held_up"] == "suspended":  # the keys would go to a shell
            obstacle = "it is suspended"
        elif first and frame.program != first.program:
            obstacle = "another program has its pane"
        else:
            return frame
        raise Ended(f"No keys go to {self._name}: {obstacle}. Enter jumps to it.")


def _check_session(before: Session, now: Session | None) -> None:
    """Raises Ended unless the session still waits for the same thing, or still for nothing."""
    name = sessions.shown_name(before)
    if not now:
        raise WaitEnded(f"{name} has ended.")
    if now["pane"] != before["pane"]:
        raise Ended(f"{name} has left its pane.")
    if before["state"] != "blocked":
        if now["state"] == "blocked":
            raise Ended(f"{name} has a new prompt. Press a to answer it.")
    elif now["state"] != "blocked":
        raise WaitEnded(f"{name} waits no longer.")
    elif _prompts(now)[: len(before["waits"])] != _prompts(before):
        raise WaitEnded(f"{name} has another prompt.")


def _prompts(session: Session) -> list[tuple[int, str, str]]:
    """Prompts that queue up share one `since`, so their labels count too."""
    return [(wait["since"], wait["kind"], wait["label"]) for wait in session["waits"]]
