"""Makes one session of a person's thread and its subagents' threads."""

from ccstatus.model import sessions
from ccstatus.model.schema import Session, SessionState
from ccstatus.reading.scan import Scan
from ccstatus.sources import silence
from ccstatus.sources.codex import approvals, threads
from ccstatus.sources.codex.approvals import Family, Observation
from ccstatus.sources.codex.threads import Thread
from ccstatus.system import process

_STATES: dict[str, SessionState] = {"open": "working", "failed": "error"}


def all_from(scan: Scan, home: str, loaded: dict[str, Thread]) -> list[Session]:
    families: dict[str, Family] = {}
    for id, thread in loaded.items():
        root = thread.summary.root
        if root in loaded and not loaded[root].summary.root:
            families.setdefault(root, {})[id] = thread
        elif not root or thread.summary.turn == "open":  # a subagent can outlast its root
            families.setdefault(id, {})[id] = thread
    observations = approvals.observations(scan, home, families)
    return [_session(scan, id, family, observations.get(id)) for id, family in families.items()]


def _session(scan: Scan, id: str, family: Family, observed: Observation | None) -> Session:
    thread = family[id]
    summary = thread.summary
    pid = thread.pid
    state = _STATES.get(summary.turn, "idle")
    key = threads.key(id)
    session = sessions.new_session(key, "codex", id, pid, summary.cwd, state, summary.since)
    session["title"] = thread.name or None
    session["version"] = summary.version or None
    session["error"] = summary.error or None
    session["resets_at"] = summary.resets_at or None
    session["unseen"] = summary.turn == "completed"
    session["reply"], session["asks"] = summary.reply or (None, None)
    session["question"], session["asked_at"] = summary.question or (None, None)
    session["transcript"] = thread.path
    if observed:
        session["pane"] = observed["pane"]
    elif thread.tty:  # the daemon has none, and its environment is its first client's
        session["pane"] = process.pane(scan.variables(pid))
        scan.pane_claims[key] = pid

    for member_id, member in family.items():
        session["tasks"] += member.summary.shells.values()
        session["ended_tasks"] += member.summary.ended
        if member_id != id:
            _add_subagent(session, member_id, member)
    for task in session["ended_tasks"]:
        if task["ended_at"] < summary.prompted_at:
            task["unseen"] = False  # the person has been there since

    waits = [call["wait"] for call in approvals.calls(family).values() if call["asks"] == "surely"]
    if observed and not waits:
        shown = approvals.approval(observed, family) or approvals.plan_menu(observed, summary)
        waits = [shown] if shown else []
    if waits:
        session["waits"] = sorted(waits, key=lambda wait: wait["since"])
        session.update({"state": "blocked", "since": session["waits"][0]["since"], "error": None})
    rollouts = [member.path for member in family.values()]
    silence.mark(scan, session, rollouts, observed.get("asked_at", 0) if observed else 0)
    return session


def _add_subagent(session: Session, id: str, thread: Thread) -> None:
    summary = thread.summary
    task = sessions.new_task(id, "subagent", summary.started_at, summary.name)
    task["agent_type"] = summary.role or None
    if summary.turn == "open":
        session["tasks"].append(task)
    elif summary.turn != "none":
        session["ended_tasks"].append(sessions.ended(task, summary.turn, summary.since))
