"""Turns a remote's output, which is not trusted, into its own sessions and problems. Pure."""

from __future__ import annotations

import json
import re
from itertools import islice
from typing import TYPE_CHECKING

from ccstatus.model import limits, text
from ccstatus.sources import validate
from ccstatus.sources.remotes import result

if TYPE_CHECKING:
    from ccstatus.model.schema import Json, Session

_SCHEMA = 1
_OBJECT_START = re.compile(r'\{\s*"')
_OBJECTS_TRIED = 10
_PROBLEMS_KEPT = 5


def read(output: bytes, host: str) -> tuple[list[Session], dict[str, bool]]:
    """An invalid session costs only itself. Raises `validate.Invalid` if there is no snapshot."""
    found = _find_snapshot(output.decode(errors="replace"))
    snapshot = validate.Fields(found)
    snapshot.whole_number("schema", _SCHEMA, f"{_SCHEMA}, which this version of ccstatus reads")
    if not snapshot.has("sessions"):
        raise snapshot.fault("sessions", "a list of objects")
    sessions, problems = [], {}
    for given in snapshot.children("sessions", limits.SESSIONS):
        try:
            if not given.has("host"):  # what it has from its own remotes would come round again
                sessions.append(_session(given, host))
        except validate.Invalid as fault:
            problems[str(fault)] = True
    for problem in snapshot.labels("problems"):
        if not problem.startswith(result.PROBLEM_PREFIX):
            problems[problem] = snapshot.flag("degraded")
    return sessions, dict(islice(problems.items(), _PROBLEMS_KEPT))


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


def _session(given: validate.Fields, host: str) -> Session:
    session = validate.session(given)
    session["host"] = host
    session["snoozed_until"] = given.time("snoozed_until") or None
    session["version"] = given.label("version") or None
    session["job_id"] = given.label("job_id") or None
    session["desktop_id"] = given.label("desktop_id") or None
    return session
