"""The table of sessions and tasks. Rows keep their places and numbers, and the selection keeps its row."""

from rich.style import Style
from rich.text import Text
from textual import events
from textual.widgets import OptionList

from ccstatus import config
from ccstatus.commands import _table
from ccstatus.commands._table import Row, Table
from ccstatus.jump.panes import Client
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session, Settings, Task
from ccstatus.render import theme
from ccstatus.task_output import leftovers

NUMBERED = 9


class Places:
    def __init__(self) -> None:
        self.numbers: dict[str, int | None] = {}  # by session key, in the order of the rows
        self._were_active: set[str] = set()
        self._unused = list(range(1, NUMBERED + 1))

    def arrange(self, found: list[Session], *, with_idle: bool, wanted: str) -> list[Session]:
        """The sessions to list. New ones go last, one that turns idle stays, and a filter finds idle ones."""
        by_key = {session["key"]: session for session in found}
        for key in [key for key in self.numbers if key not in by_key]:
            if number := self.numbers.pop(key):
                self._unused.append(number)  # last, so that it leads nowhere for as long as possible
        self._were_active &= by_key.keys()
        self._were_active |= {session["key"] for session in found if not _table.is_idle(session)}

        if wanted:
            listed = {session["key"] for session in found if matches(session, wanted)}
        else:
            listed = set(by_key) if with_idle else self._were_active
        for key in by_key:
            if key in listed and key not in self.numbers:
                self.numbers[key] = self._unused.pop(0) if self._unused else None
        return [by_key[key] for key in self.numbers if key in listed]


def matches(session: Session, wanted: str) -> bool:
    """Whether each word is somewhere in what the panel shows of a session, in any letter case."""
    parts = [sessions.shown_name(session), session["agent"], session["cwd"], session["name"]]
    parts += filter(None, (session["title"], session["branch"], session["window"], session["reply"]))
    parts += [attention.role(session), sessions.reason(session)]
    parts += [task["description"] for task in session["tasks"]]
    haystack = "\n".join(parts).casefold()
    return all(word in haystack for word in wanted.casefold().split())


class SessionList(OptionList, can_focus=False):
    """Each option is a session's row or a task's, with the rows that only add to it."""

    def __init__(self) -> None:
        super().__init__(compact=True)
        self.client: Client | None = None  # the person's, whose pane gets a star
        self.places = Places()
        self._table: Table | None = None
        self._settings = config.defaults()
        self._groups: list[list[Row]] = []
        self._drawn_from: object = None

    @property
    def selected(self) -> Row | None:
        return None if self.highlighted is None else self._groups[self.highlighted][0]

    @property
    def selected_session(self) -> Session | None:
        """None on a leftover's row, where there is nothing to jump to, answer or snooze."""
        row = self.selected
        return row.session if row and not leftovers.is_stand_in(row.session) else None

    @property
    def sessions(self) -> list[Session]:
        return self._table.sessions if self._table else []

    def numbered(self, number: int) -> Session | None:
        return next((s for s in self.sessions if self.places.numbers[s["key"]] == number), None)

    def show(self, table: Table, settings: Settings) -> None:
        drawn_from = table.rows, dict(self.places.numbers), settings, self.client
        if drawn_from == self._drawn_from:
            return
        self._drawn_from = drawn_from
        self._table = table
        self._settings = settings
        selected = self.selected
        self._groups = []
        for row in table.rows:
            if row.is_heading and row.session["snoozed_until"]:
                self._groups.append([row._replace(note="snoozed")])
            elif row.is_heading or row.task:
                self._groups.append([row])
            elif not row.aside and row.session["need"] != "died":  # the preview has these whole
                self._groups[-1].append(row)
        self._draw(self._place_of(selected.session, selected.task) if selected else 0)

    def select(self, session: Session) -> None:
        self.move(self._place_of(session, None) - (self.highlighted or 0))

    def move_to_first_task(self) -> None:
        """Does nothing unless a session with tasks is selected."""
        below = (self.highlighted or 0) + 1
        if self.selected and self.selected.is_heading and below < len(self._groups):
            self.move(0 if self._groups[below][0].is_heading else 1)

    def move(self, steps: int) -> None:
        self._draw((self.highlighted or 0) + steps)
        self.scroll_to_highlight()

    def on_resize(self) -> None:
        self.call_after_refresh(self.move, 0)

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1:  # it would land on whatever the first click has moved there
            event.prevent_default()

    def _place_of(self, session: Session, task: Task | None) -> int:
        """The option of a task, or else of its session, or else the one that is highlighted."""
        places = {_identity(rows[0].session, rows[0].task): place for place, rows in enumerate(self._groups)}
        of_session = places.get(_identity(session, None), self.highlighted or 0)
        return places.get(_identity(session, task), of_session)

    def _draw(self, place: int) -> None:
        place = max(0, min(place, len(self._groups) - 1))
        prompts = [
            Text("\n").join(self._text(row, row is self._groups[place][0]) for row in rows)
            for rows in self._groups
        ]
        if prompts != [option.prompt for option in self.options]:
            scrolled = self.scroll_y
            self.set_options(prompts)
            self.highlighted = place
            self.scroll_to(y=scrolled, animate=False, immediate=True)

    def _text(self, row: Row, is_selected: bool) -> Text:
        assert self._table
        cells = self.scrollable_content_region.width
        gutter = self._gutter(row)
        spans = [(gutter, "faint"), *self._table.spans(row, cells - len(gutter))]
        line = Text.assemble(*((content, self._style(role, is_selected)) for content, role in spans))
        return line.append(" " * (cells - line.cell_len), Style(reverse=is_selected))

    def _gutter(self, row: Row) -> str:
        if not row.is_heading:
            return "   "
        number = self.places.numbers.get(row.session["key"]) or " "
        is_here = self.client and sessions.is_in_pane(row.session, self.client.socket, self.client.pane)
        return f"{number}{'*' if is_here else ' '} "

    def _style(self, role: str, is_selected: bool) -> Style:
        """The selected row is reversed, which shows on any terminal theme. A badge keeps its colours."""
        color, background = theme.style(role, self._settings)
        if is_selected and not background:
            return Style(reverse=True, bold=role == "name")
        return Style(
            color=color or None, bgcolor=background or None, bold=role == "name", dim=role == "faint"
        )


def _identity(session: Session, task: Task | None) -> tuple[str, str]:
    return session["key"], task["id"] if task else ""
