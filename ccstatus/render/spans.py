"""A line is a list of spans: plain text, and the role that decides its colours."""

from __future__ import annotations

from ccstatus.model import text
from ccstatus.render import theme

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.theme import Style
    from ccstatus.render.view import View

    Span = tuple[str, str]


def plain(line: list[Span]) -> str:
    return "".join(content for content, _ in line)


def width(line: list[Span]) -> int:
    return text.width(plain(line))


def cut(line: list[Span], room: int, ellipsis: str = "") -> list[Span]:
    if width(line) <= room:
        return line
    if room <= text.width(ellipsis):
        ellipsis = ""
    room -= text.width(ellipsis)
    kept = []
    for content, role in line:
        if text.width(content) > room:
            kept.append((text.shorten(content, room, "") + ellipsis, role))
            break
        kept.append((content, role))
        room -= text.width(content)
    return kept


def styled(view: View, line: list[Span]) -> list[tuple[str, Style]]:
    """Neighbours of one style are joined, since escaping must see the text as the bar will."""
    runs: list[tuple[str, Style]] = []
    for content, role in line:
        style = theme.style(role, view.settings) if view.options["color"] else ("", "")
        if runs and runs[-1][1] == style:
            content = runs.pop()[0] + content
        runs.append((content, style))
    return runs
