"""Where alerts go. To add a channel, write a module like these and name it in `_in_use`. It has:

    pending(plan)        a job, which may be empty, for each route that can be reached from here
    send(job, result)    does a job, and records what it has done; raises `programs.Failed` or OSError

A refresh asks for the jobs, so a channel in common use imports what runs programs only when it sends.
"""

import importlib
from types import ModuleType

from ccstatus import store
from ccstatus.alerts import records
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model.schema import Result


def _in_use(plan: Plan) -> list[str]:
    """The channels that may have something to show, or to take back. An event loads no others."""
    notify = plan.settings["notify"]
    switches = {
        "tmux": plan.news and notify["tmux"] is not False,
        "desktop": plan.news or store.listed("notifications"),
        "bell": plan.news and notify["bell"],
        "command": plan.news and notify["command"],
        "panes": True,
        "tabs": any(plan.settings["tabs"].values()) or store.listed("mirrored", "tabs-"),
        "tabby": plan.settings["tabby"]["enabled"] or store.listed("mirrored", "tabby-"),
    }
    return [channel for channel, is_on in switches.items() if is_on]


def load(channel: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{channel}")


def pending(result: Result, now: int) -> tuple[list[Job], int]:
    """The jobs to do now, and when there may be more if the snapshot stays as it is."""
    plan = Plan(result, now)
    jobs = [job for channel in _in_use(plan) for job in load(channel).pending(plan) if not job.is_empty()]
    ready = []
    for job in jobs:
        retry_at = records.retry_at(job.route, job.work, now)
        plan.look_again(retry_at)
        if retry_at <= now:
            ready.append(job)
    return ready, plan.due
