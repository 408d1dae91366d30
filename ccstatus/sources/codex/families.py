"""A person's thread and its subagents' threads, as one session."""

from __future__ import annotations

from ccstatus import probes
from ccstatus.model import sessions
from ccstatus.sources.codex import sightings
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session, SessionState
    from ccstatus.reading.scan import Scan
    from ccstatus.sources.codex.sightings import Family, Sighting
    from ccstatus.sources.codex.threads import Thread

_STATES: dict[str, SessionState] = {"open": "working", "failed": "error"}


def as_sessions(scan: Scan, home: str, threads: dict[str, Thread]) -> list[Session]:
    families: dict[str, Family] = {}
    for id, thread in threads.items():
        root = thread["track"]["root"]
        if root in threads and not threads[root]["track"]["root"]:
            families.setdefault(root, {})[id] = thread
        elif not root or thread["track"]["turn"] == "open":  # a subagent can outlast its root
            families.setdefault(id, {})[id] = thread
    seen = sightings.current(scan, home, families)
    return [_session(scan, id, family, seen.get(id)) for id, family in families.items()]


def _session(scan: Scan, id: str, family: Family, sighting: Sighting | None) -> Session:
    thread = family[id]
    track, pid = thread["track"], thread["pid"]
    state = _STATES.get(track["turn"], "idle")
    session = sessions.new_session(
        sessions.key(probes.machine(), "codex", id), "codex", id, pid, track["cwd"], state, track["since"]
    )
    session["title"], session["version"] = thread["name"] or None, track["version"] or None
    session["error"], session["unseen"] = track["error"] or None, track["turn"] == "completed"
    if sighting:
        session["pane"] = sighting["pane"]
    elif sightings.terminal(scan, pid):  # the daemon has none, and its environment is its first client's
        session["pane"] = process.pane(scan.variables(pid))

    for member_id, member in family.items():
        session["tasks"] += member["track"]["shells"].values()
        session["ended_tasks"] += member["track"]["ended"]
        if member_id != id:
            _add_subagent(session, member_id, member)

    waits = [call["wait"] for call in sightings.calls(family).values() if call["wait"]["kind"] == "question"]
    if not waits and sighting and (approval := sightings.approval(sighting, family)):
        waits = [approval]
    if waits:
        session["waits"] = sorted(waits, key=lambda wait: wait["since"])
        session["state"], session["since"], session["error"] = "blocked", session["waits"][0]["since"], None
    return session


def _add_subagent(session: Session, id: str, thread: Thread) -> None:
    track = thread["track"]
    task = sessions.new_task(id, "subagent", track["started_at"], track["nickname"])
    task["agent_type"] = track["role"] or None
    if track["turn"] == "open":
        session["tasks"].append(task)
    elif track["turn"] != "none":
        session["ended_tasks"].append(sessions.ended(task, track["turn"], track["since"]))
