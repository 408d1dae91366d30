"""Remembers where a run of jumps began, and goes back there.

A jump continues the run while the person is still where the last one left them.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from ccstatus import paths, probes, store
from ccstatus.jump import panes, tabs, windows
from ccstatus.jump.hints import CannotJump
from ccstatus.jump.terminal import Terminal
from ccstatus.model import fields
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


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """Waits for a jump that is under way. Else a double click would take its own target for the way back."""
    give_up_at = time.monotonic() + _LOCK_TIMEOUT
    path = f"{paths.state_directory()}/{_ENTRY}.lock"
    lock = None
    with contextlib.suppress(OSError):  # a read-only home does not prevent a jump
        while (lock := files.try_lock(path)) is None and time.monotonic() < give_up_at:
            time.sleep(0.02)
    try:
        yield
    finally:
        if lock is not None:
            os.close(lock)


def begin() -> Json:
    """The run that a jump from here belongs to. Call it before anything moves, and `record` after."""
    trip = _load()
    here = _here()
    if 0 <= probes.now_ms() - fields.number(trip, "at") < RUN_MS and _is_at_stop(trip, here):
        return trip
    return {"machine": probes.machine(), "origin": here, "views": {}}


def record(trip: Json, session_key: str, stop: Stop) -> None:
    views = fields.child(trip, "views")  # what each tmux client showed before the run first switched it
    last: Json = {"session": session_key}
    if terminal := stop.terminal:
        last |= {"window": terminal.window, "tty": terminal.tab and terminal.tab.tty}
    if client := stop.client:
        views.setdefault(client.name, client._asdict())
        last |= {"socket": client.socket, "client": client.name, "pane": stop.pane}
    with contextlib.suppress(OSError):  # a read-only home does not undo the jump
        store.put(_ENTRY, {**trip, "at": probes.now_ms(), "views": views, "stop": last})


def current_stop() -> str:
    """The key of the session that the last jump went to, if the person is still there."""
    trip = _load()
    return fields.text(fields.child(trip, "stop"), "session") if trip and _is_at_stop(trip, _here()) else ""


def go_back() -> None:
    """Ends the run where it began. Raises CannotJump or `programs.Failed`."""
    trip = _load()
    if not trip:
        raise CannotJump("there has been no jump to come back from")
    store.remove(_ENTRY)
    views = fields.child(trip, "views")
    origin = fields.child(trip, "origin")
    window = fields.number(origin, "window")
    tab = _tab(origin)
    if not (views or window or tab):
        raise CannotJump("where the jump began could not be told")
    for name in views:
        view = fields.child(views, name)
        socket = fields.text(view, "socket")
        panes.restore(socket, name, fields.text(view, "tmux_session"), fields.number(view, "pane_pid"))
    if tab and tab.tty != fields.text(fields.child(trip, "stop"), "tty"):
        tabs.select(tab)
        tabs.raise_application(tab)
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
    trip = store.get(_ENTRY)
    return trip if trip.get("machine") == probes.machine() else {}


def _here() -> Json:
    """The window and the tab that the person is in."""
    if client := panes.asking_client():
        tab = tabs.find(client.pid)
    else:
        tab = tabs.find(os.getpid()) if is_typed() else None
    return {"window": windows.focused(), "tab": tab._asdict() if tab else {}}


def _tab(position: Json) -> tabs.Tab | None:
    saved = fields.child(position, "tab")
    return tabs.Tab(*(fields.text(saved, name) for name in tabs.Tab._fields)) if saved else None


def _is_at_stop(trip: Json, here: Json) -> bool:
    """Whether the window, the tab and the pane are those of the last jump. At least one must be known."""
    stop = fields.child(trip, "stop")
    pairs = [(stop.get("window"), here["window"]), (stop.get("tty"), here["tab"].get("tty"))]
    known = [then == now for then, now in pairs if then and now]
    if socket := fields.text(stop, "socket"):
        try:
            clients = panes.clients(socket)
        except programs.Failed:
            return False
        shown = [each.pane for each in clients if each.is_asking or each.name == stop.get("client")]
        known.append(shown[:1] == [stop.get("pane")])
    return bool(known) and all(known)
