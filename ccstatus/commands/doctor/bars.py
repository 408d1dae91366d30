"""Checks that something shows the line, and that something announces alerts."""

from collections.abc import Iterator

from ccstatus import watch
from ccstatus.commands.doctor.findings import Bar, Examination, Finding, fault, ok, warning

_FORMATS_OF_SCRIPTS = ("plain", "json")  # doctor's own trials use these too
_HOW_TO_NOTIFY = (
    "Give one bar --notify (in tmux, leave @ccstatus-notify on), or run a service: see docs/setup.md."
)


def check(examination: Examination) -> Iterator[Finding]:
    bars = (examination.tmux_bars or []) + others(examination)
    if bars:
        yield ok(f"ccstatus is run by {_names(bars)}")
    elif examination.tmux_bars is None:  # or else the tmux check has said why
        advice = "See `ccstatus setup --help`. If you have set up a bar, check that it runs."
        yield warning("no bar is known to run ccstatus, so nothing may show", advice)

    notify = examination.result["settings"]["notify"]
    if notifiers := [bar for bar in bars if bar.notifies]:
        yield ok(f"--notify is run by {_names(notifiers)}")
    elif bars and notify["command"]:
        yield fault("nothing runs --notify, so notify.command is never run", _HOW_TO_NOTIFY)
    else:
        yield warning("nothing runs --notify, so no alert is announced", _HOW_TO_NOTIFY)


def others(examination: Examination) -> list[Bar]:
    """What runs ccstatus, apart from a tmux server that can be asked."""
    found = [Bar("a watcher", notifies=True)] if watch.is_notifying() else []
    for options in examination.recent_refreshes:
        name = options["format"]
        if options["at_terminal"] or (name == "tmux" and examination.tmux_bars is not None):
            continue
        if name not in _FORMATS_OF_SCRIPTS:
            found.append(Bar(name, options["notify"]))
        elif options["notify"]:
            found.append(Bar("a script", notifies=True))
    return found


def _names(bars: list[Bar]) -> str:
    return ", ".join(sorted({bar.name for bar in bars}))
