"""The channels that are switched on and that this environment can reach."""

from __future__ import annotations

import os
import sys

from ccstatus.alerts import events
from ccstatus.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from ccstatus.model.schema import Notify, Session

    class Route(TypedDict):
        name: str  # each event goes once to each name
        channel: str
        target: list[str]  # tmux sockets, or a command's words


def reachable(sessions: list[Session], settings: Notify) -> list[Route]:
    sockets = _tmux_sockets(sessions)
    found: list[Route] = []
    if settings["tmux"]:
        found += [{"name": f"tmux_{events.digest(s)}", "channel": "tmux", "target": [s]} for s in sockets]
    if settings["desktop"] and _has_desktop():
        found.append({"name": "desktop", "channel": "desktop", "target": []})
    if settings["bell"]:
        found.append({"name": "bell", "channel": "bell", "target": sockets})
    if settings["command"]:
        found.append({"name": "command", "channel": "command", "target": settings["command"]})
    return found


def _tmux_sockets(sessions: list[Session]) -> list[str]:
    """Of the server that runs us, and of those that hold a session."""
    sockets = {session["pane"]["socket"] for session in sessions if session["pane"] and not session["host"]}
    sockets.add(process.tmux_socket(os.environ.get("TMUX", "")))
    return sorted({os.path.realpath(socket) for socket in sockets if socket and os.path.exists(socket)})


def _has_desktop() -> bool:
    if sys.platform == "darwin" or os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return True
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return bool(runtime) and os.path.exists(f"{runtime}/bus")  # where notify-send looks next
