"""Works out what is left to do: what the snapshot calls for, less what the records say is done."""

import os
import sys

from ccstatus import probes
from ccstatus.alerts import events, records
from ccstatus.alerts.events import Event
from ccstatus.alerts.records import Marks
from ccstatus.collect import Result
from ccstatus.model import attention, fields, sessions
from ccstatus.model.schema import Json, Notify, Session, Settings
from ccstatus.reading.scan import FOREVER
from ccstatus.render import theme
from ccstatus.system import process

_RENEW_PROGRESS_MS = 8000  # Ghostty drops a tab's progress after 15 s, and kitty after 60 s
_SLOW_FAILURE_MS = 150_000  # so long can notify-send wait for a server, and still fail
_NEW_NOTIFICATION_MS = 1000  # a newer one may be about an event that our snapshot does not have yet
_BURST_MS = 1000
MOST_SHOWN_SINGLY = 3  # on the desktop
_PROGRESS = {"working": "3", "blocked": "4;100", "error": "2;100", "done": "1;100", "idle": ""}
_COLORS = {"working": "#0087d7", "blocked": "#ffaf00", "error": "#d70000", "done": "#00af5f", "idle": ""}


class Job:
    """The work for one route: events to send, notifications to withdraw or marks to show."""

    def __init__(self, channel: str, socket: str = "") -> None:
        self.channel = channel
        self.socket = socket  # of the server, for a tmux message
        self.route = f"{channel}_{probes.digest(socket)[:8]}" if socket else channel
        self.events: list[Event] = []
        self.outdated: list[str] = []  # the names of the notifications' records
        self.marks: Marks | None = None
        self.is_retry = False

    def work(self) -> str:
        """A digest that tells a retry from new work."""
        return probes.digest([event["key"] for event in self.events], self.outdated, self.marks)


def make(result: Result, now: int) -> tuple[list[Job], int]:
    """The jobs to do now, and when there may be more if the snapshot stays as it is."""
    times = [FOREVER]
    ready = []
    for job in (*_announcements(result, now, times), *_indicators(result, now, times)):
        retry_at = records.retry_at(job.route, job.work(), now)
        times.append(retry_at)
        job.is_retry = bool(retry_at)
        if retry_at <= now:
            ready.append(job)
    return ready, min(time for time in times if time > now)


def routes(all_sessions: list[Session], settings: Notify) -> list[Job]:
    """An empty job for each route that is switched on, and that this environment can reach."""
    found = []
    if settings["tmux"] is not False:
        found += [Job("tmux", socket) for socket in tmux_sockets(all_sessions)]
    if settings["desktop"] and _has_desktop():
        found.append(Job("desktop"))
    if settings["bell"]:
        found.append(Job("bell"))
    if settings["command"]:
        found.append(Job("command"))
    return found


def tmux_sockets(all_sessions: list[Session]) -> list[str]:
    """The sockets of the server that runs us, and of those that hold a session."""
    sockets = {pane["socket"] for pane in map(sessions.local_pane, all_sessions) if pane}
    sockets.add(process.own_tmux_socket())
    return sorted({os.path.realpath(socket) for socket in sockets if socket and os.path.exists(socket)})


def _has_desktop() -> bool:
    if sys.platform == "darwin" or os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return True
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return bool(runtime) and os.path.exists(f"{runtime}/bus")  # where notify-send looks next


def _announcements(result: Result, now: int, times: list[int]) -> list[Job]:
    """The jobs for the routes that lack an event. Adds to `times` when more become due."""
    all_sessions = result["snapshot"]["sessions"]
    settings = result["settings"]["notify"]
    news = events.news(result, now)
    due_at = {event["key"]: events.due(event, settings["delay"], now) for event in news}
    times += due_at.values()
    resets = filter(None, (session["resets_at"] for session in all_sessions))
    times += [resets_at + sessions.RESET_GRACE_MS for resets_at in resets]

    def unsent(route: str, by: int) -> list[Event]:
        due = (event for event in news if due_at[event["key"]] <= by)
        return [event for event in due if not records.was_sent(event["key"], route)]

    jobs = {}
    if news:
        records.migrate_sent(all_sessions, now)
        jobs = {job.route: job for job in routes(all_sessions, settings)}
    for job in jobs.values():
        job.events = unsent(job.route, now)
    desktop = jobs.setdefault("desktop", Job("desktop"))
    if desktop.events and len(burst := unsent("desktop", now + _BURST_MS)) > MOST_SHOWN_SINGLY:
        desktop.events = burst  # a little early, so that one summary has them all
    desktop.outdated = _outdated_notifications(set(due_at), result, now, times)
    return [job for job in jobs.values() if job.events or job.outdated]


