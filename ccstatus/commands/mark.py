"""Takes a session's news off the line, or puts it back. It never clears a prompt.

News is a finished turn, a question, an error, a failed task or a death.

examples:
  ccstatus mark                  the first news on the line
  ccstatus mark shop
  ccstatus mark --unread         the session in the pane that you are in
"""

import argparse

from ccstatus import collect
from ccstatus.commands import CommandError, _lookup
from ccstatus.jump import cycle
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session, Snapshot
from ccstatus.store import marks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=_lookup.SESSION_HELP)
    parser.add_argument("--unread", action="store_true", help="make it news again, until your next visit")


def run(given: argparse.Namespace) -> int:
    for session in _targets(_lookup.connected_result()["snapshot"], given.session, given.unread):
        try:
            print(mark(session, unread=given.unread))
        except OSError as error:
            raise CommandError(f"cannot write {error.filename}: {error.strerror}") from None
    return 0


def mark(session: Session, *, unread: bool) -> str:
    """Puts a session's news away or brings it back, and says what came of it. Raises OSError."""
    name = sessions.shown_name(session)
    (marks.bring_back if unread else marks.dismiss)(session)
    if session["need"] == "blocked":
        return f"{name} still waits for an answer; a snooze quiets it"
    if not unread:
        return f"{name} is marked as seen"
    needs = [
        each["need"]
        for each in attention.everyone(collect.result()["snapshot"])
        if each["key"] == session["key"]
    ]
    return f"{name} is unread" if any(needs) else f"{name} has no news to bring back"


def _targets(snapshot: Snapshot, wanted: str | None, unread: bool) -> list[Session]:
    everyone = attention.everyone(snapshot)
    if wanted:
        return [_lookup.session(everyone, wanted)]
    if unread:
        if here := cycle.in_front(snapshot["sessions"], ""):
            return [here]
        raise CommandError("you are in no session's pane; name a session")
    with_news = [s for s in everyone if s["need"] not in (None, "blocked") or s["may_be_blocked"]]
    if not with_news:
        raise CommandError("there is no news on the line")
    return attention.by_limit(with_news)[0]
