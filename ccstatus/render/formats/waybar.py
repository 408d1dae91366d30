"""waybar: one line of JSON, whose text and tooltip are Pango markup. Its CSS chooses the colours."""

from __future__ import annotations

from ccstatus.model import sessions, text
from ccstatus.render import formats, line, theme, words
from ccstatus.render.line import View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ccstatus.model.schema import Session

_TOOLTIP_CELLS = 80
_THIN_BLANK_LINE = "\n<span font='4'> \n</span>"


def draw(view: View) -> str:
    classes = _classes(view)
    fields = {
        "text": _string("".join(_span(view, *span) for span in formats.spans(view))),
        "tooltip": _string(_tooltip(view)),
        "class": f"[{','.join(map(_string, classes))}]",
        "alt": _string(classes[0]),
    }
    return "{" + ",".join(f'"{name}":{value}' for name, value in fields.items()) + "}"


def _string(markup: str) -> str:
    r"""Cleaned text as JSON. No library writes a backslash this way, but waybar rewrites any `\x` it sees."""
    return '"' + markup.replace("\\", "\\u005c").replace('"', '\\"').replace("\n", "\\n") + '"'


def _span(view: View, content: str, role: str) -> str:
    if not (view.options["color"] and view.settings["colors"].get(role)):
        return text.escape_markup(content)
    color, background = theme.style(role, view.settings)
    behind = f" background='{background}'" if background else ""
    return f"<span color='{color}'{behind}>{text.escape_markup(content)}</span>"


def _classes(view: View) -> list[str]:
    """The most urgent state, then whatever else is on the line."""
    shown = line.numbers(view)
    state = next((role for role in ("blocked", "error", "working") if shown[role]), "idle")
    others = [role for role in ("done", "tasks", "snoozed") if shown[role]]
    return [state, *others, "degraded"] if view.snapshot["degraded"] else [state, *others]


def _tooltip(view: View) -> str:
    blocks = ["\n".join(_session_rows(view, session)) for session in view.snapshot["sessions"]]
    for problem in view.snapshot["problems"]:
        shown = text.shorten(problem, 2 * _TOOLTIP_CELLS, view.icons["ellipsis"])
        blocks.append(text.escape_markup(f"{view.icons['problem']} {shown}"))
    return _THIN_BLANK_LINE.join(blocks)


def _session_rows(view: View, session: Session) -> Iterator[str]:
    def row(content: str, since: int) -> str:
        content = text.shorten_label(content, _TOOLTIP_CELLS, view.icons["ellipsis"])
        return f"    {text.escape_markup(content)}{_dimmed(view.age(since))}"

    display_state = sessions.display_state(session)
    snoozed = "(snoozed)" if session["snoozed_until"] else ""
    state = words.joined(display_state, view.age(session["since"]), snoozed)
    title = text.shorten(session["title"] or "", _TOOLTIP_CELLS // 2, view.icons["ellipsis"])
    about = words.joined(state, words.agent(session), title, by=f" {view.icons['separator']} ")
    name = text.escape_markup(sessions.full_name(session))
    yield f"{text.escape_markup(view.icons[display_state])} <b>{name}</b>{_dimmed(about)}"
    yield from (row(wait["label"], wait["since"]) for wait in session["waits"])
    if session["state"] == "error":
        yield row(sessions.reason(session), session["since"])
    for task in session["tasks"]:
        yield row(f"{view.icons['tasks']} {task['kind']}: {task['description']}", task["started_at"])


def _dimmed(content: str) -> str:
    return f"  <span alpha='70%'>{text.escape_markup(content)}</span>" if content else ""
