"""Turns a remote's output, which is not trusted, into plain data by our clock. Pure."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from ccstatus.model import attention, limits, sessions, text
from ccstatus.model.schema import Json, Leftover, Level, Session
from ccstatus.sources import validate

T = TypeVar("T")

_SCHEMA = 1
_OBJECT_START = re.compile(r'\{\s*"')
_OBJECTS_TRIED = 10
_PROBLEMS_KEPT = 5
_MEASURING_ERROR_MS = 3000
_PAST_TIMES = ("since", "asked_at", "held_up_since", "started_at", "ended_at")
_PLANNED_TIMES = ("snoozed_until", "wakes_at")  # not `resets_at`, which comes from the API's clock


class Problem(NamedTuple):
    """The arguments of `Scan.problem`, after the subject. What another program said belongs in `quote`."""

    text: str
    level: Level
    quote: str = ""


class Contents(NamedTuple):
    sessions: list[Session]  # with those that died
    leftovers: list[Leftover]
    problems: list[Problem]


def read(output: bytes, host: str) -> Contents:
    """What is valid in a snapshot, and the problems. Raises `validate.Invalid` if there is no snapshot."""
    snapshot = validate.Fields(_find_snapshot(output.decode(errors="replace")))
    snapshot.whole_number("schema", _SCHEMA, f"{_SCHEMA}, which this version of ccstatus reads")
    if not snapshot.has("sessions"):
        raise snapshot.fault("sessions", "a list of objects")
    if snapshot.has("problems") and not snapshot.has("problem_details"):
        raise validate.Invalid("its ccstatus is too old; upgrade it there")
    problems = []

    def each(field: str, read_one: Callable[[validate.Fields, str], T]) -> Iterator[T]:
        for given in snapshot.children(field, limits.SESSIONS):
            try:
                if not given.has("host"):  # what it has from its own remotes would come round again
                    yield read_one(given, host)
            except validate.Invalid as fault:
                problems.append(Problem(fault.text, "fault", fault.quote))

    found = [*each("sessions", _session), *each("died", _died)]
    leftovers = list(each("leftovers", _leftover))
    details = snapshot.children("problem_details")
    for sentence, detail in zip(snapshot.labels("problems"), details, strict=False):
        if detail.label("source") != "remotes":  # its own remotes are not ours
            problems.append(Problem("", "fault" if detail.label("level") == "fault" else "note", sentence))
    problems.sort(key=lambda problem: problem.level != "fault")
    return Contents(found, leftovers, problems[:_PROBLEMS_KEPT])


def _find_snapshot(output: str) -> Json:
    """Finds the snapshot among whatever else a login shell prints."""
    for start in islice(_OBJECT_START.finditer(output), _OBJECTS_TRIED):
        try:
            found: Json = json.JSONDecoder().raw_decode(output, start.start())[0]
        except (ValueError, RecursionError):
            continue
        if "schema" in found:
            return found
    printed = f'"{text.label(output, 60)}"' if output.strip() else "nothing"
    raise validate.Invalid("expected the output of `ccstatus --format json`, but it printed ", printed)


def _session(given: validate.Fields, host: str) -> Session:
    session = validate.session(given, host)
    if re.fullmatch("[0-9a-f]{16}", given.label("key")):  # it goes into the names of files
        session["key"] = given.label("key")
    elif given.has("key"):
        raise given.fault("key", "16 hex digits")
    session["host"] = host
    session["snoozed_until"] = given.time("snoozed_until") or None
    session["need"] = next((need for need in attention.NEEDS if need == given.label("need") != "died"), None)
    for flag in ("aged", "may_be_blocked"):
        session[flag] = given.flag(flag)
    for field in ("version", "job_id", "desktop_id"):
        session[field] = given.label(field) or None
    return session


def _died(given: validate.Fields, host: str) -> Session:
    return sessions.died(_session(given.with_defaults(pid=1, state="error"), host))


def _leftover(given: validate.Fields, host: str) -> Leftover:
    return {
        "key": given.label("key") or sessions.key(host, validate.pid(given)),
        "pid": validate.pid(given),
        "piped_to": [],
        "command": given.label("command"),
        "started_at": given.time("started_at"),
        "name": given.label("name"),
        "short_name": given.label("short_name"),
        "cwd": given.path("cwd") or "",
        "host": host,
        "session_ended": given.flag("session_ended"),
    }


def skew(remote_seconds: int | None, now: int, earlier: int) -> int:
    """How far the remote's clock is ahead of ours. The earlier value stands unless it is clearly wrong."""
    ahead = 0 if remote_seconds is None else remote_seconds * 1000 + 500 - now
    return next((known for known in (earlier, 0) if abs(ahead - known) <= _MEASURING_ERROR_MS), ahead)


def move_times(contents: Contents, ahead: int, now: int, earlier: dict[str, int]) -> dict[str, int]:
    """Moves a remote's times to our clock. Returns what each became, to pass as `earlier` next time.

    A time is moved only once: alerts and seen marks know a wait or a turn by its exact time.
    """
    times: dict[str, int] = {}

    def ours(theirs: int) -> int:
        moved = max(1, min(theirs - ahead, now)) if theirs else now
        return times.setdefault(str(theirs), earlier.get(str(theirs), moved))

    def move(records: list[Any]) -> None:
        for record in records:
            for field, value in record.items():
                if field in _PAST_TIMES and value is not None:
                    record[field] = ours(value)
                elif field in _PLANNED_TIMES and value:
                    record[field] = value - ahead
                elif field in ("waits", "tasks", "ended_tasks"):
                    move(value)

    move([*contents.sessions, *contents.leftovers])
    return times
