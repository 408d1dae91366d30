"""What the checks look at, what they say, and what they must keep out of a bug report."""

import errno
import os
import re
from functools import cached_property
from typing import Literal, NamedTuple

from ccstatus import cache, collect, probes

REPORT_IT = "If it stays, report a bug with this output."
_KNOWN_REASONS = (
    r"exit status -?\d+",
    r"did not finish within [\d.]+ s",
    "Could not resolve hostname",
    "Host key verification failed",
    "install ccstatus there",
    r"no answer within \d+ s",
    *(re.escape(os.strerror(number)) for number in errno.errorcode),
)


class Examination:
    """One scan, as a refresh makes it. It runs on first use, so a failure is a finding of that check."""

    cache_was_damaged = False

    @cached_property
    def cached(self) -> "cache.Cache":
        cached = cache.load()
        self.cache_was_damaged = not cached["result"] and os.path.isfile(cache.file_path())
        collect.rebuild(cached, probes.now_ms())
        cache.save(cached)
        return cached

    @cached_property
    def result(self) -> "collect.Result":
        return collect.unpack(self.cached)


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]  # only a fault changes the exit status
    fact: str
    advice: str = ""


def ok(fact: str) -> Finding:
    return Finding("ok", fact)


def note(fact: str, advice: str) -> Finding:
    return Finding("note", fact, advice)


def fault(fact: str, advice: str) -> Finding:
    return Finding("FAULT", fact, advice)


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
