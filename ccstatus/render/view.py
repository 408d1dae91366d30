"""All that a format needs in order to draw."""

from __future__ import annotations

from ccstatus.render import theme, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Options, Settings, Snapshot


class View:
    def __init__(self, snapshot: Snapshot, settings: Settings, options: Options, now: int) -> None:
        self.snapshot, self.settings, self.options, self.now = snapshot, settings, options, now
        self.icons = theme.ICONS[settings["icons"]]
        self.badges = options["color"] and _draws_backgrounds(options)  # then an alert is padded
        self.until = now + words.DAY_MS

    def age(self, since: int) -> str:
        """Also notes when this text will change."""
        self.until = min(self.until, self.now + words.MINUTE_MS - (self.now - since) % words.MINUTE_MS)
        return words.age(self.now - since)


def _draws_backgrounds(options: Options) -> bool:
    if options["format"] == "plain":
        return options["at_terminal"]
    return options["format"] in ("tmux", "polybar", "statusline")
