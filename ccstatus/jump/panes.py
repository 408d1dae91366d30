"""Finds the tmux pane that really holds a session, and puts it in view."""

import contextlib
import os
from typing import NamedTuple

from ccstatus.jump.hints import CannotJump
from ccstatus.model import sessions
from ccstatus.model.schema import Session
from ccstatus.system import process, programs, tmux


class Place(NamedTuple):
    """A tmux pane."""

    socket: str
    id: str
    pid: int
    window: str
    tmux_sessions: list[str]  # more than one for a linked window or a session group


class Client(NamedTuple):
    """An attached tmux client."""

    socket: str
    name: str
    pid: int
    tmux_session: str
    pane: str
    pane_pid: int
    is_asking: bool  # the one in which the person ran us
    is_control: bool  # a program in control mode, such as iTerm2


def named_by(session: Session) -> Place | None:
    """The pane of this machine that the session names, if it still exists."""
    with contextlib.suppress(programs.Failed):
        if pane := sessions.local_pane(session):
            return next((place for place in _places(pane["socket"]) if place.id == pane["id"]), None)
    return None


def holding(session: Session, pids: list[int]) -> Place | None:
    """The pane that runs one of these processes. The pane that the session names may be inherited."""
    servers = [pid for pid in pids if process.ask(pid, lambda found: found.name().startswith("tmux"))]
    if not servers:
        return None
    connections = process.ask(servers[0], lambda found: found.net_connections("unix")) or []
    named = session["pane"]["socket"] if session["pane"] else None
    socket = named or next(filter(os.path.isabs, (str(each.laddr) for each in connections)), None)
    return next((place for place in _places(socket) if place.pid in pids), None)


def clients(socket: str | None) -> list[Client]:
    """A server's clients: first the one that asks, then the last used."""
    fields = ("client_activity", "client_pid", "session_id", "pane_id", "pane_pid", "client_name")
    rows = tmux.rows(socket, ["list-clients"], *fields, "client_control_mode", "socket_path")
    asking = ""
    if rows and socket and socket == process.own_tmux_socket():
        asking = tmux.run(socket, ["display-message", "-p", "#{client_name}"]).strip()
    rows.sort(key=lambda row: (row["client_name"] == asking, int(row["client_activity"])), reverse=True)
    return [
        Client(
            socket=socket or row["socket_path"],
            name=row["client_name"],
            pid=int(row["client_pid"]),
            tmux_session=row["session_id"],
            pane=row["pane_id"],
            pane_pid=int(row["pane_pid"]),
            is_asking=row["client_name"] == asking,
            is_control=row["client_control_mode"] == "1",
        )
        for row in rows
    ]


def clients_for(place: Place) -> list[Client]:
    """The clients that could show a pane: the one that asks, those in its tmux session, the last used."""

    def rank(client: Client) -> tuple[bool, bool, bool]:
        return client.is_control, not client.is_asking, client.tmux_session not in place.tmux_sessions

    return sorted(clients(place.socket), key=rank)


def asking_client() -> Client | None:
    """The client in which the person ran us, if they did so in tmux."""
    with contextlib.suppress(programs.Failed):
        if socket := process.own_tmux_socket():
            return next((each for each in clients(socket) if each.is_asking), None)
    return None


def restore(before: Client) -> None:
    """Shows a pane again in the client that showed it or, if that has detached, in the one that asks."""
    # By pid, since a restarted server uses the same pane ids again.
    place = next((place for place in _places(before.socket) if place.pid == before.pane_pid), None)
    if not place:
        raise CannotJump("the pane where the jump began has closed")
    found = sorted(clients(before.socket), key=lambda each: each.name != before.name)
    if found and (found[0].name == before.name or found[0].is_asking):
        switch(found[0]._replace(tmux_session=before.tmux_session), place)


def switch(client: Client, place: Place) -> None:
    """Shows a pane in a client. A zoomed window stays zoomed, on that pane."""
    stays = client.tmux_session in place.tmux_sessions
    target = f"{client.tmux_session if stays else place.tmux_sessions[0]}:{place.window}.{place.id}"
    tmux.run(place.socket, ["switch-client", "-Z", "-c", client.name, "-t", target])


def select(place: Place) -> None:
    """Makes the pane the active one, for whoever attaches next."""
    tmux.run(place.socket, ["select-window", "-t", place.id], ["select-pane", "-Z", "-t", place.id])


def _places(socket: str | None) -> list[Place]:
    fields = ("pane_id", "pane_pid", "window_id", "session_id", "socket_path")
    places: dict[str, Place] = {}
    for row in tmux.rows(socket, ["list-panes", "-a"], *fields):
        server = socket or row["socket_path"]
        place = Place(server, row["pane_id"], int(row["pane_pid"]), row["window_id"], [])
        places.setdefault(place.id, place).tmux_sessions.append(row["session_id"])
    return list(places.values())
