"""polybar: text with `%{...}` tags."""

from __future__ import annotations

from ccstatus.render import line, spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.view import View

_PADDING = "%{O4}"  # in pixels, as a space is thin in most fonts


def draw(view: View) -> str:
    drawn = ""
    for content, (color, background) in spans.styled(view, line.build(view)):
        content = escape(content)
        if background:
            content = f"%{{B{background}}}{_PADDING}{content}{_PADDING}%{{B-}}{_PADDING}"
        drawn += f"%{{F{color}}}{content}%{{F-}}" if color else content
    return drawn


def escape(text: str) -> str:
    """polybar has no escape, so a tag of no width goes between the two characters."""
    return text.replace("%{", "%%{O0}{")
