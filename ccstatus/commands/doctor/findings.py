"""What the checks look at, what they say, and what they must keep out of a bug report."""

import errno
import os
import re
from functools import cached_property, partial
from typing import Literal, NamedTuple

from ccstatus import cache, collect, probes
from ccstatus.model.schema import Cache, Options, Result

REPORT_IT = "If it stays, report a bug with this output."
_RECENT_MS = 2 * 60_000
_KNOWN_REASONS = (
    r"exit status -?\d+",
    r"did not finish within [\d.]+ s",
    "Could not resolve hostname",
    "Host key verification failed",
    "install ccstatus there",
    r"no answer within \d+ s",
    *(re.escape(os.strerror(number)) for number in errno.errorcode),
)


class Bar(NamedTuple):
    name: str
    notifies: bool


class Examination:
    """One scan, as a refresh makes it. It runs on first use, so a failure is a finding of that check."""

    tmux_bars: list[Bar] | None = None  # what the tmux check found to be at work; None without a server

    @cached_property
    def cached(self) -> Cache:
        cached = cache.load()
        collect.rebuild(cached, probes.now_ms())
        cache.save(cached)
        return cached

    @cached_property
    def result(self) -> Result:
        return cache.result_of(self.cached)

    @cached_property
    def recent_refreshes(self) -> list[Options]:
        """The options of each command line that has kept up with the sessions, as a running bar does."""
        return [
            request["options"]
            for drawn_at, request in cache.saved_requests()
            if drawn_at > probes.now_ms() - _RECENT_MS
            or any(line["revision"] == self.cached["revision"] for line in request["lines"].values())
        ]


class Finding(NamedTuple):
    level: Literal["ok", "note", "warn", "FAULT"]  # only a fault changes the exit status
    fact: str
    advice: str = ""


ok = partial(Finding, "ok")
note = partial(Finding, "note")
warning = partial(Finding, "warn")  # nothing is broken, but the person may not get what they expect
fault = partial(Finding, "FAULT")


def without_home(line: str) -> str:
    """Writes the home folder as ~, and hides Claude Code's project folders, whose names spell out a path."""
    home = os.path.expanduser("~")
    for spelling in sorted({home, os.path.realpath(home)} - {"/"}, key=len, reverse=True):
        line = re.sub(rf"(?<![\w/.-]){re.escape(spelling)}(?![\w-]|\.\w)", "~", line)
    return re.sub(r"/projects/-[^/]*/", "/projects/*/", line)


def known_reason(message: str) -> str:
    """A stock phrase in what another program said, or nothing. The rest may quote a token or a label."""
    found = re.search("|".join(_KNOWN_REASONS), message)
    return found[0] if found else ""
