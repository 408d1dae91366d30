"""Takes the person to a session: its tmux pane, its terminal's window, or a command that leads there."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from urllib.parse import quote

from ccstatus.jump import hints, panes, terminal, trip
from ccstatus.jump.hints import CannotJump
from ccstatus.jump.trip import Stop
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session
from ccstatus.store import marks
from ccstatus.system import process, programs, terminals

Outcome = tuple[Stop | None, str]  # where the person is now, if they were moved, and what to tell them

_OPENER_TIMEOUT = 2  # seconds


def go_to(session: Session) -> str:
    """Goes to a session, notes the way back, and counts it as seen. Returns any advice for the person."""
    name = sessions.shown_name(session)
    run = trip.begin()
    try:
        stop, advice = _go(session)
    except (CannotJump, programs.Failed) as error:
        raise CannotJump(f"cannot go to {name}: {error}") from None
    if stop:
        trip.record(run, session["key"], stop)
    if attention.has_unseen_news(session):
        with contextlib.suppress(OSError):  # a read-only home does not undo the jump
            marks.see(session)
    return advice and f"{name} {advice}"


def can_attach(session: Session) -> bool:
    """Whether it runs in this machine's background, and is not open in a pane already."""
    return bool(session["job_id"]) and not (session["host"] or session["window"])


def attach(session: Session) -> str:
    """Gives our terminal to `claude attach` until that detaches. Returns what went wrong, if anything."""
    program = shutil.which("claude") or os.path.expanduser("~/.local/bin/claude")  # tmux's PATH may lack it
    try:
        argv = [program, "attach", hints.checked(session["job_id"] or "")]
        done = subprocess.run(argv, env=os.environ | hints.profile(session), stderr=subprocess.PIPE)
    except (CannotJump, OSError) as error:
        return f"cannot run claude attach: {error}"
    return f"claude attach: {programs.reason(done.returncode, done.stderr)}" if done.returncode else ""


def _go(session: Session) -> Outcome:
    if session["need"] == "died":
        place = panes.named_by(session)
        stop = _show_pane(place)[0] if place else None
        return stop, f"{sessions.DIED}. {hints.how_to_resume(session)}".rstrip()
    if session["host"]:
        return None, f"is on another machine. Run: {hints.remote_jump(session)}"
    if session["desktop_id"]:
        _open_desktop_app(session["desktop_id"])
        return Stop(), ""
    if session["window"] and (place := panes.named_by(session)):  # tmux has borne out its claim
        return _show_pane(place)
    if session["job_id"]:
        return None, f"runs in the background. Run: {hints.attach_command(session)}"
    if session["state"] == "unknown" and not (session["pane"] or session["transcript"]):
        raise CannotJump("its process may be in a container or on another machine")
    if session["agent"] == "codex" and not terminals.device_of(session["pid"]):  # it runs in a daemon
        if place := panes.named_by(session):
            return _show_pane(place)
        return None, f"is in a terminal that could not be found. Run: {hints.resume_command(session)}"
    return _go_to_process(session)


def _go_to_process(session: Session) -> Outcome:
    """Shows the nearest thing that holds the process, be it a terminal or a pane."""
    ancestry = process.ancestry(session["pid"])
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
    return Stop(found), remark and f"is in a terminal, but {remark}"


def _show_pane(place: panes.Place) -> Outcome:
    clients = panes.clients_for(place)
    if not clients:
        panes.select(place)
        attach = shlex.join(["tmux", "-S", place.socket, "attach", "-t", place.id])
        return None, f"is selected, but no tmux client is attached. Run: {attach}"
    client, found, remark = _client_with_terminal(clients)
    panes.switch(client, place)
    if found:
        try:
            # The tab that asks is in front already, and iTerm2 shows a control client's panes in other tabs.
            remark = terminal.show(found, use_script=not (client.is_asking or client.is_control))
        except programs.Failed as error:
            found, remark = None, str(error)
    stop = Stop(found, client, place.id)
    if client.is_asking or not remark:
        return stop, ""
    return stop, f"is shown by the tmux client on {client.name}, but {remark}"


def _client_with_terminal(clients: list[panes.Client]) -> tuple[panes.Client, terminal.Terminal | None, str]:
    """The first client that asks or whose terminal can be shown. Else the first of all, and the reason."""
    reason = ""
    for client in clients:
        try:
            return client, terminal.find(process.ancestry(client.pid)), ""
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
