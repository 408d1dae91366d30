"""Announces events in a message on tmux's status line. Each server is a route."""

import os
from collections.abc import Iterator

from ccstatus.alerts import events, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model import sessions
from ccstatus.model.schema import Result, Session
from ccstatus.system import process

_MESSAGE_MS = 3000  # a client runs no refresh while it shows a message

# A format that holds a 1 if a client's bar shows the module: the plugin says so, or the status line runs us.
_STATUS_LINE = "#{status-left}#{status-right}#{status-format[0]}#{status-format[1]}"
_RUNS_US = "#{m/r:[(][^)]*ccstatus," + _STATUS_LINE + "}"
_SHOWS_MODULE = "#{E:@ccstatus_shown}#{?#{==:#{status},off},0," + _RUNS_US + "}"


def pending(plan: Plan) -> Iterator[Job]:
    for socket in sockets(plan.everyone):
        yield Job("tmux", plan.unsent(records.route("tmux", socket)), socket=socket)


def send(job: Job, result: Result) -> None:
    show(job.socket, job.events, over_module=bool(result["settings"]["notify"]["tmux"]))
    records.add_sent(job.events, job.route)


def sockets(all_sessions: list[Session]) -> list[str]:
    """The sockets of the server that runs us, and of those that hold a session."""
    found = {pane["socket"] for pane in map(sessions.local_pane, all_sessions) if pane}
    found.add(process.own_tmux_socket())
    return sorted({os.path.realpath(socket) for socket in found if socket and os.path.exists(socket)})


def show(socket: str, found: list[Event], *, over_module: bool) -> int:
    """Shows one message on a server's clients, and returns their number.

    Unless `over_module`, it leaves out those whose bar shows the module, which the message would hide.
    """
    from ccstatus.render.formats.tmux import escape_message
    from ccstatus.system import programs, tmux

    listing = tmux.run(socket, ["list-clients", "-F", f"{_SHOWS_MODULE} #{{client_name}}"])
    clients = [line.partition(" ") for line in listing.splitlines()]
    names = [name for shows_module, _, name in clients if over_module or "1" not in shows_module]
    if not names:
        return 0
    display = ["display-message", "-d", str(_MESSAGE_MS)]
    usage = tmux.run(socket, ["list-commands", "-F", "#{command_list_usage}", "display-message"])
    if "C" in usage.partition("]")[0]:
        display.append("-C")  # from 3.6: panes go on drawing
    message = escape_message(events.message(found))
    shown = 0
    for name in names:
        try:
            tmux.run(socket, [*display, "-c", name, "--", message])
            shown += 1
        except programs.Failed:
            pass  # it has just detached
    if not shown:
        tmux.run(socket, [*display, "--", message])  # tmux 3.2 refuses -c, and picks the latest client
    return shown or 1
