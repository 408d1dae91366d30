"""Which session a plain `ccstatus jump` goes to: the neediest, or the next when it is repeated."""

import contextlib

from ccstatus import store
from ccstatus.model import fields, sessions
from ccstatus.model.schema import Session

REPEAT_MS = 30_000


def next_stop(in_order: list[Session], now: int) -> Session | None:
    """The first that needs the person and has not had its turn in this round of jumps."""
    needy = {
        f"{session['key']}-{session['since']}": session
        for session in in_order
        if sessions.alerting(session) or (session["unseen"] and not session["snoozed_until"])
    }
    if not needy:
        return None
    so_far = _last_round(now)
    visited = [key for key in needy if key in so_far]
    if len(visited) == len(needy):
        visited = []
    stop = next(key for key in needy if key not in visited)
    with contextlib.suppress(OSError):  # then every jump goes to the first
        store.put("jumps", {"at": now, "visited": [*visited, stop]})
    return needy[stop]


def _last_round(now: int) -> list[object]:
    entry = store.get("jumps")
    visited = entry.get("visited")
    return visited if isinstance(visited, list) and 0 <= now - fields.number(entry, "at") < REPEAT_MS else []
