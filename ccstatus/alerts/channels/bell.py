"""Rings each session's terminal. For a session with none here, it rings every tmux client."""

from collections.abc import Iterator

from ccstatus import store
from ccstatus.alerts import records
from ccstatus.alerts.channels.tmux import sockets
from ccstatus.alerts.events import Event
from ccstatus.alerts.plan import Job, Plan
from ccstatus.model import attention
from ccstatus.model.schema import Result, Session
from ccstatus.system import programs, terminals, tmux


def pending(plan: Plan) -> Iterator[Job]:
    yield Job("bell", plan.unsent("bell"))


def send(job: Job, result: Result) -> None:
    ring(job.events, attention.everyone(result["snapshot"]))
    records.add_sent(job.events, job.route)


def ring(found: list[Event], all_sessions: list[Session]) -> None:
    about = [session for event in found for session in event["sessions"]]
    devices = {terminals.device_of(session["pid"]) if store.owner(session) else "" for session in about}
    if "" in devices:
        devices.remove("")
        for socket in sockets(all_sessions):
            devices |= {client["client_tty"] for client in tmux.rows(socket, ["list-clients"], "client_tty")}
    reasons = []
    for device in devices:
        try:
            terminals.write(device, "\a")
        except OSError as error:
            reasons.append(str(error))
    if len(reasons) == len(devices):
        raise programs.Failed(reasons[0] if reasons else "no terminal here, and no tmux client is attached")
