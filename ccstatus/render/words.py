"""Wording shared by everything that shows sessions."""

from __future__ import annotations

from ccstatus.model import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session, Task

MINUTE_MS = 60_000
DAY_MS = 24 * 60 * MINUTE_MS


def age(milliseconds: int) -> str:
    """A length of time, such as `1h05m`. Empty under a minute, so that a bar does not flicker."""
    hours, minutes = divmod(max(0, milliseconds) // MINUTE_MS, 60)
    if hours >= 24:
        return f"{hours // 24}d"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m" if minutes else ""


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def task_counts(tasks: list[Task]) -> str:
    """Such as `4 shells, 2 agents`."""
    kinds = [task["kind"] for task in tasks]
    return ", ".join(
        plural(kinds.count(kind), "agent" if kind == "subagent" else kind)
        for kind in sessions.TASK_KINDS
        if kind in kinds
    )


def agent(session: Session) -> str:
    """The agent's name, or nothing for Claude Code."""
    return "" if session["agent"] == "claude" else session["agent"]


def joined(*parts: str, by: str = " ") -> str:
    return by.join(filter(None, parts))
