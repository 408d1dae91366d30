"""`--template`: text with `{fields}`, where a `[group]` vanishes if a field in it is empty."""

from __future__ import annotations

from ccstatus import sessions, text
from ccstatus.render import line, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.render.line import Span
    from ccstatus.render.view import View

    Piece = tuple[str, bool]  # text, and whether that is a field's name
    Group = tuple[list[Piece], bool]  # pieces, and whether they may vanish

FIELDS = (
    *("alert", "name", "label", "age"),
    *("blocked", "error", "snoozed", "working", "done", "idle", "sessions", "tasks", "kinds"),
)


def parse(template: str) -> list[Group]:
    """Raises ValueError, with a message for the person who wrote it."""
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


def fill(view: View) -> list[Span]:
    values = _values(view)
    filled: list[Span] = []
    for pieces, may_vanish in parse(view.options["template"] or ""):
        fields = [values[name] for name, is_field in pieces if is_field]
        if not may_vanish or all(value for value, _ in fields):
            role = fields[0][1] if may_vanish and fields else ""
            filled += [values[piece] if is_field else (piece, role) for piece, is_field in pieces]
    # The space that parted a group from one that vanished would keep an empty module in view.
    filled = [span for span in filled if span[0]]
    while filled and filled[0][0] == " ":
        del filled[0]
    while filled and filled[-1][0] == " ":
        del filled[-1]
    return filled


def _values(view: View) -> dict[str, Span]:
    values = dict.fromkeys(FIELDS, ("", ""))
    values |= {role: (str(number or ""), role) for role, number in line.numbers(view).items()}
    all_sessions = view.snapshot["sessions"]
    values["sessions"] = str(sum(session["state"] != "unknown" for session in all_sessions) or ""), ""
    values["kinds"] = words.task_counts([task for s in all_sessions for task in s["tasks"]]), "tasks"
    if alerts := line.alerting(view):
        first, role = alerts[0], alerts[0]["state"]
        values["alert"] = line.alert(view, alerts)
        values["name"], values["label"] = (sessions.full_name(first), role), (sessions.reason(first), role)
        values["age"] = view.age(first["since"]), role
    return values
