"""Draws a snapshot. Pure. To add a bar, write a module like these and name it in the table."""

from __future__ import annotations

from ccstatus.render.view import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Options, Settings, Snapshot

FORMATS = ("plain", "tmux", "waybar", "polybar", "i3blocks", "statusline", "json")
_NOTHING_TO_SHOW = "Nothing runs and nothing needs you, so a bar would show no line. Try: ccstatus demo"


def render(snapshot: Snapshot, settings: Settings, options: Options, now: int) -> tuple[str, int]:
    """The line, and the time at which an age in it changes."""
    view = View(snapshot, settings, options, now)
    line = __import__(f"{__name__}.formats.{options['format']}", fromlist=["draw"]).draw(view)
    return line or (_NOTHING_TO_SHOW if options["at_terminal"] else ""), view.until
