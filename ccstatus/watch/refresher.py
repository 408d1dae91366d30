"""Refreshes again and again in one process: the cache stays in memory, and alerts need no worker process."""

import ctypes
import sys

from ccstatus import cache, collect, probes, refresh
from ccstatus.alerts.worker import Worker
from ccstatus.model.cached import Line
from ccstatus.model.schema import Options
from ccstatus.probes import Inputs, Question
from ccstatus.reading.scan import FOREVER

_SAVE_MS = 60_000
_RETRY_MS = 5000
# glibc keeps the memory that a very long line took, unless it is asked to give it back.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class Refresher:
    def __init__(self, options: Options) -> None:
        self._options: Options = {**options, "notify": False}
        self._cached = cache.load()
        self._drawn: Line | None = None
        self._worker = Worker() if options["notify"] else None
        self._notify_at = FOREVER
        self._saved_at = probes.now_ms()
        self._saved_outline: object = None

    def close(self) -> None:
        if self._worker:
            self._worker.finish()

    def line(self, changed: set[Question] | None = None) -> tuple[str, int]:
        """The current line, and when it changes even if no input does. Never raises.

        `changed` has the inputs that may have changed since the last call, if that is known.
        """
        cached = self._cached
        try:
            self._update_cache(changed)
            if self._drawn is None or not refresh.holds(self._drawn, cached):
                self._drawn = refresh.draw(self._options, cached)
                self._notify_at = 0
        except Exception as error:
            cached.update(cache.empty())  # it may be the cause
            self._drawn = None
            self._notify_at = FOREVER
            return refresh.marker(error, self._options), probes.now_ms() + _RETRY_MS
        return self._drawn["text"], min(self._drawn["until"], cached["until"])

    def notify(self) -> int:
        """Starts the alerts that are due. Returns when to call this again."""
        if not self._worker:
            return FOREVER
        now = probes.now_ms()
        try:
            if now >= self._notify_at:
                self._notify_at = self._worker.step(collect.unpack(self._cached), now)
        except Exception:
            # From now on do as an ordinary refresh does, which records the fault and shows the marker.
            self._worker = self._drawn = None
            self._options["notify"] = True
            return now
        return self._notify_at

    def inputs(self) -> Inputs:
        """All that the line was made from."""
        cursors = self._cached["cursors"].values()
        return self._cached["inputs"] | {("stamp", cursor["path"]): cursor["stamp"] for cursor in cursors}

    def _update_cache(self, changed: set[Question] | None) -> None:
        """Scans if need be. Saves only what other runs could not quickly work out for themselves.

        That is the progress through a backlog, a change in the list of sessions, or a minute of reading.
        """
        found = cache.check(self._cached, changed)
        if found == "current":
            return
        now = probes.now_ms()
        outline = self._saved_outline
        if found == "stale":
            snapshot = collect.rebuild(self._cached, now)
            sessions = {(session["key"], session["id"]) for session in snapshot["sessions"]}
            outline = sessions, now if snapshot["catching_up"] else None
        if _malloc_trim:
            _malloc_trim(0)
        if outline != self._saved_outline or abs(now - self._saved_at) >= _SAVE_MS:
            cache.save(self._cached)
            self._saved_at = now
            self._saved_outline = outline
