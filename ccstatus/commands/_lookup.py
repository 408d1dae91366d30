"""Finds the session or task that the person means."""

import argparse
import time
from collections.abc import Callable
from typing import TypeVar

from ccstatus import collect, probes
from ccstatus.commands import CommandError
from ccstatus.model import sessions, text
from ccstatus.model.schema import EndedTask, Session, Task

T = TypeVar("T")
Row = tuple[str, str, str]  # an id, a session's name, and the rest

_BACKLOG_TIMEOUT_MS = 10_000
_CONNECTING_MS = 5000


def connected_result() -> "collect.Result":
    """The result, after giving remotes a moment to answer in case no bar has connected to them yet."""
    give_up_at = probes.now_ms() + _CONNECTING_MS
    while True:
        result = collect.result()
        is_connecting = any(problem["level"] == "pending" for problem in result["problems"])
        if not is_connecting or probes.now_ms() >= give_up_at:
            return result
        time.sleep(0.1)


def caught_up_result() -> "collect.Result":
    """The result, after reading on through a backlog for a while. Until then, the tasks are out of date."""
    give_up_at = probes.now_ms() + _BACKLOG_TIMEOUT_MS
    result = connected_result()
    while result["snapshot"]["catching_up"] and probes.now_ms() < give_up_at:
        result = collect.result()
    return result


def add_session_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help="a name, a pid or the start of an id")


def session(among: list[Session], wanted: str) -> Session:
    """Finds a session by its name, its id or the start of that, or its pid."""
    exact = [s for s in among if wanted in (sessions.full_name(s), s["id"], str(s["pid"]))]
    matches = exact or [s for s in among if s["id"].startswith(wanted) or s["name"] == wanted]
    return _only(matches, among, "session", wanted, _session_row)


def task(among: list[Session], wanted: str) -> tuple[Session, Task]:
    """Finds a running task by its id or the start of that, which may be empty if only one task runs."""
    running = [(s, t) for s in among for t in s["tasks"]]
    exact = [pair for pair in running if pair[1]["id"] == wanted]
    matches = exact or [pair for pair in running if pair[1]["id"].startswith(wanted)]
    return _only(matches, running, "task", wanted, _task_row)


def ended_task(among: list[Session], wanted: str) -> tuple[Session, EndedTask] | None:
    """The task that has just ended, if an id or the start of one fits that and no other."""
    if not wanted or any(t["id"].startswith(wanted) for s in among for t in s["tasks"]):
        return None
    matches = {t["id"]: (s, t) for s in among for t in s["ended_tasks"] if t["id"].startswith(wanted)}
    return matches.popitem()[1] if len(matches) == 1 else matches.get(wanted)


def _session_row(found: Session) -> Row:
    return found["id"], sessions.full_name(found), sessions.display_state(found)


def _task_row(pair: tuple[Session, Task]) -> Row:
    owner, found = pair
    return found["id"], sessions.full_name(owner), f"{found['kind']}: {found['description']}"


def _only(matches: list[T], everything: list[T], noun: str, wanted: str, row: Callable[[T], Row]) -> T:
    if len(matches) == 1:
        return matches[0]
    if not everything:
        raise CommandError(f"no {noun} is running")
    if matches:
        heading = f'"{text.label(wanted)}" fits several {noun}s:' if wanted else f"say which {noun}:"
    else:
        heading = f'no {noun} "{text.label(wanted)}"; these are running:'
    rows = [row(candidate) for candidate in matches or everything]
    ids, names = (max(len(cells[column]) for cells in rows) for column in (0, 1))
    lines = [f"{id:{ids}}  {name:{names}}  {rest}" for id, name, rest in rows]
    raise CommandError("\n  ".join([heading, *lines]))
