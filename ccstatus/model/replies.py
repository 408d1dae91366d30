"""Sums up the reply that finished a turn: how it ends, and whether it asks the person something."""

from __future__ import annotations

from ccstatus.model import limits, text

_READ_CHARACTERS = 4000  # of the end of a reply, once its code blocks are gone
_FENCES = ("```", "~~~")
_NOT_PROSE = ("#", ">", "|")  # a heading, a quotation, a table
_BULLETS = ("-", "*", "+", "•")
_WIDE_MARKS = "\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}"
_SENTENCE_ENDS = (". ", "! ", "\N{IDEOGRAPHIC FULL STOP}", "\N{FULLWIDTH EXCLAMATION MARK}")
_CLOSING_QUOTES = tuple("\"'”»」』\N{RIGHT SINGLE QUOTATION MARK}")
_AFTER_OPTIONS = ("let me know", "tell me", "just say", "just tell", "reply with", "pick ", "i recommend")
_QUESTION_WORDS = ("should ", "shall ", "do you ", "did you ", "want ", "would ", "can ", "is ", "may ")


def summarize(reply: str) -> tuple[str, bool]:
    """The end of a reply in Markdown as one short line, and whether it asks something.

    It asks if a sentence of its last paragraph ends in a question mark, or of the one before a list of
    options. The line then begins with the question.
    """
    paragraphs = _paragraphs(reply)
    if not paragraphs:
        return "", False
    lines = [line.strip() for paragraph in paragraphs[_closing_start(paragraphs) :] for line in paragraph]
    for number, line in enumerate(lines):
        start = _question_start(line)
        if start is not None:
            return text.label(_one_line([line[start:], *lines[number + 1 :]])), True
    return _last_sentences(_one_line(paragraphs[-1])), False


def _paragraphs(reply: str) -> list[list[str]]:
    """The lines of the last paragraphs, without code blocks and rules."""
    prose = []
    fence = ""
    for line in reply.splitlines():
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
        elif bare.startswith(_FENCES) and bare[0] not in bare.lstrip(bare[0]):
            fence = bare.removesuffix(bare.lstrip(bare[0]))
            prose.append("")
        else:
            prose.append(line if bare.strip("-*_") else "")
    blocks = "\n".join(prose).rstrip()[-_READ_CHARACTERS:].split("\n\n")
    paragraphs = (block.strip("\n").split("\n") for block in blocks)
    return [lines for lines in paragraphs if not all(map(_is_indented_code, lines))]


def _is_indented_code(line: str) -> bool:
    return not line or (line.startswith(("    ", "\t")) and not _is_option(line))


def _closing_start(paragraphs: list[list[str]]) -> int:
    """The index of the last paragraph or, if options end the reply, of the question before them."""
    last = len(paragraphs) - 1
    index = last - 1 if paragraphs[last][0].lower().startswith(_AFTER_OPTIONS) else last
    while index > 0 and _is_option(paragraphs[index][0]):
        index -= 1
    return index if index >= 0 and _leads_to_options(paragraphs[index]) else last


def _leads_to_options(paragraph: list[str]) -> bool:
    """Whether its last line that is no option holds a question."""
    prose = [line for line in paragraph if not _is_option(line) and not line.startswith(" ")]
    return bool(prose) and _question_start(prose[-1]) is not None


def _is_option(line: str) -> bool:
    """Whether a line begins like `- x`, `1. x`, `b) x` or `**Option A**`, or goes on with such a line."""
    first = line.replace("**", "").strip().partition(" ")[0]
    if line.startswith("  ") and not line.startswith("    "):
        return True
    if first in _BULLETS or first == "Option":
        return True
    counter = first.lstrip("(")[:-1]
    is_counted = first.endswith((".", ")", ":")) and (counter.isdigit() or len(counter) == 1)
    return is_counted or (first[:1].isdigit() and first[1:2] == "、")


def _question_start(line: str) -> int | None:
    """Where the first question on a line begins, or None if there is none."""
    if line.startswith(_NOT_PROSE):
        return None
    masked = _mask_code(line)
    for index, character in enumerate(masked):
        if character in _WIDE_MARKS or (character == "?" and _ends_sentence(masked, index)):
            start = _sentence_start(masked, index)
            is_quoted = masked.startswith(_CLOSING_QUOTES, index + 1)
            # A mark right after a URL may be part of it, unless the sentence reads as a question.
            in_url = character == "?" and "://" in masked[:index].rpartition(" ")[2].rpartition(")")[2]
            if not is_quoted and (not in_url or masked[start:].lower().startswith(_QUESTION_WORDS)):
                return start
    return None


def _mask_code(line: str) -> str:
    """The line at its own length, with each span of code replaced by letters."""
    for ticks in ("``", "`"):
        parts = line.split(ticks)
        for index in range(1, len(parts) - 1, 2):
            parts[index] = "x" * len(parts[index])
        line = ticks.join(parts)
    return line


def _ends_sentence(line: str, index: int) -> bool:
    rest = line[index + 1 :].lstrip("?!*_)")
    if line[:index].endswith(" ") or rest[1:2].islower():  # as in `a ? b : c` or `the ? key`
        return not rest or (rest.startswith(" or ") and not line[:index].endswith(" "))
    return not rest or rest.startswith(" ")


def _sentence_start(line: str, index: int) -> int:
    ends = [line.rfind(end, 0, index) + len(end) for end in _SENTENCE_ENDS if end in line[:index]]
    return max(ends, default=0)


def _one_line(lines: list[str]) -> str:
    return " ".join(" ".join(line.lstrip("#> ") for line in lines).replace("**", "").split())


def _last_sentences(line: str) -> str:
    """As many of the last sentences as fit in a label."""
    if len(line) <= limits.LABEL_CHARACTERS:
        return text.label(line)
    tail = line[1 - limits.LABEL_CHARACTERS :]
    starts = [tail.find(end) + len(end) for end in _SENTENCE_ENDS if end in tail[:-1]]
    return text.label(tail[min(starts) :] if starts else f"…{tail}")
