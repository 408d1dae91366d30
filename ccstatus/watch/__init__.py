"""`--watch`: stays running, and prints the line whenever it changes."""

from __future__ import annotations

import contextlib
import os
import signal
from typing import TYPE_CHECKING

from ccstatus import cache, collect, probes, refresh
from ccstatus.system import files, workers
from ccstatus.watch.changes import Changes
from ccstatus.watch.output import Output, reader_leaves
from ccstatus.watch.upgrade import Installation

if TYPE_CHECKING:
    from ccstatus.cache import Line
    from ccstatus.model.schema import Options
    from ccstatus.probes import Inputs

__all__ = ["is_notifying", "reader_leaves", "run"]

_NOTIFYING = "watch-notify"  # a lock that all who announce share
_SAVE_MS = 60_000
_RETRY_MS = 5000
_LEAKED_DESCRIPTORS = (3, 1024)


class _Terminated(BaseException):
    """SIGTERM has come."""


def run(options: Options) -> None:
    """Returns when the reader or the parent has gone. After an upgrade, becomes the new version."""
    os.closerange(*_LEAKED_DESCRIPTORS)  # another module of the bar would wait for us to close its pipe
    output = Output(options["format"])
    installation = Installation()
    signal.signal(signal.SIGTERM, _terminate)
    try:
        if options["notify"]:
            with contextlib.suppress(OSError):
                files.try_lock(workers.lock_path(_NOTIFYING), shared=True)
        _follow(LiveLine(options), output, installation)
        installation.restart_when_ready(output)
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)


def is_notifying() -> bool:
    """Whether a `--watch --notify` runs on this machine. Raises OSError."""
    path = workers.lock_path(_NOTIFYING)
    if not os.path.exists(path):
        return False
    lock = files.try_lock(path)
    if lock is not None:
        os.close(lock)
    return lock is None


def _terminate(*_: object) -> None:
    """Lets the alerts that are being sent finish. A second signal ends the process at once."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    raise _Terminated


def _follow(line: LiveLine, output: Output, installation: Installation) -> None:
    """Prints the line as it changes, until nobody reads it or the installation has changed."""
    with contextlib.closing(Changes(output.parent)) as changes:
        while output.is_read() and not installation.has_changed():
            text, until = line.update()
            until = min(until, output.show(text))
            changes.wait(line.inputs() | installation.inputs, until)


class LiveLine:
    """The line, drawn from a cache that stays in memory."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._cached = cache.load()
        self._drawn: Line | None = None
        self._saved_at = probes.now_ms()
        self._saved_outline: object = None

    def update(self) -> tuple[str, int]:
        """The current text, and when it changes even if no input does. Never raises."""
        cached = self._cached
        try:
            self._update_cache()
            if self._drawn is None or not refresh.holds(self._drawn, cached):
                self._drawn = refresh.draw(self._options, cached)
        except Exception as error:
            cached.update(cache.empty())  # it may be the cause
            return refresh.marker(error, self._options), probes.now_ms() + _RETRY_MS
        return self._drawn["text"], min(self._drawn["until"], cached["until"])

    def inputs(self) -> Inputs:
        """All that the line was made from."""
        cursors = self._cached["cursors"].values()
        return self._cached["inputs"] | {("stamp", cursor["path"]): cursor["stamp"] for cursor in cursors}

    def _update_cache(self) -> None:
        """Scans if need be. Saves only what other runs could not quickly work out for themselves.

        That is the progress through a backlog, a change in the list of sessions, or a minute of reading.
        """
        found = cache.check(self._cached)
        if found == "current":
            return
        now = probes.now_ms()
        outline = self._saved_outline
        if found == "stale":
            snapshot = collect.rebuild(self._cached, now)
            sessions = {(session["key"], session["id"]) for session in snapshot["sessions"]}
            outline = sessions, now if snapshot["catching_up"] else None
        if outline != self._saved_outline or abs(now - self._saved_at) >= _SAVE_MS:
            cache.save(self._cached)
            self._saved_at = now
            self._saved_outline = outline
