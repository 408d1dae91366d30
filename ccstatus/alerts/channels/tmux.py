"""A message on the status line of every client of a tmux server."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from ccstatus.alerts import events
from ccstatus.render.formats.tmux import escape_message
from ccstatus.system import programs, tmux

if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.alerts.events import Event

_SHOWN_MS = 15_000


def send(event: Event, sockets: list[str], is_current: Callable[[], bool]) -> None:
    (socket,) = sockets
    try:
        clients = tmux.rows(socket, ["list-clients"], "client_name")
        usage = tmux.run(socket, ["list-commands", "-F", "#{command_list_usage}", "display-message"])
    except programs.Failed as error:
        raise programs.Unreachable(error) from None
    # Without -C, which is new in 3.6, panes are not redrawn until the message goes.
    display = ["display-message", "-d", str(_SHOWN_MS), *["-C"] * ("C" in usage.partition("]")[0])]
    message = escape_message(events.message(event))
    is_shown = False
    for client in clients:
        with contextlib.suppress(programs.Failed):  # it has just detached
            tmux.run(socket, [*display, "-c", client["client_name"], "--", message])
            is_shown = True
    if clients and not is_shown:
        tmux.run(socket, [*display, "--", message])  # tmux 3.2 refuses -c, and picks the latest client
