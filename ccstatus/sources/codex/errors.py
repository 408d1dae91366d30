"""Says what kind of error ended a turn, and when a usage limit resets."""

import time

from ccstatus.model import errors, fields, sessions
from ccstatus.model.schema import Json

_KINDS = {
    "server_overloaded": "overloaded",
    "context_window_exceeded": "prompt too long",
    "unauthorized": "login expired",
}


def describe(error: Json, at: int) -> tuple[str, int]:
    """The error in our words if its kind is known, else in Codex's; and when it resets, or 0."""
    message = fields.text(error, "message")
    # The kind is a name, or an object such as {"http_connection_failed": {"http_status_code": 401}}.
    name = fields.text(error, "codex_error_info")
    details = fields.child(error, "codex_error_info")
    status = next((fields.number(fields.child(details, key), "http_status_code") for key in details), 0)
    if name == "usage_limit_exceeded":  # also for a spend cap, and for a plan without Codex
        if message.startswith("Quota exceeded"):  # an API key's
            return "no credit", 0
        if "hit your usage limit" in message or "try again" in message.lower():
            return sessions.USAGE_LIMIT, _reset_time(message, at)
    kind = _KINDS.get(name) or errors.by_status(status, message)
    return kind or errors.as_said(message, status), 0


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
