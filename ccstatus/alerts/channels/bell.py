"""The bell of the session's own terminal or, if it has none here, of every tmux client."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ccstatus.system import programs, terminals, tmux

if TYPE_CHECKING:
    from collections.abc import Callable

    from ccstatus.alerts.events import Event
    from ccstatus.model.schema import Session


def send(event: Event, sockets: list[str], is_current: Callable[[], bool]) -> None:
    devices = _own_terminal(event["session"]) or _client_terminals(sockets)
    if not devices:
        raise programs.Unreachable("the session has no terminal here, and no tmux client is attached")
    try:
        for device in devices:
            terminals.write(device, "\a")
    except OSError as error:
        raise programs.Failed(error) from None


def _own_terminal(session: Session) -> list[str]:
    terminal = None if session["host"] else terminals.of(session["pid"])
    return [terminal["device"]] if terminal else []


def _client_terminals(sockets: list[str]) -> list[str]:
    clients = [client for socket in sockets for client in tmux.rows(socket, ["list-clients"], "client_tty")]
    return [client["client_tty"] for client in clients]
