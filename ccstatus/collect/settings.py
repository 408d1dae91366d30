"""Reads the settings for a scan. The parser is loaded only when the file has changed."""

import functools
import os

from ccstatus import config
from ccstatus.model.schema import Settings
from ccstatus.reading.scan import Scan
from ccstatus.system import files


def read(scan: Scan, places: list[str]) -> tuple[str, Settings]:
    """The first of these files that exists, and its settings."""
    for path in places:
        try:
            parsed = scan.parsed(path, functools.partial(_parse, path))
            if not parsed and config.has_lost_target(path):
                scan.names(os.path.dirname(path))  # so that removing the link is noticed
                os.stat(path)  # raises the error that the reading has passed over
        except OSError as error:
            from ccstatus.config import reader

            scan.unreadable(path, error)
            return path, reader.last_good(path)
        if parsed:
            settings, mistakes = parsed
            for mistake in mistakes:
                scan.problem(path, mistake)
            return path, settings
        files.remove(config.copy_path(path))  # settings that were deleted must not come back
    return places[-1], config.defaults()


def _parse(path: str, content: bytes) -> tuple[Settings, list[str]]:
    from ccstatus.config import reader

    return reader.read(path, content)
