"""Sleeps until an input may have changed. Linux tells when; what it cannot tell of is polled."""

import os
import select
import sys
import time

from ccstatus import probes
from ccstatus.watch.output import STDOUT

if sys.platform == "linux":
    from ccstatus.watch.file_events import FileEvents

from ccstatus.probes import Inputs, Question

_POLL_MS = 250
_TICK_MS = 2000  # a timeout misses a suspend or a change of the clock, so the clock is read this often
_RENEW_MS = 60_000  # a mount, or a link to a folder, can change with no event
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
        self._questions: set[Question] = set()  # those that the watches were set for
        self._unwatched: list[Question] = []
        self._timeout_ms = _POLL_MS
        self._renewed_at = 0
        self._next_turn = 0.0

    def close(self) -> None:
        self._close_pidfds()
        if self._files:
            self._files.close()

    def wait(self, inputs: Inputs, until: int) -> set[Question]:
        """Waits for `until`, for the reader or the parent to go, or for an input to change.

        Returns the inputs that may have changed.
        """
        began = probes.now_ms()
        has_expired = not 0 <= began - self._renewed_at < _RENEW_MS
        if has_expired or inputs.keys() != self._questions or (self._files and self._files.is_outdated):
            self._renew(inputs)
            self._renewed_at = began
            return self._questions  # a change just before its watch was set has given no event
        polled = {question: inputs[question] for question in self._unwatched}
        until = min(until, self._renewed_at + _RENEW_MS)
        self._take_turn()
        while began <= (now := probes.now_ms()) < until:
            if ready := self._poll.poll(min(until - now, self._timeout_ms)):
                if concerned := set().union(*(self._concerned(*event) for event in ready)):
                    return concerned.union(polled)
                self._take_turn()
            if os.getppid() != self._parent or not probes.unchanged(polled):
                break
        return self._questions

    def _take_turn(self) -> None:
        """Limits the rate of wake-ups."""
        now = time.monotonic()
        self._next_turn = max(self._next_turn, now - _BURST * _INTERVAL_SECONDS) + _INTERVAL_SECONDS
        if self._next_turn > now:
            time.sleep(self._next_turn - now)

    def _concerned(self, descriptor: int, event: int) -> set[Question]:
        """The inputs that a ready descriptor may concern. For a process or the reader, that is all."""
        if self._files and descriptor == self._files.fileno():
            return self._files.read()
        self._poll.unregister(descriptor)  # it would stay ready
        return set() if event == select.POLLNVAL else self._questions  # as macOS says if stdout is a device

    def _renew(self, inputs: Inputs) -> None:
        self._questions = set(inputs)
        self._close_pidfds()
        self._poll = select.poll()
        self._poll.register(STDOUT, select.POLLHUP)
        if sys.platform != "linux":
            self._unwatched = list(inputs)
            return
        self._watch_process(self._parent)
        processes = [question for question in inputs if question[0] == "process"]
        # procfs has no events. What is read there rarely changes alone, so the tick is soon enough.
        in_procfs = [question for question in inputs if str(question[1]).startswith("/proc/")]
        files = self._watch_files(list(self._questions.difference(processes, in_procfs)))
        processes = [
            question for question in processes if inputs[question] and not self._watch_process(question[1])
        ]
        self._unwatched = files + processes + in_procfs
        self._timeout_ms = _POLL_MS if files else _TICK_MS

    def _watch_files(self, questions: list[Question]) -> list[Question]:
        """Returns those that could not be watched."""
        try:
            self._files = self._files or FileEvents()
        except OSError:
            return questions  # the user has no inotify instance left
        self._poll.register(self._files.fileno(), select.POLLIN)
        return self._files.watch(questions)

    def _watch_process(self, pid: int) -> bool:
        if len(self._pidfds) >= _MOST_PIDFDS or not hasattr(os, "pidfd_open"):  # some of uv's Pythons lack it
            return False
        try:
            self._pidfds.append(os.pidfd_open(pid))
        except OSError:
            return False
        self._poll.register(self._pidfds[-1], select.POLLIN)
        return True

    def _close_pidfds(self) -> None:
        while self._pidfds:
            os.close(self._pidfds.pop())
