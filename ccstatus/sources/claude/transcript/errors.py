"""Says which API error ended a turn, and finds when a usage limit resets."""

import re
from datetime import datetime, timedelta

from ccstatus.model import errors, fields, sessions
from ccstatus.model.schema import Json

_READ_CHARACTERS = 500
_LIMIT_WORDS = ("limit reached", "hit your", "reached your", "out of extra usage")
_RESET = (
    r"resets?(?: at)? (?:([A-Z][a-z]{2}) (\d+),? (?:at )?)?(\d+)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def describe(record: Json, said: str) -> tuple[str, int]:
    """The error, and when it resets if it is a usage limit that says so, else 0."""
    words = said[:_READ_CHARACTERS]
    quota = fields.child(record, "quotaLimits")
    codes = [fields.text(record, key) for key in ("apiError", "error", "apiErrorType")]
    # A throttle has the same `error` as a usage limit, and older clients tell them apart only in words.
    says_limit = not words.startswith("API Error") and any(part in words.lower() for part in _LIMIT_WORDS)
    is_limit = "usage_limit_reached" in codes or quota.get("status") == "rejected"
    if is_limit or (says_limit and codes[1] in ("rate_limit", "unknown", "")):
        resets_at = fields.number(quota, "resetsAt") * 1000
        resets_at = resets_at or _reset_in_words(words, fields.timestamp(record))
        # A limit that resets may go on to offer more usage for money.
        cause = words.partition(" · ")[0].replace("out of extra usage", "") if resets_at else words
        if errors.needs_a_person(cause):
            return errors.own_words(said), 0
        return sessions.USAGE_LIMIT, resets_at
    status = fields.number(record, "apiErrorStatus")
    kind = _kind(codes, status, words)
    return kind or errors.as_said(said, status), 0


def _kind(codes: list[str], status: int, said: str) -> str:
    """One of the general kinds, or nothing. Older clients give no code, only the words."""
    words = said.lower()
    if "prompt_too_long" in codes or "prompt is too long" in words:
        return "" if "compaction" in words else "prompt too long"  # /compact itself has failed
    if "max_output_tokens" in codes:
        return "reply too long"
    if "billing_error" in codes or "credit balance is too low" in words:
        return "" if any(word in words for word in ("limit", "cap", "disabled")) else "no credit"
    if "authentication_failed" in codes or "run /login" in words:
        status = status or 401
    elif "overloaded_error" in codes or "overloaded" in words or "api error: 529" in words:
        status = 529
    elif "rate_limit" in codes or "rate_limit_error" in words:
        status = 429
    return errors.by_status(status, said)


def _reset_in_words(said: str, said_at: int) -> int:
    """The time in `resets 4:30pm (Europe/Oslo)`, `resets Mar 2, 9am` or `limit reached|1750000000`, or 0."""
    seconds = said.rpartition("|")[2]
    if seconds.isdecimal() and len(seconds) == 10:
        return int(seconds) * 1000
    if "reset" not in said or not said_at:
        return 0
    from zoneinfo import ZoneInfo

    if not (found := re.search(_RESET, said)):
        return 0
    month, day, hour, minute, half, zone = found.groups()
    try:
        then = datetime.fromtimestamp(said_at // 60_000 * 60, ZoneInfo(zone) if zone else None)
        reset = then.replace(hour=int(hour) % 12 + (12 if half == "pm" else 0), minute=int(minute or 0))
        if month:
            reset = reset.replace(month=_MONTHS.index(month) + 1, day=int(day))
        if reset < then:
            reset = reset.replace(year=reset.year + 1) if month else reset + timedelta(days=1)
    except (ValueError, KeyError, OSError, OverflowError):
        return 0  # no such date or zone
    return int(reset.timestamp() * 1000)
