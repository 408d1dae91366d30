"""Turns a remote's output, which is not trusted, into its sessions and problems, by our clock. Pure."""

import json
import re
from itertools import islice
from typing import NamedTuple

from ccstatus.model import limits, text
from ccstatus.model.schema import Json, Level, Session
from ccstatus.model.sessions import key
from ccstatus.sources import validate
from ccstatus.sources.remotes import host_file
from ccstatus.store.seen_snoozed import UNSEEN_MS

_SCHEMA = 1
_OBJECT_START = re.compile(r'\{\s*"')
_OBJECTS_TRIED = 10
_PROBLEMS_KEPT = 5
_MEASURING_ERROR_MS = 3000


class Problem(NamedTuple):
    """The arguments of `Scan.problem`, after the subject. What another program said belongs in `quote`."""

    text: str
    level: Level
    quote: str = ""


def read(output: bytes, host: str, remote_now: int) -> tuple[list[Session], list[Problem]]:
    """The valid sessions, and the problems. Raises `validate.Invalid` if there is no snapshot."""
    snapshot = validate.Fields(_find_snapshot(output.decode(errors="replace")))
    snapshot.whole_number("schema", _SCHEMA, f"{_SCHEMA}, which this version of ccstatus reads")
    if not snapshot.has("sessions"):
        raise snapshot.fault("sessions", "a list of objects")
    sessions = []
    problems = []
    for given in snapshot.children("sessions", limits.SESSIONS):
        try:
            if not given.has("host"):  # what it has from its own remotes would come round again
                sessions.append(_session(given, host, remote_now))
        except validate.Invalid as fault:
            problems.append(Problem(fault.text, "fault", fault.quote))
    problems += _own_problems(snapshot)
    problems.sort(key=lambda problem: problem.level != "fault")
    return sessions, problems[:_PROBLEMS_KEPT]


def _own_problems(snapshot: validate.Fields) -> list[Problem]:
    """A remote's problems, less those with its own remotes."""
    sentences = snapshot.labels("problems")
    if not snapshot.has("problem_details"):  # version 1 has only the sentences
        level: Level = "fault" if snapshot.flag("degraded") else "note"
        return [
            Problem("", level, line) for line in sentences if not line.startswith(host_file.PROBLEM_PREFIX)
        ]
    return [
        Problem("", "fault" if detail.label("level") == "fault" else "note", sentence)
        for sentence, detail in zip(sentences, snapshot.children("problem_details"), strict=False)
        if detail.label("source") != "remotes"
    ]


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


def _session(given: validate.Fields, host: str, remote_now: int) -> Session:
    session = validate.session(given, host)
    if re.fullmatch("[0-9a-f]{16}", given.label("key")):  # it goes into the names of files
        session["key"] = given.label("key")
    elif given.has("key"):
        raise given.fault("key", "16 hex digits")
    elif session["agent"] == "claude":  # from version 1
        session["key"] = key(host, session["pid"])
    session["host"] = host
    session["snoozed_until"] = given.time("snoozed_until") or None
    for field in ("version", "job_id", "desktop_id"):
        session[field] = given.label(field) or None
    for task, given_task in zip(session["ended_tasks"], given.children("ended_tasks"), strict=True):
        if not given_task.has("unseen") and remote_now - task["ended_at"] >= UNSEEN_MS:
            task["unseen"] = False  # version 1 does not let a failure fade
    return session


def skew(remote_seconds: int | None, now: int, earlier: int) -> int:
    """How far the remote's clock is ahead of ours. The earlier value stands unless it is clearly wrong."""
    ahead = 0 if remote_seconds is None else remote_seconds * 1000 + 500 - now
    return next((known for known in (earlier, 0) if abs(ahead - known) <= _MEASURING_ERROR_MS), ahead)


def move_times(sessions: list[Session], ahead: int, now: int, earlier: dict[str, int]) -> dict[str, int]:
    """Moves the sessions' times to our clock. Returns what each became, to pass as `earlier` next time.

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
        for field in ("snoozed_until", "wakes_at"):  # not `resets_at`, which comes from the API's clock
            if planned := session[field]:
                session[field] = planned - ahead
    return times
