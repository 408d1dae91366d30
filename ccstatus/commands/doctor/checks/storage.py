"""The state file: whether it could be read, and can be written."""

import os
from collections.abc import Iterator

from ccstatus import cache, paths
from ccstatus.commands.doctor.examination import Examination
from ccstatus.commands.doctor.findings import Finding, fault, note, ok


def check(examination: Examination) -> Iterator[Finding]:
    outcome = examination.outcome
    directory = paths.state_directory()
    path = cache.file_path()
    if not outcome.state_is_saved:
        yield fault(
            f"{directory} cannot be written, so each refresh starts from nothing and no alert is announced",
            "Check its owner, its permissions and the free space, or set XDG_STATE_HOME.",
        )
    elif outcome.state_was_discarded:
        yield note(f"{path} was damaged, and is rebuilt", "Nothing, unless it recurs.")
    else:
        yield ok(f"{path}, {os.path.getsize(path) / 1024:.0f} KiB")
