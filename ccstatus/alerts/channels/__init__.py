"""Where alerts go. To add a channel, write a module like these and name it in the table.

Every event asks each for its jobs, so a channel imports what runs programs only when it sends.
"""

from collections.abc import Iterator
from typing import Protocol

from ccstatus.alerts import records
from ccstatus.alerts.channels import bell, command, desktop, panes, tabby, tabs, tmux_message
from ccstatus.alerts.plan import Job, Plan
from ccstatus.collect import Result


class Channel(Protocol):
    def pending(self, plan: Plan) -> Iterator[Job]:
        """A job, which may be empty, for each route that is switched on and can be reached from here."""

    def send(self, job: Job, result: Result) -> None:
        """Does a job, and records what it has done. Raises `programs.Failed` or OSError."""


CHANNELS: dict[str, Channel] = {
    "tmux": tmux_message,
    "desktop": desktop,
    "bell": bell,
    "command": command,
    "panes": panes,
    "tabs": tabs,
    "tabby": tabby,
}


def pending(result: Result, now: int) -> tuple[list[Job], int]:
    """The jobs to do now, and when there may be more if the snapshot stays as it is."""
    plan = Plan(result, now)
    jobs = [job for channel in CHANNELS.values() for job in channel.pending(plan) if not job.is_empty()]
    ready = []
    for job in jobs:
        retry_at = records.retry_at(job.route, job.work, now)
        plan.look_again(retry_at)
        if retry_at <= now:
            ready.append(job)
    return ready, plan.due
