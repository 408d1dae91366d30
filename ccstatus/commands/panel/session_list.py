"""The table of sessions and tasks, with a selection that stays on its row while the rows change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message

from ccstatus import config
from ccstatus.commands._table import Row, Table
from ccstatus.commands.panel.lines import Lines
from ccstatus.model.schema import Pane, Session
from ccstatus.render import theme

if TYPE_CHECKING:
    from ccstatus.model.schema import Settings

_NUMBERED = 9
_HERE = "*"


class SessionList(Lines):
    class Clicked(Message):
        """The selected row was chosen with the mouse."""

    def __init__(self) -> None:
        super().__init__()
        self.selected: Row | None = None
        self.current_pane: Pane | None = None
        self._table: Table | None = None
        self._settings = config.defaults()
        self._rows: list[Row] = []

    def show(self, table: Table, settings: Settings) -> None:
        place, was_in_sight = self._place(), self._selection_in_sight()
        self._table, self._settings, self._rows = table, settings, table.rows
        choices = self._choices()
        same = [row for row in choices if self.selected and _identity(row) == _identity(self.selected)]
        # When its row has gone, the selection falls back to the nearest one above.
        above = [row for row in self._rows[: place + 1] if _is_choice(row)]
        self.selected = next(iter(same or above[::-1]), None)
        self.redraw(len(self._rows))
        if was_in_sight and self._place() != place:
            self.call_after_refresh(self._reveal)

    def numbered(self) -> list[Session]:
        return self._table.sessions[:_NUMBERED] if self._table else []

    def move(self, steps: int) -> None:
        if self.selected:
            choices = self._choices()
            self.selected = choices[max(0, min(len(choices) - 1, choices.index(self.selected) + steps))]
            self._reveal()
            self.refresh()

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def on_click(self, event: events.Click) -> None:
        index = self.scroll_offset.y + event.y
        # The second half of a double click would land on whatever the first has moved there.
        if event.widget is self and event.chain == 1 and index < len(self._rows):
            self.selected = next(filter(_is_choice, reversed(self._rows[: index + 1])))
            self.refresh()
            self.post_message(self.Clicked())

    def segments(self, index: int, cells: int) -> list[Segment]:
        assert self._table
        row = self._rows[index]
        gutter = self._gutter(row)
        spans = [(gutter, "faint"), *self._table.spans(row, cells - len(gutter))]
        if row is not self.selected:
            return [Segment(content, self._style(role)) for content, role in spans]
        return Segment.adjust_line_length(
            [Segment(content, self._selected_style(role)) for content, role in spans],
            cells,
            Style(reverse=True),
        )

    def _gutter(self, row: Row) -> str:
        if not row.is_heading:
            return "   "
        number = next((str(n) for n, s in enumerate(self.numbered(), 1) if s is row.session), " ")
        return f"{number}{_HERE if self._is_here(row.session) else ' '} "

    def _is_here(self, session: Session) -> bool:
        pane, current = session["pane"], self.current_pane
        if session["host"] or not pane or not current:
            return False
        return pane["id"] == current["id"] and pane["socket"] in (current["socket"], None)

    def _style(self, role: str) -> Style:
        color, background = theme.style(role, self._settings)
        return Style(
            color=color or None, bgcolor=background or None, bold=role == "name", dim=role == "faint"
        )

    def _selected_style(self, role: str) -> Style:
        """Reversed, which shows on any terminal theme. A badge keeps its colours."""
        style = self._style(role)
        return style if style.bgcolor else Style(reverse=True, bold=style.bold)

    def _choices(self) -> list[Row]:
        return list(filter(_is_choice, self._rows))

    def _place(self) -> int:
        return next((index for index, row in enumerate(self._rows) if row is self.selected), 0)

    def _selection_in_sight(self) -> bool:
        return 0 <= self._place() - self.scroll_offset.y < self.size.height

    def _reveal(self) -> None:
        self.scroll_to_region(Region(0, self._place(), 1, 1), animate=False, immediate=True)


def _is_choice(row: Row) -> bool:
    return row.is_heading or row.task is not None


def _identity(row: Row) -> tuple[object, ...]:
    session = row.session
    return session["host"], session["pid"], row.task["id"] if row.task else session["id"]
