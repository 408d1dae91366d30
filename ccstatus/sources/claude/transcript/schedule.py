"""Tells when a session's wake-ups and cron jobs next start a turn."""

from datetime import datetime

from cronsim import CronSim, CronSimError

from ccstatus.sources.claude.transcript.task_events import Job


def next_run(job: Job, after: int) -> int:
    """When a job first runs after a moment, or 0 if it never will."""
    if job["due"] > after:
        return job["due"]

    def next_match(moment: int) -> int:
        return int(next(CronSim(job["cron"], datetime.fromtimestamp(moment // 1000))).timestamp() * 1000)

    try:
        # The client runs a job a little after its time, by the same delay each time.
        delay = max(0, job["due"] - next_match(job["at"]))
        later = next_match(after - delay)
    except (CronSimError, StopIteration):
        return 0  # it runs once, or its schedule is not known
    return later + delay if not job["until"] or later < job["until"] else 0
