"""Tells when a session's wake-ups and cron jobs next start a turn."""

import time

from ccstatus.sources.claude.transcript.task_events import Job

_MINUTE = 60
_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))  # minute, hour, day, month, weekday
_SEARCH_SECONDS = 366 * 24 * 3600


def next_run(job: Job, after: int) -> int:
    """When a job first runs after a moment, or 0 if it never will."""
    if job["due"] > after:
        return job["due"]
    try:
        allowed = [_values(field, *span) for field, span in zip(job["cron"].split(), _RANGES, strict=True)]
    except ValueError:
        return 0  # it runs once, or its schedule is not known
    # The client runs a job a little after its time, by the same delay each time.
    first = _next_match(allowed, job["at"])
    delay = max(0, job["due"] - first)
    later = _next_match(allowed, after - delay)
    return later + delay if first and later and (not job["until"] or later < job["until"]) else 0


def _values(field: str, lowest: int, highest: int) -> set[int]:
    """The numbers that a field such as `*/5` or `1-3,9` allows. Raises ValueError."""
    values: set[int] = set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        first, _, last = span.replace("*", f"{lowest}-{highest}").partition("-")
        end = int(last or (highest if step else first))
        values.update(range(int(first), min(end, highest) + 1, int(step or 1)))
    return values


def _next_match(allowed: list[set[int]], after: int) -> int:
    """The first minute after a moment that fits in local time, or 0."""
    minutes, hours, days, months, weekdays = allowed
    weekdays = {day % 7 for day in weekdays}
    either_day = len(days) < 31 and len(weekdays) < 7  # as in cron, when both are restricted
    start = moment = (after // 1000 // _MINUTE + 1) * _MINUTE
    while minutes and moment < start + _SEARCH_SECONDS:
        local = time.localtime(moment)
        day_fits = (local.tm_mday in days, (local.tm_wday + 1) % 7 in weekdays)
        if (
            local.tm_hour not in hours
            or local.tm_mon not in months
            or not (any if either_day else all)(day_fits)
        ):
            moment += (60 - local.tm_min) * _MINUTE
        elif local.tm_min not in minutes:
            moment += _MINUTE
        else:
            return moment * 1000
    return 0
