"""A pane's live screen, in its colours, with its end in view."""

import asyncio
import math
import re
import time

from rich.ansi import AnsiDecoder
from rich.cells import chop_cells
from rich.style import Style
from rich.text import Text
from textual import work
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ccstatus.commands.panel import mirror
from ccstatus.model import sessions, text
from ccstatus.model.schema import Pane, Session
from ccstatus.system import programs

_FRAME_SECONDS = 0.15
_HURRIED_FRAME_SECONDS = 0.04  # while the person types
_HURRY_SECONDS = 3
_RETRY_SECONDS = 2
_ROWS_OF_QUESTION = 3  # kept in view above the cursor
_SEQUENCE = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\))")
_COLOUR = re.compile(r"\x1b\[(?!5[89])[\d;:]*m")  # Rich misreads 58 and 59, an underline's colour
_VARIANT = re.compile(r":\d*")  # as in 4:3, a curly underline
_STEADY = Style(blink=False, blink2=False)
_FILLER = " " + "".join(map(chr, range(0x2500, 0x25A0)))  # what rules and borders are drawn with
_GOES_ON = Text("↪ ", "dim")
_LEAST_ROWS = 4


def pane_of(session: Session) -> Pane | None:
    """The pane that shows a session. That of one that died is another program's now."""
    return None if session["need"] == "died" else sessions.local_pane(session)


def decode(rows: tuple[bytes, ...]) -> list[Text]:
    """A frame's rows as styled text. Of the escape sequences, only colours and such as bold are kept."""
    decoder = AnsiDecoder()  # a colour lasts from row to row
    lines = []
    for row in rows:
        line = Text(no_wrap=True, end="")
        for piece in _SEQUENCE.split(row.decode(errors="replace")):
            if _COLOUR.fullmatch(piece):
                decoder.decode_line(_VARIANT.sub("", piece))
            elif not _SEQUENCE.fullmatch(piece):
                line.append(text.clean_except("\t", piece), decoder.style + _STEADY)
        line.expand_tabs(8)
        lines.append(line)
    return lines


def fold(line: Text, columns: int) -> list[Text]:
    """A row in pieces that fit, so that nothing it says is cut off. A rule or a border gets no second row."""
    if line.cell_len <= columns:
        return [line]
    start = len(chop_cells(line.plain, columns)[0])
    pieces = [line[:start]]
    for part in chop_cells(line.plain[start:].rstrip(_FILLER), max(2, columns - len(_GOES_ON))):
        pieces.append(Text.assemble(_GOES_ON, line[start : start + len(part)], end=""))
        start += len(part)
    return pieces


def rows_to_show(is_blank: list[bool], height: int) -> list[int]:
    """The numbers of the rows: none that is blank at the end, and fewer in gaps while they do not fit."""
    end = max((number + 1 for number, blank in enumerate(is_blank) if not blank), default=0)
    in_gaps = [number for number in range(end) if is_blank[number] and (number == 0 or is_blank[number - 1])]
    left_out = set(in_gaps[: max(0, end - height)])
    return [number for number in range(end) if number not in left_out]


