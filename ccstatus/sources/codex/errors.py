"""Says what kind of error ended a turn, and when a usage limit resets."""

import time

from ccstatus.model import fields, sessions, text
from ccstatus.model.schema import Json
from ccstatus.sources.codex import calls

_KINDS: dict[object, str] = {
    "usage_limit_exceeded": sessions.USAGE_LIMIT,
    "server_overloaded": "overloaded",
    "context_window_exceeded": "prompt too long",
    "unauthorized": "login expired",
    401: "login expired",
    402: "no credit",
    429: "throttled",
    503: "overloaded",
    529: "overloaded",
}


def describe(error: Json, at: int) -> tuple[str, int]:
    """The error in our words if its kind is known, else in Codex's; and when it resets, or 0."""
    message = fields.text(error, "message")
    # The kind is a name, or an object such as {"http_connection_failed": {"http_status_code": 401}}.
    details = fields.child(error, "codex_error_info")
    statuses = (fields.number(fields.child(details, name), "http_status_code") for name in details)
    kind = _KINDS.get(fields.text(error, "codex_error_info") or next(statuses, 0))
    if kind != sessions.USAGE_LIMIT:
        refusal = fields.child(calls.decoded(message), "error")  # the API's own, which comes as JSON
        return kind or text.label(fields.text(refusal, "message") or message), 0
    if message.startswith("Quota exceeded"):  # an API key's, which no wait will mend
        return "no credit", 0
    return kind, _reset_time(message, at)


def _reset_time(message: str, at: int) -> int:
    """Reads `try again at 1:53 AM.` or `try again at Dec 26th, 2026 1:53 AM.`, which are in local time."""
    words = message.rpartition(" again at ")[2].rstrip(".").split()
    if len(words) == 2:
        words = [*time.strftime("%b %d %Y", time.localtime(at / 1000)).split(), *words]
    try:
        month, day, *rest = words
        spelled = " ".join([month, day.rstrip("stndrh,"), *rest])
        return int(time.mktime(time.strptime(spelled, "%b %d %Y %I:%M %p"))) * 1000
    except (ValueError, OverflowError):
        return 0
