"""The one loop that sends alerts. A refresh forks to `run` it, and a watcher takes its steps itself.

Each job runs in a thread, so a slow channel holds up no other. It holds its route's lock meanwhile, so only
one job at a time acts on a route, however many bars run.
"""

import functools
import sys
import threading
import time

from ccstatus import cache, collect, probes
from ccstatus.alerts import channels, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import RECHECK_MS, Job
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Cache, Result
from ccstatus.system import files, programs, tmux, workers

_POLL_MS = 250
_REPEAT_MS = 1000  # before the same work is tried again
_FINISH_SECONDS = 2
_ATTENTIVE_SECONDS = 30  # after the last key
_asking_tmux = threading.Lock()


class Worker:
    def __init__(self) -> None:
        self.is_busy = False  # a job runs, or an event waits for the person to look away
        self._threads: list[threading.Thread] = []
        self._tried: dict[str, tuple[str, int]] = {}  # by route, the last work and its time
        self._holding_back: dict[str, bool] = {}  # by route

    def step(self, result: Result, now: int) -> int:
        """Starts what there is to do, and never waits. Returns when to take the next step."""
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        jobs, due = channels.pending(result, now)
        # Stop if dismissed. This follows `pending`, since `uninstall` removes the lock before the records.
        if workers.is_dismissed():
            sys.exit()
        for job in jobs:
            work, tried_at = self._tried.get(job.route, ("", 0))
            if work != job.work or abs(now - tried_at) >= _REPEAT_MS:
                self._tried[job.route] = job.work, now
                thread = threading.Thread(target=self.attempt, args=(job, result), daemon=True)
                thread.start()
                self._threads.append(thread)
        self.is_busy = bool(self._threads) or any(self._holding_back.get(job.route) for job in jobs)
        if self.is_busy:
            return min(due, now + _POLL_MS)
        return min(due, now + RECHECK_MS) if jobs else due

    def finish(self, seconds: float = _FINISH_SECONDS) -> None:
        """Waits for the jobs that have begun, so that they get recorded, but no longer than that."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def pause(self) -> None:
        """Waits until it is worth taking another step."""
        if self._threads:
            self.finish(_POLL_MS / 1000)
        else:
            time.sleep(_POLL_MS / 1000)

    def attempt(self, job: Job, result: Result) -> None:
        """Does a job, unless another has its route, and records how that went."""
        self._holding_back[job.route] = False
        try:
            descriptor = files.try_lock(workers.lock_path(f"route-{job.route}"))
            if descriptor is not None:
                with open(descriptor, "rb") as lock:
                    job.unlock = lock.close
                    self._send(job, result)
        except (programs.Failed, OSError) as error:
            records.add_failure(job.route, job.channel, str(error), job.work)
        except Exception as error:
            from ccstatus.system import last_error

            records.add_failure(job.route, job.channel, last_error.record(error), job.work)

    def _send(self, job: Job, result: Result) -> None:
        records.check_writable()
        unsent = [event for event in job.events if not records.was_sent(event["key"], job.route)]
        job.events = [event for event in unsent if not _is_attended(event)]
        self._holding_back[job.route] = len(job.events) < len(unsent)
        if not job.is_empty():
            channels.load(job.channel).send(job, result)
            records.clear_failures(job.route)
        if job.events and not result["snapshot"]["catching_up"]:  # or events may still be missing
            records.sweep(attention.everyone(result["snapshot"]), probes.now_ms())


def run(cached: Cache) -> int:
    """Works until nothing is left to do now. Returns when a refresh should look again."""
    worker = Worker()
    try:
        while True:
            due = worker.step(cache.result_of(cached), probes.now_ms())
            if not worker.is_busy:
                return due
            worker.pause()
            _update(cached)
    finally:
        worker.finish()  # on SIGTERM


def run_later(cached: Cache, moment: int) -> int:
    """As `run`, from that moment on. It takes up the bar's latest cache, which mostly spares it a scan."""
    time.sleep(max(0, moment - probes.now_ms()) / 1000)
    cached.update(cache.load())
    _update(cached)
    return run(cached)


def _update(cached: Cache) -> None:
    """Scans if an input has changed. Saving is left to the bars."""
    if cache.check(cached) == "stale":
        collect.rebuild(cached, probes.now_ms())


def _is_attended(event: Event) -> bool:
    """Whether the person sees the event's pane, and has pressed a key there lately."""
    pane = sessions.local_pane(event["sessions"][0])
    if not pane or not pane["socket"]:
        return False
    with _asking_tmux:
        return pane["id"] in attended_panes(pane["socket"], probes.now_ms() // 1000)


@functools.lru_cache  # so that a server is asked once a second
def attended_panes(socket: str, second: int) -> set[str]:
    """The panes in view of the clients that had input lately. Empty if the server does not answer."""
    layout = f"#{{client_activity}} {tmux.PANE_IN_VIEW}"
    try:
        listing = tmux.run(socket, ["list-clients", "-F", layout], timeout=1)
    except programs.Failed:
        return set()
    clients = (line.partition(" ") for line in listing.splitlines())
    lately = second - _ATTENTIVE_SECONDS
    return {pane for last_key, _, pane in clients if pane and last_key.isdecimal() and int(last_key) > lately}
