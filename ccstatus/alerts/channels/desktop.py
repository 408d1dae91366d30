"""Desktop notifications for events: one each for a few, and one summary for more.

A notification belongs to no worker. Its record says what it is about, and any later worker withdraws it. The
record has `handle`, `at`, `retry_at`, and in `events` each one's host by its key.
"""

import os
import sys
from collections.abc import Iterator

from ccstatus import cache, paths, probes, store
from ccstatus.alerts import events, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model import fields
from ccstatus.model.schema import Json, Result

_ROUTE = "desktop"
_MOST_SHOWN_SINGLY = 3
_BURST_MS = 1000
_NEW_MS = 1000  # a newer notification may be about an event that our snapshot does not have yet
_FIRST_CHECK_MS = 5000  # for a late failure; the checks then grow rarer
_SLOW_FAILURE_MS = 150_000  # so long can notify-send wait for a server, and still fail


def pending(plan: Plan) -> Iterator[Job]:
    """The job's changes are the names of the records whose notifications are to be withdrawn."""
    outdated = [name for name, record in _records().items() if _is_outdated(name, record, plan)] or None
    if plan.settings["notify"]["desktop"] and is_reachable():
        new = plan.unsent(_ROUTE)
        if new and len(burst := plan.unsent(_ROUTE, _BURST_MS)) > _MOST_SHOWN_SINGLY:
            new = burst  # a little early, so that one summary has them all
        yield Job(_ROUTE, new, outdated)
    elif outdated:
        yield Job(_ROUTE, changes=outdated)


def send(job: Job, result: Result) -> None:
    _withdraw(job.changes or [])
    if job.events:
        _notify(job.events, result)


def is_reachable() -> bool:
    if sys.platform == "darwin" or os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return True
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return bool(runtime) and os.path.exists(f"{runtime}/bus")  # where notify-send looks next


def _is_outdated(name: str, record: Json, plan: Plan) -> bool:
    """Whether a notification is over, or has failed. If not yet, tells the plan when to look again."""
    age = abs(plan.now - fields.number(record, "at"))
    hosts = fields.child(record, "events")
    # A host that does not answer has not said that its events have ended.
    is_unknown = any(s["may_be_blocked"] and s["host"] and s["host"] in hosts.values() for s in plan.everyone)
    if not is_unknown and not any(event["key"] in hosts for event in plan.news):
        due = plan.now + _NEW_MS - age
    elif os.path.exists(_error_file(name)):
        due = fields.number(record, "retry_at")
    else:
        if age < _SLOW_FAILURE_MS:
            plan.look_again(plan.now + max(age, _FIRST_CHECK_MS))
        return False
    plan.look_again(due)
    return due <= plan.now


def _notify(new: list[Event], result: Result) -> None:
    """Shows new events. If they would make a pile, one summary takes the place of all that is shown."""
    from ccstatus.system import notifications

    shown = {
        name: fields.child(record, "events")
        for name, record in _records().items()
        if notifications.is_open(fields.child(record, "handle"))
    }
    news = events.news(result, probes.now_ms())
    earlier = [event for event in news if any(event["key"] in keys for keys in shown.values())]
    if len(new) + len(earlier) <= _MOST_SHOWN_SINGLY:
        for event in new:
            _show([event], [event])
    else:
        _show(new + earlier, new)
        earlier_keys = {event["key"] for event in earlier}
        _withdraw([name for name, keys in shown.items() if earlier_keys & keys.keys()])


def _show(about: list[Event], new: list[Event]) -> None:
    from ccstatus.system import notifications

    name = f"notifications/{records.view()}-{os.urandom(4).hex()}"
    is_summary = len(about) > 1
    handle = notifications.offer(
        *events.summary(about),
        stays=any(event["kind"] not in ("finished", "task_failed") for event in about),
        group="summary" if is_summary else about[0]["key"].rpartition("-")[0],
        jump_to="--first" if is_summary else about[0]["sessions"][0]["key"],
        variables=cache.PLACES_AND_STATE,
        error_file=_error_file(name),
    )
    records.add_sent(new, _ROUTE)
    if handle:
        hosts = {event["key"]: event["sessions"][0]["host"] for event in about}
        now = probes.now_ms()
        retry_at = records.back_off(max(event["since"] for event in new), now)
        store.put(name, {"events": hosts, "handle": handle, "at": now, "retry_at": retry_at})


def _withdraw(names: list[str]) -> None:
    """Takes notifications off the desktop. If one never got there, its events count as unsent again."""
    from ccstatus.system import notifications

    for name in names:
        record = store.get(name)
        store.remove(name)
        handle = fields.child(record, "handle")
        if notifications.take_error(_error_file(name)):
            for key in fields.child(record, "events"):
                records.remove_sent(key, _ROUTE)
        # On macOS a later notification takes the place of one with the same handle.
        elif all(later.get("handle") != handle for later in _records().values()):
            notifications.withdraw(handle)


def _records() -> dict[str, Json]:
    return {name: store.get(name) for name in store.listed("notifications", records.view())}


def _error_file(name: str) -> str:
    """The file that is written if a notification turns out to have failed."""
    return f"{paths.state_directory()}/{name}.error"
