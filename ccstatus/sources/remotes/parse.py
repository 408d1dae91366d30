"""Turns a remote's output, which is not trusted, into its sessions and problems, by our clock. Pure."""

import json
import re
from itertools import islice

from ccstatus.model import limits, text
from ccstatus.model.schema import Json, Level, Session
from ccstatus.model.sessions import key
from ccstatus.sources import validate
from ccstatus.sources.remotes import host_file

_SCHEMA = 1
_OBJECT_START = re.compile(r'\{\s*"')
_OBJECTS_TRIED = 10
_PROBLEMS_KEPT = 5
_MEASURING_ERROR_MS = 3000


def read(output: bytes, host: str) -> tuple[list[Session], dict[str, Level]]:
    """The valid sessions, and the problems. Raises `validate.Invalid` if there is no snapshot."""
    snapshot = validate.Fields(_find_snapshot(output.decode(errors="replace")))
    snapshot.whole_number("schema", _SCHEMA, f"{_SCHEMA}, which this version of ccstatus reads")
    if not snapshot.has("sessions"):
        raise snapshot.fault("sessions", "a list of objects")
    sessions = []
    problems: dict[str, Level] = {}
    for given in snapshot.children("sessions", limits.SESSIONS):
        try:
            if not given.has("host"):  # what it has from its own remotes would come round again
                sessions.append(_session(given, host))
        except validate.Invalid as fault:
            problems[str(fault)] = "fault"
    problems |= _own_problems(snapshot)
    return sessions, dict(islice(problems.items(), _PROBLEMS_KEPT))


def _own_problems(snapshot: validate.Fields) -> dict[str, Level]:
    """A remote's problems, less those with its own remotes."""
    sentences = snapshot.labels("problems")
    if not snapshot.has("problem_details"):  # version 1 has only the sentences
        level: Level = "fault" if snapshot.flag("degraded") else "note"
        return {
            sentence: level for sentence in sentences if not sentence.startswith(host_file.PROBLEM_PREFIX)
        }
    return {
        sentence: "fault" if detail.label("level") == "fault" else "note"
        for sentence, detail in zip(sentences, snapshot.children("problem_details"), strict=False)
        if detail.label("source") != "remotes"
    }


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
    raise validate.Invalid(f"expected the output of `ccstatus --format json`, but it printed {printed}")


def _session(given: validate.Fields, host: str) -> Session:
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
    return session


def skew(remote_seconds: int | None, now: int) -> int:
    """How far the remote's clock is ahead of ours, or 0 if that cannot be told."""
    ahead = 0 if remote_seconds is None else remote_seconds * 1000 + 500 - now
    return ahead if abs(ahead) > _MEASURING_ERROR_MS else 0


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
        if session["snoozed_until"]:
            session["snoozed_until"] -= ahead
    return times
