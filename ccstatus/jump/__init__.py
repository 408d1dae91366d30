"""Takes the person to a session: its tmux pane, its terminal's window, or a command that leads there."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from ccstatus.jump import desktop_app, hints, panes, windows
from ccstatus.jump.errors import CannotJump
from ccstatus.jump.hints import remote_command
from ccstatus.model import sessions
from ccstatus.store import seen_snoozed
from ccstatus.system import process, programs

if TYPE_CHECKING:
    from ccstatus.model.schema import Session

__all__ = ["CannotJump", "go_to", "remote_command"]


def go_to(session: Session) -> str:
    """Goes to a session, and marks its finished turn as seen. Returns what to tell the person, if any."""
    name = sessions.full_name(session)
    try:
        advice = _go(session)
    except (CannotJump, programs.Failed) as error:
        raise CannotJump(f"cannot go to {name}: {error}") from None
    if session["unseen"]:
        with contextlib.suppress(OSError):  # a read-only home does not undo the jump
            seen_snoozed.see(session)
    return advice and f"{name} {advice}"


def _go(session: Session) -> str:
    if session["host"]:
        return f"is on another machine. Run: {hints.remote_jump(session)}"
    if session["desktop_id"]:
        desktop_app.open_session(session["desktop_id"])
        return ""
    if session["job_id"]:
        return f"runs in the background. Run: {hints.attach_to_job(session['job_id'])}"
    if session["state"] == "unknown" and not (session["pane"] or session["transcript"]):
        raise CannotJump("its process may be in a container or on another machine")
    if panes.is_served_by_daemon(session):
        if place := panes.claimed(session):
            return _show_pane(place)
        return f"is in a terminal that could not be found. Run: {hints.resume_codex(session['id'])}"
    return _go_to_process(session)


def _go_to_process(session: Session) -> str:
    """Shows the nearest thing that holds the process, be it a window or a pane."""
    lineage = _lineage(session["pid"])
    place = panes.around(session, lineage)
    # A terminal that was started from a pane descends from that pane, and its window comes first.
    inside = lineage[: lineage.index(place.pid)] if place else lineage
    try:
        windows.find(inside, session["title"]).focus()
    except (CannotJump, programs.Failed) as error:
        if not place:
            raise CannotJump(f"it is in no tmux pane, and {error}") from None
        return _show_pane(place)
    return ""


def _show_pane(place: panes.Place) -> str:
    viewers = panes.viewers(place)
    if not viewers:
        panes.select(place)
        return f"is selected, but no tmux client is attached. Run: {hints.attach_to_pane(place)}"
    reason = ""
    for viewer in viewers:
        try:
            window = windows.find(_lineage(viewer.pid))
        except (CannotJump, programs.Failed) as error:
            reason = reason or str(error)
            if viewer.is_asking:
                break
        else:
            panes.switch(viewer, place)
            window.focus()
            return ""
    panes.switch(viewers[0], place)
    return "" if viewers[0].is_asking else f"is shown by the tmux client on {viewers[0].name}, but {reason}"


def _lineage(pid: int) -> list[int]:
    return [pid, *process.ancestors(pid)]
