"""The last fault of ccstatus itself, kept for `doctor`."""

import os
import time
import traceback

from ccstatus import paths
from ccstatus.system import files


def path() -> str:
    return f"{paths.state_directory()}/last-error.txt"


def record(error: Exception) -> str:
    """Keeps where it happened and returns a summary. Leaves out its message, which may quote a prompt."""
    summary = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        summary = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    frames = "".join(traceback.format_tb(error.__traceback__))
    try:
        files.replace(path(), os.fsencode(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {summary}\n{frames}"))
    except OSError:
        pass  # the line still shows the marker
    return summary
