"""What alerts have done so far, in the store.

    sent/EVENT-ROUTE               an event has gone out on a route
    notifications/VIEW-ID          a desktop notification that is yet to be withdrawn
    mirrored/CHANNEL-VIEW          what panes, tabs or Tabby show
    failures/ROUTE-ENVIRONMENT     why a route failed, and when to try it again

A route is a channel, or for tmux messages one server.
"""

import os

from ccstatus import cache, paths, probes, store
from ccstatus.alerts import events
from ccstatus.alerts.events import Event
from ccstatus.model import fields, limits, text
from ccstatus.model.schema import Json, Session
from ccstatus.reading import jsonl
from ccstatus.system import files, process

Marks = dict[str, Json]  # by the place that shows each

_SHORTEST_RETRY_MS = 1000
_LONGEST_RETRY_MS = 60_000
_FAILURE_KEPT_MS = 24 * 3600_000
_REMOTE_KEPT_MS = 3600_000  # at least: another bar may have a newer answer from that host
_MARKS_BYTES = 4 * limits.MIB
_VERSION_1_DIGITS = 8  # of the digests in its names, where ours have 16


def view() -> str:
    """Stands for the sessions that this bar reads. Bars that read others must not undo its marks."""
    return probes.digest(probes.machine(), *map(os.environ.get, cache.PLACES))


def environment() -> str:
    """Stands for what this bar reads and can reach. A bar with another PATH or bus may reach more."""
    own_server = process.own_tmux_socket()
    return probes.digest(view(), own_server, *map(os.environ.get, ("PATH", "DBUS_SESSION_BUS_ADDRESS")))


def check_writable() -> None:
    """Raises OSError if nothing can be recorded now. What was done then would be done again."""
    files.check_writable(store.path(f"sent/{os.urandom(4).hex()}"))


def _names(folder: str, prefix: str = "") -> list[str]:
    """The names of a folder's entries, without the folder."""
    try:
        found = probes.names(f"{paths.state_directory()}/{folder}", prefix)
    except OSError:
        return []
    return [name.removesuffix(".json") for name in found if name.endswith(".json")]


# Announcements


def was_sent(event_key: str, route: str) -> bool:
    return os.path.exists(store.path(f"sent/{event_key}-{route}"))


def add_sent(event: Event, route: str) -> None:
    """Raises OSError."""
    session = event["sessions"][0]
    is_shared = not event["key"].startswith(session["key"])
    whose = {} if is_shared else {"owner": store.owner(session), "host": session["host"]}
    store.put(f"sent/{event['key']}-{route}", {**whose, "until": event["since"] + events.OLDEST_MS})


def remove_sent(event_key: str, route: str) -> None:
    store.remove(f"sent/{event_key}-{route}")


def migrate_sent(sessions: list[Session], now: int) -> None:
    """Copies what version 1 has announced. It knew a session by its id, and each one's usage limit apart.

    Its folder is left to it for a week, since a `--watch` of that version may still run.
    """
    old_names = _names("announced")
    if not old_names:
        return
    by_old_key = {_version_1_key(event): event for event in events.standing(sessions, now)}
    for name in old_names:
        old_key, _, route = name.rpartition("-")
        event = by_old_key.get(old_key)
        if event and not was_sent(event["key"], route):
            try:
                add_sent(event, route)
            except OSError:
                pass  # then nothing can be sent either


def _version_1_key(event: Event) -> str:
    session = event["sessions"][0]
    subject = probes.digest(session["host"], session["agent"], session["id"])[:_VERSION_1_DIGITS]
    return f"{subject}-{event['key'].split('-')[1]}-{event['since']}"


def sweep(sessions: list[Session], now: int) -> None:
    """Removes the entries of events that cannot come back."""
    by_subject: dict[str, dict[str, int]] = {}
    for name in _names("sent"):
        match name.split("-"):
            case [subject, _, digits, _] if digits.isdecimal():
                by_subject.setdefault(subject, {})[name] = int(digits)

    in_sight = {session["key"] for session in sessions}
    standing = {event["key"] for event in events.standing(sessions, now)}
    for subject, times in by_subject.items():
        latest = max(times, key=times.__getitem__)
        has_ended = subject not in in_sight and _has_ended(latest, now - times[latest], sessions)
        for name, since in times.items():
            # The latest is kept, since an error shows again after a slash command.
            is_past = (
                subject in in_sight and since < times[latest] and name.rpartition("-")[0] not in standing
            )
            if has_ended or is_past:
                store.remove(f"sent/{name}")
    for folder in ("sent", "announced", "notifications", "failures"):
        files.prune(f"{paths.state_directory()}/{folder}", "", now, events.OLDEST_MS)


