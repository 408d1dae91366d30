"""The process that asks one host for its snapshot, for as long as a bar wants it."""

import os
import sys
import time
from pathlib import Path

import orjson

from ccstatus import cache, probes, store
from ccstatus.config import reader
from ccstatus.model import fields, limits
from ccstatus.model.schema import Json, Level, Remote, Session
from ccstatus.reading import jsonl
from ccstatus.sources import validate
from ccstatus.sources.remotes import host_file, parse
from ccstatus.sources.remotes.connection import Connection, NoAnswer
from ccstatus.system import last_error, process, workers

_PAUSE_SECONDS = (2, 2, 4, 8, 15, 30, 60)  # by the number of failures in a row
UNASKED_SECONDS = 90


class Fetcher:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._name = host_file.name(remote["host"])
        self._path = Path(store.path(self._name))
        self._connection = Connection(remote, self._exit_unless_wanted)
        self._process_start = (process.birth(os.getpid()) or ("", 0))[0]
        self._times = fields.child(jsonl.read_file(str(self._path), host_file.BYTES), "times")
        self._output: bytes | None = None  # what the host file was made from
        self._published: Json = {}

    def run(self) -> None:
        failures = 0
        try:
            self._publish([], {host_file.CONNECTING: "pending"})
            while True:
                failures = 0 if self._poll() else min(failures + 1, len(_PAUSE_SECONDS) - 1)
                for _ in range(_PAUSE_SECONDS[failures]):
                    self._exit_unless_wanted()
                    time.sleep(1)
        finally:
            self._connection.close()
            if self._path.exists():
                self._publish([], {})  # the times stay for the next fetcher

    def _poll(self) -> bool:
        """Publishes the answer, or why there is none. True if there was one."""
        asked_at = time.time()  # not the answer's time, since the machine may sleep in between
        try:
            self._take(*self._connection.ask())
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
        sessions, problems = parse.read(output, self._remote["host"])
        times = parse.move_times(sessions, parse.skew(remote_seconds, now), now, self._times)
        if len(orjson.dumps([sessions, times])) > host_file.BYTES - limits.MIB:  # the rest needs room too
            raise validate.Invalid("too many tasks and waits")
        self._output = output
        self._times = times
        self._publish(sessions, problems)

    def _publish(self, sessions: list[Session], problems: dict[str, Level]) -> None:
        latest = {
            "remote": self._remote,
            "pid": os.getpid(),
            "process_start": self._process_start,
            "sessions": sessions,
            "problems": problems,
            "times": self._times,
        }
        if latest != self._published:
            store.put(self._name, latest)
            self._published = latest

    def _exit_unless_wanted(self) -> None:
        lock = os.fstat(workers.LOCK)
        is_asked = lock.st_nlink and abs(time.time() - lock.st_mtime) < UNASKED_SECONDS
        is_upgraded = cache.code_version() != cache.LOADED_VERSION
        is_configured = self._remote in reader.load()["remote"]
        if is_upgraded or not (is_asked and is_configured and self._path.exists()):
            sys.exit()


def run(host: str) -> None:
    for remote in reader.load()["remote"]:
        if remote["host"] == host:
            Fetcher(remote).run()


if __name__ == "__main__":
    workers.main(run)
