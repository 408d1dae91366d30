"""The table of `list` and the panel: sessions, each with its waits and tasks."""

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from ccstatus.model import sessions, text
from ccstatus.model.schema import Session, Snapshot, Task
from ccstatus.model.text import Span
from ccstatus.render import words

CATCHING_UP = "still reading transcripts, so tasks may be missing or over"

_ID_CHARACTERS = 9  # the whole id of a shell
_LEAST_NAME_CELLS = 12


class Row(NamedTuple):
    session: Session
    task: Task | None = None
    is_heading: bool = False  # the session's own row
    name: str = ""
    state: str = ""
    age: str = ""
    about: str = ""
    aside: str = ""


def summary(snapshot: Snapshot) -> str:
    found = snapshot["sessions"]
    if not found:
        return "No agent session is running."
    with_tasks = sum(bool(session["tasks"]) for session in found)
    return f"{snapshot['counts']['tasks']} running in {with_tasks} of {words.plural(len(found), 'session')}"


def warnings(snapshot: Snapshot) -> list[str]:
    """Why the table may not be the whole truth."""
    return [CATCHING_UP, *snapshot["problems"]] if snapshot["catching_up"] else snapshot["problems"]


def is_idle(session: Session) -> bool:
    """Whether nothing runs in a session, and nothing in it is new."""
    return sessions.display_state(session) == "idle" and not session["tasks"]


def duration(milliseconds: int) -> str:
    return words.age(milliseconds) or f"{max(0, milliseconds) // 1000}s"


class Table:
    def __init__(self, snapshot: Snapshot, icons: dict[str, str], now: int, *, with_idle: bool) -> None:
        self.icons, self._now = icons, now
        self.sessions = [session for session in snapshot["sessions"] if with_idle or not is_idle(session)]
        self.hidden = len(snapshot["sessions"]) - len(self.sessions)
        self._ids = _short_ids([task["id"] for session in self.sessions for task in session["tasks"]])
        self.rows = [row for session in self.sessions for row in self._rows(session)]
        self._name_cells = max((text.width(row.name) for row in self.rows), default=0)
        self._state_cells = max((len(row.state) for row in self.rows), default=0)
        self._age_cells = max((len(row.age) for row in self.rows), default=0)

    def spans(self, row: Row, cells: int | None = None) -> list[Span]:
        """A row in columns, no wider than `cells`. Its roles are the theme's, `name` and `faint`."""
        name, name_cells, ellipsis = row.name, self._name_cells, self.icons["ellipsis"]
        if cells is not None:
            name_cells = min(name_cells, max(_LEAST_NAME_CELLS, cells // 3))
            name = name if row.task else text.shorten(name, name_cells, ellipsis)  # an id must stay usable
        role = sessions.display_state(row.session) if row.is_heading else "faint"
        if row.is_heading and row.session["snoozed_until"]:
            role = "snoozed"
        spans = [
            (name, "name" if row.is_heading else "faint"),
            (" " * max(1, name_cells - text.width(name) + 1), ""),
            (f" {row.state} ", "tasks" if row.task else role),
            (f"{' ' * (self._state_cells - len(row.state))}{row.age:>{self._age_cells}}  ", ""),
        ]
        about = row.about
        if cells is not None:
            room = cells - text.spans_width(spans)
            about = (_shorten_folder if row.is_heading else text.shorten_label)(about, max(0, room), ellipsis)
        spans.append((about, ""))
        if row.aside:
            spans.append((f" {self.icons['separator']} {row.aside}" if about else row.aside, "faint"))
        return spans if cells is None else text.shorten_spans(spans, cells, ellipsis)

    def _rows(self, session: Session) -> Iterator[Row]:
        state, until = sessions.display_state(session), session["snoozed_until"]
        snoozed = time.strftime("snoozed until %H:%M", time.localtime(until / 1000)) if until else ""
        agent, title = words.agent(session), session["title"] or ""
        yield Row(
            session,
            is_heading=True,
            name=f"{self.icons[state]} {sessions.full_name(session)}",
            state=state,
            age=self._age(session["since"]),
            about=_folder(session),
            aside=words.joined(snoozed, agent, title, by=f" {self.icons['separator']} "),
        )
        for wait in session["waits"]:
            yield Row(session, state=wait["kind"], age=self._age(wait["since"]), about=wait["label"])
        if session["state"] == "error":
            yield Row(session, about=sessions.reason(session))
        if session["agent"] == "claude" and not session["transcript"]:
            yield Row(session, aside="no transcript found, so no tasks are known")
        for task in session["tasks"]:
            command = task["command"] if task["command"] != task["description"] else None
            yield Row(
                session,
                task,
                name=f"  {self._ids[task['id']]}",
                state=task["kind"],
                age=self._age(task["started_at"]),
                about=words.joined(task["agent_type"] or "", task["description"], by=": "),
                aside=command or "",
            )

    def _age(self, since: int) -> str:
        return duration(self._now - since)


def _short_ids(ids: list[str]) -> dict[str, str]:
    """For each id, a start of it that no other has."""
    ordered = ["", *sorted(set(ids)), ""]
    short = {}
    for before, id, after in zip(ordered, ordered[1:], ordered[2:], strict=False):
        starts = (id[:length] for length in range(_ID_CHARACTERS, len(id)))
        short[id] = next((s for s in starts if not before.startswith(s) and not after.startswith(s)), id)
    return short


def _folder(session: Session) -> str:
    home, folder = os.path.expanduser("~"), session["cwd"]
    is_in_home = not session["host"] and f"{folder}/".startswith(f"{home}/")
    return f"~{folder.removeprefix(home)}" if is_in_home else folder


def _shorten_folder(folder: str, cells: int, ellipsis: str) -> str:
    """Shortens a path from its start, since its end tells folders apart."""
    return text.shorten(folder[::-1], cells, ellipsis)[::-1]
