"""The one loop that sends alerts.

Each job runs in a thread, so a slow channel holds up no other. It holds its route's lock meanwhile, so only
one job at a time acts on a route, however many bars run.
"""

import functools
import threading
import time

from ccstatus import cache, collect, probes
from ccstatus.alerts import channels, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import Job
from ccstatus.collect import Result
from ccstatus.model import attention, sessions
from ccstatus.model.cached import Cache
from ccstatus.system import files, programs, tmux, workers

RECHECK_MS = 3000  # after which a refresh looks at work that may have been left undone
_POLL_SECONDS = 0.25
_REPEAT_MS = 1000  # before the same work is tried again
_FINISH_SECONDS = 2
_ATTENTIVE_SECONDS = 30  # after the last key


def run(cached: Cache) -> int:
    """Works until nothing is left to do now. Returns when a refresh should look again."""
    threads: list[threading.Thread] = []
    tried: dict[str, tuple[str, int]] = {}  # by route, the last work and its time
    try:
        while True:
            threads = [thread for thread in threads if thread.is_alive()]
            result, now = collect.unpack(cached), probes.now_ms()
            jobs, due = channels.pending(result, now)
            is_holding_back = False
            for job in jobs:
                is_holding_back |= _hold_back_attended(job, now)
                work, tried_at = tried.get(job.route, ("", 0))
                if not job.is_empty() and (work != job.work or abs(now - tried_at) >= _REPEAT_MS):
                    tried[job.route] = job.work, probes.now_ms()
                    threads.append(threading.Thread(target=attempt, args=(job, result), daemon=True))
                    threads[-1].start()
            if threads:
                _join(threads, _POLL_SECONDS)
            elif is_holding_back:
                time.sleep(_POLL_SECONDS)
            else:
                return min(due, now + RECHECK_MS) if jobs else due
            if cache.check(cached) == "stale":
                collect.rebuild(cached, probes.now_ms())
    finally:
        _join(threads, _FINISH_SECONDS)  # on SIGTERM, what is being sent still gets recorded


def _join(threads: list[threading.Thread], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threads:
        thread.join(deadline - time.monotonic())


def attempt(job: Job, result: Result) -> None:
    """Does a job, unless another has its route, and records how that went."""
    try:
        descriptor = files.try_lock(workers.lock_path(f"route-{job.route}"))
        if descriptor is None:
            return
        with open(descriptor, "rb") as lock:
            job.unlock = lock.close
            records.check_writable()
            job.events = [event for event in job.events if not records.was_sent(event["key"], job.route)]
            if not job.is_empty():
                channels.CHANNELS[job.channel].send(job, result)
                records.clear_failures(job.route)
        if job.events and not result["snapshot"]["catching_up"]:  # or events may still be missing
            records.sweep(attention.everyone(result["snapshot"]), probes.now_ms())
    except (programs.Failed, OSError) as error:
        records.add_failure(job.route, job.channel, str(error), job.work)
    except Exception as error:
        from ccstatus.system import last_error

        records.add_failure(job.route, job.channel, last_error.record(error), job.work)


def _hold_back_attended(job: Job, now: int) -> bool:
    """Takes out the events whose pane the person is working in. True if there were any."""
    count = len(job.events)
    job.events = [event for event in job.events if not _is_attended(event, now)]
    return len(job.events) < count


def _is_attended(event: Event, now: int) -> bool:
    pane = sessions.local_pane(event["sessions"][0])
    return bool(pane and pane["socket"] and pane["id"] in attended_panes(pane["socket"], now // 1000))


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
