"""`--template`: text with `{fields}`, where a `[group]` vanishes if a field in it is empty."""

import re

from ccstatus.model import attention, sessions, text
from ccstatus.model.text import Span
from ccstatus.render import line, words
from ccstatus.render.view import View

Piece = tuple[str, bool]  # text, and whether that is a field's name
Group = tuple[list[Piece], bool]  # pieces, and whether they may vanish

FIELDS = (
    *("alert", "name", "label", "age"),
    *("who", "short_name", "title", "branch", "window", "reply", "asks", "resets_at", "wakes_at"),
    *("blocked", "error", "stopped", "snoozed", "working", "asking", "done", "idle"),
    *("sessions", "tasks", "failed", "kinds"),
    *("unanswered", "died", "held_up", "leftovers"),
)


def parse(template: str) -> list[Group]:
    """Splits a template into groups. Raises ValueError, with a message for the person who wrote it."""
    groups: list[Group] = [([], False)]
    for token in re.findall(r"\\.|\{[^}]*\}?|.", text.clean(template)):
        pieces, in_group = groups[-1]
        if token == ("[" if in_group else "]"):
            raise ValueError(f"unexpected {token}; groups do not nest, and \\{token} is a bracket")
        if token in ("[", "]"):
            groups.append(([], not in_group))
        elif not token.startswith("{"):
            pieces.append((token[-1], False))
        elif token.endswith("}") and token[1:-1] in FIELDS:
            pieces.append((token[1:-1], True))
        else:
            raise ValueError(f"{token} is not a field; these are: {', '.join(FIELDS)}")
    if groups[-1][1]:
        raise ValueError("a [ is not closed")
    return groups


def build(view: View, room: int | None) -> list[Span]:
    """The filled template. To fit `room`, `{who}` gives way first, and then its end is cut."""
    groups = parse(view.options["template"] or "")
    values = {name: [value] for name, value in _values(view).items()}

    def filled(who_cells: int) -> list[Span]:
        if any(("who", True) in pieces for pieces, _ in groups):
            values["who"] = line.fit(view, view.sessions, [], who_cells, is_whole=False) or [("", "")]
        spans = _fill(groups, values)
        marker = line.marker(view, brief=True)
        return [*marker, (" ", ""), *spans] if marker and spans else marker or spans

    spans = filled(room or line.DEFAULT_WIDTH)
    if not room or text.spans_width(spans) <= room:
        return spans
    beside_who = text.spans_width(spans) - text.spans_width(values["who"])
    return text.shorten_spans(filled(max(1, room - beside_who)), room, view.icons["ellipsis"])


def _fill(groups: list[Group], values: dict[str, list[Span]]) -> list[Span]:
    spans: list[Span] = []
    for pieces, may_vanish in groups:
        fields = [values[name][0] for name, is_field in pieces if is_field]
        if may_vanish and not all(value for value, _ in fields):
            continue
        role = fields[0][1] if may_vanish and fields else ""
        group = [
            span for piece, is_field in pieces for span in (values[piece] if is_field else [(piece, role)])
        ]
        start, end = _within_spaces(group)  # those part it from its neighbours, and take no colour
        spans += [(" ", "")] * start + group[start:end] + [(" ", "")] * (len(group) - end)
    spans = [span for span in spans if span[0]]
    start, end = _within_spaces(spans)  # a space left by a vanished group would keep an empty module in view
    return spans[start:end]


def _within_spaces(spans: list[Span]) -> tuple[int, int]:
    filled = [index for index, (content, _) in enumerate(spans) if content != " "]
    return (filled[0], filled[-1] + 1) if filled else (0, 0)


def _values(view: View) -> dict[str, Span]:
    """Every field but `who`, which depends on the room that these leave."""
    values = dict.fromkeys(FIELDS, ("", ""))
    values |= {role: (str(number or ""), role) for role, number in attention.numbers(view.snapshot).items()}
    counts = view.snapshot["counts"]
    values["sessions"] = str(counts["sessions"] - counts["unknown"] or ""), ""
    values["kinds"] = view.task_kinds(), "tasks"
    if resets := [session["resets_at"] for session in view.sessions if session["resets_at"]]:
        values["resets_at"] = words.clock(resets[0], view.now), ""
    if wake_ups := [at for session in view.sessions if (at := session["wakes_at"]) and at > view.now]:
        values["wakes_at"] = words.clock(min(wake_ups), view.now), ""

    needy = attention.needy(view.snapshot)
    if not needy:
        return values
    first = needy[0]
    asks = first["need"] == "asks"  # perhaps since an earlier turn
    about = {
        "short_name": sessions.shown_name(first),
        "title": first["title"],
        "branch": first["branch"],
        "window": first["window"],
        "reply": first["question"] if asks else first["reply"],
        "asks": view.icons["asking"] if asks or first["asks"] else None,
    }
    if alerts := list(filter(attention.alerting, needy)):
        values["alert"] = line.alert(view, alerts)
        about["name"] = sessions.shown_name(first, "name")
        about["label"] = sessions.reason(first)
        about["age"] = view.age(first["since"])
    return values | {name: (value or "", attention.role(first)) for name, value in about.items()}
