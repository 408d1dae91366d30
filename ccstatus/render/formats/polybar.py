"""polybar: text with `%{...}` tags."""

from ccstatus.render import formats
from ccstatus.render.view import View

_PADDING = "%{O4}"  # in pixels, as a space is thin in most fonts


def draw(view: View) -> str:
    drawn = ""
    for content, (color, background) in formats.styled(view, formats.spans(view)):
        content = escape(content)
        if background:
            content = f"%{{B{background}}}{_PADDING}{content}{_PADDING}%{{B-}}{_PADDING}"
        drawn += f"%{{F{color}}}{content}%{{F-}}" if color else content
    return drawn


def escape(text: str) -> str:
    """Splits each `%{` with a tag of no width, since polybar has no escape."""
    return text.replace("%{", "%%{O0}{")
