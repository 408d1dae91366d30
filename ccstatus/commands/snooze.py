"""Quiets a session's alert for a while.

It leaves the line, is not announced, and `jump` passes it by. Without --for
it lasts 15 minutes, or until the prompt is answered.

examples:
  ccstatus snooze                  the session whose alert is on the line
  ccstatus snooze shop --for 2h
  ccstatus snooze --for 0          end every snooze
"""

import argparse
import re

from ccstatus import probes
from ccstatus.commands import CommandError, _lookup
from ccstatus.model import attention, sessions
from ccstatus.model.schema import Session
from ccstatus.render import words
from ccstatus.store import marks

_UNITS_MS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), words.MINUTE_MS),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 60 * words.MINUTE_MS),
    **dict.fromkeys(("d", "day", "days"), words.DAY_MS),
}
_PART = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?|\.[0-9]+)\s*([a-z]*)\s*")
_LONGEST_DAYS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=_lookup.SESSION_HELP)
    parser.add_argument(
        "--for",
        dest="duration",
        metavar="DURATION",
        type=milliseconds,
        help="such as 90s, 20m or 1h30m; a bare number is minutes; 0 ends a snooze",
    )


def run(given: argparse.Namespace) -> int:
    for session in _targets(given.session, is_ending=given.duration == 0):
        print(snooze(session, given.duration))
    return 0


def snooze(session: Session, duration: int | None) -> str:
    """Sets a snooze, which is a plain one without a duration, and says so. Raises OSError."""
    lasting = marks.PLAIN_SNOOZE_MS if duration is None else duration
    marks.snooze(session, probes.now_ms() + lasting, ends_with_alert=duration is None)
    name = sessions.shown_name(session)
    return f"{name} is snoozed for {_in_words(lasting)}" if lasting else f"{name} is not snoozed"


def milliseconds(typed: str) -> int:
    """Parses a duration: `90s`, `20 min`, `1.5h`, `1h 30m`, `1h30` and `20`."""
    rest = typed.lower()
    total = 0.0
    bare_unit = "m"  # of a last number that has none
    while True:
        part = _PART.match(rest)
        if not part or (part[2] or bare_unit) not in _UNITS_MS or (not part[2] and rest[part.end() :]):
            raise argparse.ArgumentTypeError(f"expected a duration such as 90s, 20m or 1h30m, not {typed!r}")
        unit = part[2] or bare_unit
        total += float(part[1]) * _UNITS_MS[unit]
        rest = rest[part.end() :]
        bare_unit = {"d": "h", "h": "m", "m": "s"}.get(unit[0], "")
        if total > _LONGEST_DAYS * words.DAY_MS:
            raise argparse.ArgumentTypeError(f"the longest snooze is {_LONGEST_DAYS} days")
        if not rest:
            return round(total)


def _in_words(duration: int) -> str:
    """A duration in full, such as `1m30s`."""
    parts = []
    for unit in "dhm":
        count, duration = divmod(duration, _UNITS_MS[unit])
        if count:
            parts.append(f"{count}{unit}")
    if duration:
        parts.append(f"{duration / 1000:g}s")
    return "".join(parts)


def _targets(wanted: str | None, *, is_ending: bool) -> list[Session]:
    running = attention.everyone(_lookup.result()["snapshot"])
    if wanted:
        return [_lookup.session(running, wanted)]
    if is_ending:
        if snoozed := [session for session in running if session["snoozed_until"]]:
            return snoozed
        raise CommandError("no session is snoozed")
    if alerts := list(filter(attention.alerting, running)):
        return attention.by_limit(alerts)[0]
    raise CommandError("no alert is on the line; name a session")
