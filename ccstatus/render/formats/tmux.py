"""tmux: the output of a `#()` job, which tmux expands as a format and then searches for styles."""

from __future__ import annotations

from ccstatus.render import line, spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.view import View


def draw(view: View) -> str:
    runs = spans.styled(view, line.build(view))
    drawn = ""
    for content, (color, background) in runs:
        drawn_text = escape(content)
        if content.endswith("#"):
            drawn_text += "#{l:}"  # draws nothing, and keeps the # apart from a style that follows
        if color:
            style = f"none,fg={color},bg={background},bold" if background else f"fg={color}"
            drawn_text = f"#[{style}]{drawn_text}#[default]"
        drawn += drawn_text
    # `default` then means the colours in force before us, not the status line's.
    return f"#[push-default]{drawn}#[pop-default]" if any(style[0] for _, style in runs) else drawn


def escape(text: str) -> str:
    """Each pass halves a run of `#`, except that the first leaves alone a run before `[`."""
    *before_brackets, rest = text.split("[")
    escaped = ""
    for part in before_brackets:
        head = part.rstrip("#")
        escaped += head.replace("#", "####") + part[len(head) :] * 2 + "["
    return escaped + rest.replace("#", "####")


def escape_message(text: str) -> str:
    """For `display-message`, whose text also goes through strftime."""
    return escape(text).replace("%", "%%")
