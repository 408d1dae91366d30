"""A source's window on the world. It notes all that is looked at, so that the result can be reused."""

from __future__ import annotations

import sys
import time
import zlib

from ccstatus import config, probes
from ccstatus.model import limits
from ccstatus.reading import cursors
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    from ccstatus.probes import Inputs, Stamp
    from ccstatus.reading.cursors import Cursor, Markers

    T = TypeVar("T")
    Memos = dict[tuple[object, ...], tuple[object, Any]]

FOREVER = 1 << 62
BUDGET_SECONDS = 0.22
_RECHECK_PROCESS_MS = 60_000


class Scan:
    def __init__(
        self, now: int, directory: str, memos: Memos, cursors: dict[tuple[str, ...], Cursor]
    ) -> None:
        self.now = now
        self.directory = directory  # ccstatus's own state directory
        self.settings = config.defaults()
        self.inputs: Inputs = {}
        self.memos: Memos = {}
        self.cursors: dict[tuple[str, ...], Cursor] = {}
        self.until = FOREVER
        self.problems: dict[str, bool] = {}
        self.catching_up = False
        self._earlier_memos, self._earlier_cursors = memos, cursors
        self._deadline = time.monotonic() + BUDGET_SECONDS
        self._did_slow_work = False

    def expire_at(self, moment: int) -> None:
        """Asks for a new scan at that time, even if no input has changed."""
        self.until = min(self.until, moment)

    def report(self, problem: str, *, on_line: bool = True) -> None:
        """Adds to `problems`. What is no fault, such as a sleeping host, stays off the line."""
        self.problems[problem] = on_line

    def is_ahead(self, moment: int) -> bool:
        """Whether the clock has been set back since then, so that the time tells nothing about order."""
        return moment > self.now + probes.CLOCK_SLACK_MS

    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def affords_slow_work(self) -> bool:
        """True at least once in each scan, so that work put off to the next one does get done."""
        afforded, self._did_slow_work = self.has_time() or not self._did_slow_work, True
        self.catching_up |= not afforded
        return afforded

    def look(self, probe: str, *arguments: object) -> Any:
        """The answer of a probe in `inputs`, or None if its subject does not exist."""
        question = (probe, *arguments)
        try:
            answer = probes.PROBES[probe](*arguments)
        except OSError as error:
            self.inputs.setdefault(question, error.strerror)
            if isinstance(error, FileNotFoundError | NotADirectoryError | ProcessLookupError):
                return None
            raise
        self.inputs.setdefault(question, answer)
        return answer

    def names(self, folder: str, prefix: str = "") -> list[str]:
        return self.look("names", folder, prefix) or []

    def stamp(self, path: str) -> Stamp | None:
        stamp: Stamp | None = self.look("stamp", path)
        return stamp

    def folder_stamp(self, folder: str) -> object:
        """Changes when the folder's entries do, at a cost that does not depend on their number."""
        stamp = self.stamp(folder)
        settles = probes.modified_ms(stamp) + probes.FILE_CLOCK_MS if stamp else 0
        if self.now < settles <= self.now + 2 * probes.FILE_CLOCK_MS:
            self.expire_at(settles)  # a second change in the same tick would not show
            return stamp, self.now
        return stamp

    def remembers(self, key: tuple[object, ...], version: object) -> bool:
        known = self.memos.get(key) or self._earlier_memos.get(key)
        return known is not None and known[0] == version

    def memo(self, key: tuple[object, ...], version: object, compute: Callable[[], T]) -> T:
        """`compute()`, or what it gave last time if `version` is the same. Plain data only."""
        if not self.remembers(key, version):
            self.memos[key] = version, compute()
        elif key not in self.memos:
            self.memos[key] = self._earlier_memos[key]
        value: T = self.memos[key][1]
        return value

    def parsed(
        self, path: str, parse: Callable[[bytes], T], limit: int = limits.SMALL_FILE_BYTES
    ) -> T | None:
        """A small file, parsed only when it has changed. `parse` gets one byte more than the limit.

        A ValueError from `parse` means a half-written file: the last good value stands.
        """
        size, key = limit + 1, ("parsed", path)
        try:
            content = probes.read_start(path, size)
        except OSError as error:
            self.inputs.setdefault(("checksum", path, size), error.strerror)
            if isinstance(error, FileNotFoundError | NotADirectoryError):
                return None
            raise
        checksum = zlib.crc32(content)
        self.inputs.setdefault(("checksum", path, size), checksum)

        def parse_or_keep() -> T | None:
            try:
                return parse(content)
            except ValueError:
                last_good: T | None = self._earlier_memos.get(key, (None, None))[1]
                return last_good

        return self.memo(key, checksum, parse_or_keep)

    def lives(self, pid: int, started: str = "") -> bool:
        """Whether a process runs, and is the one that began at `started`: ticks on Linux, else a date."""
        if not 0 < pid <= process.LARGEST_PID:
            return False
        try:
            ticks = self.look("process", pid)
        except PermissionError:
            return False  # another user's
        if ticks is None:
            return False
        if sys.platform == "linux":
            return not started.isdigit() or started == ticks.decode()
        minute = self.now // _RECHECK_PROCESS_MS
        self.expire_at((minute + 1) * _RECHECK_PROCESS_MS)
        return self.memo(("lives", pid, started), minute, lambda: process.started_at_date(pid, started))

    def variables(self, pid: int, started: str = "") -> dict[str, str]:
        return self.memo(("variables", pid), started, lambda: process.variables(pid))

    def cursor(self, key: tuple[str, ...], path: str, markers: Markers) -> Cursor:
        """The place reached in a growing file. It is forgotten after a scan that does not ask for it.

        `key` begins with the source's name. The path may change, since a cursor knows its file by content.
        """
        cursor = self.cursors.get(key) or self._earlier_cursors.get(key) or cursors.new_cursor(path, markers)
        cursor["path"], cursor["markers"] = path, markers
        self.cursors[key] = cursor
        return cursor

    def read(self, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
        """The new marked lines, as far as time allows. Raises `follow.Rewritten`."""
        yield from cursors.read_marked(cursor, self.has_time)
        self.catching_up |= cursor["stamp"] is None
        if cursor["long_lines"]:
            size = limits.LINE_BYTES // limits.MIB
            self.report(f"{cursor['path']}: skipped a line of more than {size} MiB", on_line=False)

    def forget_cursors(self, *key_start: str) -> None:
        for known in (self.cursors, self._earlier_cursors):
            for key in [key for key in known if key[: len(key_start)] == key_start]:
                del known[key]
