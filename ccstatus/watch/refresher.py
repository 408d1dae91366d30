"""Refreshes again and again in one process, with the cache in memory and the alerts in threads."""

import ctypes
import sys

from ccstatus import cache, collect, probes, refresh
from ccstatus.alerts.worker import Worker
from ccstatus.model.schema import Line, Options

_SAVE_MS = 60_000
_RETRY_MS = 5000
_VIEW_BYTES = 64
# glibc keeps the memory that a very long line took, unless it is asked to give it back.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class Refresher:
    def __init__(self, options: Options, view_file: str | None = None) -> None:
        """The tmux plugin keeps a line in `view_file`: the module's width, a space, and the pane in view."""
        self.worker = Worker()
        self._options = options
        self._view_file = view_file
        self._cached = cache.load()
        self._drawn: Line | None = None
        self._saved_at = probes.now_ms()
        self._saved_outline: object = None

    def line(self) -> tuple[str, int]:
        """The current line, and when it changes even if no input does. Never raises."""
        cached = self._cached
        try:
            self._update_cache()
            self._update_view()
            if self._drawn is None or not refresh.holds(self._drawn, cached):
                self._drawn = refresh.draw(self._options, cached, self._start_alerts)
        except Exception as error:
            self._drawn = None
            return refresh.marker(error, self._options, cached), probes.now_ms() + _RETRY_MS
        return self._drawn["text"], min(self._drawn["until"], self._drawn["alerts_due"], cached["until"])

    def paths(self) -> set[str]:
        """The files and folders that the line was made from."""
        read = {subject for probe, subject, *_ in self._cached["inputs"] if probe != "process"}
        followed = {cursor["path"] for cursor in self._cached["cursors"].values()}
        return read | followed | ({self._view_file} if self._view_file else set())

    def pids(self) -> set[int]:
        """The processes that it depends on, and that still run."""
        inputs = self._cached["inputs"].items()
        return {subject for (probe, subject, *_), answer in inputs if probe == "process" and answer}

    def _start_alerts(self, now: int) -> int:
        return self.worker.step(cache.result_of(self._cached), now)

    def _update_view(self) -> None:
        """While the file is missing or half written, what it said last stands."""
        try:
            view = probes.read_start(self._view_file, _VIEW_BYTES) if self._view_file else b""
        except OSError:
            return
        width, _, pane = view.decode(errors="replace").partition(" ")
        if width.isdecimal() and pane.endswith("\n"):
            options: Options = {**self._options, "max_width": int(width), "viewing": pane.strip()}
            if options != self._options:
                self._options, self._drawn = options, None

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
        if _malloc_trim:
            _malloc_trim(0)
        if outline != self._saved_outline or abs(now - self._saved_at) >= _SAVE_MS:
            cache.save(self._cached)
            self._saved_at = now
            self._saved_outline = outline
