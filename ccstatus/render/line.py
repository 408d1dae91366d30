"""The line as spans of plain text, fitted to its width. Each bar then escapes and colours them."""

from __future__ import annotations

from ccstatus.model import sessions, text
from ccstatus.render import parts, spans, theme

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ccstatus.model.schema import Session
    from ccstatus.render.parts import Count
    from ccstatus.render.spans import Span
    from ccstatus.render.view import View

DEFAULT_WIDTH = 120
_TELLING_LABEL, _SHORTEST_LABEL, _SHORTEST_NAME = 32, 16, 4  # cells


def build(view: View) -> list[Span]:
    if view.options["template"] is not None:
        from ccstatus.render import template

        return template.build(view)
    return fit(view, parts.alerting(view), parts.counts(view))


def fit(view: View, alerts: list[Session], counts: list[Count]) -> list[Span]:
    room = view.options["max_width"] or DEFAULT_WIDTH
    for line in _from_long_to_short(view, alerts, counts, room):
        if spans.width(line) <= room:
            return line
    return spans.cut(line, room)


def _from_long_to_short(
    view: View, alerts: list[Session], counts: list[Count], room: int
) -> Iterator[list[Span]]:
    """Drops detail before counts, and counts before the alert."""
    backlog = [(view.icons["ellipsis"], "")] * view.snapshot["catching_up"]
    by_kind = parts.marker(view) + [(detailed, role) for role, detailed, _, _ in counts] + backlog
    in_words = parts.marker(view) + [(short, role) for role, _, short, _ in counts] + backlog
    in_icons = parts.marker(view, brief=True) + [(brief, role) for role, _, _, brief in counts] + backlog
    separator = f" {view.icons['separator']} "

    def join(rest: list[Span], gap: str, label_cells: int = 0) -> list[Span]:
        line = [parts.alert(view, alerts, label_cells)] if alerts else []
        for part in rest:
            if line:
                after_badge = view.badges and line[-1][1] in theme.BADGES  # whose edge is separator enough
                line.append((" " if after_badge else gap, ""))
            line.append(part)
        return line

    for rest, gap, label_cells in (
        (by_kind, separator, _TELLING_LABEL),
        (in_words, separator, _TELLING_LABEL),
        (in_icons, " ", _SHORTEST_LABEL),
    ):
        for_label = room - spans.width(join(rest, gap)) - len(": ")
        yield join(rest, gap, max(label_cells, for_label))
    for kept in range(len(in_icons), 0, -1):
        yield join(in_icons[:kept], " ")

    if alerts:
        yield from _alert_alone(view, alerts, room)
    elif view.snapshot["degraded"]:
        yield [(view.icons["problem"], "error")]
    elif counts:
        role = counts[0][0]
        yield [(view.icons[role], role)]  # half of a number would be a wrong number


def _alert_alone(view: View, alerts: list[Session], room: int) -> Iterator[list[Span]]:
    state = alerts[0]["state"]
    icon, name = view.icons[state], sessions.full_name(alerts[0])
    for tail in (parts.age_and_others(view, alerts), ""):
        taken = spans.width([parts.badge(view, state, icon, tail)]) + len(" ")
        short_name = text.shorten(name, max(_SHORTEST_NAME, room - taken), view.icons["ellipsis"])
        yield [parts.badge(view, state, icon, short_name, tail)]
    yield [parts.badge(view, state, icon)]
    yield [(icon, state)]
