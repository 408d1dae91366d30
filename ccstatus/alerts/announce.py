"""In a detached child: claims one event for one route, and sends it."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from ccstatus import cache, collect, probes
from ccstatus.alerts import channels, claims, events, health, leases
from ccstatus.system import programs, tmux

if TYPE_CHECKING:
    from ccstatus.alerts.events import Event
    from ccstatus.alerts.routes import Route
    from ccstatus.cache import Cache
    from ccstatus.model.schema import Session

_ATTENTIVE_SECONDS = 30
_LOOK_AGAIN_SECONDS = 5  # the person may leave the pane before that time is up


def run(directory: str, event: Event, route: Route) -> None:
    claim = f"{claims.folder(directory)}/{claims.name(event, route)}"
    # Kept in memory: the child may last for hours, and must not undo the state file of a newer version.
    state = cache.load()
    while (attentive := _seconds_attentive(event["session"])) > 0 and _as_it_stands(event, state):
        leases.renew(claim)
        time.sleep(min(attentive, _LOOK_AGAIN_SECONDS))
    current = _as_it_stands(event, state)
    if not current or not claims.take(claim, current["session"]):
        return
    health.clear(directory, route["name"])
    try:
        channel = channels.load(route["channel"])
        channel.send(current, route["target"], lambda: bool(_as_it_stands(event, state)))
    except programs.Failed as error:
        health.record(directory, route["name"], route["channel"], error)  # first, for the next try to clear
        if isinstance(error, programs.Unreachable):
            claims.hand_back(claim)


def _as_it_stands(event: Event, state: Cache) -> Event | None:
    """The event in its latest words, or None once it is answered, seen or snoozed."""
    if cache.check(state) == "stale":
        collect.rebuild(state, probes.now_ms())
    result = collect.unpack(state)
    for standing in events.standing(result["snapshot"]["sessions"]):
        if standing["key"] == event["key"] and events.is_news(standing, result, probes.now_ms()):
            return standing
    return None


def _seconds_attentive(session: Session) -> float:
    """For how much longer the last key of a tmux client that shows the session's pane counts."""
    pane = session["pane"]
    if session["host"] or not pane or not pane["socket"]:
        return 0
    try:
        clients = tmux.rows(pane["socket"], ["list-clients"], "pane_id", "client_activity")
    except programs.Failed:
        return 0
    last_keys = [int(client["client_activity"]) for client in clients if client["pane_id"] == pane["id"]]
    return max(last_keys, default=0) + _ATTENTIVE_SECONDS - time.time()
