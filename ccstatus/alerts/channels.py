"""Sends events as a tmux message, as a bell or to the person's command. Calls raise `programs.Failed`."""

from ccstatus.alerts import events, plan
from ccstatus.alerts.events import Event
from ccstatus.model.schema import Json, Session
from ccstatus.reading import jsonl
from ccstatus.render.formats.tmux import escape_message
from ccstatus.system import programs, tmux

_MESSAGE_MS = 3000  # a client runs no refresh while it shows a message
_COMMAND_TIMEOUT_SECONDS = 30

# A format that holds a 1 if a client's bar shows the module. The plugin says so itself. For a module that was
# placed by hand, or by the first release's plugin, the status line names one of our options or runs us.
_STATUS_LINE = "#{status-left}#{status-right}#{status-format[0]}#{status-format[1]}"
_NAMES_MODULE = "#{m/r:@ccstatus-(left|right)|[(][^)]*ccstatus," + _STATUS_LINE + "}"
_SHOWS_MODULE = "#{E:@ccstatus_shown}#{?#{==:#{status},off},0," + _NAMES_MODULE + "}"


def show_in_tmux(socket: str, found: list[Event], *, over_module: bool) -> int:
    """Shows one message on a server's clients, and returns their number.

    Unless `over_module`, it leaves out those whose bar shows the module, which the message would hide.
    """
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


def ring(found: list[Event], all_sessions: list[Session]) -> None:
    """Rings each session's terminal once. For a session with none here, it rings every tmux client."""
    from ccstatus.system import terminals

    about = [session for event in found for session in event["sessions"]]
    own = [None if session["host"] else terminals.of(session["pid"]) for session in about]
    devices = {terminal["device"] for terminal in own if terminal}
    if not all(own):
        for socket in plan.tmux_sockets(all_sessions):
            devices |= {client["client_tty"] for client in tmux.rows(socket, ["list-clients"], "client_tty")}
    reasons = []
    for device in devices:
        try:
            terminals.write(device, "\a")
        except OSError as error:
            reasons.append(str(error))
    if len(reasons) == len(devices):
        raise programs.Failed(reasons[0] if reasons else "no terminal here, and no tmux client is attached")


def find_command(argv: list[str]) -> None:
    """Raises `programs.Unreachable` if the program is not there."""
    import shutil

    if not shutil.which(argv[0]):
        raise programs.Unreachable(f"{argv[0]}: not found, or not executable")


def run_command(argv: list[str], event: Event, more: Json | None = None) -> None:
    """Runs the person's command, with the event and `more` fields as one line of JSON on stdin."""
    fields = {
        "event": event["kind"],
        "message": events.message([event]),
        "since": event["since"],
        "session": event["sessions"][0],
        "sessions": event["sessions"],
        **(more or {}),
    }
    programs.run(argv, stdin=jsonl.encode(fields) + b"\n", timeout=_COMMAND_TIMEOUT_SECONDS, cwd="/")
