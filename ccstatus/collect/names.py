"""Names the sessions, and tells namesakes apart in a way that stays with each."""

import os
from typing import Literal, TypedDict

from ccstatus.collect import repositories
from ccstatus.collect.windows import Window
from ccstatus.model import text
from ccstatus.model.schema import Session
from ccstatus.reading.scan import Scan


class Namesakes(TypedDict):
    """What is remembered about one name, for as long as a session that had it lives."""

    numbers: dict[str, int]  # by session key
    highest: int  # a number is not given twice
    told_by: dict[str, list[Literal["branch", "title"]]]  # by session key


Memory = dict[tuple[str | None, str], Namesakes]  # by host and name

_TITLE_CELLS = 24


def fill_in(scan: Scan, sessions: list[Session], named: set[str], windows: dict[str, Window]) -> None:
    """Gives local sessions their window, branch and short name. Those whose key is in `named` keep theirs."""
    window_ids = [window["id"] for window in windows.values()]
    for session in sessions:
        if session["host"] or session["state"] == "unknown":  # its folder may be another machine's
            continue
        branch, worktree_name = repositories.branch(scan, session)
        session["branch"] = session["branch"] or branch
        window = windows.get(session["key"])
        if window:
            session["window"] = window["place"]
        if session["key"] in named:
            continue
        if window and window["name"] and window_ids.count(window["id"]) == 1:
            session["short_name"] = window["name"]
        elif worktree_name:
            session["short_name"] = worktree_name


def tell_apart(sessions: list[Session], memory: Memory) -> None:
    """Makes each `name` and `short_name` unique on its host."""
    _forget_ended(sessions, memory)
    for namesakes in _grouped(sessions, "name"):
        parents = [os.path.basename(os.path.dirname(session["cwd"])) for session in namesakes]
        if len(set(parents)) > 1:
            for session, parent in zip(namesakes, parents, strict=True):
                session["name"] = os.path.join(parent, session["name"])
    for namesakes in _grouped(sessions, "name"):
        known = _numbered(namesakes, namesakes[0]["name"], memory)
        for session in namesakes:
            session["name"] += _suffix(known["numbers"][session["key"]])
    for namesakes in _grouped(sessions, "short_name"):
        _tell_short_names_apart(namesakes, _numbered(namesakes, namesakes[0]["short_name"], memory))


def storable(session: Session) -> str:
    """Its short name without its title, since `hide_labels` may be set after the session has ended."""
    return session["short_name"].partition(" (")[0] if session["title"] else session["short_name"]


def _tell_short_names_apart(namesakes: list[Session], known: Namesakes) -> None:
    """By branch, as in `shop (main)`, then by title, then by number."""
    if len(namesakes) > 1:
        known["told_by"] = {session["key"]: _telling_fields(session, namesakes) for session in namesakes}
    elif known["numbers"][namesakes[0]["key"]] == 1:
        return  # it had the plain name first
    details = [_details(session, known["told_by"].get(session["key"], [])) for session in namesakes]
    for session, detail in zip(namesakes, details, strict=True):
        if not detail or details.count(detail) > 1:
            session["short_name"] += _suffix(known["numbers"][session["key"]])
        if detail:
            session["short_name"] += f" ({detail})"


def _telling_fields(session: Session, namesakes: list[Session]) -> list[Literal["branch", "title"]]:
    """The fields in which a session differs from its namesakes, as far as they are needed."""
    fields: list[Literal["branch", "title"]] = []
    same_branch = [other for other in namesakes if other["branch"] == session["branch"]]
    if len(same_branch) < len(namesakes):
        fields.append("branch")
    if len({_details(other, ["title"]) for other in same_branch}) > 1:
        fields.append("title")
    return fields


def _details(session: Session, fields: list[Literal["branch", "title"]]) -> str:
    values = {"branch": session["branch"], "title": text.shorten(session["title"] or "", _TITLE_CELLS)}
    return ", ".join(value for field in fields if (value := values[field]))


def _suffix(number: int) -> str:
    return f"#{number}" if number > 1 else ""


def _numbered(namesakes: list[Session], name: str, memory: Memory) -> Namesakes:
    """What is known about a name, once each of these sessions has a number."""
    known = memory.setdefault((namesakes[0]["host"], name), {"numbers": {}, "highest": 0, "told_by": {}})
    for session in sorted(namesakes, key=lambda session: (session["pid"], session["id"])):
        if session["key"] not in known["numbers"]:
            known["highest"] += 1
            known["numbers"][session["key"]] = known["highest"]
    return known


def _forget_ended(sessions: list[Session], memory: Memory) -> None:
    live = {session["key"] for session in sessions}
    for name, known in list(memory.items()):
        known["numbers"] = {key: number for key, number in known["numbers"].items() if key in live}
        if not known["numbers"]:
            del memory[name]


def _grouped(sessions: list[Session], field: Literal["name", "short_name"]) -> list[list[Session]]:
    groups: dict[tuple[str | None, str], list[Session]] = {}
    for session in sessions:
        groups.setdefault((session["host"], session[field]), []).append(session)
    return list(groups.values())
