"""tmux: the output of a `#()` job, which tmux expands as a format and then searches for styles."""

from ccstatus.render import formats
from ccstatus.render.view import View


def draw(view: View) -> str:
    runs = formats.styled(view, formats.spans(view))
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
    """Escapes `#` for two passes. Each halves a run of them, but the first skips a run before `[`."""
    *before_brackets, rest = text.split("[")
    escaped = ""
    for part in before_brackets:
        head = part.rstrip("#")
        escaped += head.replace("#", "####") + part[len(head) :] * 2 + "["
    return escaped + rest.replace("#", "####")


def escape_message(text: str) -> str:
    """Escapes for `display-message`, whose text also goes through strftime."""
    return escape(text).replace("%", "%%")
