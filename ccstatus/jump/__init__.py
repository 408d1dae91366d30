"""Takes the person to a session: its tmux pane, its terminal's window, or a command that leads there."""

import contextlib
import shlex
import subprocess
import sys
from urllib.parse import quote

from ccstatus.jump import hints, panes, windows
from ccstatus.jump.hints import CannotJump, remote_command
from ccstatus.model import sessions
from ccstatus.model.schema import Session
from ccstatus.store import seen_snoozed
from ccstatus.system import process, programs

__all__ = ["CannotJump", "go_to", "remote_command"]

_OPENER_TIMEOUT = 2  # seconds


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
        _open_desktop_app(session["desktop_id"])
        return ""
    if session["job_id"]:
        return f"runs in the background. Run: {hints.ATTACH_COMMAND} {hints.checked(session['job_id'])}"
    if session["state"] == "unknown" and not (session["pane"] or session["transcript"]):
        raise CannotJump("its process may be in a container or on another machine")
    resume = hints.RESUME_COMMANDS.get(session["agent"])
    if resume and panes.is_daemon(session["pid"]):  # its ancestors say nothing about the terminal
        if place := panes.named_by(session):
            return _show_pane(place)
        return f"is in a terminal that could not be found. Run: {resume} {hints.checked(session['id'])}"
    return _go_to_process(session)


def _go_to_process(session: Session) -> str:
    """Shows the nearest thing that holds the process, be it a window or a pane."""
    ancestry = _ancestry(session["pid"])
    place = panes.holding(session, ancestry)
    # A terminal that was started from a pane descends from that pane, and its window comes first.
    inside = ancestry[: ancestry.index(place.pid)] if place else ancestry
    try:
        windows.find(inside, session["title"]).focus()
    except (CannotJump, programs.Failed) as error:
        if not place:
            raise CannotJump(f"it is in no tmux pane, and {error}") from None
        return _show_pane(place)
    return ""


def _show_pane(place: panes.Place) -> str:
    clients = panes.clients(place)
    if not clients:
        panes.select(place)
        attach = shlex.join(["tmux", "-S", place.socket, "attach", "-t", place.id])
        return f"is selected, but no tmux client is attached. Run: {attach}"
    reason = ""
    for client in clients:
        try:
            window = windows.find(_ancestry(client.pid))
        except (CannotJump, programs.Failed) as error:
            reason = reason or str(error)
            if client.is_asking:
                break
        else:
            panes.switch(client, place)
            window.focus()
            return ""
    panes.switch(clients[0], place)
    return "" if clients[0].is_asking else f"is shown by the tmux client on {clients[0].name}, but {reason}"


def _open_desktop_app(desktop_id: str) -> None:
    opener = "open" if sys.platform == "darwin" else "xdg-open"
    link = f"claude://claude.ai/epitaxy/{quote(desktop_id, safe='')}"
    # Not `programs.run`: xdg-open may last as long as the app that it starts, which must outlive us.
    null = subprocess.DEVNULL
    try:
        child = subprocess.Popen([opener, link], stdin=null, stdout=null, stderr=null, start_new_session=True)
    except OSError as error:
        raise CannotJump(f"{opener}: {error.strerror}") from None
    with contextlib.suppress(subprocess.TimeoutExpired):
        if child.wait(_OPENER_TIMEOUT):
            raise CannotJump(f"{opener} could not open {link}")


def _ancestry(pid: int) -> list[int]:
    return [pid, *process.ancestors(pid)]
