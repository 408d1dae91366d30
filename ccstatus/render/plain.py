"""Plain text, coloured only at a terminal."""

from __future__ import annotations

from ccstatus.render import line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.line import Span
    from ccstatus.render.view import View


def draw(view: View) -> str:
    spans = line.spans(view)
    return with_ansi_colors(view, spans) if view.options["at_terminal"] else line.plain_text(spans)


def with_ansi_colors(view: View, spans: list[Span]) -> str:
    drawn = ""
    for content, style in line.styled(view, spans):
        codes = [_code(layer, color) for layer, color in zip((38, 48), style, strict=True) if color]
        drawn += f"\x1b[{';'.join(codes)}m{content}\x1b[0m" if codes else content
    return drawn


def _code(layer: int, color: str) -> str:
    return ";".join(map(str, (layer, 2, *bytes.fromhex(color[1:]))))
