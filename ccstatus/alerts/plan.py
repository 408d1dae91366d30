"""What a channel works from when it lists its jobs, and what a job is."""

from collections.abc import Callable, Sequence
from typing import Any

from ccstatus import probes
from ccstatus.alerts import events, records
from ccstatus.alerts.events import Event
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Result
from ccstatus.reading.scan import FOREVER

RECHECK_MS = 3000  # after which a refresh looks at work that may have been left undone


class Job:
    """The work for one route: events to announce, or `changes`, which is plain data of the channel's own."""

    def __init__(
        self, channel: str, found: Sequence[Event] = (), changes: Any = None, socket: str = ""
    ) -> None:
        self.channel = channel
        self.events = list(found)
        self.changes = changes
        self.socket = socket  # of the server, for a tmux message
        self.route = records.route(channel, socket)
        self.work = probes.digest([event["key"] for event in found], changes)  # tells a retry from new work
        self.unlock: Callable[[], None] = lambda: None  # lets the route's next job start before this one ends

    def is_empty(self) -> bool:
        return not self.events and self.changes is None


class Plan:
    """A snapshot at one moment. `due` is when there may be more to do, if the snapshot stays as it is."""

    def __init__(self, result: Result, now: int) -> None:
        self.result = result
        self.now = now
        self.settings = result["settings"]
        self.sessions = result["snapshot"]["sessions"]
        self.everyone = attention.everyone(result["snapshot"])  # with those that have died
        self.news = events.news(result, now)
        self.due = FOREVER
        for event in self.news:
            self.look_again(self._due(event))
        for session in self.sessions:
            if session["resets_at"]:
                self.look_again(session["resets_at"] + sessions.RESET_GRACE_MS)
        if self.news:
            records.migrate_sent(self.sessions, now)

    def look_again(self, moment: int) -> None:
        if self.now < moment < self.due:
            self.due = moment

    def unsent(self, route: str, early_ms: int = 0) -> list[Event]:
        """The events that a route lacks and that are due, or will be within `early_ms`."""
        due = (event for event in self.news if self._due(event) <= self.now + early_ms)
        return [event for event in due if not records.was_sent(event["key"], route)]

    def _due(self, event: Event) -> int:
        if event["since"] > self.now + probes.CLOCK_SLACK_MS:
            return self.now  # the clock has been set back, and waiting for it could take hours
        return event["since"] + round(self.settings["notify"]["delay"] * 1000)
