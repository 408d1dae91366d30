"""Names the API error that ended a turn, and finds when a usage limit resets."""

from ccstatus.model import fields, sessions
from ccstatus.model.schema import Json

# Each kind, with the code that the record gives and the words that tell it where there is no code.
_KINDS = (
    ("prompt too long", "prompt_too_long", ("prompt is too long",)),
    ("no credit", "billing_error", ("credit balance is too low",)),
    ("login expired", "authentication_failed", ("run /login", "authentication_error")),
    ("overloaded", "overloaded_error", ("overloaded", "api error: 529")),
    ("throttled", "rate_limit", ("rate_limit_error",)),
    ("reply too long", "max_output_tokens", ()),
)
_BY_STATUS = {
    401: "login expired",
    402: "no credit",
    413: "prompt too long",
    429: "throttled",
    529: "overloaded",
}
_LIMIT_WORDS = ("limit reached", "hit your", "reached your", "out of extra usage")
_RESET = (
    r"resets?(?: at)? (?:([A-Z][a-z]{2}) (\d+),? (?:at )?)?(\d+)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def describe(record: Json, said: str) -> tuple[str, int]:
    """The kind of error, and when it resets if it is a usage limit that says so, else 0."""
    said = said[:500]
    words = said.lower()
    quota = fields.child(record, "quotaLimits")
    codes = [fields.text(record, key) for key in ("apiError", "error", "apiErrorType")]
    # A throttle has the same `error` as a usage limit, and older clients tell them apart only in words.
    says_limit = not words.startswith("api error") and any(part in words for part in _LIMIT_WORDS)
    is_limit = "usage_limit_reached" in codes or quota.get("status") == "rejected"
    if is_limit or (says_limit and codes[1] in ("rate_limit", "unknown", "")):
        resets_at = fields.number(quota, "resetsAt") * 1000
        return sessions.USAGE_LIMIT, resets_at or _reset_in_words(said, fields.timestamp(record))
    status = fields.number(record, "apiErrorStatus")
    by_code = (kind for kind, code, _ in _KINDS if code in codes)
    by_words = (kind for kind, _, parts in _KINDS if any(part in words for part in parts))
    kind = next(by_code, "") or next(by_words, "") or _BY_STATUS.get(status)
    return kind or f"API error {status or ''}".rstrip(), 0


def _reset_in_words(said: str, said_at: int) -> int:
    """The time in `resets 4:30pm (Europe/Oslo)`, `resets Mar 2, 9am` or `limit reached|1750000000`, or 0."""
    seconds = said.rpartition("|")[2]
    if seconds.isdecimal() and len(seconds) == 10:
        return int(seconds) * 1000
    if "reset" not in said or not said_at:
        return 0
    import re
    from datetime import datetime, timedelta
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
