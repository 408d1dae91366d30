"""A helper is an SDK session that another session has started. It has no pane, and its turns are no news."""

from functools import partial

from ccstatus.model.schema import Pane, Session
from ccstatus.reading.scan import Scan
from ccstatus.system import process


def _was_one(scan: Scan, key: str) -> bool:
    """Whether the last scan took a session for a helper. It stays one when its parent has gone."""
    return scan.remembers(("helper", key), True)


def quiet(scan: Scan, found: list[Session], claimed: dict[str, Pane | None]) -> None:
    """Takes the helpers' panes and news away. `claimed` has the panes that sessions named, by their keys."""
    scan.cut_off = {key for key in scan.cut_off if not _was_one(scan, key)}  # its parent may end it
    local = [session for session in found if not session["host"] and session["state"] != "unknown"]
    for session in local:
        key = session["key"]
        if key in scan.by_sdk and (_was_one(scan, key) or _has_parent(scan, session, claimed[key], local)):
            scan.memo(("helper", key), True, lambda: None)
            session.update({"pane": None, "unseen": False, "question": None, "asked_at": None})
            for task in session["ended_tasks"]:
                task["unseen"] = False


def _has_parent(scan: Scan, session: Session, pane: Pane | None, local: list[Session]) -> bool:
    others = [other for other in local if other["pid"] != session["pid"]]
    # Two SDK sessions side by side in a pane are not each other's helpers.
    if pane and any(other["pane"] == pane and other["key"] not in scan.by_sdk for other in others):
        return True
    if not others:
        return False
    ancestry = scan.memo(("ancestry", session["key"]), None, partial(process.ancestry, session["pid"]))
    return any(other["pid"] in ancestry for other in others)
