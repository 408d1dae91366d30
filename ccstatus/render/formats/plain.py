"""Plain text, coloured only at a terminal."""

from ccstatus.model.text import Span
from ccstatus.render import formats
from ccstatus.render.theme import Style
from ccstatus.render.view import View

_CUBE_LEVELS = (0, 95, 135, 175, 215, 255)  # of each channel, in the palette of 256 colours
_CUBE_START = 16


def draw(view: View) -> str:
    spans = formats.spans(view)
    return with_ansi_colors(view, spans) if view.options["at_terminal"] else "".join(s[0] for s in spans)


def with_ansi_colors(view: View, spans: list[Span]) -> str:
    true_color = view.options["true_color"]
    return "".join(painted(content, style, true_color) for content, style in formats.styled(view, spans))


def painted(content: str, style: Style, true_color: bool, *emphasis: str) -> str:
    """The text in ANSI colours. `emphasis` are further SGR codes."""
    codes = list(emphasis)
    for layer, color in zip(("38", "48"), style, strict=True):
        if color:
            codes.append(f"{layer};{_color_code(color, true_color)}")
    return f"\x1b[{';'.join(codes)}m{content}\x1b[0m" if codes else content


def _color_code(color: str, true_color: bool) -> str:
    """A colour in 24 bits or else, as Terminal.app needs, the nearest of 256. Our own are among those."""
    channels = bytes.fromhex(color[1:])
    if true_color and not all(channel in _CUBE_LEVELS for channel in channels):
        return f"2;{';'.join(map(str, channels))}"
    steps = range(len(_CUBE_LEVELS))
    red, green, blue = (min(steps, key=lambda step: abs(_CUBE_LEVELS[step] - each)) for each in channels)
    return f"5;{_CUBE_START + 36 * red + 6 * green + blue}"
