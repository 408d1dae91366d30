"""`--notify`: announces what is new, and shows each session's state on its pane or tab.

`plan` compares the snapshot with the `records` of what has been done, and lists the jobs that are left.
A `worker` does them. A refresh does the quick ones itself, since they cost less than a worker's start.
"""

import sys

from ccstatus.alerts import plan, records
from ccstatus.collect import Result, windows

_RECHECK_MS = 3000  # after which a refresh looks whether the worker has succeeded


def dispatch(result: Result, now: int) -> int:
    """Does the quick jobs, and starts a worker for the rest. Returns when to look again."""
    jobs, due = plan.make(result, now)
    if jobs and all(_is_quick(job, result) for job in jobs):
        from ccstatus.alerts import worker

        worker.do_at_once(jobs, result)
        jobs, due = plan.make(result, now)
    if not jobs:
        return due
    from ccstatus.system import workers

    try:
        workers.ensure(f"alerts-{records.environment()}", "ccstatus.alerts.worker")
    except OSError:
        pass  # the state directory is full or read-only, so nothing could be recorded either
    return min(due, now + _RECHECK_MS)


def _is_quick(job: plan.Job, result: Result) -> bool:
    """Whether a job is a signal that withdraws a notification, or one call to a tmux that answers."""
    if job.events or job.is_retry:
        return False
    if job.channel == "panes":
        return not windows.any_is_failing(result["memory"].get("windows", {}))
    return job.channel == "desktop" and sys.platform == "linux"
