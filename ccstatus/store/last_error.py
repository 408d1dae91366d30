"""Faults of ccstatus itself: the last one is kept for `doctor`."""

from __future__ import annotations

import os
import time
import traceback

from ccstatus import cache

FILE_NAME = "last-error.txt"


def record(directory: str, error: Exception) -> str:
    """Keeps where it happened and returns a summary. Leaves out its message, which may quote a prompt."""
    summary = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        summary = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    frames = "".join(traceback.format_tb(error.__traceback__))
    try:
        os.makedirs(directory, 0o700, exist_ok=True)
        with open(f"{directory}/{FILE_NAME}", "wb", opener=cache.private) as file:
            file.write(os.fsencode(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {summary}\n{frames}"))
    except OSError:
        pass  # the line still shows the marker
    return summary
