"""`--notify`: announces what is new, and mirrors each session's state to its pane or tab.

A refresh only decides, from the names and first bytes of small files. All that can be slow happens in
detached children, so `announce`, `reflect` and `channels` are imported only there.
"""

from __future__ import annotations

import os

from ccstatus import paths
from ccstatus.alerts import claims, events, leases, mirrors, routes
from ccstatus.alerts.health import failures
from ccstatus.reading.scan import FOREVER
from ccstatus.system import detach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.alerts.events import Event
    from ccstatus.alerts.routes import Route
    from ccstatus.collect import Result

__all__ = ["dispatch", "failures"]

_RECHECK_MS = 1000
_CHILDREN_AT_ONCE = 8  # each fork delays the line a little


def dispatch(result: Result, now: int) -> int:
    """Starts whatever has to be done. Returns when to look again, if nothing changes before."""
    directory = paths.state_directory()
    return min(_announce(result, directory, now), _mirror(result, directory, now))


def _announce(result: Result, directory: str, now: int) -> int:
    sessions, settings = result["snapshot"]["sessions"], result["settings"]["notify"]
    standing = events.standing(sessions)
    folder = claims.folder(directory)
    taken = claims.sweep(folder, sessions, standing, now)
    news = [event for event in standing if events.is_news(event, result, now)]
    reachable = routes.reachable(sessions, settings) if news else []

    wake, started = FOREVER, 0
    for event in news:
        due = events.due(event, settings["delay"], now)
        if now < due:
            wake = min(wake, due)
            continue
        for route in reachable:
            claim = claims.name(event, route)
            if claim in taken or claims.given_up(claim) in taken:
                # While a child still sends, it may yet fail and hand the claim back.
                if leases.path(claim) not in taken or not leases.is_held(f"{folder}/{claim}", now):
                    continue
            elif started < _CHILDREN_AT_ONCE:
                started += _start(_announcer(directory, event, route), f"{folder}/{claim}", directory, now)
            wake = min(wake, now + min(max(now - due, _RECHECK_MS), leases.TERM_MS))
    return wake


def _mirror(result: Result, directory: str, now: int) -> int:
    wake = FOREVER
    for channel, wanted in mirrors.wanted(result).items():
        if not mirrors.is_shown(directory, channel, wanted):
            _start(_reflector(directory, channel), mirrors.path(directory, channel), directory, now)
            wake = now + _RECHECK_MS
    return wake


def _announcer(directory: str, event: Event, route: Route) -> Callable[[], None]:
    def work() -> None:
        from ccstatus.alerts import announce

        announce.run(directory, event, route)

    return work


def _reflector(directory: str, channel: str) -> Callable[[], None]:
    def work() -> None:
        from ccstatus.alerts import reflect

        reflect.run(directory, channel)

    return work


def _start(work: Callable[[], None], subject: str, directory: str, now: int) -> bool:
    """Starts a child, unless one is at it already or it could not record what it has done."""

    def work_and_release() -> None:
        work()
        leases.release(subject)  # not after a crash, which would otherwise repeat every second

    try:
        os.makedirs(os.path.dirname(subject), 0o700, exist_ok=True)
        leases.take(subject, now)
        detach.start(work_and_release)
    except OSError:
        return False
    return True
