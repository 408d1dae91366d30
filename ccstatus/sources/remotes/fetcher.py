"""The process that asks one host for its snapshot, for as long as a bar wants it."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from ccstatus import cache, probes, store
from ccstatus.config import reader
from ccstatus.model import fields, limits
from ccstatus.reading import jsonl
from ccstatus.sources import validate
from ccstatus.sources.remotes import answer, clock, result
from ccstatus.sources.remotes.link import Link, NoAnswer
from ccstatus.system import last_error, process, workers

if TYPE_CHECKING:
    from ccstatus.model.schema import Level, Remote, Session
    from ccstatus.sources.remotes.result import Result

_PAUSE_SECONDS = (2, 2, 4, 8, 15, 30, 60)  # by the number of failures in a row
UNASKED_SECONDS = 90


class Fetcher:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._name = result.name(remote["host"])
        self._path = Path(store.path(self._name))
        self._link = Link(remote, self._exit_unless_wanted)
        self._process_start = (process.birth(os.getpid()) or ("", 0))[0]
        self._times = fields.child(jsonl.read_file(str(self._path), result.BYTES), "times")
        self._output: bytes | None = None  # what the result was made from
        self._published: Result | None = None

    def run(self) -> None:
        failures = 0
        try:
            self._publish([], {result.CONNECTING: "pending"})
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
            problem: dict[str, Level] = {str(error): "fault" if error.is_fault else "note"}
        except validate.Invalid as fault:
            problem = {str(fault): "fault"}
        except Exception as error:
            self._exit_unless_wanted()  # our files may have been removed
            problem = {f"ccstatus failed: {last_error.record(error)}": "fault"}
        self._output = None
        self._publish([], problem)
        return False

    def _take(self, output: bytes, remote_seconds: int | None) -> None:
        if output == self._output:
            return
        now = probes.now_ms()
        sessions, problems = answer.read(output, self._remote["host"])
        times = clock.adjust(sessions, clock.skew(remote_seconds, now), now, self._times)
        if len(orjson.dumps([sessions, times])) > result.BYTES - limits.MIB:  # the rest needs room too
            raise validate.Invalid("too many tasks and waits")
        self._output, self._times = output, times
        self._publish(sessions, problems)

    def _publish(self, sessions: list[Session], problems: dict[str, Level]) -> None:
        latest: Result = {
            "remote": self._remote,
            "pid": os.getpid(),
            "process_start": self._process_start,
            "sessions": sessions,
            "problems": problems,
            "times": self._times,
        }
        if latest != self._published:
            store.put(self._name, dict(latest))
            self._published = latest

    def _exit_unless_wanted(self) -> None:
        lock = os.fstat(workers.LOCK)
        is_asked = (
            lock.st_nlink and self._path.exists() and abs(time.time() - lock.st_mtime) < UNASKED_SECONDS
        )
        is_upgraded = cache.code_version() != cache.LOADED_VERSION
        if not is_asked or is_upgraded or self._remote not in reader.load()["remote"]:
            sys.exit()


def run(host: str) -> None:
    for remote in reader.load()["remote"]:
        if remote["host"] == host:
            Fetcher(remote).run()


if __name__ == "__main__":
    workers.main(run)
