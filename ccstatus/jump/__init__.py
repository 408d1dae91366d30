"""Takes the person to a session: its tmux pane, its terminal's window, or a command that leads there."""

import contextlib
import shlex
import subprocess
import sys
from urllib.parse import quote

from ccstatus.jump import hints, panes, terminal
from ccstatus.jump.hints import CannotJump, remote_command
from ccstatus.model import sessions
from ccstatus.model.schema import Session
from ccstatus.store import seen_snoozed
from ccstatus.system import programs

__all__ = ["CannotJump", "go_to", "remote_command"]

_OPENER_TIMEOUT = 2  # seconds


def go_to(session: Session) -> str:
    """Goes to a session, and counts it as seen. Returns any advice for the person."""
    name = sessions.shown_name(session)
    try:
        advice = _go(session)
    except (CannotJump, programs.Failed) as error:
        raise CannotJump(f"cannot go to {name}: {error}") from None
    if sessions.needs_you({**session, "snoozed_until": None}):  # a visit counts during a snooze, too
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
    """Shows the nearest thing that holds the process, be it a terminal or a pane."""
    ancestry = panes.ancestry(session["pid"])
    place = panes.holding(session, ancestry)
    # A terminal that was started from a pane descends from that pane, and its window comes first.
    inside = ancestry[: ancestry.index(place.pid)] if place else ancestry
    try:
        # In a pane, the variables that name a tab are those of whoever started the server.
        found = terminal.find(inside, session["title"], needs_window=bool(place))
        remark = terminal.show(found)
    except (CannotJump, programs.Failed) as error:
        if not place:
            raise CannotJump(f"it is in no tmux pane, and {error}") from None
        return _show_pane(place)
    return remark and f"is in a terminal, but {remark}"


def _show_pane(place: panes.Place) -> str:
    clients = panes.clients_for(place)
    if not clients:
        panes.select(place)
        attach = shlex.join(["tmux", "-S", place.socket, "attach", "-t", place.id])
        return f"is selected, but no tmux client is attached. Run: {attach}"
    client, found, remark = _client_with_terminal(clients)
    panes.switch(client, place)
    if found:
        try:
            # The tab that asks is in front already, and iTerm2 shows a control client's panes in other tabs.
            remark = terminal.show(found, use_script=not (client.is_asking or client.is_control))
        except programs.Failed as error:
            remark = str(error)
    if client.is_asking or not remark:
        return ""
    return f"is shown by the tmux client on {client.name}, but {remark}"


def _client_with_terminal(clients: list[panes.Client]) -> tuple[panes.Client, terminal.Terminal | None, str]:
    """The first client that asks or whose terminal can be shown. Else the first of all, and the reason."""
    reason = ""
    for client in clients:
        try:
            return client, terminal.find(panes.ancestry(client.pid)), ""
        except (CannotJump, programs.Failed) as error:
            reason = reason or str(error)
        if client.is_asking:
            break
    return clients[0], None, reason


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
