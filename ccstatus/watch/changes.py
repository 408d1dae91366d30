"""Sleeps until an input may have changed. Linux tells of most changes at once; a tick finds the others."""

import contextlib
import os
import select
import sys
import time

from ccstatus import probes
from ccstatus.watch.output import STDOUT

if sys.platform == "linux":
    from ccstatus.watch.file_events import FileEvents

_TICK_MS = 5000  # for what gives no event: a stopped process, a network drive, a change of the clock
_POLL_MS = 250  # the tick where files give no events at all
_RENEW_SECONDS = 60  # after a mount or a move, the watches may be on the wrong files
_MOST_PIDFDS = 200  # leaves descriptors for the scan
# A file that is written without pause gets a few refreshes at once, and then one in each interval.
_BURST = 6
_INTERVAL_SECONDS = 0.1


class Changes:
    def __init__(self, parent: int) -> None:
        self._parent = parent
        self._files: FileEvents | None = None
        self._pidfds: list[int] = []
        self._poll = select.poll()
        self._watched: tuple[set[str], set[int]] | None = None
        self._tick_ms = _POLL_MS
        self._renew_at = 0.0
        self._next_turn = 0.0

    def wait(self, paths: set[str], pids: set[int], until: int) -> None:
        """Waits for `until`, the tick, a change of a path, or the end of a process or of the reader."""
        deadline = time.monotonic() + min(until - probes.now_ms(), self._tick_ms) / 1000
        is_outdated = (paths, pids) != self._watched or (self._files and self._files.is_outdated)
        if sys.platform == "linux" and (is_outdated or time.monotonic() >= self._renew_at):
            self._renew(paths, pids)
            return  # a change just before its watch was set has given no event
        self._take_turn()
        while (seconds := deadline - time.monotonic()) > 0:
            if sys.platform != "linux":
                time.sleep(seconds)
            elif ready := self._poll.poll(seconds * 1000):
                if any(self._matters(descriptor) for descriptor, _ in ready):
                    return
                self._take_turn()

    def _take_turn(self) -> None:
        """Limits the rate of wake-ups."""
        now = time.monotonic()
        self._next_turn = max(self._next_turn, now - _BURST * _INTERVAL_SECONDS) + _INTERVAL_SECONDS
        if self._next_turn > now:
            time.sleep(self._next_turn - now)

    def _matters(self, descriptor: int) -> bool:
        if self._files and descriptor == self._files.fileno():
            return self._files.read()
        self._poll.unregister(descriptor)  # it would stay ready
        return True

    def _renew(self, paths: set[str], pids: set[int]) -> None:
        self._watched = paths, pids
        self._renew_at = time.monotonic() + _RENEW_SECONDS
        self._poll = select.poll()
        self._poll.register(STDOUT, select.POLLHUP)
        try:
            self._files = self._files or FileEvents()
            self._poll.register(self._files.fileno(), select.POLLIN)
            self._files.watch(paths)
            self._tick_ms = _TICK_MS
        except OSError:  # the user has no inotify instances or watches left
            self._tick_ms = _POLL_MS
        while self._pidfds:
            os.close(self._pidfds.pop())
        for pid in [self._parent, *pids][:_MOST_PIDFDS]:
            with contextlib.suppress(OSError, AttributeError):  # old kernels and some of uv's Pythons lack it
                self._pidfds.append(os.pidfd_open(pid))
                self._poll.register(self._pidfds[-1], select.POLLIN)