def _outdated_notifications(news_keys: set[str], result: Result, now: int, times: list[int]) -> list[str]:
    """The notifications that are over, or have failed. Adds to `times` when to look at the others."""
    outdated = []
    for name, notification in records.notifications().items():
        age = abs(now - fields.number(notification, "at"))
        is_over = age > _NEW_NOTIFICATION_MS and _is_over(notification, news_keys, result)
        has_failed = os.path.exists(records.notification_error_file(name))
        retry_at = fields.number(notification, "retry_at")
        if is_over or (has_failed and retry_at <= now):
            outdated.append(name)
        elif has_failed:
            times.append(retry_at)
        elif age < _SLOW_FAILURE_MS:
            times.append(now + max(age, _NEW_NOTIFICATION_MS))
    return outdated


def _is_over(notification: Json, news_keys: set[str], result: Result) -> bool:
    """Whether a notification's events have all ended. A host that does not answer has not said so."""
    if news_keys & fields.child(notification, "events").keys():
        return False
    hosts = set(filter(None, fields.child(notification, "events").values()))
    silent = hosts - {session["host"] for session in result["snapshot"]["sessions"]}
    return not (silent and any(problem["source"] == "remotes" for problem in result["problems"]))


def _indicators(result: Result, now: int, times: list[int]) -> list[Job]:
    """The jobs for the channels whose marks are out of date. Adds to `times` when they need renewing."""
    jobs = []
    for channel, marks in _wanted_marks(result).items():
        is_fading = False
        if any(mark.get("progress") for mark in marks.values()):
            shown_at = records.shown_at(channel)
            is_fading = abs(now - shown_at) >= _RENEW_PROGRESS_MS
            times.append(shown_at + _RENEW_PROGRESS_MS)
        if is_fading or not records.are_shown(channel, marks):
            jobs.append(Job(channel))
            jobs[-1].marks = marks
    return jobs


def _wanted_marks(result: Result) -> dict[str, Marks]:
    """The marks by channel. Where sessions share a pane or a process, the most urgent one wins."""
    settings = result["settings"]
    panes: Marks = {}
    tabs: Marks = {}
    tabby: Marks = {}
    for session in attention.everyone(result["snapshot"]):
        if session["host"] or session["state"] == "unknown" or attention.quieted(session):
            continue
        state, detail = attention.indicator(session)
        mark = {"state": state, "pid": session["pid"]}
        pane = session["pane"]
        if pane and pane["socket"]:
            panes.setdefault(f"{pane['id']} {pane['socket']}", {**mark, "detail": detail})
        if session["need"] == "died":
            continue  # its pid leads to no tab
        if not pane and any(settings["tabs"].values()):
            tabs.setdefault(str(session["pid"]), _tab(session, state, settings))
        if settings["tabby"]["enabled"]:
            folder = settings["tabby"]["folder"]
            place = f"{probes.digest(None, session['agent'], session['id'])[:8]} {folder}"  # as in version 1
            tabby[place] = {**mark, "session": session["id"], "cwd": session["cwd"], "folder": folder}
    return {"panes": panes, "tabs": tabs, "tabby": tabby}


def _tab(session: Session, state: str, settings: Settings) -> Json:
    parts = {
        "title": f"{theme.ICONS[settings['icons']][attention.role(session)]} {session['short_name']}",
        "progress": _PROGRESS[state],
        "color": settings["colors"][state] or _COLORS[state],
    }
    return {part: parts[part] for part, is_on in settings["tabs"].items() if is_on}
