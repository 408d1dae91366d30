"""Does the jobs that `plan` lists: in a process that a refresh starts, inside `--watch`, or in the refresh.

Each job runs in a thread, so a slow channel holds up no other. It holds its route's lock meanwhile, so only
one worker at a time acts on a route, however many bars run.
"""

import os
import signal
import threading
import time
from collections.abc import Callable

from ccstatus import cache, collect, probes
from ccstatus.alerts import plan, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import Job
from ccstatus.collect import Result
from ccstatus.model import sessions
from ccstatus.system import files, programs, tmux, workers

_POLL_MS = 250
_REPEAT_MS = 1000  # before the same work is tried, or tmux is asked where the person is, again
_FINISH_SECONDS = 2
_MARKS_SECONDS = 3  # for tmux to set them
_HURRIED_MARKS_SECONDS = 0.25
_ATTENTIVE_SECONDS = 30  # after the last key
_COMMANDS_AT_ONCE = 64


class Worker:
    """Runs jobs in threads. Call its methods from the main thread."""

    def __init__(self, marks_seconds: float = _MARKS_SECONDS) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # some bars ignore it, which hides exit statuses
        self.is_busy = False  # a thread runs, or an event waits for the person to look away
        self._marks_seconds = marks_seconds
        self._threads: dict[str, threading.Lock] = {}  # each holds its lock until it ends
        self._last_tried: dict[str, tuple[str, int]] = {}  # by route, the work and the time
        self._holding_back: set[str] = set()  # routes
        self._attended: dict[str, tuple[set[str], int]] = {}  # by socket, the panes and the time
        self._attended_lock = threading.Lock()

    def step(self, result: Result, now: int) -> int:
        """Starts what there is to do, and never waits. Returns when to call it again."""
        running = set(self._threads)  # before the plan, which a thread that ends meanwhile makes outdated
        jobs, due = plan.make(result, now)
        for job in jobs:
            work, tried_at = self._last_tried.get(job.route, ("", 0))
            if job.route not in running and (work != job.work() or abs(now - tried_at) >= _REPEAT_MS):
                running.add(job.route)
                self._start_thread(job.route, self._try, job, result)
        self.is_busy = bool(running) or any(job.route in self._holding_back for job in jobs)
        return min(due, now + _POLL_MS) if jobs or running else due

    def finish(self, seconds: float = _FINISH_SECONDS) -> None:
        """Waits for the work that has begun, but no longer than that."""
        deadline = time.monotonic() + seconds
        while (locks := list(self._threads.values())) and time.monotonic() < deadline:
            if locks[0].acquire(timeout=max(0, deadline - time.monotonic())):
                locks[0].release()

    def pause(self) -> None:
        """Waits until it is worth taking another step."""
        if self._threads:
            self.finish(_POLL_MS / 1000)
        elif self._holding_back:
            time.sleep(_POLL_MS / 1000)

    def _start_thread(
        self, name: str, function: Callable[[Job, Result], None], job: Job, result: Result
    ) -> None:
        lock = threading.Lock()

        def run() -> None:
            try:
                function(job, result)
            except Exception as error:
                from ccstatus.system import last_error

                records.add_failure(job.route, job.channel, last_error.record(error), job.work())
            finally:
                self._threads.pop(name, None)
                lock.release()

        lock.acquire()
        self._threads[name] = lock
        threading.Thread(target=run, daemon=True).start()

    def _try(self, job: Job, result: Result) -> None:
        """Does a job, and records a failure."""
        self._holding_back.discard(job.route)
        try:
            self.do_unless_taken(job, result)
        except (programs.Failed, OSError) as error:
            records.add_failure(job.route, job.channel, str(error), job.work())
        finally:
            self._last_tried[job.route] = (job.work(), probes.now_ms())

    def do_unless_taken(self, job: Job, result: Result) -> None:
        """Does a job unless another worker has its route. Raises `programs.Failed` or OSError."""
        lock = files.try_lock(workers.lock_path(f"route-{job.route}"))
        if lock is None:
            return
        try:
            records.check_writable()
            self._do(job, result)
        finally:
            os.close(lock)

    def _do(self, job: Job, result: Result) -> None:
        if job.marks is not None:
            from ccstatus.alerts import indicators

            indicators.update(job.channel, job.marks, self._marks_seconds)
            records.clear_failures(job.route)
            return
        if job.outdated:
            from ccstatus.alerts import desktop

            desktop.withdraw(job.outdated)
        unsent = [event for event in job.events if not records.was_sent(event["key"], job.route)]
        to_send = [event for event in unsent if not self._is_attended(event)]
        if len(to_send) < len(unsent):
            self._holding_back.add(job.route)
        if not to_send:
            return
        if job.channel == "command":
            self._start_commands(to_send, result)
        else:
            _announce(job, to_send, result)
            records.clear_failures(job.route)
        if not result["snapshot"]["catching_up"]:  # or events may still be missing
            records.sweep(result["snapshot"]["sessions"], probes.now_ms())

    def _start_commands(self, found: list[Event], result: Result) -> None:
        """Runs the command for each event, side by side. Once it has started, the event counts as sent."""
        from ccstatus.alerts import channels

        channels.find_command(result["settings"]["notify"]["command"])
        for event in found[: max(0, _COMMANDS_AT_ONCE - len(self._threads))]:
            job = plan.Job("command")
            job.events = [event]
            records.add_sent(event, job.route)
            self._start_thread(event["key"], _run_command, job, result)

    def _is_attended(self, event: Event) -> bool:
        """Whether the person sees the event's pane, and has pressed a key there lately."""
        pane = sessions.local_pane(event["sessions"][0])
        if not pane or not pane["socket"]:
            return False
        with self._attended_lock:
            panes, asked_at = self._attended.get(pane["socket"], (set(), 0))
            if abs(probes.now_ms() - asked_at) >= _REPEAT_MS:
                panes = attended_panes(pane["socket"])
                self._attended[pane["socket"]] = (panes, probes.now_ms())
        return pane["id"] in panes


