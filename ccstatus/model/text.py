"""Makes outside text safe to show, and measures and shortens it in terminal cells."""

import re

from ccstatus.model import limits, secrets

Span = tuple[str, str]  # text, and the role that decides its colours

_BIDI_CONTROLS = [0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_DROPPED = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *_BIDI_CONTROLS, 0xFFFE, 0xFFFF])
_CLEANING = _DROPPED | dict.fromkeys(map(ord, "\t\n\v\f\r\x85\u2028\u2029"), " ")
LINE_BREAK = "↵"
_MASKED_PAST_END = 8 << 10  # characters, so that a secret is whole when it is looked for
_EMOJI_STYLE = "\ufe0f"
_WORD_BREAKS = " -_/.:"
_SHORT_FOLDER = 6  # characters, such as /tmp or /etc
_SHORTEST_HEAD = 3  # characters


def clean(text: str) -> str:
    """One line, without colour codes, control characters, bidi overrides or lone surrogates."""
    if text.isprintable():
        return text
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return text.translate(_CLEANING).encode(errors="ignore").decode()


def clean_except(kept: str, text: str) -> str:
    """Cleans text, but keeps one control character, such as the tab or the line break."""
    return kept.join(map(clean, text.split(kept)))


def label(text: str, length: int = limits.LABEL_CHARACTERS) -> str:
    """The text as it may be shown, stored and sent: on one line, with its secrets masked, and cut."""
    return _cut(secrets.mask(unmasked_label(text, length + _MASKED_PAST_END)), length)


def unmasked_label(text: str, length: int = limits.LABEL_CHARACTERS) -> str:
    """For an id, or what the person has asked to see. Line breaks show, or two commands would read as one."""
    text = _cut(text.strip(), length)
    if text.isprintable():
        return text
    lines = (clean(line).strip() for line in text.splitlines())
    return _cut(f" {LINE_BREAK} ".join(filter(None, lines)), length)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def escape_markup(text: str) -> str:
    """Escapes text for Pango, which waybar and notification servers use."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    import unicodedata

    cells = text.count(_EMOJI_STYLE)  # it widens the symbol before it
    for character in text:
        if character.isascii():
            cells += 1
        elif unicodedata.category(character) not in ("Mn", "Me", "Cf"):
            cells += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    return cells


def shorten(text: str, cells: int, ellipsis: str = "…") -> str:
    if width(text) <= cells:
        return text
    if cells <= width(ellipsis):
        ellipsis = ""
    return _head(text, cells - width(ellipsis)).rstrip() + ellipsis


def shorten_label(text: str, cells: int, ellipsis: str = "…") -> str:
    """Like `shorten`, but paths lose their folders first."""
    text = with_marks(text, ellipsis)
    return shorten(text if width(text) <= cells else without_folders(text, ellipsis), cells, ellipsis)


def with_marks(label: str, ellipsis: str) -> str:
    """A label whose marks for cuts and line breaks are in ASCII, if the ellipsis is."""
    return label.replace("…", ellipsis).replace(LINE_BREAK, ";") if ellipsis.isascii() else label


def without_folders(text: str, ellipsis: str) -> str:
    """The text with each long absolute path cut to its last part, as in `…/cart.py`."""
    words = text.split(" ")
    for index, word in enumerate(words):
        folder, _, name = word.rstrip("/").rpartition("/")
        if word.startswith(("/", "~/")) and len(folder) > _SHORT_FOLDER:
            words[index] = f"{ellipsis}/{name}"
    return " ".join(words)


def shorten_name(name: str, others: list[str], cells: int, ellipsis: str = "…") -> str:
    """Shortens a name, and keeps the part in which it differs from the others: `acme…fix-login`."""
    room = cells - width(ellipsis)
    if width(name) <= cells or room <= width(ellipsis):
        return shorten(name, cells, ellipsis)
    others = [other for other in others if other != name]
    bare_others = [_without_prefix(other) for other in others]
    if _without_prefix(name) not in bare_others:
        name, others = _without_prefix(name), bare_others
        if width(name) <= cells:
            return name
    others = [other for other in others if other[:1] == name[:1]]
    differences = {_first_difference(name, other) for other in others}
    word_starts = {_word_start(name, index) for index in differences}

    def pieces(start: int) -> tuple[str, str, bool]:
        """The start of the name and its part from `start` that fit, and whether that part is whole."""
        rest = name[start:]
        if start <= width(ellipsis):
            return _head(name, room).rstrip(), "", False
        if width(rest) > room:
            return "", _head(rest, room - width(ellipsis)).rstrip(), False
        head = _head(name[:start], room - width(rest)).rstrip(_WORD_BREAKS)
        return head if len(head) >= _SHORTEST_HEAD else "", rest, True

    def lookalikes(start: int) -> int:
        head, rest, is_whole = pieces(start)
        same_head = [other[len(head) :] for other in others if other.startswith(head)]
        return sum(other.endswith(rest) if is_whole else rest in other for other in same_head)

    starts = [*sorted(word_starts, reverse=True), 0, *sorted(differences)]
    head, rest, is_whole = pieces(min(starts, key=lookalikes))
    return head + ellipsis + rest + (ellipsis if rest and not is_whole else "")


def _without_prefix(name: str) -> str:
    """A branch's name without its `feat/` or `fix/`."""
    prefix, _, rest = name.partition("/")
    return rest if rest and prefix.isalnum() else name


def _first_difference(name: str, other: str) -> int:
    """The index of the first character of a name that the other does not share, or else of its last."""
    return next((i for i in range(len(name)) if name[i] != other[i : i + 1]), len(name) - 1)


def _word_start(name: str, index: int) -> int:
    """Where the word at or after an index begins. A number or a host keeps its `#` or `@`."""
    if name[index] in _WORD_BREAKS and name[index + 1 :]:
        return index + 1
    while index and name[index - 1] not in _WORD_BREAKS and name[index] not in "#@":
        index -= 1
    return index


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
