"""The table of `list` and the panel: sessions, each with what it wants and its tasks."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ccstatus import probes
from ccstatus.jump import hints
from ccstatus.model import attention, limits, sessions, text
from ccstatus.model.schema import Leftover, Session, Snapshot, Task
from ccstatus.model.text import Span
from ccstatus.render import words
from ccstatus.task_output import leftovers
from ccstatus.task_output.activity import Activities, Activity

CATCHING_UP = "still reading transcripts, so tasks may be missing or over"

_ID_CHARACTERS = 9  # the whole id of a shell
_LEAST_NAME_CELLS = 12
_LEAST_ASIDE_CELLS = 10


class Row(NamedTuple):
    """A session's or a task's own row, or one that belongs to the last of those before it."""

    session: Session
    task: Task | None = None  # on a task's or a leftover's own row
    is_heading: bool = False  # a session's or a leftover's own row
    name: str = ""
    state: str = ""
    age: str = ""
    about: str = ""
    is_faint: bool = False
    is_status: bool = False  # `about` is the session's status, which has shorter wordings
    aside: str = ""  # a folder or a command's description, which is cut before `about` is
    note: str = ""  # is cut last, and never on a row below a heading, where it may be a command to copy


def summary(snapshot: Snapshot, icons: dict[str, str]) -> str:
    """Such as `2 of 7 sessions need you · 3 working · 4 tasks running`."""
    found = attention.everyone(snapshot)
    number = attention.numbers(snapshot) | {"snoozed": sum(bool(s["snoozed_until"]) for s in found)}
    needy = sum(map(attention.needs_you, found))
    who = f"{needy} of {words.plural(len(found), 'session')} {'needs' if needy == 1 else 'need'} you"
    if not needy:
        who = "Nobody needs you" if found else "No agent session is running"
    counted = ("snoozed", "suspended", "retrying", "silent", "working")
    return words.joined(
        who,
        f"{number['unknown']} may be blocked" if number["unknown"] else "",
        *(f"{number[activity]} {activity}" for activity in counted if number[activity]),
        f"{words.plural(number['tasks'], 'task')} running" if number["tasks"] else "",
        f"{number['leftovers']} left running" if number["leftovers"] else "",
        by=f" {icons['separator']} ",
    )


def warnings(snapshot: Snapshot) -> list[str]:
    """Why the table may not be the whole truth."""
    return [CATCHING_UP, *snapshot["problems"]] if snapshot["catching_up"] else snapshot["problems"]


def is_idle(session: Session) -> bool:
    """Whether nothing runs or is due in a session, and nothing in it is new."""
    return attention.role(session) == "idle" and not session["tasks"] and not session["wakes_at"]


def duration(milliseconds: int) -> str:
    return words.age(milliseconds) or f"{max(0, milliseconds) // 1000}s"


class Table:
    def __init__(
        self,
        found: list[Session],
        activities: Activities,
        left: list[Leftover],
        usages: dict[str, leftovers.Usage],
        icons: dict[str, str],
    ) -> None:
        self.sessions = found
        self._icons = icons
        self._now = probes.now_ms()
        self._activities = activities
        self._separator = f" {icons['separator']} "
        self._names = [sessions.shown_name(session) for session in found]
        self._ids = _short_ids([task["id"] for s in found for task in (*s["tasks"], *s["ended_tasks"])])
        self.rows = [row for session in found for row in self._rows(session)]
        self.rows += [row for each in left for row in self._leftover_rows(each, usages.get(each["key"]))]
        self._name_cells = max((text.width(row.name) for row in self.rows), default=0)
        self._state_cells = max((len(row.state) for row in self.rows), default=0)
        self._age_cells = max((len(row.age) for row in self.rows), default=0)

    def spans(self, row: Row, cells: int) -> list[Span]:
        """A row in columns, no wider than `cells`. Its roles are the theme's, `name` and `faint`."""
        name_cells = min(self._name_cells, max(_LEAST_NAME_CELLS, cells // 4))
        name = self._name(row, name_cells)
        role = "tasks" if row.task else "faint"
        if row.is_heading and not row.task:
            role = "snoozed" if row.session["snoozed_until"] else attention.role(row.session)
        elif row.state == "failed":
            role = "error"
        spans = [
            (name, "name" if row.is_heading else "faint"),
            (" " * max(1, name_cells - text.width(name) + 1), ""),
            (f" {row.state} ", role),
            (f"{' ' * (self._state_cells - len(row.state))} {row.age:>{self._age_cells}}  ", ""),
        ]
        about, aside = self._fitted(row, cells - text.spans_width(spans))
        parts = [(about, "faint" if row.is_faint else ""), (aside, "faint"), (row.note, "name")]
        for number, part in enumerate(part for part in parts if part[0]):
            spans += [(self._separator, "faint"), part] if number else [part]
        if row.note and not row.is_heading:
            return spans
        return text.shorten_spans(spans, cells, self._icons["ellipsis"])

    def _name(self, row: Row, cells: int) -> str:
        if not row.is_heading:
            return row.name  # an id must stay usable
        icon, _, name = row.name.partition(" ")
        room = cells - text.width(f"{icon} ")
        return f"{icon} {text.shorten_name(name, self._names, room, self._icons['ellipsis'])}"

    def _fitted(self, row: Row, room: int) -> tuple[str, str]:
        """A row's `about` and `aside`, cut to the room that its note leaves."""
        ellipsis = self._icons["ellipsis"]
        room = max(0, room - (text.width(self._separator + row.note) if row.note else 0))
        if row.is_status:
            about = words.fitted_status(row.session, self._now, room, ellipsis)
        else:
            about = text.shorten_label(row.about, room, ellipsis)
        room -= text.width(about + self._separator) if about else 0
        if room < min(_LEAST_ASIDE_CELLS, text.width(row.aside)):
            return about, ""
        return about, (text.shorten_label if row.task else _shorten_folder)(row.aside, room, ellipsis)

    def _rows(self, session: Session) -> Iterator[Row]:
        yield from self._session_rows(session)
        for wait in session["waits"][1:]:
            yield Row(session, age=self._age(wait["since"]), about=wait["label"])
        if session["question"] and session["question"] != words.status(session, self._now):
            age = self._age(session["asked_at"] or 0)
            yield Row(session, state="asked", age=age, about=session["question"])
        if session["need"] == "died":
            yield Row(session, note=hints.how_to_resume(session))
        elif session["agent"] == "claude" and not session["transcript"]:
            yield Row(session, about="no transcript found, so no tasks are known", is_faint=True)
        for ended in sessions.failed_tasks(session):
            yield from self._task_rows(session, ended, "failed", ended["ended_at"])
        for task in session["tasks"]:
            yield from self._task_rows(session, task, task["kind"], task["started_at"])

    def _session_rows(self, session: Session) -> Iterator[Row]:
        """What it wants or does, and under that where it is. One row, if there is only the latter."""
        heading = Row(
            session,
            is_heading=True,
            name=f"{self._icons[attention.role(session)]} {sessions.shown_name(session)}",
            state=words.state(session),
            age=self._age(words.state_since(session)),
        )
        activity = self._activities.get((session["key"], ""), Activity())
        status = words.status(session, self._now)
        doing = words.to_the_point(words.within_folder(activity.text, session))
        place = Row(session)
        if status or doing:
            yield heading._replace(about=status or doing, is_status=bool(status))
        else:
            place = heading
        context = words.joined(
            *words.context(session, self._now), activity.progress.context, by=self._separator
        )
        yield place._replace(about=context, aside=_folder(session), is_faint=True)
        if activity.progress.done:
            yield Row(session, about=words.joined(activity.progress.done, activity.progress.in_hand))

    def _task_rows(self, session: Session, task: Task, state: str, since: int) -> Iterator[Row]:
        about = task["command"] or words.joined(task["agent_type"] or "", task["description"], by=": ")
        said = task["description"] if task["command"] not in (None, task["description"]) else ""
        name = f"  {self._ids[task['id']]}"
        yield Row(session, task, name=name, state=state, age=self._age(since), about=about, aside=said)
        activity = self._activities.get((session["key"], task["id"]), Activity())
        silence = "" if state == "failed" else activity.silence(self._now)
        if activity.text or silence:
            last = f"> {activity.text}" if activity.text else ""
            yield Row(session, about=last, is_faint=True, note=silence)

    def _leftover_rows(self, leftover: Leftover, usage: leftovers.Usage | None) -> Iterator[Row]:
        """What it is and whose, and under that its pid, what it uses and how to end it."""
        session = leftovers.as_session(leftover, usage)
        yield Row(
            session,
            session["tasks"][0],
            is_heading=True,
            name=f"{self._icons['leftovers']} {sessions.shown_name(session)}",
            state="left",
            age=self._age(leftover["started_at"]),
            about=leftover["command"],
            note="session ended" if leftover["session_ended"] else "",
        )
        row = Row(session, name=f"  {leftover['pid']}", is_faint=True)
        if usage:
            uses = [f"port {port}" for port in usage.ports]
            uses += [f"{usage.cpu_percent}% CPU", f"{usage.memory_bytes / limits.MIB:.0f} MB"]
            row = row._replace(about=self._separator.join(uses), note=usage.kill_command)
        yield row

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
