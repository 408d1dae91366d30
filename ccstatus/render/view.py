"""What is drawn: a snapshot at one moment, with its names, ages and counts in words."""

from functools import cache, partial

from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Options, Session, Settings, Snapshot
from ccstatus.render import theme, words


class View:
    """All that a format needs in order to draw. `until` is when the words that it gave out change."""

    def __init__(self, snapshot: Snapshot, settings: Settings, options: Options, now: int) -> None:
        self.snapshot = snapshot
        self.sessions = attention.everyone(snapshot)
        self.settings = settings
        self.options = options
        self.now = now
        self.icons = theme.ICONS[settings["icons"]]
        self.until = min((words.next_change(s, now) for s in self.sessions), default=now + words.DAY_MS)
        is_terminal = options["format"] == "plain" and options["at_terminal"]
        has_backgrounds = is_terminal or options["format"] in ("tmux", "polybar", "statusline")
        self.has_badges = has_backgrounds and options["color"]
        names = [sessions.shown_name(session) for session in self.sessions]
        self._shorten = cache(partial(text.shorten_name, others=names, ellipsis=self.icons["ellipsis"]))

    def age(self, since: int) -> str:
        """The time since then, in words. Brings `until` forward to when they change."""
        self.until = min(self.until, self.now + words.MINUTE_MS - (self.now - since) % words.MINUTE_MS)
        return words.age(self.now - since)

    def name(self, session: Session, cells: int) -> str:
        """What a session is called, shortened so that it still differs from the others."""
        return self._shorten(sessions.shown_name(session), cells=cells)

    def task_kinds(self) -> str:
        return words.task_counts([task for session in self.sessions for task in session["tasks"]])

    def with_icon(self, role: str, number: object) -> str:
        gap = " " if self.settings["icons"] == "nerd" else ""  # those glyphs spill into the next cell
        return f"{self.icons[role]}{gap}{number}"
