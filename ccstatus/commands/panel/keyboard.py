"""Reads the terminal's input, and gives each key either to Textual or, byte for byte, to a hand-over.

Textual's key events cannot be turned back into what was typed: they lose Alt-Enter, for one.
"""

import asyncio
import os
import re
import time
from collections import deque

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

ESCAPE = b"\x1b"
PASTE_START = b"\x1b[200~"
PASTE_END = b"\x1b[201~"
TAKE_BACK = b"\x11"  # ctrl-q

_TAKE_BACK_KEYS = (TAKE_BACK, b"\x1b[113;5u", b"\x1b[27;5;113~")
_PAUSE_SECONDS = 0.4
_KEY = re.compile(
    rb"""\x1b\[M... | \x1b\[ [0-?]* [ -/]* [@-~] | \x1bO [@-~]  # a sequence
       | \x1b\x1b [\[O] [A-D]  # Alt and an arrow, on some terminals
       | \x1b? (?: [\xc2-\xdf][\x80-\xbf] | [\xe0-\xef][\x80-\xbf]{2} | [\xf0-\xf4][\x80-\xbf]{3} )
       | \x1b? [^\x1b]
       | \x1b""",
    re.VERBOSE | re.DOTALL,
)
_UNFINISHED = re.compile(
    rb"""\x1b (?: \[ [0-?]* [ -/]* | O )?
       | \x1b? (?: [\xc2-\xf4] | [\xe0-\xf4][\x80-\xbf] | [\xf0-\xf4][\x80-\xbf]{2} )""",
    re.VERBOSE,
)
_CLICK = re.compile(rb"\x1b\[(?:<?[\d;-]+[Mm]|M...)", re.DOTALL)
_REPORT = re.compile(rb"\x1b\[(?:<6[45];[\d;]+M|[IO]|\?[\d;]+\$y|48;[\d;:]+t)")  # wheel, focus, mode, size
_REST_OF_KEY_SECONDS = 0.05
_REST_OF_PASTE_SECONDS = 5
_PLAIN_KEYS = "\x1b[<u"  # undoes Textual's request for kitty's encoding, which the pane has not made
_MODIFIED_KEYS_ON = "\x1b[>4;1m"  # so that Shift-Enter differs from Enter
_MODIFIED_KEYS_OFF = "\x1b[>4m"


class TakenBack(Exception):
    """The person has pressed ctrl-q."""


def split(typed: bytes, *, is_complete: bool = False) -> tuple[list[bytes], bytes]:
    """Splits input into keys, pastes and the terminal's reports, and the start of one that is unfinished."""
    keys = []
    start = 0
    while match := _KEY.match(typed, start):
        end = match.end()
        if match[0] == PASTE_START:
            end = typed.find(PASTE_END, start) + len(PASTE_END)
            if end < len(PASTE_END):
                break
        elif not is_complete and _UNFINISHED.fullmatch(typed, start):
            break
        keys.append(typed[start:end])
        start = end
    return keys, typed[start:]


class Keyboard(LinuxDriver):
    """Textual's driver, with input read on the event loop. From `capture` to `release`, keys queue up."""

    queued: deque[bytes] | None = None
    last_key_at = 0.0
    _unfinished = b""
    _timer: asyncio.TimerHandle | None = None
    _woken: asyncio.Event | None = None

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write(_PLAIN_KEYS)
        self._parser = XTermParser()
        self._loop.add_reader(self.fileno, self._read)

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        self.write(_MODIFIED_KEYS_OFF)
        super().disable_input()

    def run_input_thread(self) -> None:
        """Does nothing, since `_read` does its work."""

    @property
    def is_captured(self) -> bool:
        return self.queued is not None

    def capture(self) -> None:
        self.queued = deque()
        self.write(_MODIFIED_KEYS_ON)

    def release(self) -> None:
        """Ends the capture. What is still queued goes to Textual."""
        left, self.queued = self.queued or (), None
        self.write(_MODIFIED_KEYS_OFF)
        for key in left:
            self._to_textual(key)

    async def next_key(self, timeout: float) -> bytes | None:
        """The oldest captured key, or None if there is none within so many seconds. Raises TakenBack."""
        if not self.queued:
            self._woken = asyncio.Event()
            timer = self._loop.call_later(timeout, self._woken.set)
            await self._woken.wait()
            timer.cancel()
        key = self.queued.popleft() if self.queued else None
        if key in _TAKE_BACK_KEYS:
            raise TakenBack
        return key

    async def drop_until_pause(self, since: float = 0) -> None:
        """Drops captured keys until none has come for a moment, which begins no earlier than `since`."""
        while (left := max(self.last_key_at, since) + _PAUSE_SECONDS - time.monotonic()) > 0 or self.queued:
            await self.next_key(left)

    def press(self, key: bytes) -> None:
        """Takes one piece of input. During a capture, clicks are dropped."""
        if _REPORT.fullmatch(key):
            self._to_textual(key)
        elif self.queued is None:
            self.last_key_at = time.monotonic()
            self._to_textual(key)
        elif not _CLICK.fullmatch(key):
            self.last_key_at = time.monotonic()
            self.queued.append(key)
            if self._woken:
                self._woken.set()

    def _read(self) -> None:
        try:
            typed = os.read(self.fileno, 1 << 16)
        except OSError:
            typed = b""
        if not typed:  # the terminal has gone
            self._loop.remove_reader(self.fileno)
            self._app.exit()
        if self._timer:
            self._timer.cancel()
        keys, self._unfinished = split(self._unfinished + typed)
        for key in keys:
            self.press(key)
        if self._unfinished:
            self.last_key_at = time.monotonic()
            is_paste = self._unfinished.startswith(PASTE_START)
            delay = _REST_OF_PASTE_SECONDS if is_paste else _REST_OF_KEY_SECONDS
            self._timer = self._loop.call_later(delay, self._finish)

    def _finish(self) -> None:
        """Takes what is unfinished as it is, such as a lone Escape. A paste without an end is dropped."""
        keys, _ = split(self._unfinished, is_complete=True)
        self._unfinished = b""
        for key in keys:
            self.press(key)

    def _to_textual(self, key: bytes) -> None:
        if key == ESCAPE:
            self.process_message(events.Key("escape", "\x1b"))
            return
        parsed = list(self._parser.feed(key.decode(errors="replace")))
        if not parsed:  # it would hold a sequence that it does not know, and then spell it out as keys
            self._parser = XTermParser()
        for event in parsed:
            self.process_message(event)
