"""A run of jumps: which session comes next, where the run began, and the way back there.

A jump continues the run while the person is still where the last one left them.
"""

import contextlib
import os
import time
from typing import NamedTuple

from ccstatus import __version__, paths, probes, store
from ccstatus.jump import panes, tabs, windows
from ccstatus.jump.hints import CannotJump
from ccstatus.jump.terminal import Terminal
from ccstatus.model import fields, sessions
from ccstatus.model.schema import Json, Session
from ccstatus.system import files, process, programs, tmux

RUN_MS = 30 * 60_000  # after this long in one place, the next jump begins a new run
REPEAT_MS = 30_000  # a jump within this time goes on with the same round of sessions
_ENTRY = "trip"
_ROUND = "jumps"
_LOCK_TIMEOUT = 5  # seconds


class Stop(NamedTuple):
    """Where a jump has left the person, as far as that is known."""

    terminal: Terminal | None = None
    client: panes.Client | None = None  # as it was before the jump
    pane: str = ""


def wait_for_turn() -> None:
    """Waits for a jump that is under way, and holds up others until this process ends.

    Else a double click would take its own target for the way back.
    """
    give_up_at = time.monotonic() + _LOCK_TIMEOUT
    path = f"{paths.state_directory()}/{_ENTRY}.lock"
    with contextlib.suppress(OSError):  # a read-only home does not prevent a jump
        while files.try_lock(path) is None and time.monotonic() < give_up_at:
            time.sleep(0.02)


def begin() -> Json:
    """The run that a jump from here belongs to. Call it before anything moves, and `record` after."""
    trip, here = _load(), _here()
    if trip and 0 <= probes.now_ms() - trip["at"] < RUN_MS and _is_at_stop(trip["stop"], here):
        return trip
    return {"writer": _writer(), "origin": here, "views": {}}


def record(trip: Json, session_key: str, stop: Stop) -> None:
    last: Json = {"session": session_key}
    if shown := stop.terminal:
        last |= {"window": shown.window, "tty": shown.tab and shown.tab.tty}
    if client := stop.client:
        trip["views"].setdefault(client.name, client._asdict())  # as before the run first switched it
        last |= {"socket": client.socket, "client": client.name, "pane": stop.pane}
    with contextlib.suppress(OSError):  # a read-only home does not undo the jump
        store.put(_ENTRY, {**trip, "at": probes.now_ms(), "stop": last})


def current_stop() -> str:
    """The key of the session that the last jump went to, if the person is still there."""
    stop = _load().get("stop")
    return stop["session"] if stop and _is_at_stop(stop, _here()) else ""


def go_back() -> None:
    """Ends the run where it began. Raises CannotJump or `programs.Failed`."""
    if not (trip := _load()):
        raise CannotJump("there has been no jump to come back from")
    store.remove(_ENTRY)
    window, tab = trip["origin"]["window"], trip["origin"]["tab"]
    if not (trip["views"] or window or tab):
        raise CannotJump("where the jump began could not be told")
    for view in trip["views"].values():
        panes.restore(panes.Client(**view))
    if tab and tab["tty"] != trip["stop"].get("tty"):
        tabs.select(tabs.Tab(**tab))
        tabs.raise_application(tabs.Tab(**tab))
    if window:
        try:
            windows.focus(window)
        except programs.Failed as error:
            raise CannotJump(f"the window where the jump began may have closed ({error})") from None


def is_typed() -> bool:
    """Whether we are a terminal's foreground job. A bar may have inherited a terminal, but is not that."""
    for stream in (1, 2):
        with contextlib.suppress(OSError):
            if os.tcgetpgrp(stream) == os.getpgrp():
                return True
    return False


def _load() -> Json:
    """The last run, unless another machine or release has written it."""
    trip = store.get(_ENTRY)
    return trip if trip.get("writer") == _writer() else {}


def _writer() -> str:
    return f"{__version__} on {probes.machine()}"


def _here() -> Json:
    """The window and the tab that the person is in."""
    if client := panes.asking_client():
        tab = tabs.find(client.pid)
    else:
        tab = tabs.find(os.getpid()) if is_typed() else None
    return {"window": windows.focused(), "tab": tab._asdict() if tab else {}}


def _is_at_stop(stop: Json, here: Json) -> bool:
    """Whether the window, the tab and the pane are those of the last jump. At least one must be known."""
    pairs = [(stop.get("window"), here["window"]), (stop.get("tty"), here["tab"].get("tty"))]
    known = [then == now for then, now in pairs if then and now]
    if socket := stop.get("socket"):
        try:
            clients = panes.clients(socket)
        except programs.Failed:
            return False
        shown = [each.pane for each in clients if each.is_asking or each.name == stop["client"]]
        known.append(shown[:1] == [stop["pane"]])
    return bool(known) and all(known)


def in_front(among: list[Session], last_stop: str) -> Session | None:
    """The session that the person is in, if it is one of these. `last_stop` is `current_stop()`."""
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
    entry = store.get(_ROUND)
    is_same_round = 0 <= now - fields.number(entry, "at") < REPEAT_MS
    visited = [turn for turn in fields.text(entry, "visited").split() if turn in others and is_same_round]
    if len(visited) == len(others):
        if all(session["need"] == "unanswered" for session in others.values()):
            return None
        visited = []
    stop = next(turn for turn in others if turn not in visited)
    visited += [_turn(current), stop] if current else [stop]
    with contextlib.suppress(OSError):  # then only the person's place decides
        store.put(_ROUND, {"at": now, "visited": " ".join(visited)})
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
