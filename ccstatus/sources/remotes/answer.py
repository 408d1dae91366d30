"""Turns a remote's output, which is not trusted, into its own sessions and problems. Pure."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import TYPE_CHECKING

from ccstatus.model import limits, text
from ccstatus.model.sessions import key
from ccstatus.sources import validate
from ccstatus.sources.remotes import result

if TYPE_CHECKING:
    from ccstatus.model.schema import Json, Level, Session

_SCHEMA = 1
_OBJECT_START = re.compile(r'\{\s*"')
_OBJECTS_TRIED = 10
_PROBLEMS_KEPT = 5


def read(output: bytes, host: str) -> tuple[list[Session], dict[str, Level]]:
    """An invalid session costs only itself. Raises `validate.Invalid` if there is no snapshot."""
    found = _find_snapshot(output.decode(errors="replace"))
    snapshot = validate.Fields(found)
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
        return {sentence: level for sentence in sentences if not sentence.startswith(result.PROBLEM_PREFIX)}
    return {
        sentence: "fault" if detail.label("level") == "fault" else "note"
        for sentence, detail in zip(sentences, snapshot.children("problem_details"), strict=False)
        if detail.label("source") != "remotes"
    }


def _find_snapshot(output: str) -> Json:
    """A login shell may print a greeting before it, and a farewell after."""
    for start in islice(_OBJECT_START.finditer(output), _OBJECTS_TRIED):
        try:
            found: Json = json.JSONDecoder().raw_decode(output, start.start())[0]
        except (ValueError, RecursionError):
            continue
        if "schema" in found:
            return found
    printed = f'"{text.label(output, 60)}"' if output.strip() else "nothing"
    raise validate.Invalid(f"expected the output of `ccstatus --format json`, but it printed {printed}")


def _key(given: validate.Fields) -> str:
    """A key goes into the names of files, so it must look like one of ours."""
    if not re.fullmatch("[0-9a-f]{16}", given.label("key")):
        raise given.fault("key", "16 hex digits")
    return given.label("key")


def _session(given: validate.Fields, host: str) -> Session:
    session = validate.session(given, host)
    if given.has("key"):
        session["key"] = _key(given)
    elif session["agent"] == "claude":  # from version 1
        session["key"] = key(host, session["pid"])
    session["host"] = host
    session["snoozed_until"] = given.time("snoozed_until") or None
    session["version"] = given.label("version") or None
    session["job_id"] = given.label("job_id") or None
    session["desktop_id"] = given.label("desktop_id") or None
    return session
