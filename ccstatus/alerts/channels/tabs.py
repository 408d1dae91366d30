"""Shows the state of each session outside tmux on its terminal's tab: in the title, progress and colour."""

from collections.abc import Iterator

from ccstatus.alerts import marks
from ccstatus.alerts.marks import Marks
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model import attention, fields
from ccstatus.model.schema import Json, Result, Session, Settings
from ccstatus.render import theme
from ccstatus.system import terminals

_RENEW_PROGRESS_MS = 8000  # Ghostty drops a tab's progress after 15 s, and kitty after 60 s
_PROGRESS = {"working": "3", "blocked": "4;100", "error": "2;100", "done": "1;100", "idle": ""}
_COLORS = {"working": "#0087d7", "blocked": "#ffaf00", "error": "#d70000", "done": "#00af5f", "idle": ""}


def pending(plan: Plan) -> Iterator[Job]:
    wanted: Marks = {}
    if any(plan.settings["tabs"].values()):
        for session, state, _ in marks.wanted(plan.sessions):
            if not session["pane"]:
                wanted.setdefault(str(session["pid"]), _tab(session, state, plan.settings))
    is_fading = False
    if any(mark.get("progress") for mark in wanted.values()):
        shown_at = marks.shown_at("tabs")
        is_fading = abs(plan.now - shown_at) >= _RENEW_PROGRESS_MS
        plan.look_again(shown_at + _RENEW_PROGRESS_MS)
    yield Job("tabs", changes=wanted) if is_fading else marks.job("tabs", wanted)


def send(job: Job, result: Result) -> None:
    def change(before: Json, after: Json) -> None:
        terminal = after or before
        if (commands := _commands(before, after)) and terminals.is_still_open(terminal):
            terminals.write(fields.text(terminal, "device"), "".join(f"\x1b]{each}\a" for each in commands))

    # By terminal and not by pid, so that a session's end does not reset the tab of its successor.
    by_terminal: Marks = {}
    for pid, mark in job.changes.items():
        if terminal := terminals.of(int(pid)):
            by_terminal.setdefault(f"{terminal['leader']} {terminal['began']}", mark | terminal)
    marks.change_each(job, by_terminal, change)


def _tab(session: Session, state: str, settings: Settings) -> Json:
    parts = {
        "title": f"{theme.ICONS[settings['icons']][attention.role(session)]} {session['short_name']}",
        "progress": _PROGRESS[state],
        "color": settings["colors"][state] or _COLORS[state],
    }
    return {part: parts[part] for part, is_on in settings["tabs"].items() if is_on}


def _commands(before: Json, after: Json) -> list[str]:
    """The OSC commands from one mark to the next. Progress is always sent again, since it fades."""
    title, progress, color = (fields.text(after, part) for part in ("title", "progress", "color"))
    commands = []
    if title != fields.text(before, "title"):
        commands.append(f"0;{title}")
    if progress or fields.text(before, "progress"):
        commands.append(f"9;4;{progress or 0}")
    if color and color != fields.text(before, "color"):
        levels = zip(("red", "green", "blue"), bytes.fromhex(color[1:]), strict=True)
        commands += [f"6;1;bg;{primary};brightness;{level}" for primary, level in levels]
    elif not color and fields.text(before, "color"):
        commands.append("6;1;bg;*;default")
    return commands
