"""What the channels that show each session's state have in common: the states, and the record of them."""

from collections.abc import Callable, Iterator

from ccstatus import probes, store
from ccstatus.alerts import records
from ccstatus.alerts.plan import Job
from ccstatus.model import attention, fields, limits
from ccstatus.model.schema import Json, Session
from ccstatus.store import migrations
from ccstatus.system import files

Marks = dict[str, Json]  # by the place that shows each; an empty mark stands for none

_RECORD_BYTES = 4 * limits.MIB


def wanted(sessions: list[Session]) -> Iterator[tuple[Session, str, str]]:
    """The sessions to mark, in their order. Each has one of five states, and a word that says more."""
    for session in sessions:
        if not (session["host"] or session["state"] == "unknown" or attention.quieted(session)):
            yield session, *attention.indicator(session)


def job(channel: str, marks: Marks) -> Job:
    """The job that makes a channel show these marks and no others. It is empty if that is so already."""
    migrations.take_over_shown(_name(channel), _RECORD_BYTES)
    done_for = store.get(_name(channel), _RECORD_BYTES).get("for")
    is_done = done_for == _digest(marks) if marks else not shown_at(channel)
    return Job(channel, changes=None if is_done else marks)


def shown(channel: str) -> Marks:
    marks = fields.child(store.get(_name(channel), _RECORD_BYTES), "shown")
    return {place: fields.child(marks, place) for place in marks}


def shown_at(channel: str) -> int:
    """When a channel's marks were last updated, or 0 if it has none."""
    return files.modified_at(store.path(_name(channel)))


def change_each(job: Job, by_place: Marks, change: Callable[[Json, Json], None]) -> None:
    """Calls `change` with each place's mark and its next one, and records the outcome. Raises OSError."""
    marks, errors = shown(job.channel), []
    for place in marks | by_place:
        try:
            change(marks.get(place, {}), by_place.get(place, {}))
            marks[place] = by_place.get(place, {})
        except OSError as error:
            if place in by_place or isinstance(error, BlockingIOError):
                errors.append(error)
            else:
                marks[place] = {}  # the place has gone with its session
    record(job, marks, errors[0] if errors else None)


def record(job: Job, marks: Marks, error: Exception | None) -> None:
    """Records what is shown after a job. Raises its error, if it had one, and then it is still to do."""
    marks = {place: mark for place, mark in marks.items() if mark}
    if marks or (job.changes and not error):
        store.put(_name(job.channel), {"for": None if error else _digest(job.changes), "shown": marks})
    else:
        store.remove(_name(job.channel))
    if error:
        raise error


def _digest(marks: Marks) -> str:
    return probes.digest(sorted(marks.items()))


def _name(channel: str) -> str:
    return f"mirrored/{channel}-{records.view()}"
