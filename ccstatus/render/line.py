"""The line as spans of plain text, fitted to its width. Each bar then escapes and colours them."""

from __future__ import annotations

from ccstatus.model import sessions, text
from ccstatus.render import theme, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ccstatus.model.schema import Options, Session, Settings, Snapshot
    from ccstatus.model.text import Span

    Count = tuple[str, str, str, str]  # a role, then its number in detail, in short words and with an icon

DEFAULT_WIDTH = 120
_LONGEST_LABEL, _TELLING_LABEL, _SHORTEST_LABEL = 60, 32, 16  # cells
_LONGEST_NAME, _SHORTEST_NAME = 32, 4


class View:
    """All that a format needs in order to draw."""

    def __init__(self, snapshot: Snapshot, settings: Settings, options: Options, now: int) -> None:
        self.snapshot = snapshot
        self.settings = settings
        self.options = options
        self.now = now
        self.icons = theme.ICONS[settings["icons"]]
        self.until = now + words.DAY_MS
        is_terminal = options["format"] == "plain" and options["at_terminal"]
        has_backgrounds = is_terminal or options["format"] in ("tmux", "polybar", "statusline")
        self.has_badges = has_backgrounds and options["color"]

    def age(self, since: int) -> str:
        """The time since then, in words. Brings `until` forward to when they change."""
        self.until = min(self.until, self.now + words.MINUTE_MS - (self.now - since) % words.MINUTE_MS)
        return words.age(self.now - since)


def build(view: View) -> list[Span]:
    return fit(view, alerting(view), counts(view))


def fit(view: View, alerts: list[Session], counts: list[Count]) -> list[Span]:
    room = view.options["max_width"] or DEFAULT_WIDTH
    for line in _from_long_to_short(view, alerts, counts, room):
        if text.spans_width(line) <= room:
            return line
    return text.shorten_spans(line, room, "")


def _from_long_to_short(
    view: View, alerts: list[Session], counts: list[Count], room: int
) -> Iterator[list[Span]]:
    """Drops detail before counts, and counts before the alert."""
    backlog = [(view.icons["ellipsis"], "")] if view.snapshot["catching_up"] else []
    by_kind = marker(view) + [(detailed, role) for role, detailed, _, _ in counts] + backlog
    in_words = marker(view) + [(short, role) for role, _, short, _ in counts] + backlog
    in_icons = marker(view, brief=True) + [(brief, role) for role, _, _, brief in counts] + backlog
    separator = f" {view.icons['separator']} "

    def join(rest: list[Span], gap: str, label_cells: int = 0) -> list[Span]:
        line = [alert(view, alerts, label_cells)] if alerts else []
        for part in rest:
            if line:
                after_badge = (
                    view.has_badges and line[-1][1] in theme.BADGES
                )  # whose edge is separator enough
                line.append((" " if after_badge else gap, ""))
            line.append(part)
        return line

    for rest, gap, label_cells in (
        (by_kind, separator, _TELLING_LABEL),
        (in_words, separator, _TELLING_LABEL),
        (in_icons, " ", _SHORTEST_LABEL),
    ):
        for_label = room - text.spans_width(join(rest, gap)) - len(": ")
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
    for tail in (age_and_others(view, alerts), ""):
        taken = text.spans_width([badge(view, state, icon, tail)]) + len(" ")
        short_name = text.shorten(name, max(_SHORTEST_NAME, room - taken), view.icons["ellipsis"])
        yield [badge(view, state, icon, short_name, tail)]
    yield [badge(view, state, icon)]
    yield [(icon, state)]


def alerting(view: View) -> list[Session]:
    return [session for session in view.snapshot["sessions"] if sessions.alerting(session)]


def alert(view: View, alerts: list[Session], label_cells: int = _LONGEST_LABEL) -> Span:
    """Such as `⚠ shop: approve Bash: deploy staging 4m +1`."""
    first, ellipsis = alerts[0], view.icons["ellipsis"]
    subject = text.shorten(sessions.full_name(first), _LONGEST_NAME, ellipsis)
    if label_cells:
        subject += ": " + text.shorten_label(
            sessions.reason(first), min(label_cells, _LONGEST_LABEL), ellipsis
        )
    return badge(view, first["state"], view.icons[first["state"]], subject, age_and_others(view, alerts))


def age_and_others(view: View, alerts: list[Session]) -> str:
    return words.joined(view.age(alerts[0]["since"]), f"+{len(alerts) - 1}" if alerts[1:] else "")


def badge(view: View, role: str, *content: str) -> Span:
    padding = " " if view.has_badges else ""
    return f"{padding}{words.joined(*content)}{padding}", role


def marker(view: View, *, brief: bool = False) -> list[Span]:
    if not view.snapshot["degraded"]:
        return []
    return [badge(view, "error", view.icons["problem"], "doctor" if brief else "ccstatus doctor")]


def numbers(view: View) -> dict[str, int]:
    """How many there are of each role."""
    roles = [
        "snoozed" if sessions.quieted(s) else sessions.display_state(s) for s in view.snapshot["sessions"]
    ]
    of_sessions = {
        role: roles.count(role) for role in ("blocked", "error", "snoozed", "working", "done", "idle")
    }
    return of_sessions | {"tasks": view.snapshot["counts"]["tasks"]}


def counts(view: View) -> list[Count]:
    """The counts that are not zero. A narrow line loses the last ones first."""
    number = numbers(view)
    found = []
    for role in ("snoozed", "working", "done", "idle"):
        if number[role] and (role != "idle" or view.settings["show_idle"]):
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
    gap = " " if view.settings["icons"] == "nerd" else ""  # those glyphs spill into the next cell
    return f"{view.icons[role]}{gap}{number}"
