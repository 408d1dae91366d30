"""Which session the jump key goes to: the next that needs the person, after the one that they are in."""

import contextlib

from ccstatus import store
from ccstatus.jump import panes, windows
from ccstatus.jump.hints import CannotJump
from ccstatus.model import fields, sessions
from ccstatus.model.schema import Session
from ccstatus.system import process, programs, tmux

REPEAT_MS = 30_000
_ENTRY = "jumps"


def in_front(among: list[Session], last_stop: str) -> Session | None:
    """The session that the person is in, if it is one of these. `last_stop` is `trip.current_stop()`."""
    asking = panes.asking_client()
    for session in among:
        if session["key"] == last_stop:
            return session
        if asking:
            if sessions.is_in_pane(session, asking.socket, asking.pane):
                return session
        elif (pane := sessions.local_pane(session)) and _is_in_focused_terminal(pane["socket"], pane["id"]):
            return session
    return None


def next_stop(needy: list[Session], current: Session | None, now: int) -> Session | None:
    """The first after `current` that has not had its turn in this round. None if it is time to go back.

    Questions that were seen come last, and begin no new round. The round is remembered because a jump may
    reorder the list, or fail and leave the person in place.
    """
    start = needy.index(current) if current else 0
    in_turn = sorted(needy[start:] + needy[:start], key=lambda session: session["need"] == "unanswered")
    others = {_turn(session): session for session in in_turn if session is not current}
    entry = store.get(_ENTRY)
    is_same_round = 0 <= now - fields.number(entry, "at") < REPEAT_MS
    visited = [turn for turn in fields.text(entry, "visited").split() if turn in others and is_same_round]
    if len(visited) == len(others):
        if all(session["need"] == "unanswered" for session in others.values()):
            return None
        visited = []
    stop = next(turn for turn in others if turn not in visited)
    visited += [_turn(current), stop] if current else [stop]
    with contextlib.suppress(OSError):  # then only the person's place decides
        store.put(_ENTRY, {"at": now, "visited": " ".join(visited)})
    return others[stop]


def _turn(session: Session) -> str:
    return f"{session['key']}-{session['since']}"


def _is_in_focused_terminal(socket: str | None, pane_id: str) -> bool:
    """Whether a pane is in view, and the desktop does not say that another window has the focus."""
    try:
        if pane_id not in tmux.panes_in_view(socket):
            return False
        focused = windows.focused()
        showing = [client for client in panes.clients(socket) if client.pane == pane_id]
        owned = (window.id for client in showing for window in windows.owned_by(process.ancestry(client.pid)))
        return focused is None or focused in owned
    except (CannotJump, programs.Failed):
        return False
