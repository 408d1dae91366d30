"""Sums up the reply that finished a turn: how it ends, and whether it asks the person something."""

import re

from ccstatus.model import limits, secrets, text

_READ_CHARACTERS = 4000  # of the end of a reply, once its code blocks are gone
_CODE_BLOCK = r"^[ \t]*(```++|~~~++)[^`\n]*$.*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)"
_COMMENT = r"^<!--.*?(?:-->|\Z)"
# `- x`, `1. x`, `b) x`, `Option A`, or a line that goes on with one of those
_OPTION = r"  (?!  )|\s*(?:(?:[-*+•]|Option|\(?(?:\d+|\S)[.):])(?: |$)|\d、)"
_NOT_PROSE = ("#", ">")  # a heading, a quotation
_WIDE_MARKS = "\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}"
_SENTENCE_ENDS = (". ", "! ", "\N{IDEOGRAPHIC FULL STOP}", "\N{FULLWIDTH EXCLAMATION MARK}")
_COLONS = (":", "\N{FULLWIDTH COLON}")
_CLOSING_QUOTES = tuple("\"'”»」』\N{RIGHT SINGLE QUOTATION MARK}")
_AFTER_OPTIONS = ("let me know", "tell me", "just say", "just tell", "reply with", "pick ", "i recommend")
_TO_THE_PERSON = (
    *("should i ", "should we ", "shall ", "can i ", "may i ", "want me ", "which ", "ok to ", "ready to "),
    *("do you ", "would you ", "can you ", "could you ", "how should ", "what should ", "where should "),
)
_ANSWERS = ("yes", "no", "not")
_ANSWERED = r"[^?]*\?\W* (?:yes|no)[.,:!]|(?:why|so what|what went) [^?]*\?\W* (?!(?:i|please) )[^?]+$"
# A request without a question mark. `Let me know if…` only offers, so it is none.
_REQUEST_WORDS = ("let me know", "tell me", "please", "i need", "reply", "your", "pick", "confirm")
_REQUEST = (
    r"(?:^|, |then |and |please |just )(?:let me know|tell me) "
    r"(?:which|whether|when|once|where|your|how (?:you|to)|what(?! you think))"
    r"|^please (?:confirm|provide|share|send|paste|choose|pick|specify|clarify|approve|advise)"
    r"|^please .* and (?:paste|send|share)|^i need (?:you to|your|to know)|^reply (?:with |[\"'`])"
    r"|^(?:i'm )?(?:waiting (?:for|on)|awaiting) your (?:go|ok|approval|answer|decision|confirmation)"
    r"|^(?:pick one|confirm) and i"
)
_QUESTION_WORDS = ("should ", "shall ", "do you ", "did you ", "want ", "would ", "can ", "is ", "may ")


def summarize(reply: str) -> tuple[str, bool]:
    """The end of a reply in Markdown as one short line, and whether it asks something.

    It asks if its closing paragraphs hold a question or a request. The line then begins with that.
    """
    paragraphs = _paragraphs(reply)
    if not paragraphs:
        return "", False
    lines = [line.strip() for paragraph in paragraphs[_closing_start(paragraphs) :] for line in paragraph]
    for find in (_question_start, _request_start):
        for number, line in enumerate(lines):
            start = find(line)
            if start is not None:
                return text.label(_one_line([line[start:], *lines[number + 1 :]])), True
    return _last_sentences(_last_statement(paragraphs)), False


def _paragraphs(reply: str) -> list[list[str]]:
    """The lines of the last paragraphs, masked, and without code blocks, tables, comments and rules."""
    prose = "\n".join(reply.splitlines())
    if any(opening in prose for opening in ("```", "~~~", "<!--")):
        prose = re.sub(f"(?ms){_CODE_BLOCK}|{_COMMENT}", "", prose)
    lines = ("" if _is_rule_or_table(line.strip()) else line for line in prose.split("\n"))
    end = "\n".join(lines).rstrip()[-2 * _READ_CHARACTERS :]
    blocks = secrets.mask(end)[-_READ_CHARACTERS:].split("\n\n")
    paragraphs = (block.strip("\n").split("\n") for block in blocks)
    return [lines for lines in paragraphs if not all(map(_is_indented_code, lines))]


def _is_rule_or_table(line: str) -> bool:
    return not line.strip("-*_") or line.startswith("|")


def _is_indented_code(line: str) -> bool:
    return not line or (line.startswith(("    ", "\t")) and not _is_option(line))