class ScreenView(ScrollView, can_focus=False):
    """`frame` is the latest. While there is none, `problem` says why, or is empty until the first comes."""

    class Changed(Message):
        """There is another frame or problem, or other rows are hidden."""

    def __init__(self) -> None:
        super().__init__()
        self.frame: mirror.Frame | None = None
        self.problem = ""
        self._followed: tuple[str, Pane] | None = None
        self._hurry_until = 0.0
        self._strips: list[Strip] = []
        self._home_row = 0  # the top row, unless the person has scrolled

    @property
    def is_too_small(self) -> bool:
        """Whether it has no room for a few of the pane's rows at their whole width."""
        folds = math.ceil(self.frame.width / self.app.size.width) if self.frame else 1
        return self.size.height < _LEAST_ROWS * folds

    @property
    def hidden_rows(self) -> tuple[int, int]:
        """How many are above the view, and how many below."""
        if not self.size.height:
            return 0, 0
        above = self.scroll_offset.y
        return above, max(0, len(self._strips) - above - self.size.height)

    def follow(self, session: Session | None) -> None:
        """Shows this session's pane from now on, or nothing."""
        pane = pane_of(session) if session else None
        followed = (session["key"], pane) if session and pane else None
        if followed == self._followed:
            return
        self._followed = followed
        self.workers.cancel_node(self)
        self._show(None)
        if session and pane:
            self._capture(session, pane)

    def hurry(self) -> None:
        """Takes frames faster for a while, and returns to the dialog."""
        self._hurry_until = time.monotonic() + _HURRY_SECONDS
        self.scroll_to(y=self._home_row, animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        number = y + self.scroll_offset.y
        strip = self._strips[number] if number < len(self._strips) else Strip([])
        return strip.crop_extend(0, self.size.width, None).apply_style(self.rich_style)

    def on_mount(self) -> None:
        self.watch(self, "scroll_y", self._announce_change, init=False)

    def on_resize(self) -> None:
        self._lay_out(go_home=True)

    @work
    async def _capture(self, session: Session, pane: Pane) -> None:
        while True:
            interval = self._interval()
            frames = mirror.frames(pane, interval)
            try:
                while self._interval() >= interval and (frame := await asyncio.to_thread(next, frames, None)):
                    if not (self.frame and self.frame.pid == frame.pid) and not mirror.holds(frame, session):
                        raise programs.Failed(f"it does not run in the pane {pane['id']}")
                    if frame != self.frame:
                        self._show(frame)
            except programs.Failed as error:
                self._show(None, text.label(str(error)))
                await asyncio.sleep(_RETRY_SECONDS)

    def _show(self, frame: mirror.Frame | None, problem: str = "") -> None:
        self.frame = frame
        self.problem = problem
        self._lay_out(go_home=not frame or self.scroll_offset.y == self._home_row)

    def _interval(self) -> float:
        return _HURRIED_FRAME_SECONDS if time.monotonic() < self._hurry_until else _FRAME_SECONDS

    def _lay_out(self, *, go_home: bool) -> None:
        frame = self.frame
        lines: list[Text] = []
        cursor_line = 0
        for row, line in enumerate(decode(frame.rows) if frame else []):
            if frame and row == frame.cursor_row:
                cursor_line = len(lines)
                if frame.shows_cursor:
                    _draw_cursor(line, frame.cursor_column)
            lines += fold(line, self.app.size.width)  # our own width is 0 until we are laid out
        is_blank = [not line.plain.strip() for line in lines]
        if frame and frame.shows_cursor and lines:
            is_blank[cursor_line] = False
        shown = rows_to_show(is_blank, self.size.height)
        before = self._strips
        self._strips = [Strip(lines[number].render(self.app.console)) for number in shown]

        self._home_row = max(0, len(shown) - self.size.height)
        if cursor_line and not is_blank[cursor_line]:
            # A client keeps its cursor on the chosen option, also where it hides the cursor.
            self._home_row = min(self._home_row, max(0, shown.index(cursor_line) - _ROWS_OF_QUESTION))
        if len(before) == len(shown):
            for number, (old, new) in enumerate(zip(before, self._strips, strict=True)):
                if old != new:
                    self.refresh_line(number)
        else:
            self.virtual_size = Size(0, len(shown))
            self.refresh()
        if go_home:
            self.scroll_to(y=self._home_row, animate=False, immediate=True, force=True)
        self._announce_change()

    def _announce_change(self) -> None:
        self.post_message(self.Changed())


def _draw_cursor(line: Text, column: int) -> None:
    line.pad_right(max(0, column + 1 - line.cell_len))
    index = next(index for index in range(len(line)) if text.width(line.plain[: index + 1]) > column)
    line.stylize(Style(reverse=True), index, index + 1)
