"""Takes a session's news off the line, or puts it back. It never clears a prompt.

News is a finished turn, a question, an error, a failed task or a death.

examples:
  ccstatus mark                  the first news on the line
  ccstatus mark shop
  ccstatus mark 4242             what was left running, by its pid
  ccstatus mark --unread         the session in the pane that you are in
"""

import argparse
import re

from ccstatus import collect
from ccstatus.commands import CommandError, _lookup
from ccstatus.jump import trip
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session, Snapshot
from ccstatus.store import leftovers, marks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=_lookup.SESSION_HELP)
    parser.add_argument("--unread", action="store_true", help="make it news again, until your next visit")


def run(given: argparse.Namespace) -> int:
    snapshot = _lookup.result()["snapshot"]
    pid = int(given.session) if re.fullmatch("[0-9]{1,10}", given.session or "") else 0
    host = next((each["host"] for each in snapshot["leftovers"] if each["pid"] == pid), None)
    is_session = any(session["pid"] == pid for session in snapshot["sessions"])
    if not is_session and (said := mark_leftover(pid, host, unread=given.unread)):
        print(said)
    else:
        for session in _targets(snapshot, given.session, given.unread):
            print(mark(session, unread=given.unread))
    return 0


def mark(session: Session, *, unread: bool) -> str:
    """Puts a session's news away or brings it back, and says what came of it. Raises OSError."""
    name = sessions.shown_name(session)
    (marks.bring_back if unread else marks.dismiss)(session)
    if session["need"] == "blocked":
        return f"{name} still waits for an answer; a snooze quiets it"
    if not unread:
        return (
            f"{name} {'is marked as seen' if session['need'] or session['may_be_blocked'] else 'has no news'}"
        )
    everyone = attention.everyone(collect.result()["snapshot"])
    has_news = any(each["need"] for each in everyone if each["key"] == session["key"])
    return f"{name} is unread" if has_news else f"{name} has no news to bring back"


def mark_leftover(pid: int, host: str | None, *, unread: bool = False) -> str:
    """As `mark`. Says nothing if that pid is no leftover's."""
    if host:
        return f"{pid} runs on {host}; run `ccstatus mark {pid}` there"
    if not leftovers.mark(pid, marked=not unread):
        return ""
    return f"{pid} is back on the line" if unread else f"{pid} runs on, but is off the line"


def _targets(snapshot: Snapshot, wanted: str | None, unread: bool) -> list[Session]:
    everyone = attention.everyone(snapshot)
    if wanted:
        return [_lookup.session(everyone, wanted)]
    if unread:
        if here := trip.in_front(snapshot["sessions"], ""):
            return [here]
        raise CommandError("you are in no session's pane; name a session")
    with_news = [s for s in everyone if s["need"] not in (None, "blocked") or s["may_be_blocked"]]
    if not with_news:
        raise CommandError("there is no news on the line")
    return attention.by_limit(with_news)[0]