def _closing_start(paragraphs: list[list[str]]) -> int:
    """The index of the last paragraph, or of a question that only options or one remark follow."""
    last = len(paragraphs) - 1
    ending = paragraphs[last][0].lower()
    if last == 0 or _closing_question(paragraphs[last]):
        return last
    index = last - 1
    asked = [line for line in paragraphs[index] if _is_option(line) and line.rstrip("*_ ").endswith("?")]
    if asked and not _is_option(paragraphs[last][0]):  # a list of questions, and a remark on them
        return index
    while index > 0 and _is_option(paragraphs[index][0]):
        index -= 1
    question = _closing_question(paragraphs[index])
    if _is_option(paragraphs[last][0]) or ending.startswith(_AFTER_OPTIONS):
        return index if question else last
    # Before any other remark, a question may be one that the reply puts to itself.
    is_answered = ending.partition(" ")[0].strip("*.,:") in _ANSWERS
    is_for_person = question.startswith(_TO_THE_PERSON) or ending.startswith(("(", "note:"))
    return index if question.endswith("?") and is_for_person and not is_answered else last


def _closing_question(paragraph: list[str]) -> str:
    """Its last line that is no option, from its question on and in lower case. Empty if it holds none."""
    prose = [line for line in paragraph if not _is_option(line) and not line.startswith(" ")]
    start = _question_start(prose[-1]) if prose else None
    return "" if start is None else prose[-1][start:].strip("*_ ").lower()


def _is_option(line: str) -> bool:
    return bool(re.match(_OPTION, line.replace("**", "")))


def _question_start(line: str) -> int | None:
    """Where the first question on a line begins, or None if there is none."""
    if line.startswith(_NOT_PROSE):
        return None
    prose = _hide_code(line)
    for index, character in enumerate(prose):
        if character in _WIDE_MARKS or (character == "?" and _ends_sentence(prose, index)):
            start = _sentence_start(prose, index)
            is_quoted = prose.startswith(_CLOSING_QUOTES, index + 1)
            # A mark right after a URL may be part of it, unless the sentence reads as a question.
            in_url = character == "?" and "://" in prose[:index].rpartition(" ")[2].rpartition(")")[2]
            is_answered = re.match(_ANSWERED, prose[start:].lower().lstrip("*-• "))
            if not (is_quoted or is_answered) and (
                not in_url or prose[start:].lower().startswith(_QUESTION_WORDS)
            ):
                return start
    return None


def _request_start(line: str) -> int | None:
    """Where the first sentence on a line begins that asks without a question mark, or None."""
    if line.startswith(_NOT_PROSE) or not any(word in line.lower() for word in _REQUEST_WORDS):
        return None
    start = 0
    for sentence in _hide_code(line).split(". "):
        if re.search(_REQUEST, sentence.lstrip("*- ").lower()):
            return start
        start += len(sentence) + len(". ")
    return None


def _hide_code(line: str) -> str:
    """The line at its own length, with each span of code replaced by letters."""
    if "`" not in line:
        return line
    return re.sub(r"(``?)(.+?)\1", lambda span: span[1] + "x" * len(span[2]) + span[1], line)


def _ends_sentence(line: str, index: int) -> bool:
    rest = line[index + 1 :].lstrip("?!*_)")
    if line[_sentence_start(line, index) :].lower().startswith(_TO_THE_PERSON) and not rest[:1].isalnum():
        return True  # whatever follows, such as an emoji or `npm`
    if line[:index].endswith(" "):  # as in French, but also in `a ? b : c` and `the ? key`
        return not rest or (rest[0] == " " and rest[1:2].isupper() and " : " not in rest.partition(". ")[0])
    return not rest or (rest[0] == " " and (not rest[1:2].islower() or rest.startswith(" or ")))


def _sentence_start(line: str, index: int) -> int:
    ends = [line.rfind(end, 0, index) + len(end) for end in _SENTENCE_ENDS if end in line[:index]]
    return max(ends, default=0)


def _one_line(lines: list[str]) -> str:
    return " ".join(" ".join(line.lstrip("#> ") for line in lines).replace("**", "").split())


def _last_statement(paragraphs: list[list[str]]) -> str:
    """The last paragraph that says something, less a heading or a `Run this:` that only leads to more."""
    for paragraph in reversed(paragraphs):
        line = _one_line([line for line in paragraph if not line.startswith("#")])
        if line.endswith(_COLONS):
            line = line[: _sentence_start(line, len(line))].rstrip()
        if line:
            return line
    lead_in = _one_line(paragraphs[-1])
    return lead_in.rstrip("".join(_COLONS)) if lead_in.count(" ") > 2 or lead_in[-1:] not in _COLONS else ""


def _last_sentences(line: str) -> str:
    """As many of the last sentences as fit in a label."""
    if len(line) <= limits.LABEL_CHARACTERS:
        return text.label(line)
    tail = line[1 - limits.LABEL_CHARACTERS :]
    starts = [tail.find(end) + len(end) for end in _SENTENCE_ENDS if end in tail[:-1]]
    return text.label(tail[min(starts) :] if starts else f"…{tail}")
