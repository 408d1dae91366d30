"""The selected session, below the list: its live screen, or else all that is known of what it wants."""

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from ccstatus import jump
from ccstatus.commands.panel.screen_view import ScreenView, pane_of
from ccstatus.jump import hints
from ccstatus.model import sessions, text
from ccstatus.model.schema import Session, Settings
from ccstatus.render import theme, words
from ccstatus.task_output.activity import Activity

HANDED_OVER = Style(color="#ffffff", bgcolor="#005fd7", bold=True)  # reads on dark and on light


class Label(Static):
    """Text that is laid out again only when it differs."""

    def show(self, content: Text) -> None:
        if content != self.content:
            self.update(content)


class Preview(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.view = ScreenView()
        self._title = Label(classes="line")
        self._details = Label()
        self._page = VerticalScroll(self._details, can_focus=False)

    def compose(self) -> ComposeResult:
        yield from (self._title, self.view, self._page)

    def show(self, session: Session, settings: Settings, activity: Activity, now: int, stage: str) -> None:
        """`stage` is the hand-over's, or empty while the panel has the keyboard."""
        is_private = settings["hide_labels"] and not stage
        self.view.follow(None if is_private else session)
        has_screen = bool(pane_of(session)) and not is_private and not self.view.problem
        self.view.display = has_screen
        self._page.display = not has_screen
        facts = [*words.context(session, now), activity.progress.context]
        self._title.show(self._heading(session, facts, theme.ICONS[settings["icons"]], stage == "passing"))
        if not has_screen:
            self._details.show(_details(session, activity, now, self._why_no_screen(session)))

    def _heading(self, session: Session, facts: list[str], icons: dict[str, str], has_keyboard: bool) -> Text:
        """A rule with the session's name on the left, and on the right what of its screen is out of view."""
        cells = self.app.size.width
        separator = f" {icons['separator']} "
        sides = zip(self.view.hidden_rows, ("above", "below"), strict=True)
        hidden = separator.join(f"{words.plural(rows, 'row')} hidden {side}" for rows, side in sides if rows)
        right = f" {hidden} " if hidden else ""
        name = sessions.shown_name(session)
        room = max(0, cells - len(right) - 7)
        left = text.shorten(words.joined(name, *facts, by=separator), room, icons["ellipsis"])
        rule = " " if has_keyboard else "-" if separator.isascii() else "─"
        fill = rule * (cells - text.width(left) - len(right) - 6)
        faint = HANDED_OVER if has_keyboard else Style(dim=True)
        return Text.assemble(
            (f"{rule * 2} ", faint),
            (left[: len(name)], "bold"),
            (f"{left[len(name) :]} {fill}", faint),
            right,
            (rule * 2, faint),
            style=HANDED_OVER if has_keyboard else "",
        )

    def _why_no_screen(self, session: Session) -> str:
        if session["need"] == "died":
            return hints.how_to_resume(session)
        if jump.can_attach(session):
            return "It runs in the background. a opens it here."
        if session["host"]:
            return f"It runs on {session['host']}. Enter shows the way there."
        if not session["pane"]:
            return "It is in no tmux pane. Enter jumps to it."
        if self.view.problem:
            return f"No screen: {self.view.problem}. Enter jumps to it."
        return "hide_labels is set. a shows its screen."


def _details(session: Session, activity: Activity, now: int, hint: str) -> Text:
    parts = []
    for wait in session["waits"]:
        parts += [Text(wait["label"], "bold"), Text(wait.get("description", ""))]
    if not session["waits"]:
        parts.append(Text(words.status(session, now) or activity.text))
    parts += [Text(f"failed: {words.task(task)}") for task in sessions.failed_tasks(session)]
    said = Text("\n").join(filter(None, parts))
    return Text("\n\n").join(filter(None, (said, Text(f"{session['cwd']}\n{hint}", "dim"))))
