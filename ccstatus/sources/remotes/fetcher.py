"""The process that asks one host for its snapshot, for as long as a bar wants it."""

import os
import sys
import time

from ccstatus import cache, probes, store
from ccstatus.config import reader
from ccstatus.model import fields, limits
from ccstatus.model.schema import Json, Remote, Session
from ccstatus.reading import jsonl
from ccstatus.sources import validate
from ccstatus.sources.remotes import host_file, parse
from ccstatus.sources.remotes.connection import Answer, Connection, NoAnswer
from ccstatus.sources.remotes.parse import Contents, Problem
from ccstatus.system import files, last_error, process, workers

_PAUSE_SECONDS = (2, 2, 4, 8, 15, 30, 60)  # by the number of failures in a row
_FAILURES_HIDDEN = 2  # so many in a row leave a host's sessions as they were
_RENEW_SECONDS = 6  # how often the same answer is recorded again; each time wakes whoever watches the folder
UNASKED_SECONDS = 90
_ABANDONED_MS = 7 * 24 * 3600_000


class Fetcher:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._name = host_file.name(remote["host"])
        self._path = store.path(self._name)
        self._connection = Connection(remote, self._exit_unless_wanted)
        self._process_start = process.start_time(os.getpid())
        earlier = store.get(self._name, host_file.BYTES)  # what the last fetcher has left
        self._sessions: list[Session] = earlier["sessions"] if host_file.is_for(earlier, remote) else []
        self._times = fields.child(earlier, "times")
        self._skew = 0
        self._failures = 0  # in a row
        self._output: bytes | None = None  # what the host file was made from
        self._renewed_at = 0.0
        self._published: Json = {}

    def run(self) -> None:
        files.prune(os.path.dirname(self._path), "", probes.now_ms(), _ABANDONED_MS)
        try:
            self._publish_no_answer(Problem(host_file.CONNECTING, "pending"))
            while True:
                self._poll()
                for _ in range(_PAUSE_SECONDS[min(self._failures, len(_PAUSE_SECONDS) - 1)]):
                    self._exit_unless_wanted()
                    time.sleep(1)
        finally:
            self._connection.close()
            if os.path.exists(self._path):
                self._publish_no_answer()  # the names and times stay for the next fetcher

    def _poll(self) -> None:
        """Publishes the answer, or why there is none."""
        asked_at = time.time()  # not the answer's time, since the machine may sleep in between
        try:
            self._take(self._connection.ask(), asked_at)
            return
        except NoAnswer as error:
            problem = error.problem
        except validate.Invalid as fault:
            problem = Problem(fault.text, "fault", fault.quote)
        except Exception as error:
            self._exit_unless_wanted()  # our files may have been removed
            problem = Problem(f"ccstatus failed: {last_error.record(error)}", "fault")
        self._failures += 1
        if not self._keeps_sessions():
            self._publish_no_answer(problem)

    def _keeps_sessions(self) -> bool:
        """Whether the sessions stay as they are in spite of the failures so far."""
        return bool(self._output and self._sessions) and self._failures <= _FAILURES_HIDDEN

    def _take(self, answer: Answer, asked_at: float) -> None:
        if answer.output == self._output and abs(asked_at - self._renewed_at) < _RENEW_SECONDS:
            self._failures = 0
            return
        now = probes.now_ms()
        self._skew = parse.skew(answer.clock, now, self._skew)
        contents = parse.read(answer.output, self._remote["host"])
        if not contents.sessions and any(problem.level == "fault" for problem in contents.problems):
            self._failures += 1  # ccstatus has failed there
            if self._keeps_sessions():
                return
        times = parse.move_times(contents, self._skew, now, self._times)
        if len(jsonl.encode([contents, times])) > host_file.BYTES - limits.MIB:  # the rest needs room too
            raise validate.Invalid("too many tasks and waits")
        self._times = times
        self._publish(contents)
        os.utime(self._path, (asked_at, asked_at))
        self._output = answer.output
        self._renewed_at = asked_at
        self._failures = 0

    def _publish_no_answer(self, *problems: Problem) -> None:
        self._output = None
        self._publish(Contents(host_file.out_of_reach(self._sessions), [], list(problems)))

    def _publish(self, contents: Contents) -> None:
        latest = {
            "remote": self._remote,
            "pid": os.getpid(),
            "process_start": self._process_start,
            **contents._asdict(),
            "times": self._times,
        }
        if latest != self._published:
            store.put(self._name, latest)
            self._published = latest
            self._sessions = contents.sessions

    def _exit_unless_wanted(self) -> None:
        asked_at = os.fstat(workers.LOCK).st_mtime
        is_asked = not workers.is_dismissed() and abs(time.time() - asked_at) < UNASKED_SECONDS
        is_upgraded = cache.code_version() != cache.LOADED_VERSION
        is_configured = self._remote in reader.load()["remote"]
        if is_upgraded or not (is_asked and is_configured and os.path.exists(self._path)):
            sys.exit()


def run(host: str) -> None:
    for remote in reader.load()["remote"]:
        if remote["host"] == host:
            Fetcher(remote).run()
