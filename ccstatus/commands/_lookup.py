"""Finds the session or task that the person means."""

import time
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from ccstatus import collect, probes
from ccstatus.commands import CommandError
from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Session, Task

T = TypeVar("T")
OwnedTask = tuple[Session, Task]
Row = tuple[str, str, str]  # an id, a session's name, and the rest

SESSION_HELP = "any part of a name, branch or title; a pid; or the start of an id"
_SURE_ID_START = 4  # characters; a shorter start, such as `db`, may as well be meant as part of a name
_BACKLOG_TIMEOUT_MS = 10_000
_CONNECTING_MS = 5000


def connected_result() -> collect.Result:
    """The result, after giving remotes a moment to answer in case no bar has connected to them yet."""
    give_up_at = probes.now_ms() + _CONNECTING_MS
    while True:
        result = collect.result()
        is_connecting = any(problem["level"] == "pending" for problem in result["problems"])
        if not is_connecting or probes.now_ms() >= give_up_at:
            return result
        time.sleep(0.1)


def caught_up_result() -> collect.Result:
    """The result, after reading on through a backlog for a while. Until then, the tasks are out of date."""
    give_up_at = probes.now_ms() + _BACKLOG_TIMEOUT_MS
    result = connected_result()
    while result["snapshot"]["catching_up"] and probes.now_ms() < give_up_at:
        result = collect.result()
    return result


def session(among: list[Session], wanted: str) -> Session:
    """Finds a session. An id, a pid or a whole name wins over the start of an id, and that over any part.

    One that died wins over its namesakes: names are unique only among the living, and it is soon gone.
    """
    matches = (
        [s for s in among if wanted in (sessions.shown_name(s), s["id"], s["key"], str(s["pid"]))]
        or [s for s in among if wanted == sessions.full_name(s)]
        or [s for s in among if _equals(wanted, *_names(s))]
        or [s for s in among if _equals(wanted, *_session_words(s))]
        or [s for s in among if _starts(wanted, s["id"]) and len(wanted) >= _SURE_ID_START]
        or [s for s in among if _starts(wanted, s["id"]) or _is_part(wanted, *_session_words(s))]
    )
    died = [s for s in matches if s["need"] == "died"]
    if died and len(set(map(sessions.shown_name, matches))) == 1:
        return died[0]
    return _only(matches, among, "session", wanted, _session_row)


def task(among: list[Session], wanted: str) -> OwnedTask:
    """Finds a task as `session` does. One that runs wins over one that has ended and fits no better."""
    running: list[OwnedTask] = [(s, t) for s in among for t in s["tasks"]]
    if not wanted:
        return _only(running, running, "task", wanted, _task_row)
    ended: list[OwnedTask] = list({t["id"]: (s, t) for s in among for t in s["ended_tasks"]}.values())
    tests: list[Callable[[Session, Task], bool]] = [
        lambda s, t: t["id"] == wanted,
        lambda s, t: _equals(wanted, *_task_words(s, t)),
        lambda s, t: _starts(wanted, t["id"]) and len(wanted) >= _SURE_ID_START,
        lambda s, t: _starts(wanted, t["id"]) or _is_part(wanted, *_task_words(s, t)),
    ]
    groups = ([pair for pair in pairs if fits(*pair)] for fits in tests for pairs in (running, ended))
    return _only(next(filter(None, groups), []), running, "task", wanted, _task_row)


def _names(found: Session) -> list[str]:
    return [sessions.shown_name(found), sessions.full_name(found), found["short_name"], found["name"]]


def _session_words(found: Session) -> list[str | None]:
    return [*_names(found), found["branch"], found["title"]]


def _task_words(owner: Session, found: Task) -> list[str | None]:
    return [found["description"], found["command"], *_names(owner)]


def _starts(wanted: str, id: str) -> bool:
    return id.casefold().startswith(wanted.casefold())


def _equals(wanted: str, *texts: str | None) -> bool:
    return any(_folded(wanted) == _folded(each) for each in texts if each)


def _is_part(wanted: str, *texts: str | None) -> bool:
    return any(_folded(wanted) in _folded(each) for each in texts if each)


def _folded(name: str) -> str:
    """A name without differences of letter case, spacing, or the way in which accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _session_row(found: Session) -> Row:
    details = (attention.role(found), found["branch"], found["title"])
    return found["id"], sessions.shown_name(found), "  ".join(filter(None, details))


def _task_row(pair: OwnedTask) -> Row:
    owner, found = pair
    return found["id"], sessions.shown_name(owner), f"{found['kind']}: {found['description']}"


def _only(matches: list[T], everything: list[T], noun: str, wanted: str, row: Callable[[T], Row]) -> T:
    if len(matches) == 1:
        return matches[0]
    if not (matches or everything):
        raise CommandError(f"no {noun} is running")
    if matches:
        heading = f'"{text.label(wanted)}" fits several {noun}s:' if wanted else f"say which {noun}:"
    else:
        heading = f'no {noun} "{text.label(wanted)}"; these are running:'
    rows = [row(candidate) for candidate in matches or everything]
    ids, names = (max(len(cells[column]) for cells in rows) for column in (0, 1))
    lines = [f"{id:{ids}}  {name:{names}}  {rest}" for id, name, rest in rows]
    raise CommandError("\n  ".join([heading, *lines]))
