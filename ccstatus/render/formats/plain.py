"""Plain text, coloured only at a terminal."""

from __future__ import annotations

from ccstatus.render import line, spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.spans import Span
    from ccstatus.render.theme import Style
    from ccstatus.render.view import View


def draw(view: View) -> str:
    built = line.build(view)
    return with_ansi_colors(view, built) if view.options["at_terminal"] else spans.plain(built)


def with_ansi_colors(view: View, built: list[Span]) -> str:
    return "".join(painted(content, style) for content, style in spans.styled(view, built))


def painted(content: str, style: Style, *emphasis: str) -> str:
    """`emphasis` are further SGR codes."""
    codes = list(emphasis)
    for layer, color in zip(("38", "48"), style, strict=True):
        if color:
            codes += [layer, "2", *map(str, bytes.fromhex(color[1:]))]
    return f"\x1b[{';'.join(codes)}m{content}\x1b[0m" if codes else content
