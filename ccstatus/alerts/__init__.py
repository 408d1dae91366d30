"""`--notify`: announces what is new, and shows each session's state on its pane or tab.

Each of the `channels` compares the snapshot with the `records` of what has been done, and lists the jobs
that are left. The `worker` does them.
"""

from collections.abc import Callable

from ccstatus import cache
from ccstatus import collect as collect
from ccstatus.alerts import channels, records
from ccstatus.model.schema import Cache


def dispatch(cached: Cache, now: int, on_done: Callable[[int], None]) -> int:
    """Forks a worker if there is anything to do. Returns when to look again, in case it fails.

    The worker's last act is to call `on_done`, in its own process, with when to look again in truth.
    """
    jobs, due = channels.pending(cache.result_of(cached), now)
    if not jobs:
        return due
    from ccstatus.alerts import worker
    from ccstatus.system import workers

    try:
        workers.fork(f"alerts-{records.environment()}", lambda: on_done(worker.run(cached)))
    except OSError:
        pass  # the state directory is full or read-only, so nothing could be recorded either
    return min(due, now + worker.RECHECK_MS)
