"""Plain text, coloured only at a terminal."""

from ccstatus.model.text import Span
from ccstatus.render import formats
from ccstatus.render.line import View
from ccstatus.render.theme import Style


def draw(view: View) -> str:
    spans = formats.spans(view)
    return with_ansi_colors(view, spans) if view.options["at_terminal"] else "".join(s[0] for s in spans)


def with_ansi_colors(view: View, spans: list[Span]) -> str:
    return "".join(painted(content, style) for content, style in formats.styled(view, spans))


def painted(content: str, style: Style, *emphasis: str) -> str:
    """The text in ANSI colours. `emphasis` are further SGR codes."""
    codes = list(emphasis)
    for layer, color in zip(("38", "48"), style, strict=True):
        if color:
            codes += [layer, "2", *map(str, bytes.fromhex(color[1:]))]
    return f"\x1b[{';'.join(codes)}m{content}\x1b[0m" if codes else content
