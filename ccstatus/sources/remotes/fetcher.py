"""The process that asks one host for its snapshot, for as long as a bar wants it."""

from __future__ import annotations

import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

import ccstatus
from ccstatus import probes, store
from ccstatus.config import reader
from ccstatus.model import fields, limits
from ccstatus.reading import jsonl
from ccstatus.sources import validate
from ccstatus.sources.remotes import answer, clock, result
from ccstatus.sources.remotes.link import Link, NoAnswer
from ccstatus.store import last_error
from ccstatus.system import process

if TYPE_CHECKING:
    from ccstatus.config import Remote
    from ccstatus.model.schema import Session
    from ccstatus.sources.remotes.result import Result

_PAUSE_SECONDS = (2, 2, 4, 8, 15, 30, 60)  # by the number of failures in a row
UNASKED_SECONDS = 90


class Fetcher:
    """`lock` is the host's lock file, open and held."""

    def __init__(self, directory: str, remote: Remote, lock: int) -> None:
        self._directory, self._remote, self._lock = directory, remote, lock
        self._path = Path(f"{result.stem(directory, remote['host'])}.json")
        self._link = Link(remote, self._exit_unless_wanted)
        self._installed = probes.probe("stamp", __file__)
        self._process_start = (process.birth(os.getpid()) or ("", 0))[0]
        self._times = self._earlier_times()
        self._output: bytes | None = None  # what the result was made from
        self._published: Result | None = None

    def run(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        failures = 0
        try:
            self._publish([], {result.CONNECTING: False})
            while True:
                failures = 0 if self._poll() else min(failures + 1, len(_PAUSE_SECONDS) - 1)
                for _ in range(_PAUSE_SECONDS[failures]):
                    self._exit_unless_wanted()
                    time.sleep(1)
        finally:
            self._link.close()
            if self._path.exists():
                self._publish([], {})  # the times stay for the next fetcher

    def _poll(self) -> bool:
        """Publishes the answer, or why there is none. True if there was one."""
        asked_at = time.time()  # not the answer's time, since the machine may sleep in between
        try:
            self._take(*self._link.ask())
            os.utime(self._path, (asked_at, asked_at))
            return True
        except NoAnswer as error:
            problem = {str(error): error.is_fault}
        except validate.Invalid as fault:
            problem = {str(fault): True}
        except Exception as error:
            self._exit_unless_wanted()  # our files may have been removed
            problem = {f"ccstatus failed: {last_error.record(self._directory, error)}": True}
        self._output = None
        self._publish([], problem)
        return False

    def _take(self, output: bytes, remote_seconds: int | None) -> None:
        if output == self._output:
            return
        now = probes.now_ms()
        sessions, problems = answer.read(output, self._remote["host"])
        sessions = _without_our_own(sessions)
        times = clock.adjust(sessions, clock.skew(remote_seconds, now), now, self._times)
        if len(orjson.dumps([sessions, times])) > result.BYTES - limits.MIB:  # the rest needs room too
            raise validate.Invalid("too many tasks and waits")
        self._output, self._times = output, times
        self._publish(sessions, problems)

    def _publish(self, sessions: list[Session], problems: dict[str, bool]) -> None:
        latest: Result = {
            "remote": self._remote,
            "pid": os.getpid(),
            "process_start": self._process_start,
            "sessions": sessions,
            "problems": problems,
            "times": self._times,
        }
        if latest != self._published:
            store.write(str(self._path.parent), self._path.stem, dict(latest))
            self._published = latest

    def _earlier_times(self) -> dict[str, int]:
        try:
            return fields.child(jsonl.parse_file(self._path.read_bytes()), "times")
        except (FileNotFoundError, ValueError):
            return {}

    def _exit_unless_wanted(self) -> None:
        lock = os.fstat(self._lock)
        is_asked = (
            lock.st_nlink and self._path.exists() and abs(time.time() - lock.st_mtime) < UNASKED_SECONDS
        )
        is_upgraded = probes.probe("stamp", __file__) != self._installed
        if not is_asked or is_upgraded or self._remote not in reader.load()["remote"]:
            sys.exit()


def _without_our_own(sessions: list[Session]) -> list[Session]:
    """A host may be this very machine, as when one config.toml is copied to all of them."""

    def identity(session: Session) -> tuple[object, ...]:
        # A container that shares our config folder knows the state of sessions that are `unknown` here.
        return session["agent"], session["id"], session["pid"], session["state"] == "unknown"

    ours = {identity(session) for session in ccstatus.snapshot()["sessions"] if not session["host"]}
    return [session for session in sessions if identity(session) not in ours]
