"""A lease beside a file says that a child is working on it, so that no other refresh starts one.

It runs out by itself, in case the child or the refresh that was about to start it has been killed.
"""

from __future__ import annotations

import os

from ccstatus.system import files

TERM_MS = 10_000


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def path(subject: str) -> str:
    return f"{subject}.lease"


def is_held(subject: str, now: int) -> bool:
    try:
        return abs(now - os.stat(path(subject)).st_mtime_ns // 1_000_000) < TERM_MS
    except OSError:
        return False


def take(subject: str, now: int) -> None:
    """Raises OSError if it is held, or if nothing can be written."""
    if os.path.exists(path(subject)) and not is_held(subject, now):
        release(subject)
    with open(path(subject), "xb", buffering=0, opener=private) as lease:
        lease.write(b"\n")  # a full disk may still take an empty file


def renew(subject: str) -> None:
    try:
        os.utime(path(subject))
    except FileNotFoundError:
        pass  # swept up with its session


def release(subject: str) -> None:
    files.remove(path(subject))
