"""`--notify`: announces what is new, and shows each session's state on its pane or tab.

`plan` compares the snapshot with the `records` of what has been done, and lists the jobs that are left.
A `worker` does them. A refresh only plans, and starts a worker if there is a job.
"""

from __future__ import annotations

from ccstatus.alerts import plan, records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.collect import Result

_RECHECK_MS = 3000  # after which a refresh looks whether the worker has succeeded


def dispatch(result: Result, now: int) -> int:
    """Starts a worker if there is anything to do. Returns when to look again, if nothing changes before."""
    jobs, due = plan.make(result, now)
    if not jobs:
        return due
    from ccstatus.system import workers

    try:
        workers.ensure(f"alerts-{records.environment()}", "ccstatus.alerts.worker")
    except OSError:
        pass  # the state directory is full or read-only, so nothing could be recorded either
    return min(due, now + _RECHECK_MS)
