"""Sessions and tasks as plain data: making them, tidying them, and naming them."""

import os
from typing import Literal, cast

from ccstatus import probes
from ccstatus.model import limits, text
from ccstatus.model.schema import EndedTask, Leftover, Pane, Session, SessionState, Task, TaskKind, WaitKind

STATES: tuple[SessionState, ...] = ("blocked", "error", "working", "idle", "unknown")  # most urgent first
TASK_KINDS: tuple[TaskKind, ...] = ("shell", "monitor", "subagent", "workflow", "task")
AGENT_KINDS: tuple[TaskKind, ...] = ("subagent", "workflow")
GENERAL_LABELS: dict[WaitKind, str] = {
    "permission": "needs permission",
    "question": "needs an answer",
    "plan": "approve plan",
    "elicitation": "fill in a form",
    "other": "needs you",
}
_PATH_FIELDS = ("cwd", "output", "transcript", "socket")
_EXACT_FIELDS = ("key", "id", "agent", "host", "state", "kind", "version")  # ids and keywords
RESET_GRACE_MS = 5 * 60_000  # a client goes on by itself a minute or two after its limit resets
WAKE_UP_GRACE_MS = 2 * 60_000  # a scheduled turn can begin this late
USAGE_LIMIT = "usage limit"
DIED = "died mid-turn"
GENERAL_ERRORS = (
    USAGE_LIMIT,
    "throttled",
    "overloaded",
    "login expired",
    "no credit",
    "prompt too long",
    "reply too long",
)


def key(machine: str, *which: object) -> str:
    """A session's identity: the machine, and whatever tells the session from the others there.

    That is the process for Claude Code, whose id changes, and the id for agents whose process holds several.
    """
    return probes.digest(machine, *which)


def new_session(
    key: str, agent: str, id: str, pid: int, cwd: str, state: SessionState, since: int
) -> Session:
    """A session with the fields that all have. A source sets `unseen` for a turn that finished at `since`."""
    session = cast(Session, dict.fromkeys(Session.__annotations__))  # the others are None
    session.update({"key": key, "agent": agent, "id": id, "pid": pid})
    session.update({"cwd": cwd, "state": state, "since": since})
    session.update({"name": "", "short_name": "", "waits": [], "tasks": [], "ended_tasks": []})
    session.update({"aged": False, "may_be_blocked": False, "unseen": False, "error_seen": False})
    return session


def new_task(id: str, kind: TaskKind, started_at: int, description: str = "") -> Task:
    task = cast(Task, dict.fromkeys(Task.__annotations__))  # the others are None
    return {**task, "id": id, "kind": kind, "description": description, "started_at": started_at}


def ended(task: Task, status: str, at: int) -> EndedTask:
    return {**task, "status": status, "ended_at": at, "unseen": status == "failed"}


def died(session: Session) -> Session:
    """The session as one whose process ended in mid-turn, at its `since`."""
    return {**session, "state": "error", "need": "died", "error": DIED}


def tidy(raw: Session, hide_labels: bool) -> Session:
    """A copy that keeps the snapshot's promises: clean text, a name, and waits only when blocked."""
    session: Session = _cleaned(raw, "")  # type: ignore[assignment]
    folder = text.label(os.path.basename(session["cwd"].rstrip("/")))
    session["name"] = session["name"] or folder or session["agent"]
    session["short_name"] = session["short_name"] or session["name"]
    if session["state"] != "idle":
        session["unseen"] = False
        session["reply"] = None
        session["asks"] = None
    if session["state"] != "working" and session["held_up"] != "suspended":
        session["held_up"] = session["held_up_since"] = None
    if session["asks"] and session["unseen"] and not session["asked_at"]:
        session["question"] = session["reply"]
        session["asked_at"] = session["since"]
    if session["state"] != "blocked":
        session["may_be_blocked"] |= session["state"] == "unknown" and bool(session["waits"])
        session["waits"] = []
    elif not session["waits"]:
        session["waits"] = [{"kind": "other", "label": "", "since": session["since"]}]
    for wait in session["waits"]:
        if hide_labels or not wait["label"]:
            wait["label"] = GENERAL_LABELS[wait["kind"]]
            wait.pop("description", None)
    for task in (*session["tasks"], *session["ended_tasks"]):
        if hide_labels:
            task["description"] = ""
            task["command"] = None
        task["description"] = task["description"] or task["command"] or task["kind"]
    if hide_labels:
        session["title"] = None
        session["reply"] = None
        session["question"] = None
        if (session["error"] or "").rstrip(" 0123456789") not in (*GENERAL_ERRORS, DIED, "API error"):
            session["error"] = None  # it is in an agent's words
    session["tasks"].sort(key=lambda task: (task["started_at"], task["id"]))
    return session


def _cleaned(value: object, field: str) -> object:
    """A deep copy of plain data in which all text is clean, masked and cut to its limit."""
    if value and isinstance(value, str):
        if field in _PATH_FIELDS:
            return text.clean(value[: limits.PATH_CHARACTERS])
        return text.unmasked_label(value) if field in _EXACT_FIELDS else text.label(value)
    if isinstance(value, dict):
        return {name: None if item is None else _cleaned(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, field) for item in value]
    return value


def failed_tasks(session: Session) -> list[EndedTask]:
    """The tasks that failed since the person last looked."""
    return [task for task in session["ended_tasks"] if task["unseen"]]


def limit_has_reset(session: Session, now: int) -> bool:
    """Whether it is still stopped well after its usage limit has reset."""
    resets_at = session["resets_at"]
    return session["state"] == "error" and resets_at is not None and now >= resets_at + RESET_GRACE_MS


def reason(session: Session) -> str:
    """Why a session needs the person, or nothing."""
    if session["waits"]:
        return session["waits"][0]["label"]
    return (session["error"] or "error") if session["state"] == "error" else ""


def local_pane(session: Session) -> Pane | None:
    """The pane that a session names, if that is on this machine."""
    return None if session["host"] else session["pane"]


def is_in_pane(session: Session, socket: str | None, pane_id: str) -> bool:
    """Whether a session is in this local pane. A server that is not known matches any."""
    pane = local_pane(session)
    if not pane or pane["id"] != pane_id:
        return False
    return pane["socket"] == socket or None in (pane["socket"], socket)


def shown_name(session: Session | Leftover, field: Literal["short_name", "name"] = "short_name") -> str:
    """What the line, the lists and the alerts call it: that name, with its host if it has one."""
    return f"{session[field]}@{session['host']}" if session["host"] else session[field]
