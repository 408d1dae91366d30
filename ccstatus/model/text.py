"""Makes outside text safe to show, and measures it in terminal cells."""

from __future__ import annotations

from ccstatus.model import limits

Span = tuple[str, str]  # text, and the role that decides its colours

_BIDI_CONTROLS = [0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_DROPPED = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *_BIDI_CONTROLS, 0xFFFE, 0xFFFF])
_CLEANING = _DROPPED | dict.fromkeys(map(ord, "\t\n\v\f\r\x85\u2028\u2029"), " ")
_EMOJI_STYLE = "\ufe0f"


def clean(text: str) -> str:
    """One line, without colour codes, control characters, bidi overrides or lone surrogates."""
    if text.isprintable():
        return text
    if "\x1b" in text:
        import re

        text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return text.translate(_CLEANING).encode(errors="ignore").decode()


def label(text: str, length: int = limits.LABEL_CHARACTERS) -> str:
    """The text cleaned, and cut to a length that may be stored."""
    text = text.strip()
    return clean(text if len(text) <= length else text[: length - 1] + "…")


def escape_markup(text: str) -> str:
    """Escapes text for Pango, which waybar and notification servers use."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    import unicodedata

    cells = text.count(_EMOJI_STYLE)  # it widens the symbol before it
    for character in text:
        if unicodedata.category(character) not in ("Mn", "Me", "Cf"):
            cells += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    return cells


def shorten(text: str, cells: int, ellipsis: str = "…") -> str:
    if width(text) <= cells:
        return text
    if cells <= width(ellipsis):
        ellipsis = ""
    return _head(text, cells - width(ellipsis)).rstrip() + ellipsis


def shorten_label(text: str, cells: int, ellipsis: str = "…") -> str:
    """Like `shorten`, but a label about a file loses its folders first."""
    action, colon, path = text.partition(": /")
    if colon and width(text) > cells and " " not in path and "/" in path:
        text = f"{action}: {ellipsis}/{path.rpartition('/')[2]}"
    return shorten(text, cells, ellipsis)


def spans_width(spans: list[Span]) -> int:
    return sum(width(content) for content, _ in spans)


def shorten_spans(spans: list[Span], cells: int, ellipsis: str) -> list[Span]:
    if spans_width(spans) <= cells:
        return spans
    if cells <= width(ellipsis):
        ellipsis = ""
    cells -= width(ellipsis)
    kept = []
    for content, role in spans:
        if width(content) > cells:
            kept.append((shorten(content, cells, "") + ellipsis, role))
            break
        kept.append((content, role))
        cells -= width(content)
    return kept


def _head(text: str, cells: int) -> str:
    for index, character in enumerate(text):
        cells -= width(character)
        if cells < 0:
            return text[:index]
    return text
