"""What a line is made of: the alert, the marker of a problem, and the counts."""

from __future__ import annotations

from ccstatus.model import sessions, text
from ccstatus.render import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.model.schema import Session
    from ccstatus.render.spans import Span
    from ccstatus.render.view import View

    Count = tuple[str, str, str, str]  # a role, then its number in detail, in short words and with an icon

_LONGEST_NAME, _LONGEST_LABEL = 32, 60  # cells


def alerting(view: View) -> list[Session]:
    return [session for session in view.snapshot["sessions"] if sessions.alerting(session)]


def alert(view: View, alerts: list[Session], label_cells: int = _LONGEST_LABEL) -> Span:
    """Such as `⚠ shop: approve Bash: deploy staging 4m +1`."""
    first, ellipsis = alerts[0], view.icons["ellipsis"]
    subject = text.shorten(sessions.full_name(first), _LONGEST_NAME, ellipsis)
    if label_cells:
        subject += (
            f": {text.shorten_label(sessions.reason(first), min(label_cells, _LONGEST_LABEL), ellipsis)}"
        )
    return badge(view, first["state"], view.icons[first["state"]], subject, age_and_others(view, alerts))


def age_and_others(view: View, alerts: list[Session]) -> str:
    return words.joined(view.age(alerts[0]["since"]), f"+{len(alerts) - 1}" if alerts[1:] else "")


def badge(view: View, role: str, *content: str) -> Span:
    padding = " " * view.badges
    return f"{padding}{words.joined(*content)}{padding}", role


def marker(view: View, *, brief: bool = False) -> list[Span]:
    if not view.snapshot["degraded"]:
        return []
    return [badge(view, "error", view.icons["problem"], "doctor" if brief else "ccstatus doctor")]


def numbers(view: View) -> dict[str, int]:
    """How many there are of each role."""
    roles = [_role(session) for session in view.snapshot["sessions"]]
    of_sessions = {
        role: roles.count(role) for role in ("blocked", "error", "snoozed", "working", "done", "idle")
    }
    return of_sessions | {"tasks": view.snapshot["counts"]["tasks"]}


def counts(view: View) -> list[Count]:
    """The most telling first, since a narrow line loses the last."""
    number = numbers(view)
    found = []
    for role in ("snoozed", "working", "done", *["idle"] * view.settings["show_idle"]):
        if number[role]:
            in_words = f"{number[role]} {role}"
            found.append((role, in_words, in_words, with_icon(view, role, str(number[role]))))
    if tasks := number["tasks"]:
        found.append(
            ("tasks", kinds(view), words.plural(tasks, "task"), with_icon(view, "tasks", str(tasks)))
        )
    return found


def kinds(view: View) -> str:
    return words.task_counts([task for session in view.snapshot["sessions"] for task in session["tasks"]])


def with_icon(view: View, role: str, number: str) -> str:
    gap = " " * (view.settings["icons"] == "nerd")  # those glyphs spill into the next cell
    return f"{view.icons[role]}{gap}{number}"


def _role(session: Session) -> str:
    return "snoozed" if sessions.quieted(session) else sessions.display_state(session)
