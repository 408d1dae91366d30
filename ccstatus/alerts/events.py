"""What there is to announce in a snapshot, and in which words. Pure."""

from __future__ import annotations

import zlib

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.store import seen_snoozed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal, TypedDict

    from ccstatus.collect import Result
    from ccstatus.model.schema import Session

    Kind = Literal["blocked", "error", "finished", "task_failed"]

    class Event(TypedDict):
        key: str  # `session-what-since`: the same for as long as it stands, whatever its words
        kind: Kind
        since: int
        detail: str
        session: Session


OLDEST_MS = 7 * 24 * 3600_000
_AGENT_NAMES = {"claude": "Claude", "codex": "Codex"}
_VERBS = {"blocked": "blocked", "error": "failed", "finished": "finished", "task_failed": "task failed"}


def standing(all_sessions: list[Session]) -> list[Event]:
    """Whether or not it is new or wanted. Prompts that are asked together are one event."""
    found: dict[str, Event] = {}
    for session in all_sessions:
        for event in _of_session(session):
            found.setdefault(event["key"], event)
    return list(found.values())


def is_news(event: Event, result: Result, now: int) -> bool:
    settings, age = result["settings"]["notify"], now - event["since"]
    if event["since"] < result["first_run"] or age > OLDEST_MS or event["session"]["snoozed_until"]:
        return False
    if event["kind"] == "task_failed":
        return settings["failed_tasks"] and age < seen_snoozed.UNSEEN_MS
    return event["kind"] != "finished" or settings["finished"]


def due(event: Event, delay_seconds: float, now: int) -> int:
    if event["since"] > now + probes.CLOCK_SLACK_MS:
        return now  # the clock has been set back, and waiting for it could take hours
    return event["since"] + round(delay_seconds * 1000)


def headline(event: Event) -> str:
    agent = event["session"]["agent"]
    return (
        f"{_AGENT_NAMES.get(agent, agent)} {_VERBS[event['kind']]} in {sessions.full_name(event['session'])}"
    )


def message(event: Event) -> str:
    return f"{headline(event)}: {event['detail']}" if event["detail"] else headline(event)


def session_key(session: Session) -> str:
    return digest(session["host"], session["agent"], session["id"])


def digest(*parts: object) -> str:
    """Stands for outside text in a file's name. `notes.name_for` is too slow to import in a refresh."""
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


def _of_session(session: Session) -> Iterator[Event]:
    def event(kind: Kind, since: int, detail: str, which: str = "") -> Event:
        key = f"{session_key(session)}-{kind}{which}-{since}"
        return {"key": key, "kind": kind, "since": since, "detail": detail, "session": session}

    for wait in session["waits"]:
        yield event("blocked", wait["since"], wait["label"])
    if session["state"] == "error":
        yield event("error", session["since"], session["error"] or "")
    if session["unseen"]:
        yield event("finished", session["since"], session["title"] or "")
    for task in session["ended_tasks"]:
        if task["status"] == "failed":
            yield event("task_failed", task["ended_at"], task["description"], f"_{digest(task['id'])}")
