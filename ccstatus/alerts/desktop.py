"""Desktop notifications for events: one each for a few, and one summary for more.

A notification belongs to no worker. Its record says what it is about, and any later worker withdraws it.
"""

from ccstatus import probes, store
from ccstatus.alerts import events, plan, records
from ccstatus.alerts.events import Event
from ccstatus.collect import Result
from ccstatus.model import fields
from ccstatus.model.schema import Json
from ccstatus.system import notifications

_ROUTE = "desktop"


def notify(new: list[Event], result: Result) -> None:
    """Shows new events. If they would make a pile, one summary takes the place of all that is shown."""
    shown = {
        name: fields.child(entry, "events")
        for name, entry in records.notifications().items()
        if notifications.is_open(fields.child(entry, "handle"))
    }
    news = events.news(result, probes.now_ms())
    earlier = [event for event in news if any(event["key"] in keys for keys in shown.values())]
    if len(new) + len(earlier) <= plan.MOST_SHOWN_SINGLY:
        for event in new:
            _show([event], [event])
    else:
        _show(new + earlier, new)
        earlier_keys = {event["key"] for event in earlier}
        withdraw([name for name, keys in shown.items() if earlier_keys & keys.keys()])


def withdraw(names: list[str]) -> None:
    """Takes notifications off the desktop. If one never got there, its events count as unsent again."""
    for name in names:
        entry = store.get(name)
        store.remove(name)
        if notifications.take_error(records.notification_error_file(name)):
            for key in fields.child(entry, "events"):
                records.remove_sent(key, _ROUTE)
        elif not _is_replaced(entry):
            notifications.withdraw(fields.child(entry, "handle"))


def _is_replaced(entry: Json) -> bool:
    """Whether a later notification has the same handle, as when one summary follows another on macOS."""
    return any(other.get("handle") == entry.get("handle") for other in records.notifications().values())


def _show(about: list[Event], new: list[Event]) -> None:
    name = records.new_notification_name()
    is_summary = len(about) > 1
    handle = notifications.offer(
        *events.summary(about),
        stays=any(event["kind"] not in ("finished", "task_failed") for event in about),
        group="summary" if is_summary else about[0]["key"].rpartition("-")[0],
        jump_to="--first" if is_summary else about[0]["sessions"][0]["key"],
        error_file=records.notification_error_file(name),
    )
    for event in new:
        records.add_sent(event, _ROUTE)
    if handle:
        hosts = {event["key"]: event["sessions"][0]["host"] for event in about}
        now = probes.now_ms()
        retry_at = records.back_off(max(event["since"] for event in new), now)
        store.put(name, {"events": hosts, "handle": handle, "at": now, "retry_at": retry_at})
