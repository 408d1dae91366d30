"""The line as spans of plain text, fitted to its width. Each bar then escapes and colours them.

It has an entry for each session that needs the person, then the counts. Sessions that are stopped by
one usage limit share an entry. News that was seen, is old or is snoozed is only counted.
"""

from collections.abc import Iterator
from itertools import accumulate, takewhile
from typing import NamedTuple, get_args

from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import HeldUp, Session
from ccstatus.model.text import Span
from ccstatus.render import theme, words
from ccstatus.render.view import View

Count = tuple[str, dict[str, str]]  # a role, and its number in each wording: detail, words and icons

DEFAULT_WIDTH = 120
_LONGEST_LABEL = 60  # cells, as are the next four; a prompt that leads the line takes all that it needs
_LONGEST_LATER_LABEL = 40
_ERROR_LABEL = 24  # holds any of our own, such as `limit until Jan 13 18:00`
_TELLING_NAME = 10
_SHORTEST_NAME = 4


class _Layout(NamedTuple):
    """How tersely the line is written."""

    wording: str
    label: int  # the fewest cells that the first label is cut to
    name: int = 32
    has_separators: bool = True


_FULL = _Layout("detail", label=_LONGEST_LABEL)
_COMPACT = _Layout("icons", label=16, has_separators=False)
_TIGHT = _Layout("icons", label=12, name=14, has_separators=False)
_LAYOUTS = (_Layout("detail", 32), _Layout("words", 32), _Layout("icons", 24), _COMPACT, _TIGHT)


def build(view: View, room: int) -> list[Span]:
    return fit(view, view.sessions, _counts(view), room)


def fit(
    view: View, found: list[Session], counts: list[Count], room: int, *, is_whole: bool = True
) -> list[Span]:
    """Names those of the sessions who need you, before the counts. A part of a line has no markers."""
    for line in _Fitter(view, found, counts, room, is_whole).from_long_to_short():
        if text.spans_width(line) <= room:
            return line
    return text.shorten_spans(line, room, "")


def alert(view: View, alerts: list[Session]) -> Span:
    """The first alert by itself, such as `⚠ shop: approve Bash: deploy staging 4m +1`."""
    first = alerts[0]
    label = words.fitted_status(first, view.now, _LONGEST_LABEL, view.icons["ellipsis"])
    tail = words.joined(_age(view, first), _more(len(alerts) - 1))
    return _entry(view, first, view.name(first, _FULL.name), label, tail)


def marker(view: View, *, brief: bool) -> list[Span]:
    """What shows that something is wrong, if it is."""
    advice = "doctor" if brief else "ccstatus doctor"
    return [_badge(view, "error", f"{view.icons['problem']} {advice}")] if view.snapshot["degraded"] else []


def _count(view: View, role: str, number: int, in_words: str = "", in_detail: str = "") -> list[Count]:
    """A count in its three wordings, or none for zero."""
    in_words = in_words or f"{number} {role}"
    wordings = {"detail": in_detail or in_words, "words": in_words, "icons": view.with_icon(role, number)}
    return [(role, wordings)] if number else []


def _counts(view: View) -> list[Count]:
    """The counts of what does not need you. A narrow line loses the last ones first."""
    number = attention.numbers(view.snapshot)
    resets = {s["resets_at"] or 0 for s in view.sessions if attention.activity(s) == "stopped"}
    stopped = f"{number['stopped']} stopped"
    if len(resets) == 1 and max(resets) > view.now:
        stopped += f" until {words.clock(max(resets), view.now)}"
    hosts = [s["host"] for s in view.sessions if s["may_be_blocked"]]
    out_of_reach = f"{len(hosts)} out of reach on {hosts[0]}" if len(set(hosts)) == 1 and hosts[0] else ""
    return [
        *_count(view, "unknown", number["unknown"], f"{number['unknown']} may be blocked", out_of_reach),
        *_count(view, "snoozed", number["snoozed"]),
        *(count for why in get_args(HeldUp) for count in _held_up(view, why)),
        *_count(view, "working", number["working"]),
        *_count(view, "stopped", number["stopped"], in_detail=stopped),
        *_count(view, "idle", number["idle"] if view.settings["show_idle"] else 0),
        *_count(view, "tasks", number["tasks"], words.plural(number["tasks"], "task"), view.task_kinds()),
        *_count(view, "leftovers", number["leftovers"], f"{number['leftovers']} left running"),
    ]


