"""Checks that the channels of `--notify` work, and sends a test alert through them."""

import os
import shutil
from collections.abc import Iterator

from ccstatus import paths, probes
from ccstatus.alerts import channels, events, plan, records
from ccstatus.alerts.channels import bell, command, desktop, tmux
from ccstatus.commands.doctor.findings import Examination, Finding, fault, known_reason, note, ok, warning
from ccstatus.model import sessions
from ccstatus.model.schema import Result
from ccstatus.render import words
from ccstatus.system import notifications, programs

_TRY_IT = "Try it with: ccstatus doctor --test-alert"
_MAC_PERMISSIONS = {
    "osascript": 'Run `display notification "hello"` once in Script Editor, and allow its notifications. '
    "With terminal-notifier installed, a click also jumps to the session.",
    "terminal-notifier": "Allow terminal-notifier in System Settings > Notifications.",
}
_WHEN_IT_FAILS = {
    "tmux": "Check that `tmux` on PATH is the version that the server runs.",
    "desktop": "It needs notify-send and a running notification server; on macOS, a user who is logged in.",
    "bell": "Run this in a terminal.",
    "command": "Run notify.command yourself, with a line of JSON on stdin, to see its own words.",
}
_OUT_OF_REACH = {
    "tmux": "this is not run in tmux, and no session is in a pane",
    "desktop": "there is no D-Bus session here",
}


def check(examination: Examination) -> Iterator[Finding]:
    notify = examination.result["settings"]["notify"]
    if notify["command"] and not shutil.which(notify["command"][0]):
        advice = "Give its full path as the first item of the list, and each argument as an item of its own."
        yield fault("the program in notify.command is not found", advice)
    failures = {name: why for name, why in records.failures().items() if notify.get(name) not in (False, [])}
    for channel, message in failures.items():
        yield fault(
            words.joined(f"the {channel} channel failed last time", known_reason(message), by=": "),
            f"Mend it or turn it off. Its own words are in {paths.state_directory()}/failures, "
            f"which you may delete. {_TRY_IT}",
        )
    if not failures:
        yield ok("no channel has failed")
    if notify["desktop"]:
        yield from _desktop()


def _desktop() -> Iterator[Finding]:
    otherwise = "To do without, set notify.desktop = false."
    if not desktop.is_reachable():
        advice = f"Run the bar where DBUS_SESSION_BUS_ADDRESS is set. {otherwise}"
        yield warning(f"no notification can show: {_OUT_OF_REACH['desktop']}", advice)
    elif notifications.program() == "notify-send" and not shutil.which("notify-send"):
        yield warning("no notification can show: notify-send is missing", f"Install libnotify. {otherwise}")
    yield from _mac_permission()


def send_test(examination: Examination) -> Iterator[Finding]:
    """Sends a made-up alert on every route, and says what happened. It records nothing but a success."""
    result = examination.result
    notify = result["settings"]["notify"]
    for channel in _WHEN_IT_FAILS:
        if notify.get(channel) in (False, []):
            yield ok(f"{channel}: off")
            continue
        own_routes = list(channels.load(channel).pending(plan.Plan(result, probes.now_ms())))
        if not own_routes:
            yield note(f"{channel}: not sent: {_OUT_OF_REACH[channel]}", "A bar elsewhere may reach it.")
        for job in own_routes:
            try:
                yield from _send(job, result)
                records.clear_failures(job.route)
            except programs.Failed as error:
                fact = words.joined(f"{channel}: failed", known_reason(str(error)), by=": ")
                yield fault(fact, _WHEN_IT_FAILS[channel])


def _send(job: plan.Job, result: Result) -> Iterator[Finding]:
    event = _test_event()
    if job.channel == "tmux":
        if count := tmux.show(job.socket, [event], over_module=True):
            yield ok(f"tmux: shown on {words.plural(count, 'client')}")
        else:
            yield note("tmux: not shown: no client is attached", "Attach one, and try again.")
    elif job.channel == "desktop":
        notifications.show(*events.summary([event]))
        yield ok(f"desktop: sent through {os.path.basename(notifications.program())}")
        yield from _mac_permission()
    elif job.channel == "bell":
        bell.ring([event], result["snapshot"]["sessions"])
        yield ok("bell: rung")
    else:
        command.run(result["settings"]["notify"]["command"], event, test=True)
        yield ok("command: ran and succeeded")


def _test_event() -> events.Event:
    """A wait of a made-up session, whose process is this one."""
    now = probes.now_ms()
    session = sessions.new_session(sessions.key("test"), "claude", "test", os.getpid(), "/", "blocked", now)
    session["name"] = "ccstatus"
    session["waits"] = [{"kind": "other", "label": "this is a test", "since": now}]
    return events.standing([sessions.tidy(session, hide_labels=False)], now)[0]


def _mac_permission() -> Iterator[Finding]:
    program = os.path.basename(notifications.program())
    if program in _MAC_PERMISSIONS:
        fact = f"macOS shows what {program} sends only with your permission, and else drops it silently"
        yield note(fact, _MAC_PERMISSIONS[program])
