"""What there is to announce in a snapshot, and in which words. Pure."""

from collections.abc import Iterator
from typing import Literal, TypedDict

from ccstatus import probes
from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Result, Session
from ccstatus.render import words

Kind = Literal["blocked", "died", "error", "limit_reset", "finished", "task_failed"]


class Event(TypedDict):
    key: str  # `subject-what-time`: the same for as long as the event stands, whatever its words
    kind: Kind
    since: int
    detail: str
    seen: bool
    sessions: list[Session]  # one, or all that share a usage limit


OLDEST_MS = 7 * 24 * 3600_000
_AGENT_NAMES = {"claude": "Claude", "codex": "Codex"}
_VERBS = {
    "blocked": "blocked",
    "died": "died mid-turn",
    "error": "failed",
    "limit_reset": "can go on",
    "finished": "finished",
    "task_failed": "task failed",
}
_NAMES_IN_HEADLINE = 3
_SUMMARY_LINES = 8
_SUMMARY_LINE_CELLS = 60


def standing(all_sessions: list[Session], now: int) -> list[Event]:
    """Every session's events, whether or not they are to be announced."""
    return [event for session in all_sessions for event in _of_session(session, now)]


def news(result: Result, now: int) -> list[Event]:
    """The events to announce. Prompts asked together are one event, as are sessions under one limit."""
    by_key: dict[str, Event] = {}
    for event in standing(attention.everyone(result["snapshot"]), now):
        if _is_news(event, result, now):
            first = by_key.setdefault(event["key"], event)
            if event["sessions"][0] is not first["sessions"][-1]:
                first["sessions"] += event["sessions"]
    return list(by_key.values())


def headline(event: Event) -> str:
    """Such as `Claude blocked in shop`."""
    session = event["sessions"][0]
    agent = _AGENT_NAMES.get(session["agent"], session["agent"])
    return f"{agent} {_verb(event)} in {_names(event['sessions'])}"


def message(found: list[Event]) -> str:
    """One line about one event or several."""
    if len(found) > 1:
        return f"{summary(found)[0]}: {_names(_sessions_of(found))}"
    return words.joined(headline(found[0]), found[0]["detail"], by=": ")


def summary(found: list[Event]) -> tuple[str, str]:
    """A notification's title and body, for one event or several."""
    if len(found) == 1:
        return headline(found[0]), found[0]["detail"]
    count = len(_sessions_of(found))
    lines = list(map(_summary_line, found[:_SUMMARY_LINES]))
    if len(found) > _SUMMARY_LINES:
        lines.append(f"and {len(found) - _SUMMARY_LINES} more")
    return f"{count} sessions need you" if count > 1 else f"{len(found)} alerts", "\n".join(lines)


def _summary_line(event: Event) -> str:
    """Such as `shop: deploy staging` or `blog failed: overloaded`."""
    names = _names(event["sessions"])
    if event["kind"] == "blocked":
        line = f"{names}: {words.to_the_point(event['detail'])}"
    else:
        line = words.joined(f"{names} {_verb(event)}", event["detail"], by=": ")
    return text.shorten(line, _SUMMARY_LINE_CELLS)


def _verb(event: Event) -> str:
    is_question = event["kind"] == "finished" and event["sessions"][0]["asks"]
    return "asks" if is_question else _VERBS[event["kind"]]


def _sessions_of(found: list[Event]) -> list[Session]:
    return list({session["key"]: session for event in found for session in event["sessions"]}.values())


def _names(named: list[Session]) -> str:
    names = ", ".join(map(sessions.shown_name, named[:_NAMES_IN_HEADLINE]))
    left_out = len(named) - _NAMES_IN_HEADLINE
    return f"{names} and {left_out} more" if left_out > 0 else names


def _is_news(event: Event, result: Result, now: int) -> bool:
    session = event["sessions"][0]
    if event["seen"] or session["snoozed_until"]:
        return False
    if event["kind"] in ("error", "finished", "task_failed") and session["key"] in result["unread"]:
        return False  # the person has put it on the line
    if event["since"] < max(result["first_run"], now - OLDEST_MS):
        return False
    settings = result["settings"]["notify"]
    optional = {"finished": settings["finished"], "task_failed": settings["failed_tasks"]}
    return optional.get(event["kind"], True)


def _of_session(session: Session, now: int) -> Iterator[Event]:
    def event(kind: Kind, since: int, detail: str, *, seen: bool = False, key: str = "") -> Event:
        key = key or f"{session['key']}-{kind}-{since}"
        return Event(key=key, kind=kind, since=since, detail=detail, seen=seen, sessions=[session])

    for wait in session["waits"]:
        yield event("blocked", wait["since"], wait["label"])
    if session["need"] == "died":
        yield event("died", session["since"], "")
    elif session["state"] == "error":
        reason, seen = words.status(session, now), session["error_seen"]
        resets_at = session["resets_at"]
        limit = probes.digest(session["agent"], resets_at)
        if not resets_at:
            yield event("error", session["since"], session["error"] or "", seen=seen)
        elif sessions.limit_has_reset(session, now):
            since = resets_at + sessions.RESET_GRACE_MS
            # Never `seen`: a pane that has been in view all night is no sign of the person.
            yield event("limit_reset", since, reason, key=f"{limit}-limit_reset-{resets_at}")
        else:
            yield event("error", session["since"], reason, seen=seen, key=f"{limit}-error-{resets_at}")
    if session["unseen"]:
        yield event("finished", session["since"], session["reply"] or session["title"] or "")
    for task in session["ended_tasks"]:
        if task["status"] == "failed":
            key = f"{session['key']}-task_failed_{probes.digest(task['id'])[:8]}-{task['ended_at']}"
            seen = not task["unseen"]
            yield event("task_failed", task["ended_at"], words.task(task), seen=seen, key=key)