def _has_ended(name: str, age: int, sessions: list[Session]) -> bool:
    """Whether a session that is out of sight is gone. Its host may be away, or another bar may read it."""
    entry = store.get(f"sent/{name}")
    if host := fields.text(entry, "host"):
        return age > _REMOTE_KEPT_MS and any(session["host"] == host for session in sessions)
    owner = fields.child(entry, "owner")
    return owner.get("machine") == probes.machine() and not is_running(fields.number(owner, "pid"))


def is_running(pid: int) -> bool:
    return 0 < pid <= process.LARGEST_PID and probes.probe("process", pid) is not None


# Notifications


def notifications() -> dict[str, Json]:
    """This view's entries by name: `handle`, `at`, `retry_at`, and in `events` each one's host by its key."""
    names = (f"notifications/{name}" for name in _names("notifications", view()))
    return {name: store.get(name) for name in names}


def new_notification_name() -> str:
    return f"notifications/{view()}-{os.urandom(4).hex()}"


def notification_error_file(name: str) -> str:
    """The file that is written if a notification turns out to have failed."""
    return f"{paths.state_directory()}/{name}.error"


# Marks


def are_shown(channel: str, marks: Marks) -> bool:
    """Whether a channel shows these marks and no others."""
    if _version_1_marks(channel):
        return False
    if not marks:
        return not shown_at(channel)
    return _read_marks(_marks_name(channel)).get("for") == probes.digest(sorted(marks.items()))


def shown_at(channel: str) -> int:
    """When a channel's marks were last updated, or 0 if it has none."""
    return files.modified_at(store.path(_marks_name(channel)))


def shown(channel: str) -> Marks:
    """The marks that a channel shows, with those that version 1 has left."""
    found: Marks = {}
    for name in (*_version_1_marks(channel), _marks_name(channel)):
        marks = fields.child(_read_marks(name), "shown")
        found |= {place: fields.child(marks, place) for place in marks}
    return found


def set_shown(channel: str, marks: Marks, wanted: Marks | None) -> None:
    """Records a channel's marks. `wanted` is what they fulfil, or None if some failed. Raises OSError."""
    if marks or wanted:
        fulfils = None if wanted is None else probes.digest(sorted(wanted.items()))
        store.put(_marks_name(channel), {"for": fulfils, "shown": marks})
    else:
        store.remove(_marks_name(channel))
    for name in _version_1_marks(channel):
        store.remove(name)


def _marks_name(channel: str) -> str:
    return f"mirrored/{channel}-{view()}"


def _read_marks(name: str) -> Json:
    return jsonl.read_file(store.path(name), _MARKS_BYTES)


def _version_1_marks(channel: str) -> list[str]:
    """Its entries, oldest first. They were named after an installation, so whoever runs next takes them."""
    names = _names("mirrored", f"{channel}-")
    old = [f"mirrored/{name}" for name in names if len(name.rpartition("-")[2]) == _VERSION_1_DIGITS]
    return sorted(old, key=lambda name: (probes.peek(store.path(name)) or (0, 0))[probes.MODIFIED_NS])


# Failures


def add_failure(route: str, channel: str, reason: str, work: str = "") -> None:
    """Records that a route failed at some work, and when to try that again."""
    now = probes.now_ms()
    earlier = store.get(_failure_name(route))
    since = fields.number(earlier, "since") if earlier.get("work") == work else now
    entry = {"channel": channel, "error": text.label(reason), "until": now + _FAILURE_KEPT_MS}
    try:
        store.put(
            _failure_name(route), {**entry, "work": work, "since": since, "retry_at": back_off(since, now)}
        )
    except OSError:
        pass  # then there is no back-off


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
    for name in _names("failures", route):
        store.remove(f"failures/{name}")


def failures() -> dict[str, str]:
    """By channel, why it failed last, if that was within a day."""
    entries = (store.get(f"failures/{name}") for name in _names("failures"))
    return {
        text.label(fields.text(entry, "channel")): text.label(fields.text(entry, "error"))
        for entry in entries
        if fields.number(entry, "until") > probes.now_ms()
    }


def _failure_name(route: str) -> str:
    return f"failures/{route}-{environment()}"
