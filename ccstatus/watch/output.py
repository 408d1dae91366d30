"""Prints a stream of lines so that the bar draws the last one, and tells when nobody reads them."""

import contextlib
import fcntl
import os
import select
import stat
import termios
import time

from ccstatus import probes, refresh
from ccstatus.reading.scan import FOREVER
from ccstatus.system import programs, tmux

STDOUT = 1
_TMUX_READS_WITHIN_MS = 100
_TMUX_CLOCK_LAG_MS = 20  # it reads a coarse clock
_TMUX_KEEP_ALIVE_MS = 30 * 60_000  # it ends a job that has been silent for an hour
_POLYBAR_READS_WITHIN_MS = 10


class Output:
    def __init__(self, format: str) -> None:
        self.format = format
        self.parent = os.getppid()
        self._text: str | None = None
        self._printed_at = probes.now_ms()  # to tmux, the start of a job counts as a line
        self._repeat_at = FOREVER
        self._has_failed = False

    def is_read(self) -> bool:
        """Whether the reader and the parent are still there. A bar may leak the pipe to other programs."""
        return not self._has_failed and os.getppid() == self.parent and not reader_leaves(0)

    def show(self, text: str) -> int:
        """Prints the line, unless the bar has it already. Returns when to call this again."""
        now = probes.now_ms()
        is_new = text != self._text
        is_repeat_due = self.format == "tmux" and not self._printed_at <= now < self._repeat_at
        if not is_new and not is_repeat_due:
            return self._repeat_at
        if self.format == "polybar" and _has_unread_bytes():
            return now + _POLYBAR_READS_WITHIN_MS  # of two lines that it finds together, it drops the second
        if not refresh.write(text):
            self._has_failed = True
            return now
        if self.format == "tmux":
            may_be_skipped = self._text is None or (is_new and _in_one_second(self._printed_at, now))
            self._repeat_at = _next_second(now) if may_be_skipped else now + _TMUX_KEEP_ALIVE_MS
            if may_be_skipped and self._text is not None and "TMUX" in os.environ:
                with contextlib.suppress(programs.Failed):  # then the repeat shows it
                    tmux.run(None, ["set-option", "-g", "@ccstatus_redraw", "1"])  # any option redraws
        self._text = text
        self._printed_at = now
        return self._repeat_at


def reader_leaves(within_ms: int) -> bool:
    """Waits that long, and says whether stdout is closed. That shows even while we have nothing to write.

    It asks about writing only. tmux shuts down the other direction of a job's socket at the start, and asked
    about that one, macOS reports a hang-up.
    """
    time.sleep(within_ms / 1000)
    stdout = select.poll()
    stdout.register(STDOUT, select.POLLOUT)
    return any(event & (select.POLLERR | select.POLLHUP) for _, event in stdout.poll(0))


def _in_one_second(earlier: int, later: int) -> bool:
    """Whether tmux may read two lines in one second of its clock. Then it does not draw the later."""
    return (later - _TMUX_CLOCK_LAG_MS) // 1000 <= (earlier + _TMUX_READS_WITHIN_MS) // 1000


def _next_second(now: int) -> int:
    return ((now + _TMUX_READS_WITHIN_MS) // 1000 + 1) * 1000 + _TMUX_CLOCK_LAG_MS


def _has_unread_bytes() -> bool:
    """Whether stdout is a pipe that its reader has not emptied."""
    return stat.S_ISFIFO(os.fstat(STDOUT).st_mode) and any(fcntl.ioctl(STDOUT, termios.FIONREAD, bytes(4)))
