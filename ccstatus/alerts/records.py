"""What alerts have done so far, in the store.

    sent/EVENT-ROUTE               an event has gone out on a route
    notifications/VIEW-ID          a desktop notification that is yet to be withdrawn
    mirrored/CHANNEL-VIEW          what panes, tabs or Tabby show
    failures/ROUTE-ENVIRONMENT     why a route failed, and when to try it again

A route is a channel, or for tmux messages one server.
"""

import contextlib
import os

from ccstatus import cache, paths, probes, store
from ccstatus.alerts import events
from ccstatus.alerts.events import Event
from ccstatus.model import fields, text
from ccstatus.model.schema import Session
from ccstatus.store import migrations
from ccstatus.system import files, process

_SHORTEST_RETRY_MS = 1000
_LONGEST_RETRY_MS = 60_000
_FAILURE_KEPT_MS = 24 * 3600_000


def view() -> str:
    """Stands for the sessions that this bar reads. Bars that read others must not undo its marks."""
    return probes.digest(probes.machine(), *map(os.environ.get, cache.PLACES))


def environment() -> str:
    """Stands for what this bar reads and can reach. A bar with another PATH or bus may reach more."""
    own_server = process.own_tmux_socket()
    return probes.digest(view(), own_server, *map(os.environ.get, ("PATH", "DBUS_SESSION_BUS_ADDRESS")))


def route(channel: str, socket: str) -> str:
    return f"{channel}_{probes.digest(socket)[:8]}" if socket else channel


def check_writable() -> None:
    """Raises OSError if nothing can be recorded now. What was done then would be done again."""
    files.check_writable(store.path(f"sent/{os.urandom(4).hex()}"))


# Announcements


def was_sent(event_key: str, route: str) -> bool:
    return os.path.exists(store.path(f"sent/{event_key}-{route}"))


def add_sent(sent: list[Event], route: str) -> None:
    """Raises OSError."""
    for event in sent:
        store.put(f"sent/{event['key']}-{route}", {"until": event["since"] + events.OLDEST_MS})


def remove_sent(event_key: str, route: str) -> None:
    store.remove(f"sent/{event_key}-{route}")


def migrate_sent(sessions: list[Session], now: int) -> None:
    """Records as sent what version 1 has announced."""
    announced = migrations.announced_routes()
    for event in events.standing(sessions, now) if announced else ():
        old_key = migrations.announced_key(event["sessions"][0], event["key"], event["since"])
        for route in announced.get(old_key, ()):
            if not was_sent(event["key"], route):
                with contextlib.suppress(OSError):  # then nothing can be sent either
                    add_sent([event], route)


def sweep(sessions: list[Session], now: int) -> None:
    """Removes the entries of events that a later one has replaced, and all that are a week old."""
    in_sight = {session["key"] for session in sessions if session["state"] != "unknown"}
    standing = {event["key"] for event in events.standing(sessions, now)}
    by_session: dict[str, dict[str, int]] = {}
    for name in store.listed("sent"):
        match name.removeprefix("sent/").split("-"):
            case [key, _, since, _] if key in in_sight and since.isdecimal():
                by_session.setdefault(key, {})[name] = int(since)
    for times in by_session.values():
        latest = max(times.values())  # is kept, since an error shows again after a slash command
        for name in times:
            if times[name] < latest and name.removeprefix("sent/").rpartition("-")[0] not in standing:
                store.remove(name)
    for folder in ("sent", "announced", "notifications", "failures"):
        files.prune(f"{paths.state_directory()}/{folder}", "", now, events.OLDEST_MS)


# Failures


def add_failure(route: str, channel: str, reason: str, work: str = "") -> None:
    """Records that a route failed at some work, and when to try that again."""
    now = probes.now_ms()
    earlier = store.get(_failure_name(route))
    since = fields.number(earlier, "since") if earlier.get("work") == work else now
    entry = {"channel": channel, "error": text.label(reason), "until": now + _FAILURE_KEPT_MS}
    retry = {"work": work, "since": since, "retry_at": back_off(since, now)}
    with contextlib.suppress(OSError):  # then there is no back-off
        store.put(_failure_name(route), entry | retry)


def back_off(since: int, now: int) -> int:
    """When to try again: after half the time that has passed since the first try, within limits."""
    return now + min(max((now - since) // 2, _SHORTEST_RETRY_MS), _LONGEST_RETRY_MS)


def retry_at(route: str, work: str, now: int) -> int:
    """When work that failed here may be tried again, or 0. Other work need not wait."""
    failure = store.get(_failure_name(route))
    at = fields.number(failure, "retry_at")
    is_clock_set_back = at > now + _LONGEST_RETRY_MS + probes.CLOCK_SLACK_MS
    return at if failure.get("work") == work and not is_clock_set_back else 0


def clear_failures(route: str) -> None:
    for name in store.listed("failures", route):
        store.remove(name)


def failures() -> dict[str, str]:
    """By channel, why it failed last, if that was within a day."""
    entries = map(store.get, store.listed("failures"))
    return {
        text.label(fields.text(entry, "channel")): text.label(fields.text(entry, "error"))
        for entry in entries
        if fields.number(entry, "until") > probes.now_ms()
    }


def _failure_name(route: str) -> str:
    return f"failures/{route}-{environment()}"
