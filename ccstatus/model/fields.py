"""Reads a field of outside JSON. One that is missing or of another type reads as empty."""

from datetime import datetime

from ccstatus.model.schema import Json

_LARGEST_NUMBER = 1 << 53


def text(record: Json, key: str) -> str:
    value = record.get(key)
    return value if isinstance(value, str) else ""


def number(record: Json, key: str) -> int:
    """A positive whole number, or 0."""
    value = record.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    return int(value) if 0 < value < _LARGEST_NUMBER else 0


def child(record: Json, key: str) -> Json:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def children(record: Json, key: str) -> list[Json]:
    value = record.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def timestamp(record: Json) -> int:
    """The record's time in epoch milliseconds, or 0."""
    try:
        seconds = datetime.fromisoformat(text(record, "timestamp")).timestamp()
    except (ValueError, OverflowError):
        return 0
    return max(0, round(seconds * 1000))
