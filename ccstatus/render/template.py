"""`--template`: text with `{fields}`, where a `[group]` vanishes if a field in it is empty."""

from __future__ import annotations

from ccstatus.model import sessions, text
from ccstatus.render import line
from ccstatus.render.line import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.text import Span

    Piece = tuple[str, bool]  # text, and whether that is a field's name
    Group = tuple[list[Piece], bool]  # pieces, and whether they may vanish

FIELDS = (
    *("alert", "name", "label", "age"),
    *("blocked", "error", "snoozed", "working", "done", "idle", "sessions", "tasks", "kinds"),
)


def parse(template: str) -> list[Group]:
    """Splits a template into groups. Raises ValueError, with a message for the person who wrote it."""
    groups: list[Group] = [([], False)]
    characters = iter(text.clean(template))
    for character in characters:
        pieces, in_group = groups[-1]
        if character == "\\":
            pieces.append((next(characters, "\\"), False))
        elif character in "[]":
            if in_group == (character == "["):
                raise ValueError(
                    f"unexpected {character}; groups do not nest, and \\{character} is a bracket"
                )
            groups.append(([], not in_group))
        elif character == "{":
            name = ""
            while (character := next(characters, "")) not in ("}", ""):
                name += character
            if not character or name not in FIELDS:
                raise ValueError(f"{{{name}{character} is not a field; these are: {', '.join(FIELDS)}")
            pieces.append((name, True))
        else:
            pieces.append((character, False))
    if groups[-1][1]:
        raise ValueError("a [ is not closed")
    return groups


def build(view: View) -> list[Span]:
    spans = _fill(view)
    if marker := line.marker(view, brief=True):
        spans = [*marker, (" ", ""), *spans] if spans else marker
    room = view.options["max_width"]
    return text.shorten_spans(spans, room, view.icons["ellipsis"]) if room else spans


def _fill(view: View) -> list[Span]:
    values = _values(view)
    spans: list[Span] = []
    for pieces, may_vanish in parse(view.options["template"] or ""):
        fields = [values[name] for name, is_field in pieces if is_field]
        if may_vanish and not all(value for value, _ in fields):
            continue
        role = fields[0][1] if may_vanish and fields else ""
        group = [values[piece] if is_field else (piece, role) for piece, is_field in pieces]
        start, end = _within_spaces(group)  # those part it from its neighbours, and take no colour
        spans += [(" ", "")] * start + group[start:end] + [(" ", "")] * (len(group) - end)
    spans = [span for span in spans if span[0]]
    start, end = _within_spaces(spans)  # a space left by a vanished group would keep an empty module in view
    return spans[start:end]


def _within_spaces(spans: list[Span]) -> tuple[int, int]:
    filled = [index for index, (content, _) in enumerate(spans) if content != " "]
    return (filled[0], filled[-1] + 1) if filled else (0, 0)


def _values(view: View) -> dict[str, Span]:
    values = dict.fromkeys(FIELDS, ("", ""))
    values |= {role: (str(number or ""), role) for role, number in line.numbers(view).items()}
    all_sessions = view.snapshot["sessions"]
    values["sessions"] = str(sum(session["state"] != "unknown" for session in all_sessions) or ""), ""
    values["kinds"] = line.kinds(view), "tasks"
    if alerts := line.alerting(view):
        first, role = alerts[0], alerts[0]["state"]
        values["alert"] = line.alert(view, alerts)
        values["name"] = sessions.full_name(first), role
        values["label"] = sessions.reason(first), role
        values["age"] = view.age(first["since"]), role
    return values
