"""What panes, tabs and Tabby should show of each local session, and whether they do already."""

from __future__ import annotations

import os

from ccstatus import cache, probes
from ccstatus.alerts import events
from ccstatus.model import sessions
from ccstatus.render import theme

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccstatus.collect import Result
    from ccstatus.model.schema import Json, Session, Settings

    Marks = dict[str, Json]  # by the place that shows each

_PROGRESS = {"working": "3", "blocked": "4;100", "error": "2;100", "done": "1;100", "idle": ""}
_COLORS = {"working": "#0087d7", "blocked": "#ffaf00", "error": "#d70000", "done": "#00af5f", "idle": ""}


def wanted(result: Result) -> dict[str, Marks]:
    """By channel. Where sessions share a pane or a process, the most urgent one comes first and wins."""
    settings = result["settings"]
    panes: Marks = {}
    tabs: Marks = {}
    tabby: Marks = {}
    for session in filter(_is_mirrored, result["snapshot"]["sessions"]):
        mark = {"state": sessions.display_state(session), "pid": session["pid"]}
        if (pane := session["pane"]) and pane["socket"]:
            panes.setdefault(f"{pane['id']} {pane['socket']}", mark)
        if not pane and any(settings["tabs"].values()):
            tabs.setdefault(str(session["pid"]), _tab(session, settings))
        if settings["tabby"]["enabled"]:
            folder = settings["tabby"]["folder"]
            about = {"session": session["id"], "cwd": session["cwd"], "folder": folder}
            tabby[f"{events.session_key(session)} {folder}"] = mark | about
    return {"panes": panes, "tabs": tabs, "tabby": tabby}


def path(directory: str, channel: str) -> str:
    """One note for each state file: bars that see different sessions must not undo each other's marks."""
    viewpoint = probes.digest(probes.machine(), *map(os.environ.get, cache.PLACES))
    return f"{directory}/mirrored/{channel}-{viewpoint}.json"


def fingerprint(marks: Marks) -> str:
    return events.digest(sorted(marks.items()))


def is_shown(directory: str, channel: str, marks: Marks) -> bool:
    """The note starts with the fingerprint of what it was made for, so no parser is needed."""
    try:
        start = probes.read_start(path(directory, channel), 64)
    except OSError:
        return not marks
    return fingerprint(marks).encode() in start


def _is_mirrored(session: Session) -> bool:
    return not (session["host"] or session["state"] == "unknown" or sessions.quieted(session))


def _tab(session: Session, settings: Settings) -> Json:
    standing = sessions.display_state(session)
    parts = {
        "title": f"{theme.ICONS[settings['icons']][standing]} {session['name']}",
        "progress": _PROGRESS[standing],
        "color": settings["colors"][standing] or _COLORS[standing],
    }
    return {part: parts[part] for part, is_on in settings["tabs"].items() if is_on}
