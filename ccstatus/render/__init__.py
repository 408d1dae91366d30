"""Draws a snapshot, without any I/O. Each format is a module in formats/."""

import importlib

from ccstatus.model.schema import Options, Settings, Snapshot
from ccstatus.render.view import View

FORMATS = ("plain", "tmux", "waybar", "polybar", "i3blocks", "statusline", "json")
_NOTHING_TO_SHOW = "Nothing runs and nothing needs you, so a bar would show no line. Try: ccstatus demo"


def render(snapshot: Snapshot, settings: Settings, options: Options, now: int) -> tuple[str, int]:
    """The line, and the time at which it changes by itself."""
    view = View(snapshot, settings, options, now)
    line: str = importlib.import_module(f"{__name__}.formats.{options['format']}").draw(view)
    return line or (_NOTHING_TO_SHOW if options["at_terminal"] else ""), view.until
