"""Sets each session's state as options of its tmux pane, touching only those that differ."""

from collections.abc import Iterator

from ccstatus.alerts import marks
from ccstatus.alerts.marks import Marks
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model import fields
from ccstatus.model.schema import Result
from ccstatus.system import process

_OPTIONS = {"state": "@ccstatus-state", "detail": "@ccstatus-detail"}
_COMMANDS_IN_ONE_CALL = 120  # tmux takes 1,000 words


def pending(plan: Plan) -> Iterator[Job]:
    wanted: Marks = {}
    for session, state, detail in marks.wanted(plan.everyone):
        pane = session["pane"]
        if pane and pane["socket"]:
            mark = {"state": state, "pid": session["pid"], "detail": detail}
            wanted.setdefault(f"{pane['id']} {pane['socket']}", mark)
    yield marks.job("panes", wanted)


def send(job: Job, result: Result) -> None:
    from ccstatus.system import programs

    shown = marks.shown(job.channel)
    by_socket: dict[str, Marks] = {}
    for place in shown | job.changes:
        mark = job.changes.get(place, {})
        is_shown = mark and mark.items() <= shown.get(place, {}).items()
        if not is_shown and (socket := place.partition(" ")[2]):
            by_socket.setdefault(socket, {})[place] = mark
    failure = None
    for socket, changes in by_socket.items():
        try:
            server = _set_options(socket, changes)
            shown |= {place: mark and {**mark, "server": server} for place, mark in changes.items()}
        except programs.Failed as error:
            for place, mark in changes.items():
                server = fields.number(shown.get(place, {}), "server")
                if (mark and mark["detail"] != "died") or process.birth(server):
                    failure = error
                    shown[place] = {"server": server}  # a server that stalls may still carry out the call
                else:
                    shown[place] = {}  # it has gone with its server
    marks.record(job, shown, failure)


def _set_options(socket: str, changes: Marks) -> int:
    """Returns the server's pid."""
    from ccstatus.system import tmux

    commands = []
    for place, mark in changes.items():
        for field, option in _OPTIONS.items():
            setting = [option, mark[field]] if mark.get(field) else ["-u", option]
            commands.append(["set", "-qpt", place.partition(" ")[0], *setting])  # -q: the pane may be gone
    for start in range(0, len(commands), _COMMANDS_IN_ONE_CALL):
        batch = commands[start : start + _COMMANDS_IN_ONE_CALL]
        pid = tmux.run(socket, *batch, ["display-message", "-p", "#{pid}"]).strip()
    return int(pid) if pid.isdecimal() else 0
