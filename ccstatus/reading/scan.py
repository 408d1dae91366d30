"""Reads files and processes for the sources, and records each read so that the cache can be checked."""

import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar

from ccstatus import config, probes
from ccstatus.model import limits
from ccstatus.model.schema import Cursor, Json, Leftover, Level, Markers, Memos, Problem
from ccstatus.probes import Inputs, Stamp
from ccstatus.reading import cursors, jsonl
from ccstatus.system import process

T = TypeVar("T")

FOREVER = 1 << 62
# A scan's budget is work, not time, so that it gets as far on a loaded machine. The unit is a byte searched.
BUDGET = 128 * limits.MIB
FILE_COST = 16 << 10  # of opening a file
PARSE_COST = 8  # of parsing a byte
BULK_BYTES = 4 * limits.MIB  # a scan that has parsed so much is in a backlog, where orjson repays its import
_RECHECK_PROCESS_MS = 60_000


class Scan:
    def __init__(self, now: int, memos: Memos, earlier_cursors: dict[tuple[str, ...], Cursor]) -> None:
        self.now = now
        self.settings = config.defaults()
        self.source = ""  # whose turn it is, for `problem`
        self.inputs: Inputs = {}
        self.memos: Memos = {}
        self.cursors: dict[tuple[str, ...], Cursor] = {}
        self.until = FOREVER
        self.problems: list[Problem] = []
        self.catching_up = False
        self.cut_off: set[str] = set()  # keys of sessions whose process is gone, though a turn is open
        self.pane_claims: dict[str, int] = {}  # by session key: the process that must run in its pane
        self.by_sdk: set[str] = set()  # keys of sessions that a program has started
        self.leftovers: list[Leftover] = []  # of other machines
        self._earlier_memos = memos
        self._earlier_cursors = earlier_cursors
        self._spent = 0
        self._parsed = 0  # bytes
        self._did_slow_work = False

    def expire_at(self, moment: int) -> None:
        """Asks for a new scan at that time, even if no input has changed."""
        self.until = min(self.until, moment)

    def problem(self, subject: str, text: str, level: Level = "fault", quote: str = "") -> None:
        """Records what could not be read. `quote` is outside text that ends the sentence."""
        new = Problem(source=self.source, level=level, subject=subject, text=text, quote=quote)
        if new not in self.problems:
            self.problems.append(new)

    def unreadable(self, path: str, error: OSError) -> None:
        """Records a failure to read `path`, or the file that the error names."""
        self.problem(error.filename or path, str(error.strerror))

    def is_ahead(self, moment: int) -> bool:
        """Whether the clock has been set back since then, so that the time tells nothing about order."""
        return moment > self.now + probes.CLOCK_SLACK_MS

    def spend(self, cost: int) -> bool:
        """Counts work against the budget. True if some is left."""
        self._spent += cost
        return self.has_budget()

    def has_budget(self) -> bool:
        return self._spent < BUDGET

    def affords_slow_work(self, cost: int) -> bool:
        """Whether to do a piece of slow work now. A scan always does its first, so none starves."""
        if self._did_slow_work and not self.has_budget():
            self.catching_up = True
            return False
        self._did_slow_work = True
        self.spend(cost)
        return True

    def probe(self, name: str, *arguments: object) -> Any:
        """A probe's answer, or None if its subject does not exist. Raises any other OSError."""
        question = (name, *arguments)
        try:
            answer = probes.PROBES[name](*arguments)
        except OSError as error:
            self.inputs.setdefault(question, probes.error_answer(error))
            if isinstance(error, probes.MISSING):
                return None
            raise
        self.inputs.setdefault(question, answer)
        return answer

    def depend_on(self, path: str, stamp: Stamp | None) -> None:
        """Records a stamp that was taken with `probes.peek`, once it has turned out to matter."""
        self.inputs.setdefault(("stamp", path), stamp)

    def names(self, folder: str, prefix: str = "") -> list[str]:
        return self.probe("names", folder, prefix) or []

    def stamp(self, path: str) -> Stamp | None:
        stamp: Stamp | None = self.probe("stamp", path)
        return stamp

    def folder_stamp(self, folder: str) -> object:
        """A value that changes when the folder's entries do, at one cost however many they are."""
        stamp = self.stamp(folder)
        settles = probes.modified_ms(stamp) + probes.FILE_CLOCK_MS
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
        size = limit + 1
        key = ("parsed", path)
        try:
            content = probes.read_start(path, size)
        except OSError as error:
            self.inputs.setdefault(("checksum", path, size), probes.error_answer(error))
            if isinstance(error, probes.MISSING):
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
            found = self.probe("process", pid)
        except PermissionError:
            return False  # another user's
        if found is None:
            return False
        if sys.platform == "linux":
            return not started.isdigit() or started == found[0].decode()
        minute = self.now // _RECHECK_PROCESS_MS
        self.expire_at((minute + 1) * _RECHECK_PROCESS_MS)
        return self.memo(("lives", pid, started), minute, lambda: process.started_at_date(pid, started))

    def is_stopped(self, pid: int) -> bool:
        """Whether a process is stopped, as by ctrl-z. On macOS a stop shows within a minute."""
        if sys.platform == "linux":
            _, is_stopped = self.probe("process", pid) or (b"", False)
            return bool(is_stopped)

        def is_now() -> bool:
            return process.ask(pid, lambda found: found.status()) == "stopped"

        return self.memo(("stopped", pid), self.now // _RECHECK_PROCESS_MS, is_now) and is_now()

    def variables(self, pid: int, started: str = "") -> dict[str, str]:
        return self.memo(("variables", pid), started, lambda: process.variables(pid))

    def cursor(self, key: tuple[str, ...], path: str, markers: Markers) -> Cursor:
        """The place reached in a growing file. It is forgotten after a scan that does not ask for it.

        `key` begins with the source's name. The path may change, since a cursor knows its file by content.
        """
        cursor = self.cursors.get(key) or self._earlier_cursors.get(key) or cursors.new_cursor(path, markers)
        cursor["path"] = path
        cursor["markers"] = markers
        self.cursors[key] = cursor
        return cursor

    def read(self, cursor: Cursor) -> Iterator[tuple[int, Json]]:
        """The records on new marked lines, each with its offset, as far as the budget allows.

        Raises `cursors.Rewritten`.
        """
        for offset, line in cursors.read_marked(cursor, lambda size: self.spend(FILE_COST + size)):
            self.spend(FILE_COST + PARSE_COST * len(line))
            self._parsed += len(line)
            for record in (jsonl.parse_in_bulk if self._parsed > BULK_BYTES else jsonl.parse)(line):
                yield offset, record
        if cursor["behind"]:
            self.catching_up = True
        if cursor["long_lines"]:
            size = limits.LINE_BYTES // limits.MIB
            self.problem(cursor["path"], f"skipped a line of more than {size} MiB", "note")

    def forget_cursors(self, *key_start: str) -> None:
        for known in (self.cursors, self._earlier_cursors):
            for key in [key for key in known if key[: len(key_start)] == key_start]:
                del known[key]


class Saved:
    """Is kept between scans. Its attributes are plain data, or such objects that its constructor makes."""

    def save(self) -> dict[str, Any]:
        return {name: part.save() if isinstance(part, Saved) else part for name, part in vars(self).items()}

    def restore(self, saved: dict[str, Any]) -> Self:
        for name, value in saved.items():
            part = getattr(self, name)
            setattr(self, name, part.restore(value) if isinstance(part, Saved) else value)
        return self
