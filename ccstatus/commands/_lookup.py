"""Finds the session or task that the person means."""

import itertools
import time
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from ccstatus import collect, probes
from ccstatus.commands import CommandError
from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Result, Session, Task
from ccstatus.render import words

T = TypeVar("T")
OwnedTask = tuple[Session, Task]
Row = tuple[str, str, str]  # an id, a session's name, and the rest

SESSION_HELP = "any part of a name, branch or title; a pid; or the start of an id"
_SURE_ID_START = 4  # characters; a shorter start, such as `db`, may as well be meant as part of a name
_BACKLOG_TIMEOUT_MS = 10_000
_CONNECTING_MS = 5000


def result(*, with_tasks: bool = False) -> Result:
    """The result, after giving remotes a moment to answer in case no bar has connected to them yet.

    `with_tasks` also reads on through a backlog for a while. Until then, the tasks are out of date.
    """
    began_at = probes.now_ms()
    while True:
        found = collect.result()
        waited = probes.now_ms() - began_at
        if waited < _CONNECTING_MS and any(problem["level"] == "pending" for problem in found["problems"]):
            time.sleep(0.1)
        elif not (with_tasks and found["snapshot"]["catching_up"]) or waited >= _BACKLOG_TIMEOUT_MS:
            return found


def session(among: list[Session], wanted: str) -> Session:
    """Finds a session. An id, a pid or a whole name wins over the start of an id, and that over any part.

    One that died wins over its namesakes: names are unique only among the living, and it is soon gone.
    """

    def fits(each: Session) -> list[bool]:
        return [
            wanted in (sessions.shown_name(each), each["id"], each["key"], str(each["pid"])),
            wanted == sessions.shown_name(each, "name"),
            _folded(wanted) in map(_folded, _names(each)),
            *_loose_fits(wanted, each["id"], *_names(each), each["branch"], each["title"]),
        ]

    matches = _best(among, fits)
    died = [s for s in matches if s["need"] == "died"]
    if died and len(set(map(sessions.shown_name, matches))) == 1:
        return died[0]
    return _only(matches, among, "session", wanted, _session_row)


def task(among: list[Session], wanted: str) -> OwnedTask:
    """Finds a task as `session` does. One that runs wins over one that has ended and fits no better."""

    def fits(pair: OwnedTask) -> list[bool]:
        owner, each = pair
        texts = (each["description"], each["command"], *_names(owner))
        return [wanted == each["id"], *_loose_fits(wanted, each["id"], *texts)]

    running: list[OwnedTask] = [(s, t) for s in among for t in s["tasks"]]
    ended: list[OwnedTask] = list({t["id"]: (s, t) for s in among for t in s["ended_tasks"]}.values())
    matches = _best(running + ended, fits) if wanted else running
    return _only([pair for pair in matches if pair in running] or matches, running, "task", wanted, _task_row)


def _best(candidates: list[T], fits: Callable[[T], list[bool]]) -> list[T]:
    """Those that fit in the first of the ways in which any does."""
    ways = zip(*map(fits, candidates), strict=True)
    return list(itertools.compress(candidates, next(filter(any, ways), ())))


def _loose_fits(wanted: str, id: str, *texts: str | None) -> list[bool]:
    """Whether it is one of the texts, whether it surely starts the id, and whether it fits either at all."""
    starts_id = id.casefold().startswith(wanted.casefold())
    folded = [_folded(each) for each in texts if each]
    is_part = any(_folded(wanted) in each for each in folded)
    return [_folded(wanted) in folded, starts_id and len(wanted) >= _SURE_ID_START, starts_id or is_part]


def _names(found: Session) -> list[str]:
    return [
        sessions.shown_name(found),
        sessions.shown_name(found, "name"),
        found["short_name"],
        found["name"],
    ]


def _folded(name: str) -> str:
    """A name without differences of letter case, spacing, or the way in which accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _session_row(found: Session) -> Row:
    details = (attention.role(found), found["branch"], found["title"])
    return found["id"], sessions.shown_name(found), "  ".join(filter(None, details))


def _task_row(pair: OwnedTask) -> Row:
    owner, found = pair
    return found["id"], sessions.shown_name(owner), f"{found['kind']}: {words.task(found)}"


def _only(matches: list[T], everything: list[T], noun: str, wanted: str, row: Callable[[T], Row]) -> T:
    if len(matches) == 1:
        return matches[0]
    if not (matches or everything):
        raise CommandError(f"no {noun} is running")
    if matches:
        heading = f'"{text.label(wanted)}" fits several {noun}s:' if wanted else f"say which {noun}:"
    else:
        heading = f'no {noun} "{text.label(wanted)}"; choose one of:'
    rows = [row(candidate) for candidate in matches or everything]
    ids, names = (max(len(cells[column]) for cells in rows) for column in (0, 1))
    lines = [f"{id:{ids}}  {name:{names}}  {rest}" for id, name, rest in rows]
    raise CommandError("\n  ".join([heading, *lines]))
