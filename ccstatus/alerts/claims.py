"""One file for each event and route that has been announced. Whoever creates it may send.

Its name, `session-what-since-route.json`, tells a refresh all that it needs while the session is in sight.
"""

from __future__ import annotations

import os

from ccstatus import probes, store
from ccstatus.alerts import events
from ccstatus.alerts.leases import private
from ccstatus.model import fields
from ccstatus.reading import jsonl
from ccstatus.system import files, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.alerts.events import Event
    from ccstatus.alerts.routes import Route
    from ccstatus.model.schema import Session


def folder(directory: str) -> str:
    return f"{directory}/announced"


def name(event: Event, route: Route) -> str:
    return f"{event['key']}-{route['name']}.json"


def given_up(claim: str) -> str:
    """What a claim becomes when it is handed back: it then holds only for environments like this one."""
    surroundings = events.digest(*map(os.environ.get, ("PATH", "DBUS_SESSION_BUS_ADDRESS")))
    return f"{claim.removesuffix('.json')}.not_from_{surroundings}.json"


def take(path: str, session: Session) -> bool:
    """False if somebody else has."""
    import orjson

    whose = {"machine": os.uname().nodename, "host": session["host"], "pid": session["pid"]}
    try:
        with open(path, "xb", opener=private) as file:
            file.write(orjson.dumps({"version": store.VERSION, **whose}))
    except FileExistsError:
        return False
    return True


def hand_back(path: str) -> None:
    try:
        os.replace(path, given_up(path))
    except FileNotFoundError:
        pass  # swept up with its session


def sweep(claims_folder: str, sessions: list[Session], standing: list[Event], now: int) -> set[str]:
    """The names in the folder. Removes the claims of events that cannot come back."""
    try:
        names = set(os.listdir(claims_folder))
    except OSError:
        return set()
    since_by_name: dict[str, dict[str, int]] = {}
    for file_name in names:
        match file_name.split("-"):
            case [session_key, _, since, _] if since.isdecimal():
                since_by_name.setdefault(session_key, {})[file_name] = int(since)

    in_sight = set(map(events.session_key, sessions))
    standing_keys = {event["key"] for event in standing}
    for session_key, since_of in since_by_name.items():
        ended = session_key not in in_sight and any(
            _has_ended(f"{claims_folder}/{file_name}", sessions) for file_name in since_of
        )
        latest = max(since_of.values())  # is kept, since an error shows again after a slash command
        for file_name, moment in since_of.items():
            is_past = moment < latest and file_name.rpartition("-")[0] not in standing_keys
            if ended or is_past or now - moment > events.OLDEST_MS:
                files.remove(f"{claims_folder}/{file_name}")
    return names


def _has_ended(claim_path: str, sessions: list[Session]) -> bool:
    """A session can also be out of sight because its host is, or because another bar reads other roots."""
    claim = jsonl.read_file(claim_path)
    if host := fields.text(claim, "host"):
        return any(session["host"] == host for session in sessions)
    pid = fields.number(claim, "pid")
    if claim.get("machine") != os.uname().nodename or pid > process.LARGEST_PID:
        return False
    has_new_id = any(session["pid"] == pid and not session["host"] for session in sessions)
    return has_new_id or not isinstance(probes.probe("process", pid), bytes)
