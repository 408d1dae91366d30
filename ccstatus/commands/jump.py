"""Goes to a session: selects its tmux pane and focuses its terminal.

Without SESSION, goes round those that need you, starting after the one that
you are in. Once nobody else needs you, it goes back.

examples:
  ccstatus jump login      by any part of a name, branch or title
  ccstatus jump --first    what a click on the module does
  ccstatus jump --back
"""

import argparse
import contextlib
import os
from collections.abc import Callable

from ccstatus import jump, probes
from ccstatus.commands import CommandError, _lookup
from ccstatus.jump import hints, trip
from ccstatus.model import attention, text
from ccstatus.model.schema import Session
from ccstatus.render.formats.tmux import escape_message
from ccstatus.system import notifications, programs, tmux

_NOBODY = "no session needs you"
_MESSAGE_MS = 5000
_BRIEF_MESSAGE_MS = 750  # as tmux's own; a message hides the bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("session", nargs="?", metavar="SESSION", help=_lookup.SESSION_HELP)
    where.add_argument("--first", action="store_true", help="go to the session that needs you most")
    where.add_argument("--back", action="store_true", help="return to where the last run of jumps began")


def run(given: argparse.Namespace) -> int:
    trip.wait_for_turn()
    try:
        if given.back or not (target := _target(given)):
            trip.go_back()
            return 0
        advice = jump.go_to(target)
    except (CommandError, hints.CannotJump, programs.Failed) as error:
        _show_without_terminal(str(error))
        raise CommandError(str(error)) from None
    if advice:
        _show_without_terminal(advice)
        print(advice)
    return 0


def _target(given: argparse.Namespace) -> Session | None:
    """The session to go to, or None if it is time to go back."""
    running = attention.everyone(_lookup.result()["snapshot"])
    if given.session:
        return _lookup.session(running, given.session)
    needy = list(filter(attention.needs_you, running))
    if not given.first:
        last_stop = trip.current_stop()
        if session := trip.next_stop(needy, trip.in_front(needy, last_stop), probes.now_ms()):
            return session
        if last_stop:
            return None
    if needy:
        return needy[0]
    if any(session["snoozed_until"] for session in running):
        raise CommandError("snoozed sessions are passed by; `ccstatus snooze --for 0` ends that")
    raise CommandError(_NOBODY)


def _show_without_terminal(message: str) -> None:
    """Shows a message on the desktop or in tmux, if nobody reads what we print, as after a click."""
    if trip.is_typed():
        return
    channels: list[Callable[[str], object]] = [lambda message: notifications.show("ccstatus", message)]
    if os.environ.get("TMUX"):
        # tmux gives its own jobs no pane, unlike a desktop bar that was started from one.
        channels.insert(1 if os.environ.get("TMUX_PANE") else 0, _show_in_tmux)
    for show in channels:
        with contextlib.suppress(programs.Failed):
            show(message)
            return


def _show_in_tmux(message: str) -> None:
    shown = escape_message(text.clean(message))
    lasting = _BRIEF_MESSAGE_MS if message == _NOBODY else _MESSAGE_MS
    tmux.run(None, ["display-message", "-d", str(lasting), "--", shown])
