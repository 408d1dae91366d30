"""`--notify`: announces what is new, and shows each session's state on its pane or tab.

Each of the `channels` compares the snapshot with the `records` of what has been done, and lists the jobs
that are left. The `worker` does them.
"""

import contextlib
from collections.abc import Callable

from ccstatus import cache
from ccstatus.alerts import channels, records
from ccstatus.alerts.plan import RECHECK_MS
from ccstatus.model.schema import Cache

_SENDING_MS = 1000  # the time that a worker gets for a delayed alert, before a refresh looks at it


def dispatch(cached: Cache, now: int, on_done: Callable[[int], None]) -> int:
    """Forks a worker for what is due now, and one for what is due soon. Returns when to check on them.

    The second costs less than another refresh, and is on time in a slow bar. A worker's last act is to
    call `on_done`, in its own process, with the time of the next work.
    """

    def work() -> None:
        from ccstatus.alerts import worker

        on_done(worker.run(cached))

    def work_when_due() -> None:
        from ccstatus.alerts import worker

        on_done(worker.run_later(cached, due))

    jobs, due = channels.pending(cache.result_of(cached), now)
    if jobs:
        _fork("alerts", work)
    if due <= now + RECHECK_MS:
        _fork("alerts-delayed", work_when_due)
        return due + _SENDING_MS
    return now + RECHECK_MS if jobs else due


def _fork(name: str, work: Callable[[], None]) -> None:
    from ccstatus.system import workers

    with contextlib.suppress(OSError):  # a state directory that is full or read-only could record nothing
        workers.fork(f"{name}-{records.environment()}", work)