def do_at_once(jobs: list[Job], result: Result) -> None:
    """Tries jobs in this thread, while a line waits. What fails stays in the plan."""
    worker = Worker(_HURRIED_MARKS_SECONDS)
    for job in jobs:
        try:
            worker.do_unless_taken(job, result)
        except (programs.Failed, OSError):
            pass  # a worker with more time tries again, and records why it cannot


def attended_panes(socket: str) -> set[str]:
    """The panes in view of the clients that had input lately. Empty if the server does not answer."""
    try:
        listing = tmux.run(
            socket, ["list-clients", "-F", f"#{{client_activity}} {tmux.PANE_IN_VIEW}"], timeout=1
        )
    except programs.Failed:
        return set()
    clients = (line.partition(" ") for line in listing.splitlines())
    lately = time.time() - _ATTENTIVE_SECONDS
    return {pane for last_key, _, pane in clients if pane and last_key.isdecimal() and int(last_key) > lately}


def _announce(job: Job, found: list[Event], result: Result) -> None:
    """Sends events to the desktop, tmux or the bell, and records that they are sent."""
    if job.channel == "desktop":
        from ccstatus.alerts import desktop

        desktop.notify(found, result)
        return
    from ccstatus.alerts import channels

    if job.channel == "tmux":
        channels.show_in_tmux(job.socket, found, over_module=bool(result["settings"]["notify"]["tmux"]))
    else:
        channels.ring(found, result["snapshot"]["sessions"])
    for event in found:
        records.add_sent(event, job.route)


def _run_command(job: Job, result: Result) -> None:
    from ccstatus.alerts import channels

    try:
        channels.run_command(result["settings"]["notify"]["command"], job.events[0])
    except programs.Unreachable as error:  # it never ran
        records.add_failure(job.route, job.channel, str(error), job.work())
        records.remove_sent(job.events[0]["key"], job.route)
    except programs.Failed as error:
        records.add_failure(job.route, job.channel, str(error))
    else:
        records.clear_failures(job.route)


def run() -> None:
    """Works until nothing is left to do. A retry that is not due yet is left to a later refresh."""
    worker = Worker()
    cached = cache.load()
    try:
        while True:
            if cache.check(cached) == "stale":
                cached = cache.load()  # a bar may have scanned already
                if cache.check(cached) == "stale":
                    collect.scan_and_save(cached)
            worker.step(collect.unpack(cached), probes.now_ms())
            if not worker.is_busy:
                return
            worker.pause()
    finally:
        worker.finish()  # on SIGTERM, what is being sent still gets recorded
