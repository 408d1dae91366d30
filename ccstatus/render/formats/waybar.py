"""waybar: one line of JSON, whose text and tooltip are Pango markup. Its CSS chooses the colours."""

import json

from ccstatus.model import attention, sessions, text
from ccstatus.model.schema import Session
from ccstatus.render import formats, theme, words
from ccstatus.render.view import View

_FURTHER_CLASSES = (
    *("done", "asking", "failed", "tasks", "snoozed", "stopped"),
    *("unanswered", "died", "held_up", "leftovers", "unknown"),
)
_TOOLTIP_CELLS = 80
_TOOLTIP_ROWS = 40  # with the thin blank ones, about 600 pixels
_DETAIL_ROWS = (24, 8, 4, 2)  # under each session: the most with which all sessions fit
_NOTE_ROWS = 4  # for the leftovers, and as many for the problems
_THIN_BLANK_LINE = "\n<span font='4'> \n</span>"


def draw(view: View) -> str:
    classes = _classes(view)
    markup = "".join(_span(view, *span) for span in formats.spans(view))
    fields = {"text": markup, "tooltip": _tooltip(view), "class": classes, "alt": classes[0]}
    # waybar rewrites any `\x` that it sees, even after an escaped backslash.
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).replace("\\\\", "\\u005c")


def _span(view: View, content: str, role: str) -> str:
    if not (view.options["color"] and theme.chosen_color(role, view.settings)):
        return text.escape_markup(content)
    color, background = theme.style(role, view.settings)
    behind = f" background='{background}'" if background else ""
    return f"<span color='{color}'{behind}>{text.escape_markup(content)}</span>"


def _classes(view: View) -> list[str]:
    """The most urgent state, then whatever else is on the line."""
    shown = attention.numbers(view.snapshot)
    shown["error"] += shown["died"]
    shown["working"] += shown["retrying"] + shown["silent"]
    state = next((role for role in ("blocked", "error", "working") if shown[role]), "idle")
    others = [role for role in _FURTHER_CLASSES if shown[role]]
    return [state, *others, "degraded"] if view.snapshot["degraded"] else [state, *others]


def _tooltip(view: View) -> str:
    """The sessions that fit a screen, the most urgent first, and then the leftovers and the problems."""
    leftovers = [
        f"{view.icons['leftovers']} {sessions.shown_name(each)} left running: {each['command']}"
        for each in view.snapshot["leftovers"]
    ]
    problems = [f"{view.icons['problem']} {problem}" for problem in view.snapshot["problems"]]
    notes = _at_most(leftovers, "left running") + _at_most(problems, "problems")
    room = _TOOLTIP_ROWS - len(notes) - 2  # for `and N more` and the blank row before the notes

    ordered = view.sessions[:room]
    details = [_details(view, session) for session in ordered]
    for most in _DETAIL_ROWS:
        heights = [2 + min(most, len(rows)) for rows in details]  # with its heading and a blank row
        if sum(heights) <= room:
            break
    blocks = []
    for session, rows, height in zip(ordered, details, heights, strict=True):
        room -= height
        if room < 0:
            break
        if len(rows) > most:
            rows[most - 1 :] = [(f"and {len(rows) - most + 1} more", None)]
        blocks.append("\n".join([_heading(view, session), *(_row(view, *row) for row in rows)]))
    if left_out := len(view.sessions) - len(blocks):
        blocks.append(f"and {words.plural(left_out, 'more session')}")
    if notes:
        shown = (text.shorten(note, 2 * _TOOLTIP_CELLS, view.icons["ellipsis"]) for note in notes)
        blocks.append(text.escape_markup("\n".join(shown)))
    return _THIN_BLANK_LINE.join(blocks)


def _at_most(rows: list[str], what: str) -> list[str]:
    if len(rows) <= _NOTE_ROWS:
        return rows
    return [*rows[: _NOTE_ROWS - 1], f"and {len(rows) - _NOTE_ROWS + 1} more {what}"]


def _heading(view: View, session: Session) -> str:
    name = view.name(session, _TOOLTIP_CELLS // 2)
    facts = [
        words.joined(words.state(session), view.age(words.state_since(session))),
        *words.context(session, view.now),
    ]
    about = f" {view.icons['separator']} ".join(facts)
    about = text.shorten(about, _TOOLTIP_CELLS - text.width(name), view.icons["ellipsis"])
    icon = view.icons[attention.role(session)]
    return f"{text.escape_markup(icon)} <b>{text.escape_markup(name)}</b>{_dimmed(about)}"


def _details(view: View, session: Session) -> list[tuple[str, int | None]]:
    """What a session wants, and its tasks. Each row has the time from which its age counts, or None."""
    status = words.fitted_status(session, view.now, _TOOLTIP_CELLS, view.icons["ellipsis"])
    rows: list[tuple[str, int | None]] = [(status, None)] if status else []
    rows += [(wait["label"], wait["since"]) for wait in session["waits"][1:]]
    for ended in sessions.failed_tasks(session):
        rows.append((f"{view.icons['error']} {ended['kind']} failed: {words.task(ended)}", ended["ended_at"]))
    for task in session["tasks"]:
        rows.append((f"{view.icons['tasks']} {task['kind']}: {words.task(task)}", task["started_at"]))
    return rows


def _row(view: View, content: str, since: int | None) -> str:
    content = text.shorten_label(content, _TOOLTIP_CELLS, view.icons["ellipsis"])
    return f"    {text.escape_markup(content)}{_dimmed('' if since is None else view.age(since))}"


def _dimmed(content: str) -> str:
    return f"  <span alpha='70%'>{text.escape_markup(content)}</span>" if content else ""
