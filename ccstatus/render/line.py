"""The line as spans of plain text, fitted to its width. Each bar then escapes and colours them."""

from __future__ import annotations

from ccstatus import sessions, text
from ccstatus.render import theme, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model import Session
    from ccstatus.render.theme import Style
    from ccstatus.render.view import View

    Span = tuple[str, str]  # text and role
    Count = tuple[str, str, str]  # in full, in brief, and role

DEFAULT_WIDTH = 100
_SHORTEST_LABEL, _LONGEST_LABEL = 16, 60


def spans(view: View) -> list[Span]:
    if view.options["template"] is not None:
        from ccstatus.render import template

        return _fit_template(view, template.fill(view))
    return fit(view, alerting(view), counts(view))


def alerting(view: View) -> list[Session]:
    return [session for session in view.snapshot["sessions"] if sessions.alerting(session)]


def numbers(view: View) -> dict[str, int]:
    """How many of each role are shown."""
    snapshot = view.snapshot
    standings = ["snoozed" if _is_quieted(s) else sessions.standing(s) for s in snapshot["sessions"]]
    roles = ("blocked", "error", "snoozed", "working", "done", "idle")
    return {role: standings.count(role) for role in roles} | {"tasks": snapshot["counts"]["tasks"]}


def counts(view: View) -> list[Count]:
    shown = numbers(view)
    all_tasks = [task for session in view.snapshot["sessions"] for task in session["tasks"]]
    roles = ("snoozed", "working", "done", *(["idle"] if view.settings["show_idle"] else []), "tasks")
    return [
        (
            words.task_counts(all_tasks) if role == "tasks" else f"{shown[role]} {role}",
            f"{view.icons[role]}{shown[role]}",
            role,
        )
        for role in roles
        if shown[role]
    ]


def fit(view: View, alerts: list[Session], all_counts: list[Count]) -> list[Span]:
    """Drops detail before counts, and counts before the alert."""
    room = view.options["max_width"] or DEFAULT_WIDTH
    label = sessions.reason(alerts[0]) if alerts else ""
    shortest = min(text.width(label), _SHORTEST_LABEL)

    def attempt(label_cells: int, brief: bool, kept: int) -> list[Span]:
        parts = [alert(view, alerts, label_cells)] if alerts else []
        parts += _marker(view, brief)
        parts += [(short if brief else full, role) for full, short, role in all_counts[:kept]]
        if view.snapshot["catching_up"] and kept == len(all_counts):
            parts.append((view.icons["ellipsis"], ""))
        gap = " " if brief else f" {view.icons['separator']} "
        return [span for part in parts for span in ((gap, ""), part)][1:]

    for brief in (False, True):
        spare = room - _width(attempt(shortest, brief, len(all_counts)))
        whole_label_fits = shortest + spare >= min(text.width(label), _LONGEST_LABEL // 2)
        if spare >= 0 and (brief or whole_label_fits):
            return attempt(min(shortest + spare, _LONGEST_LABEL), brief, len(all_counts))
    for kept in range(len(all_counts), -1, -1):
        if (line := attempt(0, True, kept)) and _width(line) <= room:
            return line
    return _last_resort(view, alerts, room) or _cut(attempt(0, True, 1), room)


def alert(view: View, alerts: list[Session], label_cells: int = _LONGEST_LABEL) -> Span:
    first = alerts[0]
    subject = sessions.full_name(first)
    if label_cells:
        subject += f": {text.shorten_label(sessions.reason(first), label_cells, view.icons['ellipsis'])}"
    return words.joined(view.icons[first["state"]], subject, _age_and_others(view, alerts)), first["state"]


def styled(view: View, line: list[Span]) -> list[tuple[str, Style]]:
    """Neighbours of one style are joined, since escaping must see the text as the bar will."""
    runs: list[tuple[str, Style]] = []
    for content, role in line:
        style = theme.style(role, view.settings) if view.options["color"] else ("", "")
        if runs and runs[-1][1] == style:
            content = runs.pop()[0] + content
        runs.append((content, style))
    return runs


def plain_text(line: list[Span]) -> str:
    return "".join(content for content, _ in line)


def _is_quieted(session: Session) -> bool:
    return session["state"] in ("blocked", "error") and not sessions.alerting(session)


def _age_and_others(view: View, alerts: list[Session]) -> str:
    return words.joined(view.age(alerts[0]["since"]), f"+{len(alerts) - 1}" if alerts[1:] else "")


def _marker(view: View, brief: bool) -> list[Span]:
    icon = view.icons["problem"]
    return [(f"{icon}doctor" if brief else f"{icon} ccstatus doctor", "error")] * view.snapshot["degraded"]


def _last_resort(view: View, alerts: list[Session], room: int) -> list[Span]:
    """The alert alone, with its name shortened."""
    if not alerts:
        return []
    state = alerts[0]["state"]
    icon, rest = view.icons[state], _age_and_others(view, alerts)
    if room < text.width(f"{icon} name {rest}"):
        rest = ""
    name_cells = room - text.width(words.joined(icon, rest)) - 1
    name = text.shorten(sessions.full_name(alerts[0]), max(0, name_cells), view.icons["ellipsis"])
    return _cut([(words.joined(icon, name, rest), state)], room)


def _fit_template(view: View, line: list[Span]) -> list[Span]:
    room, marker = view.options["max_width"], _marker(view, brief=True)
    if marker and line:
        marker.append((" ", ""))
    return _cut(marker + line, room, view.icons["ellipsis"]) if room else marker + line


def _cut(line: list[Span], room: int, ellipsis: str = "") -> list[Span]:
    kept = []
    for content, role in line:
        kept.append((text.shorten(content, room, ellipsis), role))
        room -= text.width(content)
        if room <= 0:
            break
    return kept


def _width(line: list[Span]) -> int:
    return text.width(plain_text(line))
