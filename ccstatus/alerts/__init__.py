"""`--notify`: announces what is new."""

from ccstatus.alerts.health import failures

__all__ = ["dispatch", "failures"]


def dispatch(result: object, directory: str, now: int) -> int:
    return 1 << 62
