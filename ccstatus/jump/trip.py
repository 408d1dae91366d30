"""Remembers where a run of jumps began, and goes back there.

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
from ccstatus.model.schema import Json
from ccstatus.system import files, programs

RUN_MS = 30 * 60_000  # after this long in one place, the next jump begins a new run
_ENTRY = "trip"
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
        windows.focus(window)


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
