"""Runs the person's command for each event. Once it has started, the event counts as sent."""

from collections.abc import Iterator

from ccstatus.alerts import events, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model.schema import Result
from ccstatus.reading import jsonl

_TIMEOUT_SECONDS = 30
_MOST_AT_ONCE = 64


def pending(plan: Plan) -> Iterator[Job]:
    yield Job("command", plan.unsent("command"))


def send(job: Job, result: Result) -> None:
    import shutil
    from concurrent.futures import ThreadPoolExecutor

    from ccstatus.system import programs

    def run_for(event: Event) -> None:
        try:
            run(argv, event)
        except programs.Unreachable:
            records.remove_sent(event["key"], job.route)
            raise

    argv = result["settings"]["notify"]["command"]
    if not shutil.which(argv[0]):
        raise programs.Unreachable(f"{argv[0]}: not found, or not executable")
    records.add_sent(job.events, job.route)
    job.unlock()  # a later event must not wait for a slow command
    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        runs = [pool.submit(run_for, event) for event in job.events]
    for each in runs:
        each.result()


def run(argv: list[str], event: Event, **more: object) -> None:
    """Runs the command, with the event and `more` fields as one line of JSON on stdin."""
    from ccstatus.system import programs

    fields = {
        "event": event["kind"],
        "message": events.message([event]),
        "since": event["since"],
        "session": event["sessions"][0],
        "sessions": event["sessions"],
        **more,
    }
    programs.run(argv, stdin=jsonl.encode(fields) + b"\n", timeout=_TIMEOUT_SECONDS, cwd="/")