def _held_up(view: View, why: HeldUp) -> list[Count]:
    """Such as `shop retrying 4m`. Several are only counted, as are those that the person has suspended."""
    found = [session for session in view.sessions if attention.activity(session) == why]
    if len(found) != 1 or why == "suspended":
        return _count(view, why, len(found))
    since = found[0]["held_up_since"]
    named = words.joined(view.name(found[0], _FULL.name), why, view.age(since) if since else "")
    return _count(view, why, 1, in_detail=named)


class _Fitter:
    """The ways to write one line."""

    def __init__(
        self, view: View, found: list[Session], counts: list[Count], room: int, is_whole: bool
    ) -> None:
        self.view = view
        self.found = found
        self.needy = [
            s for s in found if attention.needs_you(s) and s["need"] != "unanswered" and not s["aged"]
        ]
        self.counts = counts
        self.room = room
        self.is_whole = is_whole

    def from_long_to_short(self) -> Iterator[list[Span]]:
        """Words go first, then names turn into counts, then the counts go. The first alert goes last.

        A prompt's own words are cut only once all news has turned into counts.
        """
        first_need = self.needy[0]["need"] if self.needy else None
        alerts = 1 if first_need in attention.ALERTS else 0
        labels = 1 if alerts or first_need == "asks" else 0  # worth more than the wording of the counts
        everyone = len(self.needy)
        nameable = self._most_names()

        if nameable == everyone:
            for labelled in range(everyone, labels, -1):
                yield self._line(_FULL, everyone, labelled)
            yield from (self._line(layout, everyone, labels) for layout in _LAYOUTS)
            if labels > alerts:
                yield from (self._line(layout, everyone, 0) for layout in _LAYOUTS)
        for named in range(min(nameable, everyone - 1), 0, -1):
            yield self._line(_TIGHT, named, alerts)

        yield self._line(_COMPACT, alerts, 0)
        entries, rest = self._parts(_TIGHT, alerts, [])
        for kept in range(len(rest), 0, -1):
            yield self._joined(_TIGHT, entries, rest[:kept])
        if alerts:
            yield from self._alert_alone()
        elif self.is_whole and self.view.snapshot["degraded"]:
            yield [(self.view.icons["problem"], "error")]
        elif rest and rest[0][1]:
            role = rest[0][1]
            yield [(self.view.icons[role], role)]  # half of a number would be a wrong number

    def _most_names(self) -> int:
        """How many sessions could be named if the line held nothing else. No more need to be tried."""
        widths = (text.width(self.view.name(session, _TIGHT.name)) + len(", ") for session in self.needy)
        return len(list(takewhile(lambda cells: cells <= self.room, accumulate(widths))))

    def _line(self, layout: _Layout, named: int, labelled: int) -> list[Span]:
        """The line with so many sessions named, and so many entries labelled."""
        view = self.view
        leaders = [group[0] for group in attention.by_limit(self.needy[:named])][:labelled]
        briefs = (
            text.without_folders(words.brief_status(s, view.now), view.icons["ellipsis"]) for s in leaders
        )
        cells = [min(_LONGEST_LATER_LABEL, text.width(brief)) for brief in briefs]
        if leaders and leaders[0]["need"] in (*attention.ALERTS, "asks"):
            # The first label takes the room that the rest leaves.
            first = leaders[0]
            needed = text.width((words.status if layout is _FULL else words.brief_status)(first, view.now))
            least, most = layout.label, _LONGEST_LABEL
            if first["state"] == "error":
                least = max(least, _ERROR_LABEL)
            elif first["need"] == "blocked":
                most = self.room
                if not attention.alerting(self.needy[named - 1]):  # there is news to turn into a count first
                    least = needed
            cells[0] = min(least, needed)
            shown = words.fitted_status(first, view.now, cells[0], view.icons["ellipsis"])
            spare = self.room - text.spans_width(self._joined(layout, *self._parts(layout, named, cells)))
            if spare > 0:
                cells[0] = min(most, text.width(shown) + spare)
        return self._joined(layout, *self._parts(layout, named, cells))

    def _parts(self, layout: _Layout, named: int, label_cells: list[int]) -> tuple[list[Span], list[Span]]:
        """The entries of the first sessions who need you, and all that follows them."""
        view = self.view
        keys = {session["key"] for session in self.needy[:named]}
        unnamed = [session for session in self.found if session["key"] not in keys]
        failed = sum(len(sessions.failed_tasks(session)) for session in self.found)
        groups = attention.by_limit(self.needy[:named])
        entries = []
        for index, group in enumerate(groups):
            first = group[0]
            cells = label_cells[index] if index < len(label_cells) else 0
            has_note = layout is not _TIGHT and bool(label_cells or index or not attention.alerting(first))
            if has_note and not cells and first["state"] == "error":
                cells = min(_ERROR_LABEL, text.width(words.brief_status(first, view.now)))
            label = words.fitted_status(first, view.now, cells, view.icons["ellipsis"]) if cells else ""
            if first["need"] == "task_failed":
                own = len(sessions.failed_tasks(first))
                label = words.failures(own) if has_note else ""
                failed -= own
            more = sum(map(attention.alerting, unnamed)) if group is groups[-1] else 0
            tail = words.joined("" if index else _age(view, first), _more(more))
            names = ", ".join(view.name(session, layout.name) for session in group)
            entries.append(_entry(view, first, names, label, tail))

        needs = [session["need"] for session in unnamed]
        counts = [
            *_count(view, "asking", needs.count("asks")),
            *_count(view, "failed", failed, words.failures(failed)),
            *_count(view, "done", needs.count("done")),
            *_count(view, "unanswered", needs.count("unanswered")),
            *self.counts,
        ]
        rest = [(wordings[layout.wording], role) for role, wordings in counts]
        if self.is_whole:
            backlog = [(view.icons["ellipsis"], "")] if view.snapshot["catching_up"] else []
            rest = [*marker(view, brief=layout.wording == "icons"), *rest, *backlog]
        return entries, rest

    def _joined(self, layout: _Layout, entries: list[Span], rest: list[Span]) -> list[Span]:
        separator = f" {self.view.icons['separator']} "
        line: list[Span] = []
        for index, part in enumerate([*entries, *rest]):
            if line:
                between_icons = layout.wording == "icons" and index > len(entries)
                beside_badge = self.view.has_badges and {line[-1][1], part[1]} & theme.BADGES.keys()
                # With no age after it, a quoted command would seem to go on.
                ends_a_label = (
                    entries[:1] == line and ": " in line[0][0] and not _age(self.view, self.needy[0])
                )
                is_separated = (layout.has_separators or ends_a_label) and not (between_icons or beside_badge)
                line.append((separator if is_separated else " ", ""))
            line.append(part)
        return line

    def _alert_alone(self) -> Iterator[list[Span]]:
        view = self.view
        first = self.needy[0]
        others = sum(map(attention.alerting, self.needy)) - 1
        with_age = words.joined(_age(view, first), _more(others))
        for tail, least in ((with_age, _TELLING_NAME), (_more(others), _TELLING_NAME), ("", _SHORTEST_NAME)):
            taken = text.spans_width([_entry(view, first, "", "", tail)]) + len(" ")
            yield [_entry(view, first, view.name(first, max(least, self.room - taken)), "", tail)]
        yield [_entry(view, first, "", "", "")]
        yield [(view.icons[attention.role(first)], attention.role(first))]


def _entry(view: View, session: Session, names: str, label: str, tail: str) -> Span:
    role = "failed" if session["need"] == "task_failed" else attention.role(session)
    return _badge(view, role, words.joined(view.icons[role], words.joined(names, label, by=": "), tail))


def _badge(view: View, role: str, content: str) -> Span:
    """Pads what is drawn on a background of its own."""
    return f" {content} " if view.has_badges and role in theme.BADGES else content, role


def _age(view: View, session: Session) -> str:
    """How long a session has needed you. Under a limit, that begins when it resets."""
    if session["state"] == "error" and session["resets_at"]:
        return view.age(session["resets_at"]) if sessions.limit_has_reset(session, view.now) else ""
    return view.age(attention.need_since(session))


def _more(alerts: int) -> str:
    return f"+{alerts}" if alerts else ""
