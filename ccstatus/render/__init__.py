"""Draws a snapshot, without any I/O. Each format is a module in formats/."""

from __future__ import annotations

from ccstatus.render.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from ccstatus.model.schema import Options, Settings, Snapshot
    from ccstatus.render.formats import i3blocks, json, plain, polybar, statusline, tmux, waybar

    class Format(Protocol):
        def draw(self, view: View) -> str: ...

    _CHECKED_BY_MYPY: list[Format] = [plain, tmux, waybar, polybar, i3blocks, statusline, json]

FORMATS = ("plain", "tmux", "waybar", "polybar", "i3blocks", "statusline", "json")
_NOTHING_TO_SHOW = "Nothing runs and nothing needs you, so a bar would show no line. Try: ccstatus demo"


def render(snapshot: Snapshot, settings: Settings, options: Options, now: int) -> tuple[str, int]:
    """The line, and the time at which it changes by itself."""
    view = View(snapshot, settings, options, now)
    format: Format = __import__(f"{__name__}.formats.{options['format']}", fromlist=["draw"])
    line = format.draw(view)
    return line or (_NOTHING_TO_SHOW if options["at_terminal"] else ""), view.until
