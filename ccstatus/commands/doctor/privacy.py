"""Keeps out of the output what should not go into a bug report."""

import errno
import os
import re

_KNOWN_REASONS = (
    r"exit status -?\d+",
    r"did not finish within [\d.]+ s",
    "Could not resolve hostname",
    "Host key verification failed",
    "install ccstatus there",
    r"no answer within \d+ s",
    *(re.escape(os.strerror(number)) for number in errno.errorcode),
)


def without_home(line: str) -> str:
    """Also hides Claude Code's project folders, whose names spell out a whole path."""
    home = os.path.expanduser("~")
    for spelling in sorted({home, os.path.realpath(home)} - {"/"}, key=len, reverse=True):
        line = re.sub(rf"(?<![\w/.-]){re.escape(spelling)}(?![\w-]|\.\w)", "~", line)
    return re.sub(r"/projects/-[^/]*/", "/projects/*/", line)


def known_reason(complaint: str) -> str:
    """A stock phrase in what another program said, or nothing. The rest may quote a token or a label."""
    found = re.search("|".join(_KNOWN_REASONS), complaint)
    return found[0] if found else ""
