"""Moves a remote's times to our clock. Pure."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ccstatus.model.schema import Session

_MEASURING_ERROR_MS = 3000


def skew(remote_seconds: int | None, now: int) -> int:
    """How far the remote's clock is ahead of ours, or 0 if that cannot be told."""
    ahead = 0 if remote_seconds is None else remote_seconds * 1000 + 500 - now
    return ahead if abs(ahead) > _MEASURING_ERROR_MS else 0


def adjust(sessions: list[Session], ahead: int, now: int, earlier: dict[str, int]) -> dict[str, int]:
    """Changes the sessions' times, and returns what became of each, to be `earlier` next time.

    A time is moved only once: alerts and seen marks know a wait or a turn by its exact time.
    """
    times: dict[str, int] = {}

    def ours(theirs: int) -> int:
        moved = max(1, min(theirs - ahead, now)) if theirs else now
        return times.setdefault(str(theirs), earlier.get(str(theirs), moved))

    for session in sessions:
        session["since"] = ours(session["since"])
        for wait in session["waits"]:
            wait["since"] = ours(wait["since"])
        for task in (*session["tasks"], *session["ended_tasks"]):
            task["started_at"] = ours(task["started_at"])
        for ended in session["ended_tasks"]:
            ended["ended_at"] = ours(ended["ended_at"])
        if session["snoozed_until"]:
            session["snoozed_until"] -= ahead
    return times
