"""Finds the tmux pane that really holds a session, and puts it in view."""

import os
from typing import NamedTuple

import psutil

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

    name: str
    pid: int
    tmux_session: str
    is_asking: bool  # the one in which the person ran us


def is_daemon(pid: int) -> bool:
    """Whether a process runs without a terminal."""
    try:
        return not psutil.Process(pid).terminal()
    except psutil.Error:
        return False


def named_by(session: Session) -> Place | None:
    """The pane that the session names, if it still exists."""
    if not (pane := session["pane"]):
        return None
    try:
        return next((place for place in _places(pane["socket"]) if place.id == pane["id"]), None)
    except programs.Failed:
        return None


def holding(session: Session, ancestry: list[int]) -> Place | None:
    """The pane that runs one of these processes. The pane that the session names may be inherited."""
    server = next(filter(_is_tmux, ancestry), None)
    if not server:
        return None
    named = session["pane"]["socket"] if session["pane"] else None
    return next((place for place in _places(named or _socket_of(server)) if place.pid in ancestry), None)


def clients(place: Place) -> list[Client]:
    """The clients, best first: the one that asks, those in the pane's tmux session, the last used."""
    fields = ("client_activity", "client_pid", "session_id", "client_name")
    rows = tmux.rows(place.socket, ["list-clients"], *fields)
    rows.sort(key=lambda row: int(row["client_activity"]), reverse=True)
    asking = _asking_client(place.socket) if rows else ""
    found = [
        Client(row["client_name"], int(row["client_pid"]), row["session_id"], row["client_name"] == asking)
        for row in rows
    ]
    return sorted(found, key=lambda each: (not each.is_asking, each.tmux_session not in place.tmux_sessions))


def switch(client: Client, place: Place) -> None:
    stays = client.tmux_session in place.tmux_sessions
    target = f"{client.tmux_session if stays else place.tmux_sessions[0]}:{place.window}.{place.id}"
    tmux.run(place.socket, ["switch-client", "-c", client.name, "-t", target])


def select(place: Place) -> None:
    """Makes the pane the active one, for whoever attaches next."""
    tmux.run(place.socket, ["select-window", "-t", place.id], ["select-pane", "-t", place.id])


def _is_tmux(pid: int) -> bool:
    try:
        return psutil.Process(pid).name().startswith("tmux")
    except psutil.Error:
        return False


def _socket_of(server: int) -> str | None:
    try:
        addresses = [str(connection.laddr) for connection in psutil.Process(server).net_connections("unix")]
    except psutil.Error:
        return None
    return next(filter(os.path.isabs, addresses), None)


def _places(socket: str | None) -> list[Place]:
    fields = ("pane_id", "pane_pid", "window_id", "session_id", "socket_path")
    places: dict[str, Place] = {}
    for row in tmux.rows(socket, ["list-panes", "-a"], *fields):
        server = socket or row["socket_path"]
        place = Place(server, row["pane_id"], int(row["pane_pid"]), row["window_id"], [])
        places.setdefault(place.id, place).tmux_sessions.append(row["session_id"])
    return list(places.values())


def _asking_client(socket: str) -> str:
    if process.tmux_socket(os.environ.get("TMUX", "")) != socket:
        return ""
    return tmux.run(socket, ["display-message", "-p", "#{client_name}"]).strip()
