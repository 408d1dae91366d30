"""Goes to a session: selects its tmux pane and focuses its terminal.

Without SESSION, goes to the one that has been blocked longest. Repeat it for
the other blocked ones, then the failed ones, then those that are done.
"""

import argparse
import contextlib
import os
from collections.abc import Callable

from ccstatus import jump, probes
from ccstatus.commands import CommandError, _lookup
from ccstatus.jump import cycle
from ccstatus.model import text
from ccstatus.model.schema import Session
from ccstatus.render.formats.tmux import escape_message
from ccstatus.system import notifications, programs, tmux

_MESSAGE_MS = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=_lookup.SESSION_HELP)


def run(given: argparse.Namespace) -> int:
    try:
        advice = jump.go_to(_target(given.session))
    except (CommandError, jump.CannotJump) as error:
        _show_without_terminal(str(error))
        raise CommandError(str(error)) from None
    if advice:
        _show_without_terminal(advice)
        print(advice)
    return 0


def _target(wanted: str | None) -> Session:
    running = _lookup.connected_result()["snapshot"]["sessions"]
    if wanted:
        return _lookup.session(running, wanted)
    if session := cycle.next_stop(running, probes.now_ms()):
        return session
    if any(session["snoozed_until"] for session in running):
        raise CommandError("snoozed sessions are passed by; `ccstatus snooze --for 0` ends that")
    raise CommandError("no session needs you")


def _show_without_terminal(message: str) -> None:
    """Shows a message on the desktop or in tmux, if nobody reads what we print, as after a click."""
    if _is_in_foreground():
        return
    channels: list[Callable[[str], object]] = [lambda message: notifications.show("ccstatus", message)]
    if os.environ.get("TMUX"):
        # tmux gives its own jobs no pane, unlike a desktop bar that was started from one.
        channels.insert(1 if os.environ.get("TMUX_PANE") else 0, _show_in_tmux)
    for show in channels:
        with contextlib.suppress(programs.Failed):
            show(message)
            return


def _is_in_foreground() -> bool:
    """Whether we are a terminal's foreground job. A bar may have inherited a terminal, but is not that."""
    for stream in (1, 2):
        with contextlib.suppress(OSError):
            if os.tcgetpgrp(stream) == os.getpgrp():
                return True
    return False


def _show_in_tmux(message: str) -> None:
    shown = escape_message(text.clean(message))
    tmux.run(None, ["display-message", "-d", str(_MESSAGE_MS), "--", shown])
