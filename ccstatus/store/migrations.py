"""Opens what earlier releases have stored. `store.VERSIONS` has the present version of each shape.

Versions 1 and 2 both say 1 in their files, so their fields tell them apart.
"""

import contextlib

from ccstatus import probes, store
from ccstatus.model import fields
from ccstatus.model.schema import Json, Session
from ccstatus.system import files

_VERSION_1_IDENTITY = ("host", "agent", "id", "pid")
_VERSION_1_DIGITS = 8  # of the digests in its names, where ours have 16
_SEEN_KEPT_MS = 30 * 24 * 3600_000


def upgrade_marks(entries: dict[str, Json], found: list[Session]) -> None:
    """Brings the entries of `marks/` up to date, here and on disk.

    Version 1 knows a session by its id and pid, and lets a seen turn expire. Before version 3, to see a
    turn was to see its question.
    """
    outdated = {name: old for name, old in entries.items() if fields.number(old, "version") < 3}
    for old_name, old in outdated.items():
        name, new = old_name, {**old, "question": old.get("turn")}
        if "pid" in old:
            owners = [s for s in found if all(s.get(f) == old.get(f) for f in _VERSION_1_IDENTITY)]
            if not owners:
                continue  # its host may be away
            name, new = _keyed_mark(old, owners[0])
        if name == old_name or name not in entries:
            entries[name] = new
            with contextlib.suppress(OSError):  # the entry still counts for this scan
                store.put(name, new)
                if name != old_name:
                    store.remove(old_name)


def _keyed_mark(old: Json, session: Session) -> tuple[str, Json]:
    """The name and the entry for a mark of version 1."""
    new = {"mark": old.get("mark"), "until": old.get("until"), "owner": store.owner(session)}
    if old.get("mark") == "snooze":
        return f"marks/{session['key']}-snooze", new
    turn = fields.number(old, "turn")
    last_end = max((task["ended_at"] for task in session["ended_tasks"]), default=0)
    seen = {"turn": turn, "question": turn, "tasks_until": last_end, "until": turn + _SEEN_KEPT_MS}
    return f"marks/{session['key']}-seen", new | seen


def announced_routes() -> dict[str, list[str]]:
    """The routes on which version 1 has sent each event, by its `announced_key`."""
    routes: dict[str, list[str]] = {}
    for name in store.listed("announced"):
        key, _, route = name.removeprefix("announced/").rpartition("-")
        routes.setdefault(key, []).append(route)
    return routes


def announced_key(session: Session, event_key: str, since: int) -> str:
    """Version 1's key for an event. It knew a session by its id, and each one's usage limit apart."""
    subject = probes.digest(session["host"], session["agent"], session["id"])[:_VERSION_1_DIGITS]
    return f"{subject}-{event_key.split('-')[1]}-{since}"


def take_over_shown(name: str, limit: int) -> None:
    """Merges into an entry of `mirrored/` those of version 1, which were named after an installation."""
    channel = name.removeprefix("mirrored/").partition("-")[0]
    same_channel = store.listed("mirrored", f"{channel}-")
    old_names = [each for each in same_channel if len(each.rpartition("-")[2]) == _VERSION_1_DIGITS]
    if not old_names:
        return
    shown: Json = {}
    for each in (*sorted(old_names, key=lambda old: files.modified_at(store.path(old))), name):
        shown |= fields.child(store.get(each, limit), "shown")
    with contextlib.suppress(OSError):
        store.put(name, {"for": None, "shown": shown})
        for each in old_names:
            store.remove(each)


def is_first_machine() -> bool:
    """Whether this is where ccstatus first ran. A report that names no machine counts as from there."""
    return store.get("first-run").get("machine") in (None, probes.machine())
