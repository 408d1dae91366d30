"""Reads a process's `tasks` folder, where every command has a file from the moment that it starts.

A foreground command's file is removed when it ends. A background command's gets a last line that says how.
"""

import os
from collections.abc import Iterable

from ccstatus import probes
from ccstatus.probes import Stamp
from ccstatus.reading import jsonl
from ccstatus.reading.scan import Saved, Scan
from ccstatus.sources.claude.transcript import task_events
from ccstatus.sources.claude.transcript.task_table import TaskTable

_SUFFIX = ".output"
_COMMAND_PREFIX = "b"  # of the ids of shells and monitors
_LAST_LINE_BYTES = 100
_STATUSES = {
    b"[exited with code 0]": "completed",
    b"[exited with code ": "failed",
    b"[killed]": "killed",
    b"[process exited while detached": task_events.UNEXPLAINED,
}


class Outputs(Saved):
    def __init__(self) -> None:
        self.folder = ""
        self.is_named = False  # by a record; until then the folder is a guess

    def guess(self, folders: Iterable[str], table: TaskTable) -> None:
        """Chooses among the folders of the process's sessions: it uses that in which it first needed one."""

        def likelihood(folder: str) -> tuple[bool, int]:
            stamp = probes.peek(folder)
            has_ours = any(os.path.lexists(f"{folder}/{id}{_SUFFIX}") for id in table.running)
            return has_ours, probes.modified_ms(stamp)

        if not self.is_named:
            self.folder = max(folders, key=likelihood)

    def path_of(self, id: str) -> str | None:
        return f"{self.folder}/{id}{_SUFFIX}" if self.folder and "/" not in id else None

    def unlisted(self, scan: Scan, table: TaskTable) -> dict[str, int]:
        """The running commands that are no known tasks, with the time of each one's last output.

        The folder is no input of the scan, or every command would be an event.
        """
        try:
            names = os.listdir(self.folder)
        except OSError:
            return {}
        found = {}
        for name in names:
            if not name.startswith(_COMMAND_PREFIX) or not name.endswith(_SUFFIX):
                continue
            id = name.removesuffix(_SUFFIX)
            if id in table.running or id in table.ended_at:
                continue
            path = f"{self.folder}/{name}"
            stamp = probes.peek(path)
            if stamp and probes.modified_ms(stamp) >= table.horizon and not exit_status(scan, path, stamp):
                found[id] = probes.modified_ms(stamp)
        return found


def exit_status(scan: Scan, path: str, stamp: Stamp) -> str:
    """How the command with this output ended, or "" if it has not."""

    def from_file() -> str:
        try:
            last = next(jsonl.lines_backward(path, stamp[probes.SIZE], _LAST_LINE_BYTES), b"")
        except OSError:
            return ""
        return status_in(last)

    return scan.memo(("exit", path), stamp, from_file)


def status_in(line: bytes) -> str:
    """The status that the client's closing line gives, or "" for any other line."""
    return next((status for words, status in _STATUSES.items() if line.startswith(words)), "")
